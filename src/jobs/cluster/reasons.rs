//! Why a site is in no cluster, for `--explain`.

use super::shapes::NEIGHBOURS;
use crate::geo::{Neighbours, Part, Sets, Sites, Space};

/// No other position lies within the radius.
const ISOLATED: &str = "isolated";
/// Its group lies apart from every cluster, and has too few deliveries to be one.
const TOO_FEW: &str = "too_few";
/// It is linked to a cluster, but the deliveries around it are too sparse to be a part of it.
const SPARSE: &str = "sparse";

/// A reason for each site whose group is `None`.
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
        // All clusters count as one more site, so that being linked to any is being in its set.
        let clusters = part.sites.len();
        let mut linked = Sets::new(clusters + 1);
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
