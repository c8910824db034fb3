//! Works out what has really happened to a region's communities, leaving out the random variation between
//! runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::geo::Position;
use crate::results::change::{Change, ChangeKind};

/// A change of size is reported if it exceeds this many times the size's square root, which is the standard
/// deviation of a random count.
const DEVIATIONS: f64 = 3.0;

/// A community of the new result.
pub struct Now<'a> {
    pub id: &'a str,
    pub size: u64,
    pub centroid: Option<Position>,
    /// How many of its members hold each of the region's stored ids.
    pub from: BTreeMap<&'a str, u64>,
}

/// Lists the changes from the communities of `sizes` to those of `now`, most important first. `centroids` says
/// where the earlier ones lay.
pub fn news(sizes: &BTreeMap<String, u64>, centroids: &HashMap<&str, Position>, now: &[Now]) -> Vec<Change> {
    let present: HashMap<&str, &Now> = now.iter().map(|community| (community.id, community)).collect();
    let mut changes: HashMap<&str, Change> = HashMap::new();
    let change = |community: &Now, kind, parents| Change {
        id: community.id.into(),
        kind,
        size: community.size,
        previous_size: sizes.get(community.id).copied(),
        parents,
        latitude: community.centroid.map(|[_, latitude]| latitude),
        longitude: community.centroid.map(|[longitude, _]| longitude),
    };

    // For each stored id, `takers` counts the members that went to each new community, and `split_off` the
    // members that splits took.
    let mut takers: HashMap<&str, Vec<(u64, &Now)>> = HashMap::new();
    let mut split_off: HashMap<&str, u64> = HashMap::new();
    for community in now {
        for (&id, &members) in &community.from {
            takers.entry(id).or_default().push((members, community));
        }
        if sizes.contains_key(community.id) {
            continue;
        }
        let others = || community.from.iter().filter(|(id, _)| **id != community.id);
        let is_split = 2 * others().map(|(_, members)| members).sum::<u64>() > community.size;
        let new = match others().max_by_key(|&(id, members)| (members, Reverse(id))) {
            Some((&parent, members)) if is_split => {
                *split_off.entry(parent).or_default() += members;
                change(community, ChangeKind::Split, vec![parent.into()])
            }
            _ => change(community, ChangeKind::Pocket, Vec::new()),
        };
        changes.insert(community.id, new);
    }

    let mut vanished: Vec<_> = sizes.iter().filter(|(id, _)| !present.contains_key(id.as_str())).collect();
    vanished.sort_by_key(|(_, size)| Reverse(**size));
    for (id, &size) in vanished {
        let takers = takers.remove(id.as_str()).unwrap_or_default();
        let lives_on = 2 * takers.iter().map(|(members, _)| members).sum::<u64>() >= size;
        match takers.iter().max_by_key(|(members, _)| *members) {
            Some((_, heir)) if lives_on => {
                let merged =
                    changes.entry(heir.id).or_insert_with(|| change(heir, ChangeKind::Merged, Vec::new()));
                if !merged.parents.contains(id) {
                    merged.parents.push(id.clone());
                }
            }
            _ => {
                let centroid = centroids.get(id.as_str()).copied();
                changes.entry(id).or_insert(Change {
                    id: id.clone(),
                    kind: ChangeKind::Gone,
                    size: 0,
                    previous_size: Some(size),
                    parents: Vec::new(),
                    latitude: centroid.map(|[_, latitude]| latitude),
                    longitude: centroid.map(|[longitude, _]| longitude),
                });
            }
        }
    }

    for community in now {
        let Some(&before) = sizes.get(community.id) else { continue };
        let with_splits = community.size + split_off.get(community.id).copied().unwrap_or(0);
        let is_clear =
            |size: u64| size.abs_diff(before) as f64 > DEVIATIONS * (size.max(before) as f64).sqrt();
        let kind = if community.size > before && is_clear(community.size) {
            ChangeKind::Grew
        } else if with_splits < before && is_clear(with_splits) {
            ChangeKind::Shrank
        } else {
            continue;
        };
        changes.entry(community.id).or_insert_with(|| change(community, kind, Vec::new()));
    }

    let mut changes: Vec<_> = changes.into_values().collect();
    changes.sort_by(|a, b| b.importance().cmp(&a.importance()).then_with(|| a.id.cmp(&b.id)));
    changes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::ChangeKind::*;
    use super::*;

    fn now<'a>(id: &'a str, size: u64, from: &[(&'a str, u64)]) -> Now<'a> {
        Now { id, size, centroid: Some([4.0, 52.0]), from: from.iter().copied().collect() }
    }

    fn sizes(before: &[(&str, u64)]) -> BTreeMap<String, u64> {
        before.iter().map(|&(id, size)| (id.into(), size)).collect()
    }

    fn told(before: &[(&str, u64)], now: &[Now]) -> Vec<(String, ChangeKind, String)> {
        let changes = news(&sizes(before), &HashMap::new(), now);
        changes.into_iter().map(|change| (change.id, change.kind, change.parents.join(" "))).collect()
    }

    #[test]
    fn a_size_that_only_wavers_is_no_news() {
        assert_eq!(
            told(&[("a", 1000), ("b", 9)], &[now("a", 1060, &[("a", 970)]), now("b", 5, &[("b", 5)])]),
            []
        );
    }

    #[test]
    fn a_split_names_its_parent_which_has_not_shrunk() {
        let after = [now("a", 600, &[("a", 590)]), now("b", 410, &[("a", 400)])];
        assert_eq!(told(&[("a", 1000)], &after), [("b".into(), Split, "a".into())]);
    }

    #[test]
    fn a_merger_names_what_it_took_in_which_is_not_gone() {
        let after = [now("a", 900, &[("a", 500), ("b", 100), ("c", 290)])];
        assert_eq!(told(&[("a", 500), ("b", 100), ("c", 300)], &after), [("a".into(), Merged, "c b".into())]);
    }

    #[test]
    fn demand_that_comes_or_goes_precedes_a_new_border() {
        let before = [("a", 1000), ("b", 100), ("c", 200), ("d", 50)];
        let after = [
            now("a", 600, &[("a", 600)]),
            now("b", 300, &[("b", 100), ("d", 2)]),
            now("c", 100, &[("c", 100)]),
            now("e", 400, &[("a", 400)]),
            now("f", 80, &[]),
        ];
        let kinds: Vec<_> = told(&before, &after).into_iter().map(|(_, kind, _)| kind).collect();
        assert_eq!(kinds, [Grew, Shrank, Pocket, Gone, Split]);
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn every_new_or_vanished_id_is_told_of(
            moves in prop::collection::vec((prop::option::of(0..5usize), prop::option::of(2..7usize), 1..60u64), 0..12),
        ) {
            const IDS: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];
            let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
            for (from, to, members) in moves {
                if let Some(from) = from {
                    *before.entry(IDS[from].to_owned()).or_default() += members;
                }
                let Some(to) = to else { continue };
                let community = after.entry(to).or_insert(now(IDS[to], 0, &[]));
                community.size += members;
                if let Some(from) = from {
                    *community.from.entry(IDS[from]).or_default() += members;
                }
            }
            let after: Vec<_> = after.into_values().collect();
            let changes = news(&before, &HashMap::new(), &after);
            for id in IDS.into_iter().filter(|id| before.contains_key(*id) != after.iter().any(|now| now.id == *id)) {
                prop_assert!(changes.iter().any(|change| change.id == id || change.parents.iter().any(|parent| parent == id)));
            }
        }
    }
}
