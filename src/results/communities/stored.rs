//! What the database holds of a region's communities.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::store::{Holders, Store};
use super::summary::Summary;
use crate::cypher::Value;
use crate::db::Row;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::results::ids;

/// The default is an empty database, which a trial compares with.
#[derive(Default, Deserialize)]
pub struct Stored {
    pub was_written: bool,
    /// When the region's last write began or ended, in RFC 3339.
    pub written_at: Option<String>,
    pub(super) next_id: i64,
    /// The result that an unfinished write was storing, and the numbers that it chose.
    pub(super) pending_digest: Option<String>,
    pub(super) pending_ids: Vec<i64>,
    pub nodes: Vec<StoredNode>,
    summary_json: Option<String>,
    #[serde(skip)]
    pub(super) leavers: Vec<Leaver>,
}

/// A community's own node. A user's step may have written it without a size or a centroid.
#[derive(Clone, Deserialize)]
pub struct StoredNode {
    pub id: String,
    pub size: Option<u64>,
    pub centroid: Option<Position>,
}

/// A node that holds one of the region's ids, but is not among those that the job has considered.
pub struct Leaver {
    pub node: i64,
    pub key: Value,
    pub id: String,
    /// It is known to lie outside the region now. One that has only lost its position is not.
    pub has_moved_away: bool,
}

impl Stored {
    /// All but the leavers, which take a pass over the tenant to find.
    pub async fn read(store: &Store) -> Result<Self> {
        Ok(store.partition.db.read_as(&store.query("stored")?).await?.pop().unwrap_or_default())
    }

    pub fn summary(&self) -> Option<Summary> {
        Summary::parse(self.summary_json.as_ref()?)
    }

    /// The ids of the region's nodes that are names of the user's.
    pub(super) fn names(&self, prefix: &str) -> BTreeSet<String> {
        self.nodes.iter().filter(|node| !node.id.starts_with(prefix)).map(|node| node.id.clone()).collect()
    }

    /// `has_lease` says that nobody else hands out the region's ids meanwhile.
    pub async fn with_leavers(
        mut self,
        store: &Store,
        holders: &impl Holders,
        has_lease: bool,
    ) -> Result<Self> {
        let (db, prefix) = (&store.partition.db, store.prefix());
        let names = self.names(&prefix);
        let is_counted =
            Vec::from_iter(holders.ids().iter().map(|id| id.starts_with(&prefix) || names.contains(id)));
        let holds = |place: &usize| holders.at(*place).held.is_some_and(|id| is_counted[id as usize]);
        let known = (0..holders.count()).filter(holds).count();
        let may_have_leavers = self.was_written || !self.nodes.is_empty() || known > 0;
        // Counting is far cheaper than listing, and usually settles it.
        if may_have_leavers
            && db
                .read_one::<usize>(&store.query("count_holders")?.with_list("names", &names), "holders")
                .await?
                != known
        {
            self.leavers = leavers(store, holders, &names, has_lease).await?;
        }
        Ok(self)
    }
}

async fn leavers(
    store: &Store,
    holders: &impl Holders,
    names: &BTreeSet<String>,
    has_lease: bool,
) -> Result<Vec<Leaver>> {
    let (partition, prefix, mut leavers) = (&store.partition, store.prefix(), Vec::new());
    // Under the lease the region's ids do not change, so a selection that misses one has misread it.
    let must_agree = store.edited_selection.as_ref().filter(|_| has_lease && store.is_in_the_property());
    let take = |row: Row| {
        let (node, id): (i64, String) = (row.get("node")?, row.get("id")?);
        if ids::number(&id, &prefix).is_none() && !names.contains(&id) {
            return Ok(());
        }
        match (holders.find(node), must_agree) {
            (Some(place), Some((select, column))) if holders.held(place) != Some(&id) => {
                return Err(Error::usage(format!(
                    "{} does not return the stored id `{id}` as `{column}`, so every id would be replaced",
                    select.file()
                ))
                .hint(format!("return d.{} AS {column}", store.property)));
            }
            (Some(_), _) => {}
            (None, _) => {
                let has_moved_away = partition.is_retired()
                    || row.get("is_elsewhere")?
                    || row.position()?.is_some_and(|position| !partition.target.region.holds(position));
                leavers.push(Leaver { node, key: row.key()?, id, has_moved_away });
            }
        }
        Ok(())
    };
    partition.db.each(&store.query("holders")?.with_list("names", names), take).await?;
    // Runs that lock nodes in one order do not deadlock.
    leavers.sort_unstable_by_key(|leaver| leaver.node);
    Ok(leavers)
}
