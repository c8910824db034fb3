//! What the database holds of a region's communities.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::store::{Holders, Store};
use super::summary::Summary;
use crate::cypher::{Query, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::results::{Holdings, ids};

const NODES_A_QUERY: usize = 100_000;

/// A region's stored communities. The default is an empty database, which is what a trial is compared with.
#[derive(Default, Deserialize)]
pub struct StoredCommunities {
    /// Whether a run has ever written this region.
    pub was_written: bool,
    /// When the region's last write began or ended, in RFC 3339.
    pub written_at: Option<String>,
    pub(super) next_id: i64,
    /// The digest of the result that an unfinished write was storing.
    pub(super) pending_digest: Option<String>,
    /// The id numbers that the unfinished write chose.
    pub(super) pending_ids: Vec<i64>,
    pub nodes: Vec<StoredNode>,
    summary_json: Option<String>,
    #[serde(skip)]
    pub(super) leavers: Vec<Leaver>,
    /// How many nodes hold one of the region's ids, if they have been counted.
    #[serde(skip)]
    holder_count: Option<usize>,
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
    /// Whether the node is known to lie outside the region now. This is false if it has only lost its
    /// position.
    pub has_moved_away: bool,
}

impl StoredCommunities {
    /// Reads everything except the leavers. This needs no selection, so a job can read its selection at the
    /// same time.
    pub async fn read(store: &Store) -> Result<Self> {
        let mut stored: Self =
            store.partition.db.read_as(&store.query("stored")?).await?.pop().unwrap_or_default();
        if (stored.was_written || !stored.nodes.is_empty()) && stored.holdings(store).await?.is_none() {
            stored.holder_count = Some(stored.count_holders(store).await?);
        }
        Ok(stored)
    }

    /// The run's list of who holds which id, if it has one and nobody has written this region since the run began.
    async fn holdings<'a>(&self, store: &'a Store) -> Result<Option<&'a Holdings>> {
        match &store.partition.shared_holdings {
            Some(shared) if self.written_at.as_ref() == Some(&shared.written_at) => {
                let query = store.query("holdings")?;
                shared
                    .holdings
                    .get_or_try_init(|| Holdings::read(&store.partition.db, &query))
                    .await
                    .map(Some)
            }
            _ => Ok(None),
        }
    }

    async fn count_holders(&self, store: &Store) -> Result<usize> {
        let counting = store.query("count_holders")?.with_list("names", self.names(&store.prefix()));
        store.partition.db.read_one(&counting, "holders").await
    }

    pub fn summary(&self) -> Option<Summary> {
        Summary::parse(self.summary_json.as_ref()?)
    }

    /// The ids of the region's community nodes that are names given by the user, and not `REGION-N`.
    pub(super) fn names(&self, prefix: &str) -> BTreeSet<String> {
        self.nodes.iter().filter(|node| !node.id.starts_with(prefix)).map(|node| node.id.clone()).collect()
    }

    /// Finds the leavers, which hold one of the region's ids but are not among `holders`. `has_lease` says
    /// that nobody else hands out the region's ids meanwhile.
    pub async fn with_leavers(
        mut self,
        store: &Store,
        holders: &impl Holders,
        has_lease: bool,
    ) -> Result<Self> {
        let prefix = store.prefix();
        let names = self.names(&prefix);
        if let Some(holdings) = self.holdings(store).await? {
            let is_selected = |&(node, id): &(i64, &str)| {
                holders.find(node).is_some_and(|place| holders.held(place) == Some(id))
            };
            let others = holdings.of_region(&prefix, &names).filter(|held| !is_selected(held));
            let suspects: Vec<_> = others.map(|(node, _)| node).collect();
            for nodes in suspects.chunks(NODES_A_QUERY) {
                let listing = store.query_among("holders", true)?.with_list("nodes", nodes.iter().copied());
                self.leavers.extend(leavers(store, listing, holders, &names, has_lease).await?);
            }
        } else {
            let is_counted: Vec<_> =
                holders.ids().iter().map(|id| id.starts_with(&prefix) || names.contains(id)).collect();
            let holds = |place: &usize| holders.at(*place).held.is_some_and(|id| is_counted[id as usize]);
            let selected = (0..holders.count()).filter(holds).count();
            // Counting is far cheaper than listing, and usually shows that every holder has been selected.
            let count = match self.holder_count {
                Some(count) => count,
                None if selected > 0 => self.count_holders(store).await?,
                None => 0,
            };
            if count != selected {
                self.leavers = leavers(store, store.query("holders")?, holders, &names, has_lease).await?;
            }
        }
        // Runs that lock nodes in one order do not deadlock.
        self.leavers.sort_unstable_by_key(|leaver| leaver.node);
        Ok(self)
    }
}

/// Runs `listing`, and returns the nodes that hold one of the region's ids but are not among `holders`.
async fn leavers(
    store: &Store,
    listing: Query,
    holders: &impl Holders,
    names: &BTreeSet<String>,
    has_lease: bool,
) -> Result<Vec<Leaver>> {
    let partition = &store.partition;
    let prefix = store.prefix();
    let mut leavers = Vec::new();
    // Under the lease the region's ids do not change, so a selection that misses one has misread it.
    let must_agree =
        if has_lease && store.is_in_the_property() { store.edited_selection.as_ref() } else { None };
    let take = |row: Row| {
        let node: i64 = row.get("node")?;
        let id: String = row.get("id")?;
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
    partition.db.each(&listing.with_list("names", names), take).await?;
    Ok(leavers)
}
