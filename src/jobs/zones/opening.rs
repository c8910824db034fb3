//! Decides which of a region's depots are open, where `open` is set.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::demand::Loads;
use super::depots::Depot;
use super::medians::Problem;
use super::plan::Streets;
use super::routes::Routes;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::geo::{self, Sites};
use crate::process::blocking;
use crate::run::Context;
use crate::spatial::survey::Survey;
use crate::text;

/// Neighbouring sites count as one place where the table of ways would otherwise be larger than this.
const MOST_WAYS: usize = 4_000_000;
const FEWEST_PLACES: usize = 2_000;

/// What is asked of the choice.
pub struct Opening {
    pub count: usize,
    /// Whether the depots that have a stored zone are to stay open, unless others are clearly better.
    pub goes_on: bool,
    pub seed: u64,
}

impl Opening {
    /// Returns the open ones of the `candidates`, and reports what each saves.
    pub async fn choose(
        self,
        context: &Context,
        survey: &Survey,
        candidates: Vec<Depot>,
        loads: &Loads,
        routes: Option<Arc<Routes>>,
    ) -> Result<Vec<Depot>> {
        let Self { count, goes_on, seed } = self;
        if count > candidates.len() {
            let depots = text::plural(candidates.len(), "depot");
            return Err(Error::usage(format!(
                "`open` is {count}, and depots.cypher gives this region {depots}"
            ))
            .hint("lower `open`, or return more candidates from queries/zones/depots.cypher"));
        }
        let pinned: Vec<_> =
            survey.selection.points.iter().filter_map(|point| survey.selection.pin(point)).unique().collect();
        let required: Vec<_> =
            candidates.iter().map(|depot| depot.is_required || pinned.contains(&depot.id)).collect();
        let fewest = required.iter().filter(|&&is| is).count();
        if fewest > count {
            return Err(Error::usage(format!(
                "`open` is {count}, and {fewest} depots are required or have pinned deliveries"
            ))
            .hint("raise `open`, or release some of them"));
        }
        context.step("open");
        let has_a_zone =
            |depot: &Depot| survey.past.sizes.as_ref().is_some_and(|sizes| sizes.contains_key(&depot.id));
        let stored: Vec<_> = candidates.iter().positions(|depot| goes_on && has_a_zone(depot)).collect();
        let (sites, totals) = (survey.sites.clone(), loads.weights(0..survey.sites.positions.len()));
        let (chosen, candidates) = blocking(move || {
            let capacities = candidates.iter().map(|depot| depot.capacity.amounts()).collect();
            let ways = ways(&sites, &candidates, routes.as_deref());
            (Problem { ways, required, capacities, loads: totals }.choose(count, &stored, seed), candidates)
        })
        .await?;
        let chosen = chosen.ok_or_else(|| {
            Error::failed(format!("no {count} of the depots can hold the load"))
                .hint("raise `open`, or their capacities")
        })?;
        let saving = |&(depot, saved): &(usize, f64)| {
            (candidates[depot].id.as_str(), Value::from(saved.is_finite().then(|| saved.round())))
        };
        context.note("saves", Value::map(chosen.iter().map(saving)));
        Ok(chosen.iter().map(|&(depot, _)| candidates[depot].clone()).collect())
    }
}

/// For each depot, the way to each place times the deliveries there.
fn ways(sites: &Sites, depots: &[Depot], routes: Option<&Routes>) -> Vec<Vec<f32>> {
    // The sites are in the order of a Hilbert curve, so the middle one of a run can stand for it.
    let run = sites.positions.len().div_ceil((MOST_WAYS / depots.len()).max(FEWEST_PLACES));
    let place =
        |(at, counts): (usize, &[u32])| (at * run + counts.len() / 2, f64::from(counts.iter().sum::<u32>()));
    let places: Vec<_> = sites.weights.chunks(run).enumerate().map(place).collect();
    let streets = routes.map(|routes| {
        let junctions = places.iter().map(|&(site, _)| routes.junctions[site]).collect();
        Streets::new(routes.network.clone(), junctions, Vec::new())
    });
    let of_depot = |depot: &Depot| {
        let by_road = streets.as_ref().map(|streets| {
            (streets, streets.reach(streets.network.join(depot.position).ends[0], &[], usize::MAX))
        });
        let way = |(place, &(site, count)): (usize, &(usize, f64))| {
            let metres = geo::distance(depot.position, sites.positions[site]);
            let way = by_road
                .as_ref()
                .map_or(metres, |(streets, reach)| streets.cost(reach, place as u32, || metres));
            (count * way) as f32
        };
        places.iter().enumerate().map(way).collect()
    };
    depots.par_iter().map(of_depot).collect()
}
