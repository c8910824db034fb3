//! Finds the road segment that is nearest to a position.

use rstar::RTree;
use rstar::primitives::{GeomWithData, Line};

use super::elements::{Edge, Roads};
use crate::geo::{self, Position};

/// A longer segment is indexed in pieces, since a chord of this length already lies 5 mm under the ground.
const LONGEST_PIECE_M: f64 = 500.0;
/// Segments whose distances differ by less than this are equally near, and the first of them is taken.
const TIE_M: f64 = 1e-6;

/// A search tree of segments, as chords of the sphere. Each piece has the two ends of its whole segment.
pub struct Segments(RTree<GeomWithData<Line<[f64; 3]>, [u32; 2]>>);

/// The point of a segment that is nearest to some position.
#[derive(Clone, Copy, Debug)]
pub struct Foot {
    pub position: Position,
    /// How far it is from that position.
    pub metres: f64,
    /// The segment's two nodes. The one that is nearer to the foot comes first.
    pub ends: [u32; 2],
}

impl Segments {
    /// Indexes some of the edges of `roads`.
    pub fn new<'a>(roads: &Roads, edges: impl Iterator<Item = &'a Edge>) -> Self {
        let pieces = |edge: &'a Edge| {
            let [from, to] = roads.line(edge);
            let count = (geo::distance(from, to) / LONGEST_PIECE_M).ceil().max(1.0) as u32;
            let [start, mut end] = [from, to].map(geo::on_sphere);
            // The tree divides by a line's length.
            if start == end {
                end[2] += TIE_M;
            }
            let cut = move |piece: u32| match piece {
                0 => start,
                _ if piece == count => end,
                _ => {
                    let share = f64::from(piece) / f64::from(count);
                    geo::on_sphere(geo::above(
                        [0, 1, 2].map(|axis| start[axis] + share * (end[axis] - start[axis])),
                    ))
                }
            };
            (0..count).map(move |piece| GeomWithData::new(Line::new(cut(piece), cut(piece + 1)), edge.ends))
        };
        Self(RTree::bulk_load(edges.flat_map(pieces).collect()))
    }

    /// Returns `None` only if there is no segment.
    pub fn nearest(&self, roads: &Roads, position: Position) -> Option<Foot> {
        let point = geo::on_sphere(position);
        let mut found = self.0.nearest_neighbor_iter_with_distance_2(point).peekable();
        let reach = found.peek()?.1.sqrt() + TIE_M;
        let tied = found.take_while(|(_, square)| square.sqrt() <= reach);
        let (piece, _) = tied.min_by_key(|(piece, _)| piece.data)?;
        let foot = geo::above(piece.geom().nearest_point(&point));
        let mut ends = piece.data;
        let [first, second] = ends.map(|end| geo::distance(foot, roads.nodes[end as usize].position));
        if second < first {
            ends.reverse();
        }
        Some(Foot { position: foot, metres: geo::distance(position, foot), ends })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::elements::RoadNode;
    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(100))]

        /// Steps of 0.01° give segments of no length and of several pieces.
        #[test]
        fn no_point_of_any_segment_is_nearer_than_the_foot(
            centre in prop::sample::select(vec![[13.5, 52.5], [180.0, -17.0]]),
            spots in prop::collection::vec((-3..3i32, -3..3i32), 2..8),
            event in (-4.0..4.0f64, -4.0..4.0f64),
        ) {
            let place = |x: f64, y: f64| [geo::near(centre[0] + x / 100.0, 0.0), centre[1] + y / 100.0];
            let node = |&(x, y): &(i32, i32)| RoadNode { node: 0, key: 0i64.into(), position: place(x.into(), y.into()) };
            let edges = (1..spots.len() as u32).map(|end| Edge { ends: [end - 1, end], cost: 1.0, is_one_way: false });
            let roads = Roads { nodes: spots.iter().map(node).collect(), edges: edges.collect(), is_from_osm: false };
            let event = place(event.0, event.1);
            let foot = Segments::new(&roads, roads.edges.iter()).nearest(&roads, event).unwrap();

            let along = |line: [Position; 2]| (0..=200).map(move |step| geo::centroid(&line, &[step, 200 - step]));
            let samples = roads.edges.iter().map(|edge| roads.line(edge)).flat_map(along);
            prop_assert!(samples.map(|sample| geo::distance(event, sample)).all(|metres| metres > foot.metres - 0.05));
            let [near, far] = foot.ends.map(|end| roads.nodes[end as usize].position);
            let [to_near, to_far] = [near, far].map(|end| geo::distance(foot.position, end));
            prop_assert!(to_near <= to_far && to_near + to_far < geo::distance(near, far) + 1e-3);
        }
    }
}
