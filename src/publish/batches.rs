//! Cuts results into batches that can be written side by side: a new relationship locks its other end until the commit.

use std::collections::HashMap;

/// Cuts `items` into batches of at most `size`. The items that lead to one `end` are moved together, to where their first one
/// stood, and are split only if they exceed a batch.
pub fn cut<T: Copy>(items: &[T], size: usize, end: impl Fn(&T) -> Option<i64>) -> Vec<Vec<T>> {
    let mut firsts = HashMap::new();
    let place = |(at, item): (usize, &T)| (end(item).map_or(at, |end| *firsts.entry(end).or_insert(at)), at);
    let mut order: Vec<_> = items.iter().enumerate().map(place).collect();
    order.sort_unstable();
    let mut batches: Vec<Vec<T>> = Vec::new();
    for part in order.chunk_by(|one, other| one.0 == other.0).flat_map(|group| group.chunks(size)) {
        let part = part.iter().map(|&(_, at)| items[at]);
        match batches.last_mut() {
            Some(batch) if batch.len() + part.len() <= size => batch.extend(part),
            _ => batches.push(part.collect()),
        }
    }
    batches
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn each_item_is_in_one_batch_and_batches_share_only_roads_that_exceed_one(
            roads in prop::collection::vec(prop::option::of(0..12_i64), 0..80),
            size in 1..15_usize,
        ) {
            let items: Vec<_> = (0..roads.len()).collect();
            let batches = cut(&items, size, |&item| roads[item]);
            let mut all = batches.concat();
            all.sort_unstable();
            prop_assert_eq!(all, items);
            prop_assert!(batches.iter().all(|batch| (1..=size).contains(&batch.len())));
            prop_assert!(batches.windows(2).all(|pair| pair[0].len() + pair[1].len() > size));
            for road in (0..12).map(Some) {
                let count = roads.iter().filter(|&&other| other == road).count();
                let holders = batches.iter().filter(|batch| batch.iter().any(|&item| roads[item] == road));
                prop_assert_eq!(holders.count(), count.div_ceil(size));
            }
        }
    }
}
