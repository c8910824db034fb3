//! Joins a region's sites to the roads around them, and reports those that no road reaches.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::depots::Depot;
use crate::error::{Error, Result};
use crate::geo::Bounds;
use crate::process::blocking;
use crate::results::picture::{Detail, RoadMap};
use crate::run::Context;
use crate::spatial::roads::{self, Network};
use crate::spatial::survey::Survey;
use crate::text;

/// Roads are read up to this far around the deliveries and depots, since a way may lead outside them.
const SURROUNDINGS_M: f64 = 10_000.0;
/// No road reaches a place that is further than this from all of them.
const LONGEST_WALK_M: f64 = 500.0;

pub struct Routes {
    pub network: Arc<Network>,
    /// The junction at which each site joins the network.
    pub junctions: Vec<u32>,
    /// How far each site is from its road, in metres.
    walks: Vec<f64>,
    /// The area of the deliveries and depots.
    bounds: Bounds,
}

impl Routes {
    /// Reads the roads, which become a part of the survey's inputs. There must be a site.
    pub async fn read(context: &Context, survey: &mut Survey, depots: &[Depot]) -> Result<Self> {
        let sites = survey.sites.clone();
        let positions = sites.positions.iter().copied().chain(depots.iter().map(|depot| depot.position));
        let bounds = Bounds::around(positions).unwrap_or(Bounds::WORLD);
        let roads = roads::read(context, bounds.grown(SURROUNDINGS_M), true).await?;
        if roads.edges.is_empty() {
            return Err(roads::none_found(context, "around the region's deliveries"));
        }
        survey.depend_on(context, &roads.digest());
        context.step("network");
        let joining = move || {
            let network = Arc::new(Network::new(roads)?);
            let feet = sites.positions.par_iter().map(|&position| network.join(position));
            let (junctions, walks) = feet.map(|foot| (foot.ends[0], foot.metres)).unzip();
            Some(Self { network, junctions, walks, bounds })
        };
        blocking(joining).await?.ok_or_else(|| {
            Error::usage("no road leads anywhere and back, since all are one-way")
                .hint("check the column `oneway` of edges.cypher")
        })
    }

    /// Reports the deliveries that are far from any road, or whose roads have none of the open `depots`.
    pub fn report_unreached(&self, context: &Context, survey: &Survey, depots: &[Depot]) {
        let mut parts = Vec::new();
        for depot in depots {
            let foot = self.network.join(depot.position);
            parts.push(self.network.part(foot.ends[0]));
            if foot.metres > LONGEST_WALK_M {
                context.warn(format!(
                    "the depot `{}` lies {:.0} m from the nearest road",
                    depot.id, foot.metres
                ));
            }
        }
        let parts: Vec<_> = parts.into_iter().unique().collect();
        let is_unreached = |&site: &usize| {
            self.walks[site] > LONGEST_WALK_M
                || !parts.is_empty() && !parts.contains(&self.network.part(self.junctions[site]))
        };
        let unreached: Vec<_> = (0..self.walks.len()).filter(is_unreached).collect();
        let count: u64 = unreached.iter().map(|&site| u64::from(survey.sites.weights[site])).sum();
        context.note("unreached", count);
        if let Some(&site) = unreached.iter().max_by_key(|&&site| survey.sites.weights[site]) {
            let [longitude, latitude] = survey.sites.positions[site];
            let deliveries = text::plural(count, "delivery");
            context.warn(format!(
                "no road reaches {deliveries}, as at {latitude:.6}, {longitude:.6}; each has the zone of the nearest road"
            ));
        }
    }

    pub fn map(&self, context: &Context) -> RoadMap {
        if context.detail() < Detail::Places {
            return RoadMap::default();
        }
        self.network.roads.map(self.bounds.grown(LONGEST_WALK_M))
    }
}
