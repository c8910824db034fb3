//! Finds an event's nearest road node, or the few candidates whose distances differ only by rounding.

use crate::geo::{self, Nearest, Position, Tree};
use crate::spatial::roads::RoadNode;

/// Distances that differ by less than this many metres count as a tie. Two machines' results for one distance
/// differ by far less.
pub const DOUBT_M: f64 = 1e-6;

/// A tile's road nodes, indexed for searching.
pub struct Network {
    /// One road node for each position, namely that with the lowest key. They are sorted by key.
    pub roads: Vec<RoadNode>,
    tree: Tree,
}

/// An index into `Network::roads`, and the distance to that road in metres.
pub type Match = (u32, f64);

/// The outcome of searching for an event's nearest road.
pub enum Found {
    /// The nearest road is certain, or it is certain that none lies within the radius.
    Sure(Option<Match>),
    /// These roads are nearly tied, or lie right at the radius, so the server must measure their distances.
    Among(Vec<u32>),
}

impl Network {
    pub fn new(mut roads: Vec<RoadNode>) -> Self {
        let by_key =
            |one: &RoadNode, other: &RoadNode| one.key.order(&other.key).then(one.node.cmp(&other.node));
        let spot = |road: &RoadNode| road.position.map(f64::to_bits);
        roads.sort_unstable_by(|one, other| spot(one).cmp(&spot(other)).then_with(|| by_key(one, other)));
        roads.dedup_by_key(|road| spot(road));
        roads.sort_unstable_by(by_key);
        let tree =
            Tree::new(&roads.iter().flat_map(|road| geo::on_sphere(road.position)).collect::<Vec<_>>(), 3);
        Self { roads, tree }
    }

    pub fn find(&self, position: Position, radius_m: f64) -> Found {
        // A chord is never longer than its arc, so this misses nothing.
        let centre = geo::on_sphere(position);
        let mut nearest = Nearest::new(2);
        self.tree.search(&centre, radius_m + DOUBT_M, &mut nearest);
        let Some(&(square, road)) = nearest.found.first() else { return Found::Sure(None) };
        let metres = geo::distance(position, self.roads[road as usize].position);
        let reach = square.sqrt() + DOUBT_M;
        let is_alone = nearest.found.get(1).is_none_or(|(square, _)| square.sqrt() > reach);
        if is_alone && (metres - radius_m).abs() > DOUBT_M {
            return Found::Sure((metres < radius_m).then_some((road, metres)));
        }
        let mut all = Nearest::new(usize::MAX);
        self.tree.search(&centre, reach, &mut all);
        Found::Among(all.found.iter().map(|&(_, road)| road).collect())
    }
}

/// Picks the nearest candidate within the radius. Of equally near ones, it picks that with the lowest key.
pub fn best(candidates: impl Iterator<Item = Match>, radius_m: f64) -> Option<Match> {
    let within = candidates.filter(|&(_, metres)| metres <= radius_m);
    within.min_by(|one, other| one.1.total_cmp(&other.1).then(one.0.cmp(&other.0)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn it_agrees_with_brute_force(
            centre in prop::sample::select(vec![[13.5, 52.5], [180.0, -17.0], [0.0, 0.0], [25.0, 89.995]]),
            spots in prop::collection::vec((-8..8i32, -8..8i32), 1..80),
            (east, north) in (-16..16i32, -16..16i32),
            at_the_radius: prop::sample::Index,
        ) {
            let place = |east: i32, north: i32| {
                [(centre[0] + f64::from(east) / 8192.0 + 180.0).rem_euclid(360.0) - 180.0, centre[1] + f64::from(north) / 8192.0]
            };
            let (event, positions) = (place(east, north), spots.iter().map(|&(x, y)| place(2 * x, 2 * y)).collect::<Vec<_>>());
            let radius_m = geo::distance(event, *at_the_radius.get(&positions));
            let roads = (0..).zip(&positions).map(|(node, &position)| RoadNode { node: -node, key: node.into(), position });
            let network = Network::new(roads.collect());
            let measured = |road: u32| (road, geo::distance(event, network.roads[road as usize].position));
            let found = match network.find(event, radius_m) {
                Found::Sure(found) => found,
                Found::Among(roads) => best(roads.into_iter().map(measured), radius_m),
            };
            let expected = best((0..).zip(positions.iter().map(|&road| geo::distance(event, road))), radius_m);
            prop_assert_eq!(found.map(|(road, metres)| (-network.roads[road as usize].node as u32, metres)), expected);
        }
    }
}
