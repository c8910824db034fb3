//! Runs as a server sees them: tagged transactions, and graphs named after them.

use chrono::{NaiveDateTime, Utc};
use serde::Deserialize;

use crate::db::Db;
use crate::error::Result;
use crate::project::Parameters;
use crate::project::templates::runner;

const TIME_IN_ID: &str = "%y%m%d-%H%M%S";
const ID_LENGTH: usize = "260102-030405-12345678".len();

/// What a tagged transaction is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Shows that its run is alive.
    Presence,
    /// Holds a region's lock.
    Lease,
    /// Reserves heap.
    Memory,
    /// Runs a step. A later release's roles are treated as this.
    #[serde(other)]
    Work,
}

/// One tagged transaction.
#[derive(Debug, Deserialize)]
pub struct Activity {
    pub id: String,
    pub connection: String,
    pub run: String,
    pub role: Role,
    /// The number of the run's region.
    pub scope: Option<usize>,
    /// The element id of the region's node, if the run writes.
    pub lease: Option<String>,
    pub bytes: u64,
    /// The bytes are granted, not only asked for.
    pub granted: bool,
    pub terminated: bool,
    pub blocked: bool,
    /// It is running a statement.
    pub busy: bool,
}

#[derive(Debug, Deserialize)]
pub struct Graph {
    pub name: String,
    pub database: String,
}

/// Sorts by time, and is safe in a graph's name. Neo4j packs up to 22 digits and hyphens into half a property
/// record, so a snap's link needs one record and not two.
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

pub fn tags(run: &str, role: Role, scope: Option<usize>) -> Parameters {
    let role = format!("{role:?}").to_lowercase();
    let mut tags = Parameters::from([("gdsrun".into(), run.into()), ("role".into(), role.into())]);
    tags.extend(scope.map(|number| ("scope".into(), number.into())));
    tags
}

pub fn graph_prefix(run: &str, scope: usize) -> String {
    format!("gdsrun-{run}-{scope}-")
}

impl Graph {
    /// `None` for a graph that gdsrun did not name.
    pub fn run(&self) -> Option<&str> {
        let (id, rest) = self.name.strip_prefix("gdsrun-")?.split_at_checked(ID_LENGTH)?;
        (is_run_id(id) && rest.starts_with('-')).then_some(id)
    }
}

/// The tagged transactions that this account can see, oldest first.
pub async fn transactions(db: &Db) -> Result<Vec<Activity>> {
    db.read_as(&runner("transactions")).await
}

pub async fn graphs(db: &Db) -> Result<Vec<Graph>> {
    db.read_as(&runner("graphs")).await
}

pub fn is_alive(run: &str, transactions: &[Activity]) -> bool {
    transactions.iter().any(|other| other.run == run && other.role == Role::Presence && !other.terminated)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_from_a_scope_belong_to_a_run() {
        let run_of =
            |name: &str| Graph { name: name.into(), database: String::new() }.run().map(String::from);
        let id = new_run_id();
        assert_eq!(run_of(&format!("{}0-sites", graph_prefix(&id, 3))), Some(id.clone()));
        for name in [
            "gdsrun",
            "gdsrun-my-own-experiment-number-7",
            "gdsrun-東京東京東京東京東京",
            &format!("gdsrun-{id}"),
        ] {
            assert_eq!(run_of(name), None, "{name}");
        }
    }
}
