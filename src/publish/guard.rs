//! The removal guard, which refuses a write that would remove too much of a stored result.
//!
//! A slip in a query, or a feed that has stopped, makes a run find nothing, and writing that would erase the result.

use crate::results::{ChangeSet, Standing};
use crate::text;

/// Removing a whole result is refused from this size up. A smaller result can vanish for ordinary reasons.
const FEWEST_PROTECTED: u64 = 100;

/// What a write would take away from one region.
#[derive(Clone, Copy, Debug, Default)]
pub struct Removal {
    /// How many stored results have nodes that still exist, and are not known to have left the region.
    pub stored: u64,
    /// How many of them the write would remove.
    pub removed: u64,
    /// How many further results the write removes because their nodes have left. These never cause a refusal.
    pub departed: u64,
}

/// The guard's decision about a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Allow,
    Warn,
    Refuse,
}

impl Removal {
    pub fn of(set: &ChangeSet) -> Self {
        let mut removal = Self::default();
        for delta in set.of_members() {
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

    /// Judges the removal. `max_removed` is the largest share that may go, if the project sets one.
    pub fn verdict(self, max_removed: Option<f64>) -> Verdict {
        if self.removed == 0 {
            return Verdict::Allow;
        }
        let is_all = self.removed == self.stored;
        if self.is_above(max_removed) || is_all && self.stored >= FEWEST_PROTECTED {
            Verdict::Refuse
        } else if is_all {
            Verdict::Warn
        } else {
            Verdict::Allow
        }
    }

    fn is_above(self, share: Option<f64>) -> bool {
        share.is_some_and(|share| self.removed as f64 / self.stored as f64 > share)
    }

    /// Describes the removal, as in `1,500 of the region's 2,000 stored results, more than max_removed = 0.5
    /// allows`.
    pub fn describe(self, max_removed: Option<f64>) -> String {
        let counts = format!(
            "{} of the region's {}",
            text::count(self.removed),
            text::plural(self.stored, "stored result")
        );
        match max_removed {
            Some(share) if self.is_above(max_removed) => {
                format!("{counts}, more than `max_removed = {share}` allows")
            }
            _ => counts,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn all_of_a_large_result_and_more_than_the_share_are_refused() {
        for (stored, removed, max_removed, verdict) in [
            (100, 100, None, Verdict::Refuse),
            (100, 100, Some(1.0), Verdict::Refuse),
            (99, 99, None, Verdict::Warn),
            (100, 99, None, Verdict::Allow),
            (100, 50, Some(0.5), Verdict::Allow),
            (100, 51, Some(0.5), Verdict::Refuse),
            (100, 29, Some(0.29), Verdict::Allow),
            (6, 4, Some(0.5), Verdict::Refuse),
            (0, 0, Some(0.0), Verdict::Allow),
        ] {
            assert_eq!(
                Removal { stored, removed, departed: 7 }.verdict(max_removed),
                verdict,
                "{removed} of {stored}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn removing_more_or_setting_a_share_never_softens_the_verdict(
            (stored, removed) in (1..300u64).prop_flat_map(|stored| (Just(stored), 0..stored)),
            share in prop::option::of(0.0..=1.0),
        ) {
            let (fewer, more) = (Removal { stored, removed, departed: 7 }, Removal { stored, removed: removed + 1, departed: 7 });
            prop_assert!(fewer.verdict(share) <= more.verdict(share));
            prop_assert!(more.verdict(None) <= more.verdict(share));
        }
    }
}
