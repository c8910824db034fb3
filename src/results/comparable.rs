//! Compares two results, such as those of a sweep's trials, and counts the rows in which they differ.

use std::collections::HashMap;
use std::hash::Hash;

use serde::Serialize;

use super::ids;

pub type Kept = HashMap<u32, String>;

/// As much of a result as is needed to compare it with another.
pub enum Comparable {
    /// For each row, a fingerprint of what it is about, and one of its values.
    Rows(Vec<(u64, u64)>),
    /// Each node that has a community, with the number of that community. The numbers themselves mean nothing.
    /// The map has the id of each community that keeps a stored one.
    Communities(Vec<(i64, u32)>, Kept),
}

/// How a later result differs from an earlier one. A row is a node, or a pair of nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Comparison {
    pub rows: usize,
    pub rows_before: usize,
    pub added: usize,
    pub removed: usize,
    /// How many rows have other values, or are in another community. A community that is only renamed counts
    /// if it has a stored id.
    pub altered: usize,
    /// The sum of `added`, `removed` and `altered`.
    pub changed: usize,
    pub communities: Option<Regrouping>,
}

/// How the communities of a later result relate to those of an earlier one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Regrouping {
    pub before: usize,
    pub after: usize,
    /// How many earlier communities go on as one later community, with mostly the same members.
    pub kept: usize,
    /// How many earlier communities gave several later ones most of their members.
    pub split: usize,
    /// How many earlier communities gave most of their members to the same later one as another did.
    pub merged: usize,
}

impl Comparable {
    /// Compares two results. `None` stands for a result that does not exist, and results of different kinds
    /// have no row in common.
    pub fn compare(before: Option<&Self>, after: Option<&Self>) -> Comparison {
        match (before, after) {
            (Some(Self::Communities(before, old)), Some(Self::Communities(after, new))) => {
                compare_communities(before, after, [old, new])
            }
            (Some(Self::Communities(before, kept)), None) => compare_communities(before, &[], [kept; 2]),
            (None, Some(Self::Communities(after, kept))) => compare_communities(&[], after, [kept; 2]),
            (Some(Self::Rows(before)), Some(Self::Rows(after))) => {
                compare_rows(before.clone(), after.clone())
            }
            _ => {
                let removed = before.map_or(0, Self::len);
                let added = after.map_or(0, Self::len);
                Comparison {
                    rows: added,
                    rows_before: removed,
                    added,
                    removed,
                    changed: added + removed,
                    ..Comparison::default()
                }
            }
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Rows(rows) => rows.len(),
            Self::Communities(members, _) => members.len(),
        }
    }
}

fn compare_rows<T: Copy + Ord>(mut before: Vec<(T, T)>, mut after: Vec<(T, T)>) -> Comparison {
    before.sort_unstable();
    after.sort_unstable();
    let (mut left, mut right, mut shared, mut altered) = (0, 0, 0, 0);
    while let (Some(one), Some(other)) = (before.get(left), after.get(right)) {
        shared += usize::from(one.0 == other.0);
        altered += usize::from(one.0 == other.0 && one.1 != other.1);
        left += usize::from(one.0 <= other.0);
        right += usize::from(other.0 <= one.0);
    }
    let (added, removed) = (after.len() - shared, before.len() - shared);
    let changed = added + removed + altered;
    Comparison {
        rows: after.len(),
        rows_before: before.len(),
        added,
        removed,
        altered,
        changed,
        communities: None,
    }
}

fn compare_communities(
    before: &[(i64, u32)],
    after: &[(i64, u32)],
    [old_ids, new_ids]: [&Kept; 2],
) -> Comparison {
    let earlier: HashMap<i64, u32> = before.iter().copied().collect();
    let overlaps = || after.iter().filter_map(|(node, group)| Some((*group, *earlier.get(node)?)));
    let groups = after.iter().map(|&(_, group)| group as usize + 1).max().unwrap_or(0);
    // A stored id is the same in both results. Communities with new ids are the same if they overlap most.
    let with_id: HashMap<_, _> = old_ids.iter().map(|(&old, id)| (id, i64::from(old))).collect();
    let same = new_ids
        .iter()
        .filter_map(|(&new, id)| Some((new, *with_id.get(id)?)))
        .filter(|&(new, _)| (new as usize) < groups);
    let are_new = overlaps().filter(|(new, old)| !new_ids.contains_key(new) && !old_ids.contains_key(old));
    let alike = ids::overlaps(are_new.map(|(new, old)| (new, i64::from(old))));
    let numbers = ids::choose(groups, same.chain(alike), i64::from(u32::MAX) + 1);
    let rows = compare_rows(
        before.iter().map(|&(node, group)| (node, i64::from(group))).collect(),
        after.iter().map(|&(node, group)| (node, numbers[group as usize])).collect(),
    );

    let [old_sizes, new_sizes] =
        [before, after].map(|members| counts(members.iter().map(|(_, group)| *group)));
    let shared = counts(overlaps());
    let is_most_of_new = |&(&(new, _), &members): &(&(u32, u32), &usize)| 2 * members > new_sizes[&new];
    let is_most_of_old = |&(&(_, old), &members): &(&(u32, u32), &usize)| 2 * members > old_sizes[&old];
    let children = counts(shared.iter().filter(is_most_of_new).map(|((_, old), _)| *old));
    let parents = counts(shared.iter().filter(is_most_of_old).map(|((new, _), _)| *new));
    let is_alone = |&(&(new, old), _): &(&(u32, u32), &usize)| children[&old] == 1 && parents[&new] == 1;
    let regrouping = Regrouping {
        before: old_sizes.len(),
        after: new_sizes.len(),
        kept: shared.iter().filter(is_most_of_new).filter(is_most_of_old).filter(is_alone).count(),
        split: children.values().filter(|&&children| children > 1).count(),
        merged: parents.values().filter(|&&parents| parents > 1).sum(),
    };
    Comparison { communities: Some(regrouping), ..rows }
}

fn counts<T: Hash + Eq>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_added_a_removed_and_a_changed_row_each_count_once() {
        let (before, after) = (vec![(1, 5), (2, 5), (3, 5)], vec![(4, 5), (2, 6), (1, 5)]);
        let found = Comparable::compare(Some(&Comparable::Rows(before)), Some(&Comparable::Rows(after)));
        assert_eq!([found.added, found.removed, found.altered, found.changed], [1, 1, 1, 3]);
    }

    #[test]
    fn communities_are_kept_split_or_merged() {
        let of = |groups: &[u32]| {
            Comparable::Communities((0..).zip(groups.iter().copied()).collect(), Kept::new())
        };
        let found =
            Comparable::compare(Some(&of(&[0, 0, 1, 1, 1, 2, 2, 3])), Some(&of(&[5, 5, 1, 1, 2, 3, 3, 3])));
        assert_eq!(found.communities, Some(Regrouping { before: 4, after: 4, kept: 1, split: 1, merged: 2 }));
        assert_eq!(found.changed, 2);
    }

    #[test]
    fn a_community_that_takes_anothers_stored_id_is_altered() {
        let of = |id: &str| Comparable::Communities(vec![(1, 0), (2, 0)], [(0, id.into())].into());
        assert_eq!(
            ["a-1", "a-2"].map(|id| Comparable::compare(Some(&of("a-1")), Some(&of(id))).altered),
            [0, 2]
        );
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn renaming_communities_changes_no_row_and_moving_a_node_to_a_new_one_at_most_one(
            groups in prop::collection::vec(0..5u32, 1..40),
        ) {
            let before = Comparable::Communities((0..).zip(groups.iter().copied()).collect(), Kept::new());
            let mut renamed: Vec<_> = (0..).zip(groups.iter().map(|group| 4 - group)).collect();
            prop_assert_eq!(Comparable::compare(Some(&before), Some(&Comparable::Communities(renamed.clone(), Kept::new()))).changed, 0);
            renamed[0].1 = 5;
            let was_alone = !groups[1..].contains(&groups[0]);
            prop_assert_eq!(Comparable::compare(Some(&before), Some(&Comparable::Communities(renamed, Kept::new()))).changed, usize::from(!was_alone));
        }
    }
}
