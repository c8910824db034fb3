//! Decides who may have heap on the GDS server, from one look at its transactions and graphs.

use std::collections::{HashMap, HashSet};

use super::activity::{Activity, Graph, Owner, Role};

/// What Neo4j needs for itself, besides a tenth of the heap for the collector to work in.
const NEO4J_BYTES: u64 = 128 << 20;

/// The limits on the heap that runs may use. At least one of the two is known.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of the server's whole heap in bytes, if the server reports it.
    pub heap: Option<u64>,
    /// The setting `memory_budget`: the most bytes that all runs together may hold.
    pub budget: Option<u64>,
}

/// A server's transactions and graphs at one moment.
#[derive(Debug)]
pub struct Snapshot {
    /// The tagged transactions, oldest first.
    pub transactions: Vec<Activity>,
    /// The graphs that no reservation covers, with their bytes.
    pub graphs: Vec<(Graph, u64)>,
    /// The ids of this process's runs. They wait for each other as the regions of one run do.
    pub own_runs: HashSet<String>,
}

/// The answer to an applicant, which is a region that has asked for heap.
#[derive(Debug, PartialEq, Eq)]
pub enum Decision {
    Admit,
    /// Only `free` bytes are left for the applicant. A region of its own run may be among those that hold the
    /// rest.
    Wait {
        free: u64,
        is_behind_own_run: bool,
    },
    /// The applicant's request is no longer in the queue.
    Lost,
}

impl Limits {
    /// The room on an otherwise empty server.
    pub fn capacity(self) -> u64 {
        self.room(0)
    }

    /// The heap with which `bytes` would fit on an otherwise empty server.
    pub fn heap_for(bytes: u64) -> u64 {
        bytes.saturating_add(NEO4J_BYTES) / 9 * 10 + 10
    }

    /// The room for all runs together, beside other people's graphs of `foreign` bytes.
    fn room(self, foreign: u64) -> u64 {
        let budget = self.budget.unwrap_or(u64::MAX);
        match self.heap {
            Some(heap) => heap.saturating_sub(NEO4J_BYTES + heap / 10).saturating_sub(foreign).min(budget),
            // The budget then stands for the heap, which other people's graphs take too.
            None => budget.saturating_sub(foreign),
        }
    }
}

fn is_reservation(other: &Activity) -> bool {
    other.role == Role::Memory && !other.terminated
}

/// Whether `owner` has a granted reservation. Its graphs and statements are then not counted separately.
pub fn is_covered(owner: Option<Owner>, transactions: &[Activity]) -> bool {
    owner.is_some()
        && transactions.iter().any(|other| is_reservation(other) && other.granted && other.owner() == owner)
}

fn total(bytes: impl Iterator<Item = u64>) -> u64 {
    bytes.fold(0, u64::saturating_add)
}

impl Snapshot {
    /// The heap that all runs hold, alive or dead.
    ///
    /// A region without a reservation has been killed, has failed to clean up, or belongs to a job without an
    /// estimate. It holds its graphs, or what it was admitted with while a statement of it still runs.
    fn held(&self) -> u64 {
        let mut uncovered: HashMap<Owner, u64> = HashMap::new();
        for (graph, bytes) in &self.graphs {
            if let Some(owner) = graph.owner() {
                *uncovered.entry(owner).or_default() += bytes;
            }
        }
        for step in self.transactions.iter().filter(|other| other.role == Role::Work && other.busy) {
            if let Some(owner) = step.owner() {
                let bytes = uncovered.entry(owner).or_default();
                *bytes = step.bytes.max(*bytes);
            }
        }
        uncovered.retain(|&owner, _| !is_covered(Some(owner), &self.transactions));
        let granted = self.reservations().filter(|other| other.granted).map(|other| other.bytes);
        total(granted.chain(uncovered.into_values()))
    }

    fn reservations(&self) -> impl Iterator<Item = &Activity> {
        self.transactions.iter().filter(|other| is_reservation(other))
    }

    fn room(&self, limits: Limits) -> u64 {
        let foreign = self.graphs.iter().filter(|(graph, _)| graph.owner().is_none());
        limits.room(total(foreign.map(|(_, bytes)| *bytes)))
    }

    /// The room that nobody holds.
    pub fn free(&self, limits: Limits) -> u64 {
        self.room(limits).saturating_sub(self.held())
    }

    /// The room that nobody holds or queues for. It is `None` if more than all the room is held or asked for.
    pub fn spare(&self, limits: Limits) -> Option<u64> {
        let queued = total(self.reservations().filter(|other| !other.granted).map(|other| other.bytes));
        self.room(limits).checked_sub(self.held())?.checked_sub(queued)
    }

    /// Whether more is held than there is room for, as when two runs were granted the same bytes at once.
    pub fn is_overdrawn(&self, limits: Limits) -> bool {
        self.held() > self.room(limits)
    }

    /// First come, first served: the applicant must fit beside what is held and all earlier requests.
    pub fn decide(&self, limits: Limits, applicant: Owner) -> Decision {
        let queue: Vec<_> = self.reservations().filter(|other| !other.granted).collect();
        let Some(place) = queue.iter().position(|other| other.owner() == Some(applicant)) else {
            return Decision::Lost;
        };
        let earlier = &queue[..place];
        let free = self.free(limits).saturating_sub(total(earlier.iter().map(|other| other.bytes)));
        if queue[place].bytes <= free {
            return Decision::Admit;
        }
        let mut ahead = self.reservations().filter(|other| other.granted).chain(earlier.iter().copied());
        let is_own = |other: &Activity| other.run == applicant.run || self.own_runs.contains(&other.run);
        Decision::Wait { free, is_behind_own_run: ahead.any(is_own) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::coordination::activity::samples::{self, activity, graph, named, run_id};

    const BUDGET: Limits = Limits { heap: Some(1 << 30), budget: Some(100) };
    const APPLICANT: usize = 9;

    fn granted(run: usize, bytes: u64) -> Activity {
        Activity { granted: true, ..activity(run, 0, Role::Memory, bytes) }
    }

    fn decision(server: &Snapshot) -> Decision {
        server.decide(BUDGET, Owner { run: &run_id(APPLICANT), scope: 0 })
    }

    fn servers() -> impl Strategy<Value = Snapshot> {
        (samples::transactions(), samples::graphs(), 0..40u64).prop_map(|(transactions, graphs, bytes)| {
            Snapshot {
                own_runs: HashSet::new(),
                transactions,
                graphs: graphs.into_iter().map(|graph| (graph, bytes)).collect(),
            }
        })
    }

    #[test]
    fn a_reservation_stands_for_its_regions_graphs_and_steps() {
        let transactions = vec![granted(1, 60), activity(1, 0, Role::Work, 60)];
        assert_eq!(
            Snapshot { own_runs: HashSet::new(), transactions, graphs: vec![(graph(1, 0), 30)] }.free(BUDGET),
            40
        );
    }

    #[test]
    fn graphs_without_a_reservation_count_by_their_size() {
        let graphs = vec![(graph(1, 1), 30), (graph(2, 0), 5)];
        assert_eq!(
            Snapshot { own_runs: HashSet::new(), transactions: vec![granted(1, 60)], graphs }.free(BUDGET),
            5
        );
    }

    #[test]
    fn a_dead_runs_step_holds_what_it_was_admitted_with() {
        let transactions = vec![Activity { terminated: true, ..activity(1, 0, Role::Work, 70) }];
        assert_eq!(
            Snapshot { own_runs: HashSet::new(), transactions, graphs: vec![(graph(1, 0), 30)] }.free(BUDGET),
            30
        );
    }

    #[test]
    fn other_peoples_graphs_count_against_the_heap_or_else_the_budget() {
        let server = Snapshot {
            own_runs: HashSet::new(),
            transactions: Vec::new(),
            graphs: vec![(named("theirs"), 30)],
        };
        assert_eq!(server.free(BUDGET), 100);
        assert_eq!(server.free(Limits { heap: None, ..BUDGET }), 70);
        let heap_only = Limits { budget: None, ..BUDGET };
        assert_eq!(server.free(heap_only), heap_only.capacity() - 30);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn granting_an_admitted_request_never_overdraws(mut server in servers(), bytes in 1..100u64) {
            server.transactions.push(activity(APPLICANT, 0, Role::Memory, bytes));
            if decision(&server) == Decision::Admit {
                server.transactions.push(granted(APPLICANT, bytes));
                prop_assert!(!server.is_overdrawn(BUDGET));
            }
        }

        #[test]
        fn the_first_in_the_queue_is_admitted_exactly_if_it_fits(mut server in servers(), bytes in 1..100u64) {
            let fits = bytes <= server.free(BUDGET);
            server.transactions.insert(0, activity(APPLICANT, 0, Role::Memory, bytes));
            prop_assert_eq!(decision(&server) == Decision::Admit, fits);
        }

        #[test]
        fn nobody_takes_the_room_that_an_earlier_request_needs(
            mut server in servers(),
            earlier in 1..100u64,
            bytes in 1..100u64,
        ) {
            server.transactions.push(activity(8, 0, Role::Memory, earlier));
            server.transactions.push(activity(APPLICANT, 0, Role::Memory, bytes));
            prop_assert!(decision(&server) != Decision::Admit || earlier + bytes <= server.free(BUDGET));
        }

        #[test]
        fn a_terminated_request_is_lost(mut server in servers()) {
            server.transactions.push(Activity { terminated: true, ..activity(APPLICANT, 0, Role::Memory, 1) });
            prop_assert_eq!(decision(&server), Decision::Lost);
        }

        #[test]
        fn the_advised_heap_is_enough(bytes in 0..1u64 << 45) {
            let advised = Limits { heap: Some(Limits::heap_for(bytes)), budget: None };
            prop_assert!(advised.capacity() >= bytes);
        }
    }
}
