//! Decides what may be removed from a server, and whose work a new holder of a lease must end.

use std::collections::BTreeSet;

use super::activity::{self, Activity, Graph};

/// The runs that have left a graph or a transaction, and are no longer present.
///
/// List the graphs before the transactions. A run shows its presence before it projects, so in that order a
/// live run's graph is never seen without its presence.
pub fn dead_runs(graphs: &[Graph], transactions: &[Activity]) -> BTreeSet<String> {
    let alive = activity::alive(transactions);
    let with_graphs = graphs.iter().filter_map(Graph::owner).map(|owner| owner.run);
    let with_transactions = transactions.iter().map(|other| other.run.as_str());
    with_graphs.chain(with_transactions).filter(|run| !alive.contains(run)).map(String::from).collect()
}

/// What a run holds once it has a region's lease. The fields are as in `Activity`.
pub struct Claim {
    pub run: String,
    pub lease: String,
    pub ledger: String,
    pub scheme: String,
}

impl Claim {
    /// Whether `other` works under an earlier lease of this region, or on regions that a repartition has
    /// replaced.
    pub fn supersedes(&self, other: &Activity) -> bool {
        let has_this_region = other.lease.as_ref() == Some(&self.lease);
        let has_other_regions =
            other.ledger.as_ref() == Some(&self.ledger) && other.scheme.as_ref() != Some(&self.scheme);
        other.run != self.run && (has_this_region || has_other_regions)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::coordination::activity::Role;
    use crate::coordination::activity::samples::{self, activity, run_id};

    #[test]
    fn a_claim_supersedes_its_own_region_and_other_schemes_of_its_tenant() {
        let claim =
            Claim { run: run_id(0), lease: "north".into(), ledger: "acme".into(), scheme: "new".into() };
        for (run, lease, ledger, scheme, is_superseded) in [
            (1, "north", "acme", "new", true),
            (1, "west", "acme", "old", true),
            (1, "south", "acme", "new", false),
            (1, "all", "beta", "old", false),
            (0, "north", "acme", "new", false),
        ] {
            let other = Activity {
                lease: Some(lease.into()),
                ledger: Some(ledger.into()),
                scheme: Some(scheme.into()),
                ..activity(run, 0, Role::Work, 0)
            };
            assert_eq!(claim.supersedes(&other), is_superseded, "{other:?}");
        }
        assert!(!claim.supersedes(&activity(1, 0, Role::Work, 0)), "a dry run holds no lease");
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_run_is_garbage_exactly_if_it_has_left_something_and_is_not_present(
            graphs in samples::graphs(),
            transactions in samples::transactions(),
        ) {
            let dead = dead_runs(&graphs, &transactions);
            let mut expected = BTreeSet::new();
            for run in (0..4).map(run_id) {
                let own = || transactions.iter().filter(|other| other.run == run);
                let has_left = own().count() > 0 || graphs.iter().any(|graph| graph.name.contains(&run));
                if has_left && !own().any(|other| other.role == Role::Presence && !other.terminated) {
                    expected.insert(run);
                }
            }
            prop_assert_eq!(dead, expected);
        }

        #[test]
        fn presence_spares_one_run_and_no_other(
            graphs in samples::graphs(),
            mut transactions in samples::transactions(),
            run in 0..4usize,
        ) {
            let mut expected = dead_runs(&graphs, &transactions);
            expected.remove(&run_id(run));
            transactions.push(activity(run, 0, Role::Presence, 0));
            prop_assert_eq!(dead_runs(&graphs, &transactions), expected);
        }
    }
}
