//! Where a job keeps its communities, and the nodes that may be their members.

use serde_json::json;

use crate::cypher::{Query, Statement, Value};
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::results::ids;
use crate::results::partition::Partition;
use crate::text;

/// Where and how a job stores the communities of one region.
pub struct Store {
    pub partition: Partition,
    /// The property that holds a member's id.
    pub property: String,
    /// The label of the communities' own nodes, if they have any.
    pub label: Option<String>,
    /// A community node with this property belongs to the region, although its id is a name given by the user
    /// and not `REGION-N`.
    pub named_by: Option<&'static str>,
    /// The query that writes a batch of `$nodes`, with their `$keys` and their `$previous` ids.
    pub write: Query,
    /// The name of the parameter in which `write` gets the new ids.
    pub ids_parameter: &'static str,
    pub is_write_edited: bool,
    /// The user's statement that read the holders, and its column for their ids. This is `None` if the
    /// built-in statement read them.
    pub edited_selection: Option<(Statement, &'static str)>,
}

/// The nodes that a job has considered, in the order of their ids.
pub trait Holders: Sync {
    /// The distinct community ids that the nodes hold.
    fn ids(&self) -> &[String];

    fn count(&self) -> usize;

    fn at(&self, place: usize) -> Holder<'_>;

    /// The community id that the node at `place` holds.
    fn held(&self, place: usize) -> Option<&str> {
        self.at(place).held.map(|index| self.ids()[index as usize].as_str())
    }

    /// The place of the node that has this node id.
    fn find(&self, node: i64) -> Option<usize>;
}

/// A node that a job has considered, and which may hold a community id.
pub struct Holder<'a> {
    pub node: i64,
    pub key: &'a Value,
    /// The id that the node holds now, as an index into `Holders::ids`.
    pub held: Option<u32>,
}

/// The uniqueness constraint that allows only one node of `label` for each community.
pub fn constraint(label: &str, tenant_property: Option<&str>) -> Wanted {
    Wanted::unique(label, &tenant_property.into_iter().chain(["id"]).collect::<Vec<_>>())
}

impl Store {
    /// One of the statements in `queries/runner/results/communities/`.
    pub(super) fn query(&self, file: &str) -> Result<Query> {
        self.query_among(file, false)
    }

    /// Like `query`. With `among_nodes`, the statement looks only at `$nodes`.
    pub(super) fn query_among(&self, file: &str, among_nodes: bool) -> Result<Query> {
        let names = json!({
            "among_nodes": among_nodes,
            "property": self.property,
            "community_label": self.label,
            "named_by": self.named_by,
            // An edited selection may find a node's region elsewhere than on the node.
            "region_is_on_the_node": self.edited_selection.is_none(),
        });
        let query = self.partition.query(&format!("communities/{file}"), names)?;
        Ok(query.with("key", &self.partition.region_key).with("prefix", self.prefix()))
    }

    /// Returns a test of whether an id is a `REGION-N` of this region.
    pub fn has_numbered(&self) -> impl Fn(&str) -> bool + use<> {
        let prefix = self.prefix();
        move |id| ids::number(id, &prefix).is_some()
    }

    /// The query that sets `first_seen` and the other facts of `$histories` on the communities' nodes.
    pub fn history(&self, sets_parents: bool) -> Result<Query> {
        let names = json!({ "community_label": self.label, "sets_parents": sets_parents });
        self.partition.query("communities/history", names)
    }

    /// Returns a warning for each type of relationship that would be deleted with the nodes of the `gone`
    /// communities.
    pub async fn attached_to(&self, gone: &[String]) -> Result<Vec<String>> {
        let Some(label) = &self.label else { return Ok(Vec::new()) };
        if gone.is_empty() {
            return Ok(Vec::new());
        }
        let mut warnings = Vec::new();
        for row in self.partition.db.read(&self.query("attached")?.with_list("ids", gone)).await? {
            let name: String = row.get("type")?;
            let mut ids: Vec<String> = row.get("ids")?;
            ids.sort_unstable();
            warnings.push(format!(
                "deleting the `{label}` of {} also deletes {} of yours",
                text::listed(&ids),
                text::plural(row.get::<u64>("relationships")?, &format!("`{name}` relationship"))
            ));
        }
        Ok(warnings)
    }

    /// What the region's ids begin with.
    pub(super) fn prefix(&self) -> String {
        ids::prefix(self.partition.name())
    }

    /// Whether the ids are in `property`. An edited write may keep them elsewhere.
    pub(super) fn is_in_the_property(&self) -> bool {
        !self.is_write_edited || self.write.statement.find_name(&self.property).is_some()
    }
}
