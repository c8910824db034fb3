//! Reads a region's stored communities, and finds the nodes that hold its ids although they have left it.

use std::collections::BTreeSet;

use serde_json::json;

use super::holdings::Holdings;
use super::partition::{Partition, Whereabouts};
use super::reading::{Among, NODES_A_QUERY, Stored};
use crate::coordination::ledger::RegionState;
use crate::cypher::{Query, Statement, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::results::communities::{Holders, Leaver, StoredCommunities, StoredNode};
use crate::results::{Shape, ids};

/// Where a job keeps the communities of one region, and what it has read of them.
pub struct CommunityStore {
    partition: Partition,
    /// A shape for each label that members have.
    members: Vec<Shape>,
    /// The user's statement that read the members, and its column for their ids. This is `None` if the built-in
    /// statement read them.
    pub edited_selection: Option<(Statement, &'static str)>,
    /// Whether the run has the lease. Then the region's ids do not change, so a selection that misses one has misread it.
    pub has_lease: bool,
    pub region: RegionState,
    pub nodes: Vec<StoredNode>,
    /// Whether every node that holds one of the region's ids is known to be selected.
    pub has_no_leavers: bool,
}

impl CommunityStore {
    /// A store that is taken to be empty, which is what a trial is compared with.
    pub fn empty(partition: Partition) -> Self {
        let (members, edited_selection, region, nodes) = Default::default();
        Self { partition, members, edited_selection, has_lease: false, region, nodes, has_no_leavers: true }
    }

    /// Reads everything except the leavers. This needs no selection, so a job can read its selection at the same time.
    pub async fn read(partition: Partition, members: Vec<Shape>, groups: Option<&Shape>) -> Result<Self> {
        let region = RegionState::read(&partition.db, &partition.region_key).await?;
        let mut nodes = Vec::new();
        if let Some(groups) = groups {
            let take = |Stored { name, value, .. }| {
                nodes.push(StoredNode { id: name.plain(), properties: Value::from(value).into_entries() });
            };
            partition.read(groups, Among::Results, take).await?;
        }
        Ok(Self { members, region, nodes, has_no_leavers: false, ..Self::empty(partition) })
    }

    /// Whether a run has ever written the region.
    pub fn has_a_past(&self) -> bool {
        self.region.written_at.is_some() || !self.nodes.is_empty()
    }

    /// The ids of the region's community nodes that are names given by the user, and not `REGION-N`.
    fn names(&self) -> BTreeSet<String> {
        StoredNode::names(&self.nodes, &ids::prefix(self.partition.name()))
    }

    /// One of the statements in `queries/runner/stored/`, about the members with one label.
    fn query(&self, file: &str, label: usize, among_nodes: bool) -> Result<Query> {
        let names = json!({ "among_nodes": among_nodes, "property": self.members[label].properties()[0] });
        self.partition.query(&format!("stored/{file}"), &self.members[label], names)
    }

    /// The run's list of who holds which id, if it has one and nobody has written this region since the run began.
    async fn holdings(&self) -> Result<Option<&Holdings>> {
        let is_fresh = |written_at| self.region.written_at.as_ref() == Some(written_at);
        let Some(shared) =
            self.partition.shared_holdings.as_ref().filter(|shared| is_fresh(&shared.written_at))
        else {
            return Ok(None);
        };
        let query = self.query("holdings", 0, false)?;
        shared.holdings.get_or_try_init(|| Holdings::read(&self.partition.db, &query)).await.map(Some)
    }

    async fn count_holders(&self) -> Result<usize> {
        let (names, mut count) = (self.names(), 0);
        for shape in &self.members {
            count += self.partition.count(shape, Among::Holders(&names)).await?;
        }
        Ok(count)
    }

    /// Returns the stored communities with their leavers, which hold one of the region's ids but are not among
    /// `holders`.
    pub async fn with_leavers(&self, holders: &impl Holders) -> Result<StoredCommunities> {
        let mut stored = StoredCommunities {
            next_id: self.region.next_id,
            nodes: self.nodes.clone(),
            leavers: Vec::new(),
        };
        if self.has_no_leavers {
            return Ok(stored);
        }
        let (prefix, names) = (ids::prefix(self.partition.name()), self.names());
        if let Some(holdings) = self.holdings().await? {
            let is_selected = |&(node, id): &(i64, &str)| {
                holders.find(node).is_some_and(|place| holders.held(place) == Some(id))
            };
            let others = holdings.of_region(&prefix, &names).filter(|held| !is_selected(held));
            let suspects: Vec<_> = others.map(|(node, _)| node).collect();
            for nodes in suspects.chunks(NODES_A_QUERY) {
                let listing = self.query("holders", 0, true)?.with_list("nodes", nodes.iter().copied());
                self.list_leavers(listing, 0, holders, &mut stored.leavers).await?;
            }
        } else {
            let is_counted: Vec<_> =
                holders.ids().iter().map(|id| id.starts_with(&prefix) || names.contains(id)).collect();
            let holds = |place: &usize| holders.at(*place).held.is_some_and(|id| is_counted[id as usize]);
            let selected = (0..holders.count()).filter(holds).count();
            // Counting is far cheaper than listing, and usually shows that every holder has been selected.
            let count = if selected > 0 || self.has_a_past() { self.count_holders().await? } else { 0 };
            for label in (0..self.members.len()).filter(|_| count != selected) {
                self.list_leavers(self.query("holders", label, false)?, label, holders, &mut stored.leavers)
                    .await?;
            }
        }
        // Runs that lock nodes in one order do not deadlock.
        stored.leavers.sort_unstable_by_key(|leaver| leaver.node);
        Ok(stored)
    }

    /// Runs `listing`, and adds the nodes that hold one of the region's ids but are not among `holders`.
    async fn list_leavers(
        &self,
        listing: Query,
        label: usize,
        holders: &impl Holders,
        leavers: &mut Vec<Leaver>,
    ) -> Result<()> {
        let partition = &self.partition;
        let (prefix, names) = (ids::prefix(partition.name()), self.names());
        let take = |row: Row| {
            let node: i64 = row.get("node")?;
            let id: String = row.get("id")?;
            if ids::number(&id, &prefix).is_none() && !names.contains(&id) {
                return Ok(());
            }
            match (holders.find(node), &self.edited_selection) {
                (Some(place), Some((select, column)))
                    if self.has_lease && holders.held(place) != Some(&id) =>
                {
                    return Err(Error::usage(format!(
                        "{} does not return the stored id `{id}` as `{column}`, so every id would be replaced",
                        select.file()
                    ))
                    .hint(format!("return d.{} AS {column}", self.members[label].properties()[0])));
                }
                (Some(_), _) => {}
                (None, _) => {
                    let has_moved_away = partition.locate(&row)? == Whereabouts::Elsewhere;
                    leavers.push(Leaver { node, key: row.key()?, id, label, has_moved_away });
                }
            }
            Ok(())
        };
        partition.db.each(&listing.with_list("names", &names), take).await
    }
}
