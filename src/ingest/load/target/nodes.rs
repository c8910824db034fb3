//! A label as the target: its constraint and indexes, and the statement that writes.

use async_trait::async_trait;
use futures_util::future::try_join_all;
use serde_json::json;

use super::interface::LoadTarget;
use super::stored_values::{StoredKey, property_types};
use super::writer::WriteStatement;
use crate::cypher::Value;
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::ingest::compare::{self, Profile};
use crate::ingest::duplicates;
use crate::ingest::label::Label;
use crate::ingest::load::Options;
use crate::ingest::load::deal::Locks;
use crate::ingest::load::report::Property;
use crate::ingest::load::types::StoredTypes;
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

    async fn stored_types(&self) -> Result<StoredTypes> {
        property_types(self.label.db, self.label.query("load/property_samples", json!({}))?).await
    }

    async fn prepare(&self, properties: &[Property]) -> Result<()> {
        if let (Some(profile), Some(configured)) = (&self.profile, &self.options.configured) {
            let names = properties.iter().map(|property| &property.name).chain(&self.options.timestamp);
            let is_point = |name: &&str| self.options.points.iter().any(|point| point.property == *name);
            let (points, others): (Vec<_>, Vec<_>) = names.map(String::as_str).partition(is_point);
            compare::load::properties(profile, &points, &others, configured)?;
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
        let names = json!({ "keys": keys, "others": others, "timestamp": self.options.timestamp });
        let query = self.label.query("load/nodes", names)?;
        if self.options.dry_run {
            return Ok(None);
        }
        Ok(Some(WriteStatement { query, locks: Locks::Node(keys.len()), ends: Vec::new() }))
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
