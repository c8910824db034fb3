//! One result as sorted rows of a packed key and a packed value, and the pages in which it is stored.

use std::collections::BTreeMap;

use itertools::EitherOrBoth::{Both, Left, Right};
use itertools::Itertools;
use rayon::slice::ParallelSliceMut;

use crate::cypher::Value;
use crate::results::packed::NULL;
use crate::results::{Delta, Item, NO_NODE, Shape};

/// A page ends after about this many rows. The keys decide where, so a change leaves the other pages as they are.
const ROWS_A_PAGE: u32 = 1 << 15;
const LARGEST_PAGE: usize = 4 << 20;

/// A job's results by `Shape::sheet_name`.
pub type Sheets = BTreeMap<String, Sheet>;

/// A packed name and its packed value. In a sheet that leads from one result to another, `None` removes the name.
pub type Row<'a> = (&'a [u8], Option<&'a [u8]>);

/// Rows in the order of their names. Each is two MessagePack values: the name as bytes, and the value as bytes or nil.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sheet(Vec<u8>);

/// A name whose value differs between two sheets.
pub struct Difference<'a> {
    pub name: &'a [u8],
    pub before: Option<&'a [u8]>,
    pub after: Option<&'a [u8]>,
}

impl<'a> FromIterator<Row<'a>> for Sheet {
    /// The rows must be in order.
    fn from_iter<I: IntoIterator<Item = Row<'a>>>(rows: I) -> Self {
        let mut bytes = Vec::new();
        for cell in rows.into_iter().flat_map(|(name, value)| [Some(name), value]) {
            match cell {
                Some(cell) => {
                    rmp::encode::write_bin(&mut bytes, cell).expect("a vector takes any number of bytes")
                }
                None => bytes.extend(NULL),
            }
        }
        Self(bytes)
    }
}

/// Takes the first row off `bytes`.
fn next_row<'a>(bytes: &mut &'a [u8]) -> Option<Row<'a>> {
    let mut cell = || {
        let length = rmp::decode::read_bin_len(bytes).ok()?;
        bytes.split_off(..length as usize)
    };
    Some((cell()?, cell()))
}

/// The first sixteen bytes of a name, as numbers. If those of two names differ, they are in the names' order.
fn start_of(name: &[u8]) -> [u64; 2] {
    let mut bytes = [0; 16];
    bytes.iter_mut().zip(name).for_each(|(byte, &of_name)| *byte = of_name);
    let number = u128::from_be_bytes(bytes);
    [(number >> 64) as u64, number as u64]
}

impl Sheet {
    /// The sheet of a result that there is not.
    pub const EMPTY: &Self = &Self(Vec::new());

    /// The values that a delta's items have after the run, and how many results it leaves out because their keys are
    /// missing or shared.
    pub fn of(delta: &Delta) -> (Self, u64) {
        // Each item goes with the start of its name, since fetching names from all over memory would take most of the time.
        let items = delta.items.iter().filter(|item| item.after.is_some() || !item.is_outside());
        let mut items: Vec<_> = items.map(|item| (start_of(delta.bytes(item.name)), item)).collect();
        let name = |item: &Item| delta.bytes(item.name);
        let order = |item: &Item| (name(item), item.relationship);
        items.par_sort_unstable_by(|one, other| {
            one.0.cmp(&other.0).then_with(|| order(one.1).cmp(&order(other.1)))
        });
        let lacks_a_key = |item: &Item| match delta.shape.link() {
            Some(_) if delta.is_result(item.after) => {
                <[Value; 2]>::from(delta.keys(item)).contains(&Value::Null)
            }
            _ => delta.bytes(item.name) == NULL,
        };
        let mut unnamed = 0;
        let namesakes = items.chunk_by(|one, other| one.0 == other.0 && name(one.1) == name(other.1));
        let rows = namesakes.filter_map(|namesakes| {
            let (first, items) = (namesakes[0].1, || namesakes.iter().map(|&(_, item)| item));
            // Of several relationships for one pair, the first stands for the result.
            if items().map(|item| (item.node, item.other)).all_equal() && !lacks_a_key(first) {
                return Some((name(first), Some(delta.bytes(first.after?))));
            }
            unnamed += items().filter(|item| delta.is_result(item.after)).count() as u64;
            None
        });
        (rows.collect(), unnamed)
    }

    /// The sheet as a delta that changes nothing, and knows no node.
    pub fn delta(&self, shape: &Shape) -> Delta {
        let mut delta = Delta::new(shape.clone());
        for (name, value) in self.rows() {
            let value = value.map(|value| delta.keep(value));
            let item = Item { before: value, after: value, ..Item::new(NO_NODE, delta.keep(name)) };
            delta.items.push(item);
        }
        delta
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || next_row(&mut rest))
    }

    /// The rows that hold a result, and do not only say that their node was considered.
    pub fn results(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.rows().filter_map(|(name, value)| Some((name, value.filter(|&value| value != NULL)?)))
    }

    /// The names whose values differ in a `later` sheet.
    pub fn differences<'a>(&'a self, later: &'a Self) -> impl Iterator<Item = Difference<'a>> {
        let pairs = self.rows().merge_join_by(later.rows(), |one, other| one.0.cmp(other.0));
        let both = pairs.map(|pair| match pair {
            Left((name, before)) => Difference { name, before, after: None },
            Right((name, after)) => Difference { name, before: None, after },
            Both((name, before), (_, after)) => Difference { name, before, after },
        });
        both.filter(|row| row.before != row.after)
    }

    /// The rows that turn this sheet into `other`, if it is overlaid with them.
    pub fn leading_to(&self, other: &Self) -> Self {
        self.differences(other).map(|row| (row.name, row.after)).collect()
    }

    pub fn overlaid(&self, overlay: &Self) -> Self {
        let pairs = self.rows().merge_join_by(overlay.rows(), |one, other| one.0.cmp(other.0));
        pairs.map(|pair| pair.reduce(|_, overlaid| overlaid)).filter(|(_, value)| value.is_some()).collect()
    }

    /// Cuts the sheet between rows.
    pub fn pages(&self) -> Vec<&[u8]> {
        let (mut pages, mut page, mut rest) = (Vec::new(), &self.0[..], &self.0[..]);
        while let Some((name, _)) = next_row(&mut rest) {
            let length = page.len() - rest.len();
            if rest.is_empty() || length >= LARGEST_PAGE || crc32fast::hash(name).is_multiple_of(ROWS_A_PAGE)
            {
                pages.extend(page.split_off(..length));
            }
        }
        pages
    }

    pub fn from_pages(pages: Vec<Vec<u8>>) -> Self {
        Self(pages.concat())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::results::packed::pack;
    use crate::results::{Kind, Nodes};

    fn sheet(rows: &BTreeMap<Vec<u8>, Vec<u8>>) -> Sheet {
        rows.iter().map(|(name, value)| (&name[..], Some(&value[..]))).collect()
    }

    fn any_result() -> impl Strategy<Value = Sheet> {
        let bytes = || prop::collection::vec(prop::sample::select(vec![0u8, 0xc0, 0xc4]), 0..3);
        prop::collection::btree_map(bytes(), bytes(), 0..12).prop_map(|rows| sheet(&rows))
    }

    #[test]
    fn results_whose_keys_are_missing_or_shared_are_counted_and_left_out() {
        let mut delta =
            Delta::new(Shape::new(Nodes::new("N", "id"), Kind::Members { property: "group".into() }));
        let rows = [
            (Some("b"), Some("x")),
            (None, Some("x")),
            (None, None),
            (Some("c"), Some("y")),
            (Some("c"), None),
            (Some("a"), None),
        ];
        for (node, (key, id)) in (0..).zip(rows) {
            let item =
                Item { after: Some(delta.pack(&id.into())), ..Item::new(node, delta.pack(&key.into())) };
            delta.items.push(item);
        }
        let named = [("a", Value::Null), ("b", "x".into())].map(|(key, id)| (pack(&key.into()), pack(&id)));
        assert_eq!(Sheet::of(&delta), (sheet(&named.into()), 2));
    }

    #[test]
    fn new_keys_at_the_end_leave_the_earlier_pages_as_they_are() {
        let rows = |count: i64| sheet(&(0..count).map(|key| (pack(&key.into()), vec![1])).collect());
        let (before, after) = (rows(200_000), rows(201_000));
        let (before, after) = (before.pages(), after.pages());
        assert!(before.len() > 3);
        assert_eq!(before[..before.len() - 1], after[..before.len() - 1]);
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn rows_are_in_the_order_of_their_whole_names(keys in prop::collection::btree_set("(aaaaaaaaaaaaa)?[\\x00ab]{0,5}", 0..30)) {
            let mut delta = Delta::new(Shape::new(Nodes::new("N", "id"), Kind::Members { property: "group".into() }));
            let mut expected = BTreeMap::new();
            for (node, key) in (0..).zip(keys) {
                let (key, id) = (Value::from(key), Value::from(node));
                let item = Item { after: Some(delta.pack(&id)), ..Item::new(node, delta.pack(&key)) };
                delta.items.push(item);
                expected.insert(pack(&key), pack(&id));
            }
            prop_assert_eq!(Sheet::of(&delta), (sheet(&expected), 0));
        }

        #[test]
        fn any_earlier_result_comes_back_from_the_last_and_the_ways_back(
            results in prop::collection::vec(any_result(), 1..8),
        ) {
            let stored = |sheet: &Sheet| Sheet::from_pages(sheet.pages().into_iter().map(<[u8]>::to_vec).collect());
            let mut result = stored(results.last().unwrap());
            for pair in results.windows(2).rev() {
                result = result.overlaid(&stored(&pair[1].leading_to(&pair[0])));
                prop_assert_eq!(&result, &pair[0]);
            }
        }
    }
}
