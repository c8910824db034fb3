//! The proposals that a run leaves for the next one, as compressed text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::lasting::{Place, Proposal};

/// A turnover of 1 is stored as this many steps.
const STEPS: f32 = 100_000.0;

/// The nodes that have a proposal, in the order of their ids. A node's id may come to be another's, but that one is new,
/// and a new member's own proposal is never asked for.
#[derive(Debug, Default, PartialEq)]
pub struct Pending(pub Vec<(i64, Proposal)>);

impl Pending {
    pub fn of(&self, node: i64) -> Option<Proposal> {
        self.0.binary_search_by_key(&node, |(node, _)| *node).ok().map(|at| self.0[at].1)
    }

    /// Three columns of MessagePack integers: the steps between the node ids, the places, and how long each has stood.
    pub fn text(&self) -> String {
        let nodes = self.0.iter().scan(0, |last, &(node, _)| Some(node - std::mem::replace(last, node)));
        let places = self.0.iter().map(|(_, proposal)| match proposal.place {
            Place::Nowhere => -1,
            Place::New(_) => 0,
            Place::Stored(number) => number,
        });
        let stood = self.0.iter().map(|(_, proposal)| (proposal.stood * STEPS).round() as i64);
        let mut bytes = Vec::new();
        for number in nodes.chain(places).chain(stood) {
            rmp::encode::write_sint(&mut bytes, number).expect("a vector takes any number of bytes");
        }
        BASE64_STANDARD.encode(zstd::bulk::compress(&bytes, 0).expect("any bytes can be compressed"))
    }

    /// Text that cannot be read counts as no proposals, which only makes changes wait longer.
    pub fn parse(text: &str) -> Self {
        let bytes = BASE64_STANDARD.decode(text).ok().and_then(|bytes| zstd::decode_all(&bytes[..]).ok());
        let mut rest = bytes.as_deref().unwrap_or_default();
        let numbers: Vec<i64> = std::iter::from_fn(|| rmp::decode::read_int(&mut rest).ok()).collect();
        let (count, mut node) = (numbers.len() / 3, 0i64);
        let row = |at: usize| {
            node = node.saturating_add(numbers[at]);
            let place = match numbers[count + at] {
                -1 => Place::Nowhere,
                0 => Place::New(0),
                number => Place::Stored(number),
            };
            (node, Proposal { place, stood: numbers[2 * count + at] as f32 / STEPS })
        };
        Self((0..count).map(row).collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn proposals_come_back_as_they_were(rows in prop::collection::btree_map(0..1i64 << 40, (0..3usize, 1..999i64, 0..50_000u32), 0..50)) {
            let row = |(node, (kind, number, steps)): (i64, (usize, i64, u32))| {
                let place = [Place::Nowhere, Place::New(0), Place::Stored(number)][kind];
                (node, Proposal { place, stood: steps as f32 / STEPS })
            };
            let pending = Pending(rows.into_iter().map(row).collect());
            prop_assert_eq!(Pending::parse(&pending.text()), pending);
        }
    }
}
