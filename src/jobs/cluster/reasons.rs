//! Why a site is in no cluster, for `--explain`.

use super::shapes::NEIGHBOURS;
use crate::geo::{DisjointSets, Neighbours, Part, Sites, Space};

/// No other position lies within the radius.
const ISOLATED: &str = "isolated";
/// The site's group lies apart from every cluster, and has too few deliveries to be one.
const TOO_FEW: &str = "too_few";
/// The site is linked to a cluster, but the deliveries around it are too sparse to be a part of it.
const SPARSE: &str = "sparse";

/// Returns the reason for each site whose entry in `groups` is `None`, and `None` for every other site.
pub fn of_sites(
    sites: &Sites,
    parts: &[Part],
    groups: &[Option<u32>],
    radius_m: f64,
) -> Vec<Option<&'static str>> {
    let mut reasons = vec![None; groups.len()];
    for part in parts {
        let neighbours = Neighbours::find(&Space::of(sites, part), NEIGHBOURS, radius_m);
        let is_assigned = |site: usize| groups[part.sites[site] as usize].is_some();
        let unassigned = || (0..part.sites.len()).filter(|&site| !is_assigned(site));
        // One extra element stands for all clusters, so a site is linked to some cluster exactly if it is in
        // that element's set.
        let clusters = part.sites.len();
        let mut linked = DisjointSets::new(clusters + 1);
        for site in unassigned() {
            for other in neighbours.of(site).iter().map(|other| other.site as usize) {
                linked.join(site, if is_assigned(other) { clusters } else { other });
            }
        }
        for site in unassigned() {
            reasons[part.sites[site] as usize] = Some(if neighbours.of(site).is_empty() {
                ISOLATED
            } else if linked.find(site) == linked.find(clusters) {
                SPARSE
            } else {
                TOO_FEW
            });
        }
    }
    reasons
}
