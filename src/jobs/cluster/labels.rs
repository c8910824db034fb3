//! From one part's sites to their clusters: the runner's share of the work, beside GDS's.

use std::sync::Arc;

use futures_util::future::try_join;

use super::settings::ClusterSettings;
use super::shapes::{self, Rules};
use crate::error::Result;
use crate::geo::{Neighbours, Part, Sites, Space};
use crate::process::blocking;
use crate::run::Context;
use crate::spatial::communities::{self, Communities};

/// A label for each site, which the sites of one cluster share.
pub async fn find(
    context: &Context,
    settings: &ClusterSettings,
    sites: &Sites,
    parts: &[Part],
) -> Result<Vec<Option<u32>>> {
    let mut labels = vec![None; sites.positions.len()];
    let (mut edges, mut communities) = (0, 0);
    for part in parts {
        let (found, of_site) = of_part(context, settings, sites, part).await?;
        edges += found.edges;
        communities += found.count();
        for (&site, label) in part.sites.iter().zip(of_site) {
            labels[site as usize] = label.map(|label| part.sites[label as usize]);
        }
    }
    context.note("edges", edges);
    context.note("communities", communities);
    Ok(labels)
}

async fn of_part(
    context: &Context,
    settings: &ClusterSettings,
    sites: &Sites,
    part: &Part,
) -> Result<(Communities, Vec<Option<u32>>)> {
    let &ClusterSettings { radius_m, min_cluster_size, detail, max_extent_m, merge, top_k, .. } = settings;
    let space = Arc::new(Space::of(sites, part));
    let search = |most: usize| {
        let space = space.clone();
        blocking(move || Neighbours::find(&space, most, radius_m))
    };
    let for_shapes = if merge { shapes::NEIGHBOURS } else { 1 };
    let (found, neighbours) = match settings.neighbours {
        // A seeded kNN uses one core, and leaves the others to this search.
        communities::Neighbours::Gds => {
            try_join(communities::by_knn(context, settings.method(), sites, part), search(for_shapes)).await?
        }
        communities::Neighbours::Exact => {
            context.step("neighbours");
            let neighbours = search(for_shapes.max(top_k)).await?;
            (communities::by_pairs(context, settings.method(), neighbours.partners(top_k)).await?, neighbours)
        }
    };

    context.step("shapes");
    let weights: Vec<u32> = part.sites.iter().map(|&site| sites.weights[site as usize]).collect();
    let rules = Rules { radius_m, min_cluster_size, detail, max_extent_m };
    blocking(move || {
        let labels = match merge {
            true => shapes::clusters(&space, &neighbours, &weights, &found.of_site, rules),
            false => shapes::unmerged(&space, &found.of_site, rules),
        };
        (found, labels)
    })
    .await
}
