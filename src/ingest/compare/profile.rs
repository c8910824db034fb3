//! What a label is like in the database. It is read from counts, constraints and a sample, so that it costs little
//! on millions of nodes.

use serde::Deserialize;
use serde_json::json;

use super::configured::Configured;
use super::keys::{covers, is_same_key};
use crate::cypher::templates::built_in;
use crate::db::tenants::stored_tenants;
use crate::db::{self, Db};
use crate::error::Result;
use crate::ingest::label::{Label, TenantFilter};

/// How many of a label's nodes are read to learn its properties.
const SAMPLED_NODES: u64 = 1_000;

/// Roughly how many nodes a scan reads in the time that one lookup by a key takes.
const NODES_READ_PER_LOOKUP: u64 = 10;

/// A summary of one stored label: its size, constraints, properties and tenant property.
pub struct Profile {
    pub(super) label: String,
    /// How many nodes have the label.
    pub(super) nodes: u64,
    /// The properties of each uniqueness constraint.
    pub(super) constraints: Vec<Vec<String>>,
    pub(super) sample: Vec<SampledProperty>,
    /// The property that holds the tenant, if the label has tenants.
    pub tenant: Option<String>,
}

/// A property of the sampled nodes.
#[derive(Deserialize)]
pub(super) struct SampledProperty {
    pub name: String,
    /// How many of the sampled nodes have it.
    pub nodes: u64,
    /// How many of those hold a point in it.
    pub points: u64,
}

impl Profile {
    pub async fn read(db: &Db, label: &str, configured: &Configured) -> Result<Self> {
        let indexes = or_nothing(db.indexes().await)?.into_iter();
        let constraints =
            indexes.filter(|index| index.unique && index.label == label).map(|index| index.properties);
        let mut profile = Self {
            label: label.into(),
            nodes: db.count(label).await?,
            constraints: constraints.collect(),
            sample: sample(db, label).await?,
            tenant: None,
        };
        let is_known = |property: &&str| {
            profile.constraints.iter().any(|constraint| covers(constraint, &[property]))
                || profile.sampled(property).is_some()
        };
        profile.tenant = configured.tenant_properties().into_iter().find(is_known).map(String::from);
        if profile.constraints.is_empty() {
            profile.search_tenant(db, configured).await?;
        }
        Ok(profile)
    }

    /// Looks for a tenant beyond the sample, which may read all the label's nodes.
    pub async fn search_tenant(&mut self, db: &Db, configured: &Configured) -> Result<()> {
        for property in configured.tenant_properties() {
            if self.tenant.is_none()
                && self.nodes > SAMPLED_NODES
                && Label::whole(db, &self.label).has(property).await?
            {
                self.tenant = Some(property.into());
            }
        }
        Ok(())
    }

    /// Whether some node may have another tenant than `own`. Where looking up that many `rows` costs less than
    /// reading all nodes, the answer is yes without a search.
    pub async fn may_have_other_tenants(
        &self,
        db: &Db,
        configured: &Configured,
        own: Option<&TenantFilter>,
        rows: u64,
    ) -> Result<bool> {
        let own = own.map(|tenant| tenant.id.plain());
        for property in configured.tenant_properties() {
            if self.nodes > rows * NODES_READ_PER_LOOKUP
                || stored_tenants(db, &self.label, property)
                    .await?
                    .iter()
                    .any(|name| Some(name) != own.as_ref())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The keys of the uniqueness constraints that leave out the tenant.
    pub fn keys_across_tenants(&self, configured: &Configured) -> impl Iterator<Item = &Vec<String>> {
        self.constraints.iter().filter(|constraint| !configured.has_tenant_in(constraint))
    }

    /// Whether a constraint lets at most one node have a value of `key`.
    pub fn is_unique(&self, key: &[&str]) -> bool {
        self.constraints.iter().any(|constraint| covers(key, constraint))
    }

    pub(super) fn sampled(&self, property: &str) -> Option<&SampledProperty> {
        self.sample.iter().find(|sampled| sampled.name == property)
    }

    /// Whether some sampled node has none of these properties.
    pub(super) fn has_nodes_without(&self, properties: &[&str]) -> bool {
        let holders: u64 =
            properties.iter().filter_map(|name| self.sampled(name)).map(|found| found.nodes).sum();
        holders < self.nodes.min(SAMPLED_NODES)
    }

    /// Whether a uniqueness constraint has exactly the properties of `key`.
    pub(super) fn is_constrained_by(&self, key: &[&str]) -> bool {
        self.constraints.iter().any(|constraint| is_same_key(constraint, key))
    }

    /// Finds a constraint of which `key` is only a part, which means that different nodes may share `key`.
    pub(super) fn longer_key(&self, key: &[&str]) -> Option<&Vec<String>> {
        self.constraints.iter().find(|constraint| covers(constraint, key) && !covers(key, constraint))
    }

    /// Whether `key` is meant to be unique across all tenants, and not only within each.
    pub(super) fn is_global(&self, key: &[&str], tenant: &str) -> bool {
        self.is_unique(key) && !self.is_constrained_by(&[&[tenant], key].concat())
    }
}

/// Lists the properties of the label's first nodes.
pub(super) async fn sample(db: &Db, label: &str) -> Result<Vec<SampledProperty>> {
    db.read_as(&Label::whole(db, label).query("load/properties", json!({}))?.with("most", SAMPLED_NODES))
        .await
}

/// The labels that have nodes, without gdsrun's own.
pub(super) async fn labels(db: &Db) -> Result<Vec<String>> {
    names(db, "audit/labels", "label").await
}

pub(super) async fn relationship_types(db: &Db) -> Result<Vec<String>> {
    names(db, "load/relationship_types", "name").await
}

async fn names(db: &Db, template: &str, column: &str) -> Result<Vec<String>> {
    or_nothing(db.read(&built_in(template, ())?.query()).await)?.iter().map(|row| row.get(column)).collect()
}

/// Treats a list that the account may not see as empty, so that the command can still work, with fewer
/// checks.
fn or_nothing<T>(list: Result<Vec<T>>) -> Result<Vec<T>> {
    list.or_else(|error| if db::is_forbidden(&error) { Ok(Vec::new()) } else { Err(error) })
}
