//! Labels each site with its cluster. GDS finds the communities, the runner shapes them part by part, and the stored
//! clusters then take over what has persisted.

use std::sync::Arc;

use futures_util::future::try_join;

use super::settings::ClusterSettings;
use super::shapes::{self, ShapeSettings};
use crate::error::Result;
use crate::geo::{Neighbours, Part, Sites, Space};
use crate::process::blocking;
use crate::results::communities::lasting::{self, Member, Patience, Proposal};
use crate::run::Context;
use crate::spatial::communities::{self, Communities, Method};
use crate::spatial::survey::Survey;

/// The clusters of a region's sites, and the numbers of mutual pairs and communities that led to them.
pub struct Labels {
    /// A label for each site, which the sites of one cluster share.
    pub of_site: Vec<Option<u32>>,
    /// Where the fresh result has a site instead.
    pub proposals: Vec<Option<Proposal>>,
    pub edges: u64,
    pub communities: u64,
}

/// Labels all sites of the region. Without `patience`, the labels are those of the fresh result.
pub async fn find(
    context: &Context,
    settings: &ClusterSettings,
    method: Method,
    survey: &Survey,
    patience: Option<Patience>,
) -> Result<Labels> {
    let &ClusterSettings { radius_m, min_cluster_size, detail, max_extent_m, merge, .. } = settings;
    let rules = ShapeSettings { radius_m, min_cluster_size, detail, max_extent_m };
    let sites = &survey.sites;
    let count = sites.positions.len();
    let members = if patience.is_some() { survey.members(&context.target.region.name) } else { Vec::new() };
    let mut labels =
        Labels { of_site: vec![None; count], proposals: vec![None; count], edges: 0, communities: 0 };
    for part in survey.parts.iter() {
        let space = Arc::new(Space::of(sites, part));
        let (found, neighbours) = communities(context, settings, method, sites, part, &space).await?;
        labels.edges += found.edges;
        labels.communities += found.count() as u64;

        context.step("shapes");
        let weights: Vec<u32> = part.sites.iter().map(|&site| sites.weights[site as usize]).collect();
        let members: Vec<_> =
            part.sites.iter().filter_map(|&site| members.get(site as usize).copied()).collect();
        let (of_site, proposals) = blocking(move || {
            let fresh = if merge {
                shapes::clusters(&space, &neighbours, &weights, &found.of_site, rules)
            } else {
                shapes::within_extent(&space, found.of_site.into_iter().map(Some).collect(), rules)
            };
            let Some(patience) = patience else { return (fresh, Vec::new()) };
            let (lasting, proposals) = steadied(members, &fresh, &neighbours, patience);
            (shapes::within_extent(&space, lasting, rules), proposals)
        })
        .await?;
        for (at, &site) in part.sites.iter().enumerate() {
            labels.of_site[site as usize] = of_site[at].map(|label| part.sites[label as usize]);
            labels.proposals[site as usize] = proposals.get(at).copied().flatten();
        }
    }
    Ok(labels)
}

async fn communities(
    context: &Context,
    settings: &ClusterSettings,
    method: Method,
    sites: &Sites,
    part: &Part,
    space: &Arc<Space>,
) -> Result<(Communities, Neighbours)> {
    let by_knn = settings.neighbours == communities::NeighbourEngine::Gds;
    let most = if by_knn { shapes::NEIGHBOURS } else { shapes::NEIGHBOURS.max(settings.top_k) };
    let (space, radius_m) = (space.clone(), settings.radius_m);
    let searching = blocking(move || Neighbours::find(&space, most, radius_m));
    if by_knn {
        // The shapes need more neighbours than GDS looks for, so the runner searches while it waits.
        return try_join(communities::by_knn(context, method, sites, part), searching).await;
    }
    context.step("neighbours");
    let neighbours = searching.await?;
    Ok((
        communities::by_pairs(context, method, sites, part, &neighbours.partners(settings.top_k)).await?,
        neighbours,
    ))
}

/// Returns the labels of one part's stored clusters, as far as the `fresh` ones change them tonight.
fn steadied(
    mut members: Vec<Member>,
    fresh: &[Option<u32>],
    neighbours: &Neighbours,
    patience: Patience,
) -> (Vec<Option<u32>>, Vec<Option<Proposal>>) {
    let near = |site: usize| neighbours.of(site).iter().map(|other| other.site as usize);
    let mut sizes = vec![0; fresh.len()];
    for (label, member) in fresh.iter().zip(&members).filter_map(|(label, member)| Some(((*label)?, member)))
    {
        sizes[label as usize] += u64::from(member.weight);
    }
    // A lone delivery that has none of its cluster around it has nothing to hold it there.
    let is_cut_off = |site: usize| {
        members[site].weight == 1 && near(site).all(|other| members[other].held != members[site].held)
    };
    let cut_off: Vec<_> = (0..members.len()).map(is_cut_off).collect();
    for ((member, fresh), is_cut_off) in members.iter_mut().zip(fresh).zip(cut_off) {
        member.fresh = fresh.filter(|&label| sizes[label as usize] >= patience.least);
        member.held = member.held.filter(|_| !is_cut_off);
    }
    let settled = lasting::settle(&members, patience, near);
    (lasting::labels(&settled), settled.into_iter().map(|(_, proposal)| proposal).collect())
}
