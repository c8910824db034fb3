//! Labels each site with its cluster, part by part. GDS finds the communities, and the runner shapes them.

use std::sync::Arc;

use futures_util::future::try_join;

use super::settings::ClusterSettings;
use super::shapes::{self, Inertia, ShapeSettings};
use crate::error::Result;
use crate::geo::{Neighbours, Part, Sites, Space};
use crate::process::blocking;
use crate::run::Context;
use crate::run::step::Step;
use crate::spatial::communities::{self, Communities, Method, SEEDED};
use crate::spatial::survey::Survey;

/// The clusters of a region's sites, and the numbers of mutual pairs and communities that led to them.
pub struct Labels {
    /// A label for each site, which the sites of one cluster share.
    pub of_site: Vec<Option<u32>>,
    pub edges: u64,
    pub communities: u64,
}

/// Labels all sites of the region. `held` has each site's stored cluster, where that should influence the
/// result.
pub async fn find(
    context: &Context,
    settings: &ClusterSettings,
    method: Method,
    survey: &Survey,
    held: &[Option<u32>],
) -> Result<Labels> {
    let sites = &survey.sites;
    let mut labels = Labels { of_site: vec![None; sites.positions.len()], edges: 0, communities: 0 };
    for part in survey.parts.iter() {
        let held = part.sites.iter().map(|&site| held[site as usize]).collect();
        let (found, of_site) = of_part(context, settings, method, sites, part, held).await?;
        labels.edges += found.edges;
        labels.communities += found.count() as u64;
        for (&site, label) in part.sites.iter().zip(of_site) {
            labels.of_site[site as usize] = label.map(|label| part.sites[label as usize]);
        }
    }
    Ok(labels)
}

async fn of_part(
    context: &Context,
    settings: &ClusterSettings,
    method: Method,
    sites: &Sites,
    part: &Part,
    held: Vec<Option<u32>>,
) -> Result<(Communities, Vec<Option<u32>>)> {
    let &ClusterSettings { radius_m, min_cluster_size, detail, max_extent_m, merge, top_k, inertia, .. } =
        settings;
    let space = Arc::new(Space::of(sites, part));
    let is_seeded = !merge && held.iter().any(Option::is_some) && may_seed(context);
    let by_knn = settings.neighbours == communities::NeighbourEngine::Gds && !is_seeded;
    let searching = {
        let space = space.clone();
        let most = if by_knn { shapes::NEIGHBOURS } else { shapes::NEIGHBOURS.max(top_k) };
        blocking(move || {
            let neighbours = Neighbours::find(&space, most, radius_m);
            let inertia = Inertia::new(held, &neighbours, inertia);
            (neighbours, inertia)
        })
    };
    let (found, (neighbours, inertia)) = if by_knn {
        // The shapes need more neighbours than GDS looks for, so the runner searches while it waits.
        try_join(communities::by_knn(context, method, sites, part), searching).await?
    } else {
        context.step("neighbours");
        let (neighbours, inertia) = searching.await?;
        let partners = neighbours.partners(top_k);
        let found = if is_seeded {
            let seeds = shapes::starting_communities(&partners, &inertia);
            communities::by_seeded_pairs(context, partners, seeds).await?
        } else {
            communities::by_pairs(context, method, sites, part, &partners).await?
        };
        (found, (neighbours, inertia))
    };

    context.step("shapes");
    let weights: Vec<u32> = part.sites.iter().map(|&site| sites.weights[site as usize]).collect();
    let rules = ShapeSettings { radius_m, min_cluster_size, detail, max_extent_m };
    blocking(move || {
        let labels = if merge {
            shapes::clusters(&space, &neighbours, &weights, &found.of_site, &inertia, rules)
        } else {
            shapes::unmerged(&space, &found.of_site, &inertia, rules)
        };
        (found, labels)
    })
    .await
}

/// Whether the seeded steps may be used. They must not replace a step that the user has edited.
fn may_seed(context: &Context) -> bool {
    let is_replaced = |step: &&Step| {
        !step.declaration.graphs.is_empty() && !SEEDED.contains(&step.declaration.name.as_str())
    };
    !context.steps().iter().filter(is_replaced).any(|step| step.is_users)
}
