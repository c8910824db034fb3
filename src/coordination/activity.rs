//! What a server shows of the runs that use it: their tagged transactions, and the graphs that are named
//! after them.

use std::collections::BTreeSet;

use chrono::{NaiveDateTime, Utc};
use serde::Deserialize;

use crate::cypher::Parameters;
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::Result;

const TIME_IN_ID: &str = "%y%m%d-%H%M%S";
const ID_LENGTH: usize = "260102-030405-12345678".len();

/// What a tagged transaction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The transaction shows that its run is alive.
    Presence,
    /// The transaction holds a region's lock.
    Lease,
    /// The transaction reserves heap, or waits in the queue for it.
    Memory,
    /// The transaction claims places in the catalog of models, or keeps the models that its region uses from being dropped.
    Models,
    /// The transaction runs a step. A role that only a later release knows is read as this one.
    #[serde(other)]
    Work,
}

/// One tagged transaction.
#[derive(Clone, Debug, Deserialize)]
pub struct Activity {
    pub id: String,
    pub connection: String,
    pub run: String,
    pub role: Role,
    /// The number of the `Scope` that the transaction belongs to. Each region of a run has its own.
    pub scope: Option<usize>,
    /// A fingerprint of the job, tenant and region that the transaction works on.
    pub region: Option<String>,
    /// The element id of the region's `GdsrunRegion` node, if the run writes.
    pub lease: Option<String>,
    /// The element id of the `GdsrunTenant` node, if the run writes.
    pub ledger: Option<String>,
    /// The fingerprint of the regions into which a writing run divides the tenant.
    pub scheme: Option<String>,
    /// The heap that a reservation asks for, or with which a step was admitted.
    pub bytes: u64,
    /// Whether `bytes` have been granted. If not, the reservation is still waiting in the queue.
    pub granted: bool,
    /// The kind of each model that the transaction's region trains.
    pub trains: Vec<String>,
    /// The names of the kept models that its region uses.
    pub uses: Vec<String>,
    /// Whether the transaction was opened for reading, and so will commit nothing.
    pub reads: bool,
    pub terminated: bool,
    pub blocked: bool,
    /// Whether the transaction is running a statement, as opposed to being idle.
    pub busy: bool,
}

/// A graph in GDS's catalog.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Graph {
    pub name: String,
    pub database: String,
    /// A text that changes whenever the graph does.
    pub version: String,
}

/// One region of one run, which owns graphs and a reservation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Owner<'a> {
    pub run: &'a str,
    pub scope: usize,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Role::Presence => "presence",
            Role::Lease => "lease",
            Role::Memory => "memory",
            Role::Models => "models",
            Role::Work => "work",
        }
    }
}

impl Activity {
    pub fn owner(&self) -> Option<Owner<'_>> {
        Some(Owner { run: &self.run, scope: self.scope? })
    }
}

/// Makes a run id, which sorts by time and is safe in a graph's name.
///
/// Neo4j packs up to 22 digits and hyphens into half a property record. The id keeps to that, so that a
/// relationship which `snap` writes needs one record and not two.
pub fn new_run_id() -> String {
    let random = getrandom::u32().unwrap_or_else(|_| std::process::id());
    format!("{}-{:08}", Utc::now().format(TIME_IN_ID), random % 100_000_000)
}

pub fn is_run_id(text: &str) -> bool {
    text.len() == ID_LENGTH
        && text.rsplit_once('-').is_some_and(|(time, random)| {
            NaiveDateTime::parse_from_str(time, TIME_IN_ID).is_ok()
                && random.len() == 8
                && random.bytes().all(|byte| byte.is_ascii_digit())
        })
}

/// The transaction metadata by which other processes recognise a run's transaction and its role.
pub fn tags(run: &str, role: Role, scope: Option<usize>) -> Parameters {
    let mut tags = Parameters::from([("gdsrun".into(), run.into()), ("role".into(), role.name().into())]);
    tags.extend(scope.map(|number| ("scope".into(), number.into())));
    tags
}

impl<'a> Owner<'a> {
    /// The prefix of the names of all this owner's graphs, pipelines and models.
    pub fn prefix(self) -> String {
        format!("gdsrun-{}-{}-", self.run, self.scope)
    }

    /// Reads the run and the scope from a name. Returns `None` for a name that gdsrun did not give.
    pub fn of(name: &'a str) -> Option<Self> {
        let (run, rest) = name.strip_prefix("gdsrun-")?.split_at_checked(ID_LENGTH)?;
        let (scope, _) = rest.strip_prefix('-')?.split_once('-')?;
        if !is_run_id(run) {
            return None;
        }
        Some(Owner { run, scope: scope.parse().ok()? })
    }
}

impl Graph {
    pub fn owner(&self) -> Option<Owner<'_>> {
        Owner::of(&self.name)
    }
}

/// The runs that show their presence.
pub fn alive(transactions: &[Activity]) -> BTreeSet<&str> {
    let is_presence = |other: &&Activity| other.role == Role::Presence && !other.terminated;
    transactions.iter().filter(is_presence).map(|other| other.run.as_str()).collect()
}

/// The tagged transactions that this account can see, oldest first.
pub async fn transactions(db: &Db) -> Result<Vec<Activity>> {
    db.read_as(&runner("transactions")).await
}

/// Transactions and graphs for the tests of the pure decisions.
#[cfg(test)]
pub mod samples {
    use proptest::prelude::*;

    use super::*;

    pub fn run_id(number: usize) -> String {
        format!("260102-030405-{number:08}")
    }

    pub fn activity(run: usize, scope: usize, role: Role, bytes: u64) -> Activity {
        Activity {
            id: String::new(),
            connection: String::new(),
            run: run_id(run),
            role,
            scope: Some(scope).filter(|_| role != Role::Presence),
            region: None,
            lease: None,
            ledger: None,
            scheme: None,
            bytes,
            granted: false,
            trains: Vec::new(),
            uses: Vec::new(),
            reads: false,
            terminated: false,
            blocked: false,
            busy: role == Role::Work,
        }
    }

    pub fn named(name: &str) -> Graph {
        Graph { name: name.into(), database: String::new(), version: String::new() }
    }

    pub fn graph(run: usize, scope: usize) -> Graph {
        named(&format!("{}0-sites", Owner { run: &run_id(run), scope }.prefix()))
    }

    /// Transactions of the runs 0 to 3, in any state.
    pub fn transactions() -> impl Strategy<Value = Vec<Activity>> {
        let role = prop::sample::select(&[Role::Presence, Role::Lease, Role::Memory, Role::Work][..]);
        let one = (0..4usize, 0..2usize, role, 0..50u64, any::<[bool; 2]>()).prop_map(
            |(run, scope, role, bytes, [granted, terminated])| Activity {
                granted: granted && role == Role::Memory,
                terminated,
                ..activity(run, scope, role, bytes)
            },
        );
        prop::collection::vec(one, 0..10)
    }

    /// Graphs of the runs 0 to 3, and of other people.
    pub fn graphs() -> impl Strategy<Value = Vec<Graph>> {
        let ours = (0..4usize, 0..2usize).prop_map(|(run, scope)| graph(run, scope));
        prop::collection::vec(prop_oneof![3 => ours, 1 => Just(named("gdsrun-mine"))], 0..6)
    }
}

#[cfg(test)]
mod tests {
    use super::samples::named;
    use super::*;

    #[test]
    fn only_names_from_a_scope_have_an_owner() {
        let id = new_run_id();
        let owner = Owner { run: &id, scope: 13 };
        assert_eq!(named(&format!("{}0-sites", owner.prefix())).owner(), Some(owner));
        for name in [
            "gdsrun",
            "gdsrun-my-own-experiment-numb-7-a",
            "gdsrun-東京東京東京東京東京",
            &format!("gdsrun-{id}"),
            &format!("gdsrun-{id}-my-copy"),
        ] {
            assert_eq!(named(name).owner(), None, "{name}");
        }
    }
}
