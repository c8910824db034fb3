//! Stable cluster ids of the form `REGION-N`. A cluster that carries on keeps its id, and no id is used
//! twice.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

pub fn prefix(region: &str) -> String {
    format!("{region}-")
}

/// Parses the N of one of the region's ids. `A-1-2` is an id of the region `A-1`, and not of `A`.
pub fn number(id: &str, prefix: &str) -> Option<i64> {
    let digits = id.strip_prefix(prefix)?;
    // Fifteen digits leave room to count on from any of them.
    digits
        .parse()
        .ok()
        .filter(|number: &i64| *number > 0 && digits.len() <= 15 && number.to_string() == digits)
}

/// Lists the distinct pairs of a group and a stored number among `members`, the most frequent first.
pub fn overlaps(members: impl Iterator<Item = (u32, i64)>) -> Vec<(u32, i64)> {
    let counted =
        members.counts().into_iter().sorted_unstable_by_key(|&(pair, shared)| (Reverse(shared), pair));
    counted.map(|(pair, _)| pair).collect()
}

/// Chooses a number for each of `groups`. The `preferred` pairs are matched in their order, one to one. The other groups
/// count on from `next`.
pub fn choose(groups: usize, preferred: impl IntoIterator<Item = (u32, i64)>, next: i64) -> Vec<i64> {
    let mut numbers = vec![None; groups];
    let mut taken = HashSet::new();
    for (group, stored) in preferred {
        if numbers[group as usize].is_none() && taken.insert(stored) {
            numbers[group as usize] = Some(stored);
        }
    }
    let mut fresh = next..;
    numbers.into_iter().filter_map(|number| number.or_else(|| fresh.next())).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn choose(groups: usize, members: impl Iterator<Item = (u32, i64)>, next: i64) -> Vec<i64> {
        super::choose(groups, overlaps(members), next)
    }

    #[test]
    fn only_the_regions_own_ids_have_a_number() {
        assert_eq!(number("A-12", "A-"), Some(12));
        assert_eq!(number("A-1-2", "A-1-"), Some(2));
        for id in ["A-1-2", "A-", "A--1", "A-012", "A-+1", "B-1", "A-9223372036854775807"] {
            assert_eq!(number(id, "A-"), None, "{id}");
        }
    }

    #[test]
    fn the_larger_half_of_a_split_keeps_the_id_and_a_merger_takes_the_larger_one() {
        let members = [vec![(0, 7); 2], vec![(1, 7); 5], vec![(2, 3); 4], vec![(2, 4); 6]].concat();
        assert_eq!(choose(4, members.into_iter(), 10), [10, 7, 4, 11]);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn numbers_are_distinct_overlapped_or_new_and_then_stay(
            members in prop::collection::vec((0u32..8, 1i64..10), 0..60),
        ) {
            let numbers = choose(8, members.iter().copied(), 10);
            prop_assert_eq!(numbers.iter().collect::<HashSet<_>>().len(), 8);
            for (group, &number) in numbers.iter().enumerate() {
                prop_assert!(number >= 10 || members.contains(&(group as u32, number)));
            }
            let again = choose(8, (0..).zip(numbers.iter().copied()), 20);
            prop_assert_eq!(again, numbers);
        }
    }
}
