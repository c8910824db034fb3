//! A label as the target: its constraint and indexes, and the statement that writes.

use async_trait::async_trait;
use futures_util::future::try_join_all;
use serde_json::json;

use super::interface::LoadTarget;
use super::owner_query::OwnerQuery;
use super::stored_values::{StoredKey, StoredValues, property_values};
use super::writer::WriteStatement;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::ingest::compare::{self, Profile};
use crate::ingest::duplicates;
use crate::ingest::label::Label;
use crate::ingest::load::Options;
use crate::ingest::load::deal::Locks;
use crate::ingest::load::report::Property;
use crate::text;

/// The nodes of one label, as the target of a load.
pub struct NodeTarget<'a> {
    label: Label<'a>,
    options: &'a Options,
    /// The label as it was before the load, if the flags are compared with it.
    profile: Option<Profile>,
}

impl<'a> NodeTarget<'a> {
    pub async fn new(db: &'a Db, options: &'a Options) -> Result<Self> {
        if options.own_keys().is_empty() {
            return Err(
                Error::usage("no --key names a column").hint("the tenant alone cannot tell rows apart")
            );
        }
        let label = Label::new(db, &options.name, options.tenant.as_ref()).await?;
        let mut nodes = Self { label, options, profile: None };
        if let Some(configured) = &options.configured {
            nodes.profile = Some(compare::load::nodes(&nodes.label, &nodes.unique_by(), configured).await?);
        }
        Ok(nodes)
    }

    fn tenant_property(&self) -> Option<&str> {
        self.label.tenant.as_ref().map(|tenant| tenant.property.as_str())
    }

    /// The properties that identify a node: the tenant's, if there is one, and the keys.
    fn unique_by(&self) -> Vec<&str> {
        self.tenant_property().into_iter().chain(self.options.own_keys()).collect()
    }

    fn constraint(&self) -> Wanted {
        Wanted::unique(self.label.name, &self.unique_by())
    }

    /// Fails if existing nodes would break the constraint.
    async fn refuse_duplicates(&self) -> Result<()> {
        let Label { db, name, .. } = &self.label;
        let keys = self.unique_by();
        if db.lacking(&[self.constraint()]).await?.is_empty() {
            return Ok(());
        }
        match duplicates::find(&Label::whole(db, name), &keys).await?.len() {
            0 => Ok(()),
            groups => {
                let values = text::plural(groups, "value");
                let listed = keys.join(", ");
                Err(Error::failed(format!(
                    "`{name}` already has duplicates, for {values} of ({listed}); nothing was loaded"
                ))
                .hint(format!(
                    "see them with `{}`, and merge them with --apply",
                    duplicates::command(name, &keys)
                )))
            }
        }
    }
}

#[async_trait]
impl LoadTarget for NodeTarget<'_> {
    fn tenant(&self) -> Option<Value> {
        self.label.tenant.as_ref().map(|tenant| tenant.id.clone())
    }

    async fn stored_keys(&self) -> Result<Vec<StoredKey>> {
        try_join_all(
            self.options
                .own_keys()
                .into_iter()
                .map(|key| StoredKey::of_nodes(&self.label, key))
                .collect::<Vec<_>>(),
        )
        .await
    }

    async fn stored_values(&self, names: Option<&[&str]>) -> Result<StoredValues> {
        property_values(self.label.db, self.label.query("load/property_samples", json!({ "names": names }))?)
            .await
    }

    /// A row meets another tenant's node only through a constraint that leaves out the tenant. Without one, a
    /// key that lacks the tenant has been refused already.
    async fn owner_queries(&self, properties: &[Property], rows: u64) -> Result<Vec<OwnerQuery>> {
        let (Some(profile), Some(configured)) = (&self.profile, &self.options.configured) else {
            return Ok(Vec::new());
        };
        let place = |name: &String| properties.iter().position(|property| property.name == *name);
        let mut queries = Vec::new();
        for keys in profile.keys_across_tenants(configured) {
            if let Some(places) = keys.iter().map(place).collect() {
                queries.push(OwnerQuery::of_nodes(self.label.name, keys, places, configured)?);
            }
        }
        if !queries.is_empty()
            && !profile
                .may_have_other_tenants(self.label.db, configured, self.options.tenant.as_ref(), rows)
                .await?
        {
            queries.clear();
        }
        Ok(queries)
    }

    async fn prepare(&self, properties: &[Property]) -> Result<()> {
        if let (Some(profile), Some(configured)) = (&self.profile, &self.options.configured) {
            let names = properties.iter().map(|property| &property.name).chain(&self.options.timestamp);
            let is_point = |name: &&str| self.options.points.iter().any(|point| point.property == *name);
            let (points, others): (Vec<_>, Vec<_>) = names.map(String::as_str).partition(is_point);
            compare::load::properties(&self.label, profile, &points, &others, configured).await?;
        }
        if self.options.dry_run {
            return self.refuse_duplicates().await;
        }
        match self.label.db.ensure(&[self.constraint()]).await {
            Err(error) if error.has_code("ConstraintCreationFailed") => {
                self.refuse_duplicates().await?;
                Err(error)
            }
            Err(error) if error.has_code("IndexAlreadyExists") => {
                match self.label.db.obstacle(&self.constraint()).await? {
                    Some(drop) => Err(error.hint(format!(
                        "the constraint brings its own index; run `{}`, and load again",
                        drop.text()
                    ))),
                    None => Err(error),
                }
            }
            outcome => outcome,
        }
    }

    fn writer(&self, properties: &[Property]) -> Result<Option<WriteStatement>> {
        let (keys, others): (Vec<_>, Vec<_>) = properties.iter().partition(|property| property.key);
        let owner = (properties.iter().enumerate())
            .find(|(_, property)| !property.key && self.options.is_tenant_property(&property.name))
            .filter(|_| !self.unique_by().iter().any(|key| self.options.is_tenant_property(key)))
            .map(|(at, property)| json!({ "name": property.name, "at": at }));
        let names =
            json!({ "keys": keys, "others": others, "timestamp": self.options.timestamp, "owner": owner });
        let query = self.label.query("load/nodes", names)?;
        if self.options.dry_run {
            return Ok(None);
        }
        Ok(Some(WriteStatement { query, locks: Locks::Node(keys.len()), ends: Vec::new() }))
    }

    fn stored_keys_query(&self, deletes: bool) -> Result<Query> {
        let mut names = self.options.mirrored_names(deletes);
        names["type"] = json!(null);
        names["ends"] = json!([]);
        self.label.query("load/stored_keys", names)
    }

    /// Builds the indexes that jobs search by. Doing so now is faster than keeping them up during the load.
    async fn finish(&self) -> Result<()> {
        let Label { db, name, .. } = self.label;
        db.await_online(&self.constraint()).await?;
        let of_column = self.options.tenant_column.as_ref().map(|tenants| tenants.property.as_str());
        let by_tenant = self.tenant_property().or(of_column).map(|property| Wanted::range(name, property));
        let by_place = self.options.points.iter().map(|point| Wanted::point(name, &point.property));
        db.ensure(&by_tenant.into_iter().chain(by_place).collect::<Vec<_>>()).await
    }

    async fn total(&self) -> Result<u64> {
        self.label.db.count(self.label.name).await
    }
}
