//! The guards, which find a change set too unlike the results before it. They are pure, and the same for every job.
//!
//! A slip in a query, or a feed that has gone wrong, makes a run find little or something else. Writing that would erase
//! or scramble the result.

use crate::results::{ChangeSet, Delta, Item, Kind, Standing};
use crate::text;

/// The default guards protect a result from this size up. A smaller one can vanish or turn over for ordinary reasons.
const FEWEST_PROTECTED: u64 = 100;
const USUAL_MAX_CHANGED: f64 = 0.5;

/// What a write would take away from one region.
#[derive(Clone, Copy, Debug, Default)]
pub struct Removal {
    /// How many stored results have nodes that still exist, and that no other region has now.
    pub stored: u64,
    /// How many of them the write would remove.
    pub removed: u64,
    /// How many further results the write removes because another region has their nodes.
    pub departed: u64,
}

/// The size that one result would have, beside those that it has had.
#[derive(Debug)]
pub struct Shrinkage {
    title: String,
    pub last: u64,
    /// The smallest of its recent sizes.
    least: u64,
    pub size: u64,
}

/// How many members of one result stay, and how many of those would be in another group.
pub struct Regrouping {
    title: String,
    staying: u64,
    changed: u64,
}

impl Removal {
    pub fn of<'a>(deltas: impl IntoIterator<Item = &'a Delta>) -> Self {
        let mut removal = Self::default();
        for delta in deltas {
            removal.stored += delta.unread;
            for item in delta.items.iter().filter(|item| delta.is_result(item.before)) {
                let is_removed = u64::from(!delta.is_result(item.after));
                if matches!(item.standing, Standing::Own | Standing::Dropped) {
                    removal.stored += 1;
                    removal.removed += is_removed;
                } else {
                    removal.departed += is_removed;
                }
            }
        }
        removal
    }

    /// Says what is wrong, if more would go than the share `max_removed`.
    pub fn objection(self, max_removed: Option<f64>) -> Option<String> {
        let share = max_removed.filter(|&share| self.removed as f64 / self.stored as f64 > share)?;
        Some(format!("remove {}, more than `max_removed = {share}` allows", self.counts()))
    }

    /// Describes the removal, as in `1,500 of the region's 2,000 stored results`.
    pub fn counts(self) -> String {
        format!(
            "{} of the region's {}",
            text::count(self.removed),
            text::plural(self.stored, "stored result")
        )
    }
}

impl Shrinkage {
    /// `sizes` are those of the result's last runs, newest first. Without any, the stored values are counted.
    pub fn of(delta: &Delta, sizes: &[u64]) -> Self {
        let Removal { stored, removed, .. } = Removal::of([delta]);
        let title = delta.shape.title();
        // Such a result only grows, so its earlier sizes are no measure.
        if !delta.is_whole {
            return Self { title, last: stored, least: stored, size: stored - removed };
        }
        let size = delta.items.iter().filter(|item| delta.is_result(item.after)).count() as u64;
        Self::new(title, sizes.first().copied().unwrap_or(stored), sizes, size)
    }

    /// For something that has the size `last`, has had the `recent` ones, and would have `size`.
    pub fn new(title: String, last: u64, recent: &[u64], size: u64) -> Self {
        // A night without any result says nothing of how small one may be.
        let least = recent.iter().copied().filter(|&size| size > 0).min().unwrap_or(last);
        Self { title, last, least, size }
    }

    /// Says what is wrong, if the result would be too small even with those that other regions have `taken_over`.
    pub fn objection(&self, taken_over: u64) -> Option<String> {
        let Self { title, last, least, size } = self;
        let recently = if least < last {
            format!(", under half of the {} that it had at least in its last runs", text::count(*least))
        } else {
            String::new()
        };
        (*last >= FEWEST_PROTECTED && 2 * (size + taken_over) < *least).then(|| {
            format!(
                "shrink `{title}` from {} to {}{recently}",
                text::plural(*last, "result"),
                text::count(*size)
            )
        })
    }
}

impl Regrouping {
    /// One for each result that puts nodes in groups. The events that are snapped to one node are such a group.
    pub fn of(set: &ChangeSet) -> impl Iterator<Item = Self> {
        let has_groups =
            |delta: &&Delta| matches!(delta.shape.kind, Kind::Members { .. } | Kind::Nearest { .. });
        set.deltas.iter().filter(has_groups).map(|delta| {
            let stays = |item: &&Item| item.standing == Standing::Own && delta.is_result(item.before);
            let nearest = |slot| delta.value(slot).into_items().into_iter().next();
            let changes = |item: &&Item| {
                delta.differs(item)
                    && (delta.shape.link().is_none() || nearest(item.before) != nearest(item.after))
            };
            let staying = || delta.items.iter().filter(stays);
            Self {
                title: delta.shape.title(),
                staying: staying().count() as u64 + delta.unread,
                changed: staying().filter(changes).count() as u64,
            }
        })
    }

    /// Says what is wrong, if more would change than the share `max_changed`, or than the usual one.
    pub fn objection(&self, max_changed: Option<f64>) -> Option<String> {
        let share = max_changed.or((self.staying >= FEWEST_PROTECTED).then_some(USUAL_MAX_CHANGED))?;
        (self.changed as f64 / self.staying as f64 > share).then(|| {
            format!(
                "change `{}` for {} of the {} that had one, though no setting or Cypher has changed, and \
                 `max_changed` is {share}",
                self.title,
                text::count(self.changed),
                text::plural(self.staying, "node")
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::results::{Nodes, Shape};

    /// Members with these counts of each pair of groups before and after.
    fn members(moves: &[(usize, Option<&str>, Option<&str>)]) -> Delta {
        let mut delta =
            Delta::new(Shape::new(Nodes::new("N", "id"), Kind::Members { property: "group".into() }));
        for &(count, before, after) in moves {
            let (before, after) = (before.map(|id| delta.pack(&id.into())), Some(delta.pack(&after.into())));
            let item = Item { before, after, ..Item::new(0, delta.pack(&0i64.into())) };
            delta.items.extend(vec![item; count]);
        }
        delta
    }

    #[test]
    fn a_result_may_shrink_to_half_of_its_smallest_recent_size() {
        for (sizes, size, taken_over, is_refused) in [
            (&[100][..], 49, 0, true),
            (&[100], 50, 0, false),
            (&[99], 0, 0, false),
            (&[1_000, 900, 300], 150, 0, false),
            (&[1_000, 900, 300], 149, 0, true),
            (&[1_000, 0], 10, 0, true),
            (&[1_000], 0, 500, false),
            (&[], 0, 0, false),
        ] {
            let shrinkage = Shrinkage::of(&members(&[(size, None, Some("a"))]), sizes);
            assert_eq!(shrinkage.objection(taken_over).is_some(), is_refused, "{shrinkage:?}");
        }
    }

    #[test]
    fn only_members_that_stay_can_change_their_group() {
        for (same, moved, new, max_changed, is_refused) in [
            (50, 50, 0, None, false),
            (49, 51, 500, None, true),
            (0, 99, 0, None, false),
            (5, 2, 0, Some(0.2), true),
            (0, 500, 0, Some(1.0), false),
            (0, 0, 500, Some(0.0), false),
        ] {
            let moves = [(same, Some("a"), Some("a")), (moved, Some("a"), Some("b")), (new, None, Some("b"))];
            let set = ChangeSet::of(vec![members(&moves)]);
            let objection = Regrouping::of(&set).find_map(|regrouping| regrouping.objection(max_changed));
            assert_eq!(objection.is_some(), is_refused, "{moves:?}");
        }
    }

    #[test]
    fn max_removed_applies_to_any_number() {
        for (stored, removed, share, is_refused) in [
            (100, 50, 0.5, false),
            (100, 51, 0.5, true),
            (100, 29, 0.29, false),
            (6, 4, 0.5, true),
            (0, 0, 0.0, false),
        ] {
            assert_eq!(Removal { stored, removed, departed: 7 }.objection(Some(share)).is_some(), is_refused);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_size_that_a_result_has_recently_had_always_passes(
            sizes in prop::collection::vec(1..400u64, 1..8),
            chosen: prop::sample::Index,
        ) {
            let delta = members(&[(*chosen.get(&sizes) as usize, None, Some("a"))]);
            prop_assert_eq!(Shrinkage::of(&delta, &sizes).objection(0), None);
        }
    }
}
