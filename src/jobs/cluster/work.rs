//! One region's clustering, from its selected deliveries to clusters that have no ids yet.

use async_trait::async_trait;
use serde_json::json;

use super::groups::Groups;
use super::settings::{ClusterSettings, SELECTED_COLUMNS};
use super::{labels, reasons};
use crate::error::Result;
use crate::process::blocking;
use crate::project::Extent;
use crate::results::Delta;
use crate::results::picture::Cluster;
use crate::run::{Context, Work};
use crate::spatial::communities::Method;
use crate::spatial::grouping::{Grouped, Grouper, Grouping};
use crate::spatial::memory::Reservation;
use crate::spatial::survey::Survey;
use crate::spatial::{memory, past};

/// A region with fewer sites gets no warning about one dominant cluster, or about having no outliers.
const FEWEST_SITES_TO_WARN: usize = 500;

/// The cluster job's own part of the work on one region.
struct Clustering {
    settings: ClusterSettings,
    reservation: Reservation,
    /// Whether the stored clusters influence the new ones.
    has_inertia: bool,
}

pub async fn read(context: &Context) -> Result<Box<dyn Work>> {
    let settings: ClusterSettings = context.target.settings.typed()?;
    let survey = Survey::take(context, SELECTED_COLUMNS, settings.radius_m, settings.max_sites).await?;
    // All ways of finding neighbours aim at the same pairs, so their settings are left out of `shaping`.
    let shaping = json!([
        settings.radius_m,
        settings.top_k,
        settings.min_cluster_size,
        settings.detail,
        settings.max_extent_m,
        settings.merge,
        settings.algorithm,
        survey.sites.dimensions,
    ]);
    let shaping = past::shaping(context, shaping);
    let has_inertia = settings.inertia > 0.0 && survey.past.can_steady(&shaping);

    let mut reservation = Reservation::NOTHING;
    if !survey.is_a_repeat {
        context.step("estimate");
        reservation = memory::reservation(context, settings.method(), &survey).await?;
        let usual = ClusterSettings::default().top_k;
        memory::warn_of_slow_knn(context, settings.method(), usual, survey.sites.positions.len());
    }
    let bytes = reservation.bytes;
    Ok(Grouping::start(
        Clustering { settings, reservation, has_inertia },
        survey,
        SELECTED_COLUMNS,
        shaping,
        bytes,
    ))
}

/// Counts the clusters that come within the radius of the region's border, and so may go on beyond it.
fn at_border(extent: &Extent, clusters: &[Cluster], radius_m: f64) -> usize {
    let Extent::Area(areas, region) = extent else { return 0 };
    let touches = |cluster: &&Cluster| {
        cluster.outline.iter().any(|&point| areas.is_near_border(*region, point, radius_m))
    };
    clusters.iter().filter(touches).count()
}

#[async_trait]
impl Grouper for Clustering {
    async fn group(&self, context: &Context, survey: &Survey) -> Result<Grouped> {
        // A repeated run reuses the stored labels and figures.
        let (labels, proposals, figures) = match survey.past.summary.as_ref().filter(|_| survey.is_a_repeat) {
            Some(last) => {
                (survey.priors_as_labels(&context.target.region.name), Vec::new(), last.figures.clone())
            }
            None => {
                let settings = &self.settings;
                let patience = self
                    .has_inertia
                    .then(|| survey.patience(context, settings.inertia, settings.min_cluster_size));
                let method = Method { lanes: self.reservation.lanes, ..settings.method() };
                let labels = labels::find(context, settings, method, survey, patience).await?;
                let figures = [("edges".into(), labels.edges), ("communities".into(), labels.communities)];
                (labels.of_site, labels.proposals, figures.into())
            }
        };

        context.step("identity");
        let (sites, parts) = (survey.sites.clone(), survey.parts.clone());
        let (least, radius_m) = (self.settings.min_cluster_size, self.settings.radius_m);
        let extent = context.target.region.extent.clone();
        let explains = context.explains();
        let (grouped, touching) = blocking(move || {
            let groups = Groups::new(&labels, &sites.weights, least);
            let clusters = groups.describe(&sites);
            let reasons = explains.then(|| reasons::of_sites(&sites, &parts, &groups.of_site, radius_m));
            let touching = at_border(&extent, &clusters, radius_m);
            (
                Grouped {
                    of_site: groups.of_site,
                    groups: clusters,
                    figures,
                    reasons,
                    proposals,
                    ..Grouped::default()
                },
                touching,
            )
        })
        .await?;
        context.note("at_border", touching);
        Ok(grouped)
    }

    fn report(&self, context: &Context, survey: &Survey, clusters: &[Cluster], members: Option<&Delta>) {
        let points = survey.selection.points.len() as u64;
        let largest = clusters.first().map_or(0, |cluster| cluster.size);
        let unassigned = points - clusters.iter().map(|cluster| cluster.size).sum::<u64>();
        context.note("clusters", clusters.len());
        context.note("largest", largest);
        context.note("unassigned", unassigned);
        let Some(members) = members else { return };
        context.note("moved", members.changes().count());
        if survey.sites.positions.len() < FEWEST_SITES_TO_WARN {
            return;
        }
        if unassigned == 0 {
            context.warn(
                "no delivery is unassigned, so `radius_m` may be too large to leave outliers out".into(),
            );
        }
        if largest > points / 2 {
            let share = largest * 100 / points;
            context.warn(format!(
                "one cluster holds {share}% of the deliveries; try a higher `detail`, or set `max_extent_m`"
            ));
        }
    }
}
