//! As much of a result as it takes to count the rows in which another differs from it.

use std::collections::HashMap;

use super::ids;

pub enum Comparable {
    /// For each row, a fingerprint of what it is about, and one of its values.
    Rows(Vec<(u64, u64)>),
    /// Each node that has a community, with the number of that community. The numbers themselves mean nothing.
    Communities(Vec<(i64, u32)>),
}

impl Comparable {
    /// The rows that only one of the two has, or that have other values or, up to renaming, another community.
    pub fn differing(&self, other: &Self) -> Option<usize> {
        match (self, other) {
            (Self::Rows(ours), Self::Rows(theirs)) => Some(count_differing(ours.iter().copied(), theirs)),
            (Self::Communities(ours), Self::Communities(theirs)) => {
                let theirs = Vec::from_iter(theirs.iter().map(|&(node, group)| (node, i64::from(group))));
                let of_node = HashMap::<i64, i64>::from_iter(theirs.iter().copied());
                let groups = ours.iter().map(|&(_, group)| group as usize + 1).max().unwrap_or(0);
                let overlaps = ours.iter().filter_map(|(node, group)| Some((*group, *of_node.get(node)?)));
                let numbers = ids::choose(groups, overlaps, i64::from(u32::MAX) + 1);
                Some(count_differing(
                    ours.iter().map(|&(node, group)| (node, numbers[group as usize])),
                    &theirs,
                ))
            }
            _ => None,
        }
    }
}

fn count_differing<T: Copy + Ord>(ours: impl Iterator<Item = (T, T)>, theirs: &[(T, T)]) -> usize {
    let (mut ours, mut theirs) = (Vec::from_iter(ours), theirs.to_vec());
    ours.sort_unstable();
    theirs.sort_unstable();
    let (mut left, mut right, mut differing) = (0, 0, 0);
    while let (Some(one), Some(other)) = (ours.get(left), theirs.get(right)) {
        differing += usize::from(one != other);
        left += usize::from(one.0 <= other.0);
        right += usize::from(other.0 <= one.0);
    }
    differing + (ours.len() - left) + (theirs.len() - right)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_added_a_removed_and_a_changed_row_each_count_once() {
        let (before, after) = (vec![(1, 5), (2, 5), (3, 5)], vec![(4, 5), (2, 6), (1, 5)]);
        assert_eq!(Comparable::Rows(after).differing(&Comparable::Rows(before)), Some(3));
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn renaming_communities_changes_no_row_and_moving_a_node_to_a_new_one_at_most_one(
            groups in prop::collection::vec(0..5u32, 1..40),
        ) {
            let before = Comparable::Communities((0..).zip(groups.iter().copied()).collect());
            let mut renamed = Vec::from_iter((0..).zip(groups.iter().map(|group| 4 - group)));
            prop_assert_eq!(Comparable::Communities(renamed.clone()).differing(&before), Some(0));
            renamed[0].1 = 5;
            let was_alone = !groups[1..].contains(&groups[0]);
            prop_assert_eq!(Comparable::Communities(renamed).differing(&before), Some(usize::from(!was_alone)));
        }
    }
}
