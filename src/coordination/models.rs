//! GDS's catalogs of pipelines and models, and what may be dropped from them.
//!
//! Both are named after their scope, as graphs are. A model outlives its run only while a region's node names it as *kept*.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::activity::{self, Owner};
use crate::cypher::templates::{built_in, runner};
use crate::db::Db;
use crate::error::Result;
use crate::text;

/// A pipeline or a model.
#[derive(Clone, Debug, Deserialize)]
pub struct Entry {
    pub name: String,
    /// A model's type in lower case, such as `nodeclassification`. A pipeline has none.
    pub kind: Option<String>,
}

pub async fn list(db: &Db) -> Result<Vec<Entry>> {
    db.read_as(&runner("models/list")).await
}

/// What the name of a model has in it, if this database may keep it. All databases share one catalog, and none can see
/// which models another keeps.
pub async fn mark_of_the_database(db: &Db) -> Result<String> {
    let id: String = db.read_one(&runner("models/database"), "id").await?;
    Ok(format!("{KEPT_IN}{}-", &text::digest(id)[..8]))
}

const KEPT_IN: &str = "kept.in.";

/// Drops the pipelines and models of dead runs, and those of the scope that is `ending`, unless they are kept or in use.
/// Returns their names.
///
/// The order of the questions matters. A run is present before it trains, and names a model as kept before it leaves. One
/// that uses a model says so before it reads that name for the last time.
pub async fn sweep(db: &Db, ending: Option<Owner<'_>>) -> Result<Vec<String>> {
    let mut entries = list(db).await?;
    entries.retain(|entry| Owner::of(&entry.name).is_some());
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let transactions = activity::transactions(db).await?;
    let alive = activity::alive(&transactions);
    let is_over = |owner: Owner| Some(owner) == ending || !alive.contains(owner.run);
    entries.retain(|entry| Owner::of(&entry.name).is_some_and(is_over));
    if entries.iter().any(|entry| entry.name.contains(KEPT_IN)) {
        let mark = mark_of_the_database(db).await?;
        let mut spared: BTreeSet<String> = db.read_one(&runner("models/kept"), "names").await?;
        let users = activity::transactions(db).await?.into_iter().filter(|other| !other.terminated);
        spared.extend(users.flat_map(|other| other.uses));
        let is_anothers = |name: &str| name.contains(KEPT_IN) && !name.contains(&mark);
        entries.retain(|entry| !is_anothers(&entry.name) && !spared.contains(&entry.name));
    }
    for Entry { name, kind } in &entries {
        let dropping = built_in("runner/models/drop", json!({ "is_pipeline": kind.is_none() }))?;
        db.read(&dropping.query().with("name", name)).await?;
    }
    Ok(entries.into_iter().map(|entry| entry.name).collect())
}

/// Whether a model can stay in the catalog after its run, as a kept one or another program's does.
pub(super) fn may_stay(name: &str) -> bool {
    Owner::of(name).is_none() || name.contains(KEPT_IN)
}
