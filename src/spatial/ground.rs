//! Where groups lie, and where they lay before they went. A group that has none of its old members is known by that.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use chrono::{DateTime, FixedOffset};
use rayon::prelude::*;

use super::described;
use crate::geo::{Bounds, Nearest, Position, Ring, Side, Tree, on_sphere};
use crate::results::communities::{Lapsed, StoredNode};
use crate::results::ids;
use crate::results::picture::Cluster;

/// Two groups are on the same ground if their bounds share this much of what they cover together.
const SAME_GROUND: f64 = 0.2;
/// Bounds are widened by this much before they are compared, since a small group's are a matter of chance.
const LEEWAY_M: f64 = 50.0;
/// How many of the nearest earlier groups a group is compared with.
const CANDIDATES: usize = 8;
const MOST_LAPSED: usize = 2_000;

/// A stored group's area.
pub struct Ground {
    pub id: String,
    pub bounds: Bounds,
    /// A position lies in the area if an odd number of these hold it. An outline without an area has none.
    rings: Vec<Ring>,
}

fn bounds(group: &Cluster) -> Option<Bounds> {
    match &group.zone {
        Some(zone) => Bounds::around(zone.polygons.iter().flatten().flatten().copied()),
        None => Bounds::around(group.outline.iter().copied()),
    }
}

impl Ground {
    /// The grounds of those nodes that say where their group lies. An edited step may have left that out.
    pub fn of(nodes: &[StoredNode]) -> Vec<Self> {
        let of_node = |node: &StoredNode| {
            let is_zone = node.properties.contains_key("geometry");
            let group =
                described::group(node.id.clone(), String::new(), node.properties.clone(), is_zone).ok()??;
            let bounds = bounds(&group)?.grown(1.0);
            let rings = group.zone.map_or(vec![group.outline], |zone| zone.polygons.concat());
            Some(Self {
                id: group.id,
                bounds,
                rings: rings.into_iter().filter_map(|ring| Ring::tidied(ring, false)).collect(),
            })
        };
        nodes.par_iter().filter_map(of_node).collect()
    }

    pub fn holds(&self, position: Position) -> bool {
        let sides = || self.rings.iter().map(|ring| ring.side(position));
        self.bounds.contains(position)
            && (self.rings.is_empty()
                || sides().any(|side| side == Side::Border)
                || sides().filter(|&side| side == Side::Inside).count() % 2 == 1)
    }
}

/// For each position, the index of the ground that holds it. Of several, the smallest is taken.
pub fn locate(
    grounds: &[Ground],
    positions: impl IntoParallelIterator<Item = Position>,
) -> Vec<Option<usize>> {
    let find = |position| {
        let holding = (0..grounds.len()).filter(|&at| grounds[at].holds(position));
        holding.min_by(|&a, &b| grounds[a].bounds.area().total_cmp(&grounds[b].bounds.area()))
    };
    positions.into_par_iter().map(find).collect()
}

/// The bounds of each stored or lapsed group, by its number.
pub fn by_number(grounds: &[Ground], lapsed: &[Lapsed], prefix: &str) -> HashMap<i64, Bounds> {
    let stored = grounds.iter().filter_map(|ground| Some((ids::number(&ground.id, prefix)?, ground.bounds)));
    lapsed.iter().map(|lapsed| (lapsed.number, lapsed.bounds())).chain(stored).collect()
}

/// Pairs each group with the numbers of the `earlier` groups on the same ground. The closest matches come first.
pub fn matches(groups: &[Cluster], earlier: &HashMap<i64, Bounds>) -> Vec<(u32, i64)> {
    let mut earlier: Vec<_> =
        earlier.iter().map(|(&number, bounds)| (number, bounds.grown(LEEWAY_M))).collect();
    earlier.sort_unstable_by_key(|(number, _)| *number);
    let tree =
        Tree::new(&earlier.iter().flat_map(|(_, bounds)| on_sphere(bounds.centre())).collect::<Vec<_>>(), 3);
    let (mut nearest, mut found) = (Nearest::new(CANDIDATES), Vec::new());
    for (own, group) in
        groups.iter().zip(0..).filter_map(|(group, at)| Some((bounds(group)?.grown(LEEWAY_M), at)))
    {
        tree.search(&on_sphere(own.centre()), f64::INFINITY, &mut nearest);
        let candidates = nearest.found.iter().map(|&(_, at)| earlier[at as usize]);
        found.extend(candidates.map(|(number, other)| (own.likeness(&other), group, number)));
    }
    found.retain(|(likeness, ..)| *likeness >= SAME_GROUND);
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().map(|(_, group, number)| (group, number)).collect()
}

/// The groups that are gone once a run has given out `ids`: those that go `now`, and those that went within `keep`.
pub fn lapsed(
    grounds: &[Ground],
    before: &[Lapsed],
    (ids, prefix): (&[String], &str),
    now: DateTime<FixedOffset>,
    keep: Duration,
) -> Vec<Lapsed> {
    let present: HashSet<_> = ids.iter().filter_map(|id| ids::number(id, prefix)).collect();
    let going = grounds
        .iter()
        .filter_map(|ground| Some(Lapsed::new(ids::number(&ground.id, prefix)?, ground.bounds, now)));
    let is_recent =
        |lapsed: &Lapsed| now.timestamp() - lapsed.at < keep.as_secs().min(i64::MAX as u64) as i64;
    let all = going
        .chain(before.iter().copied())
        .filter(|lapsed| is_recent(lapsed) && !present.contains(&lapsed.number));
    all.take(MOST_LAPSED).collect()
}
