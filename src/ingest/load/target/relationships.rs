//! A relationship type as the target. Both ends must exist, and a pair of nodes gets one for each key.

use std::sync::OnceLock;

use async_trait::async_trait;
use serde_json::json;

use super::interface::LoadTarget;
use super::owner_query::OwnerQuery;
use super::stored_values::{StoredKey, StoredValues, property_values};
use super::writer::{EndNames, WriteStatement};
use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::db::indexes::{Index, Wanted};
use crate::error::{Error, Result};
use crate::ingest::compare::{self, Profile};
use crate::ingest::label::Label;
use crate::ingest::load::deal::Locks;
use crate::ingest::load::options::{EndKey, Options};
use crate::ingest::load::report::Property;
use crate::text::{shell_word, shown};

/// The relationships of one type, as the target of a load.
pub struct RelationshipTarget<'a> {
    db: &'a Db,
    options: &'a Options,
    ends: [End<'a>; 2],
}

/// The nodes at one end of the relationships: their label, and the properties by which a row finds one.
struct End<'a> {
    label: Label<'a>,
    keys: Vec<String>,
    /// The label's profile, if a constraint lets a row find these nodes without naming their tenant.
    across_tenants: Option<Profile>,
    /// The properties of the index that finds them, once it is known to exist.
    index: OnceLock<Vec<String>>,
}

impl<'a> End<'a> {
    async fn new(db: &'a Db, options: &Options, flag: &str, keys: &'a [EndKey]) -> Result<Self> {
        let name = &keys[0].label;
        if let Some(other) = keys.iter().find(|key| key.label != *name) {
            return Err(Error::usage(format!("one end cannot be both `{name}` and `{}`", other.label))
                .hint("repeat --from or --to only for the parts of one label's key"));
        }
        // A label without tenants, such as roads, is shared by all.
        let mut label = Label::whole(db, name);
        if let Some(tenant) = &options.tenant
            && label.has(&tenant.property).await?
        {
            label = Label::new(db, name, Some(tenant)).await?;
        }
        let keys: Vec<_> = keys.iter().map(|key| key.property.as_str()).collect();
        for key in &keys {
            compare::require_property(&label, key).await?;
        }
        let mut across_tenants = None;
        if let Some(configured) = &options.configured
            && label.tenant.is_none()
            && !configured.has_tenant_in(&keys)
        {
            let mut profile = Profile::read(db, name, configured).await?;
            let is_unique = profile.is_unique(&keys);
            if !is_unique {
                profile.search_tenant(db, configured).await?;
            }
            let tenant = profile.tenant.as_deref().unwrap_or_default();
            let otherwise = format!("add {flag} {}", shell_word(&format!("{name}.{tenant}={tenant}")));
            compare::load::check_tenant_is_named(&profile, &keys, configured, &otherwise)?;
            across_tenants = is_unique.then_some(profile);
        }
        Ok(Self {
            label,
            keys: keys.into_iter().map(String::from).collect(),
            across_tenants,
            index: OnceLock::new(),
        })
    }

    fn tenant_property(&self) -> Option<&String> {
        self.label.tenant.as_ref().map(|tenant| &tenant.property)
    }

    fn is_found_by(&self, index: &Index) -> bool {
        let is_key = |property: &String| self.keys.contains(property);
        index.kind == "RANGE"
            && index.label == self.label.name
            && index.properties.iter().any(is_key)
            && index
                .properties
                .iter()
                .all(|property| is_key(property) || Some(property) == self.tenant_property())
    }
}

impl<'a> RelationshipTarget<'a> {
    pub async fn new(db: &'a Db, options: &'a Options, [from, to]: &'a [Vec<EndKey>; 2]) -> Result<Self> {
        let ends = [End::new(db, options, "--from", from).await?, End::new(db, options, "--to", to).await?];
        let relationships = Self { db, options, ends };
        let is_for_several = options.tenant_column.as_ref().is_some_and(|tenants| !tenants.is_apart);
        let names_tenant = |end: &End| end.keys.iter().any(|key| options.is_tenant_property(key));
        if options.tenant.is_some() && relationships.tenant().is_none()
            || is_for_several && !relationships.ends.iter().any(names_tenant)
        {
            return Err(Error::usage(
                "the nodes at both ends are stored without tenants, so all tenants would share these relationships",
            )
            .hint(
                "leave out --tenant and --tenant-column; to keep tenants' relationships apart, make their column a --key",
            ));
        }
        compare::load::relationship_type(db, &options.name).await?;
        relationships.check_key().await?;
        Ok(relationships)
    }

    /// Tries the key on all the stored relationships, since they have no constraint to say what their key is.
    async fn check_key(&self) -> Result<()> {
        let name = shown(&self.options.name);
        let keys = self.options.own_keys();
        let query = self.query("load/relationship_keys", json!({ "keys": keys }))?;
        for row in self.db.read(&query).await? {
            if row.get::<u64>("relationships")? > 0 && row.get::<u64>("keyed")? == 0 {
                let keys = keys.join(", ");
                return Err(Error::usage(format!(
                    "the stored {name} relationships have no ({keys}), so this load would double them"
                ))
                .hint("pass the --key that they were loaded with, or none; or first set that key on them"));
            }
            if row.get("ambiguous")? {
                return Err(Error::usage(format!("some pairs of nodes have several {name} relationships, and one row would overwrite them all"))
                    .hint("name the columns that tell them apart with --key"));
            }
        }
        Ok(())
    }

    fn statement(&self, properties: &[Property], only_reads: bool) -> Result<Option<WriteStatement>> {
        let [starts, ends] = self.ends.each_ref().map(|end| end.keys.len());
        let (keys, others): (Vec<_>, Vec<_>) =
            properties[starts + ends..].iter().partition(|property| property.key);
        let names = json!({
            "first": starts + ends, "keys": keys, "others": others,
            "timestamp": self.options.timestamp, "dry_run": only_reads,
        });
        Ok(Some(WriteStatement {
            query: self.query("load/relationships", names)?,
            locks: Locks::Ends { start: starts, end: ends },
            ends: self
                .ends
                .iter()
                .map(|end| EndNames { label: end.label.name.into(), keys: end.keys.clone() })
                .collect(),
        }))
    }

    /// A statement about this type between these ends. `names` is an object of further Jinja variables.
    fn query(&self, template: &str, mut names: serde_json::Value) -> Result<Query> {
        let describe = |(end, first): (&End, usize)| json!({ "label": end.label.name, "keys": end.keys, "tenant": end.tenant_property(), "first": first, "index": end.index.get() });
        names["type"] = json!(self.options.name);
        names["ends"] = self.ends.iter().zip([0, self.ends[0].keys.len()]).map(describe).collect();
        let tenants = self.ends.iter().map(|end| end.label.tenant.as_ref().map(|tenant| &tenant.id));
        Ok(built_in(template, names)?.query().with_list("tenants", tenants))
    }
}

#[async_trait]
impl LoadTarget for RelationshipTarget<'_> {
    fn tenant(&self) -> Option<Value> {
        self.ends.iter().find_map(|end| Some(end.label.tenant.as_ref()?.id.clone()))
    }

    async fn stored_keys(&self) -> Result<Vec<StoredKey>> {
        let mut all = Vec::new();
        for End { label, keys, .. } in &self.ends {
            for key in keys {
                all.push(StoredKey::of_nodes(label, key).await?);
            }
        }
        for key in self.options.own_keys() {
            let sample =
                built_in("load/sample_relationships", json!({ "type": self.options.name, "property": key }))?;
            let rows = self.db.read(&sample.query()).await?;
            let values = rows.first().map(|row| row.value("values")).transpose()?;
            let values = if let Some(Value::List(values)) = values { values } else { Vec::new() };
            all.push(StoredKey::new(key, values)?);
        }
        Ok(all)
    }

    async fn stored_values(&self, names: Option<&[&str]>) -> Result<StoredValues> {
        let sampling =
            built_in("load/property_samples", json!({ "type": self.options.name, "names": names }))?;
        property_values(self.db, sampling.query()).await
    }

    async fn owner_queries(&self, properties: &[Property], rows: u64) -> Result<Vec<OwnerQuery>> {
        let Some(configured) = &self.options.configured else { return Ok(Vec::new()) };
        let mut queries = Vec::new();
        let mut first = 0;
        for End { label, keys, across_tenants, .. } in &self.ends {
            if let Some(profile) = across_tenants
                && profile
                    .may_have_other_tenants(self.db, configured, self.options.tenant.as_ref(), rows)
                    .await?
            {
                let places = (first..first + keys.len()).collect();
                queries.push(OwnerQuery::of_nodes(label.name, keys, places, configured)?);
            }
            first += keys.len();
        }

        // Between nodes that all tenants share, a relationship may have a tenant of its own.
        let keys = self.options.own_keys();
        let tenants = configured.tenant_properties();
        let is_shared = |end: &End| end.label.tenant.is_none() && !configured.has_tenant_in(&end.keys);
        if self.ends.iter().all(is_shared) && !configured.has_tenant_in(&keys) {
            let is_set = properties[first..].iter().any(|property| tenants.contains(&property.name.as_str()));
            let stored = self.stored_values(is_set.then_some(&tenants)).await?;
            if tenants.iter().any(|&tenant| stored.contains_key(tenant)) {
                let names = json!({ "keys": keys, "first": first, "tenant_properties": tenants });
                queries.push(OwnerQuery {
                    query: self.query("load/owners", names)?,
                    places: (0..first + keys.len()).collect(),
                    subject: format!("{} relationship", shown(&self.options.name)),
                });
            }
        }
        Ok(queries)
    }

    /// Makes sure that both ends have an index. Without one, each row would read every node of the label.
    async fn prepare(&self, _: &[Property]) -> Result<()> {
        for end in &self.ends {
            let fitting = self.db.indexes().await?.into_iter().filter(|index| end.is_found_by(index));
            let wanted = Wanted::range(end.label.name, &end.keys[0]);
            match fitting
                .map(|index| index.properties)
                .max_by_key(|properties| (properties.len(), properties.clone()))
            {
                Some(properties) => drop(end.index.set(properties)),
                None if self.options.dry_run => {
                    tracing::warn!("{wanted} is missing, which makes a dry run slow; a load creates it");
                }
                None => {
                    self.db.ensure(&[wanted]).await?;
                    end.index.get_or_init(|| end.keys[..1].to_vec());
                }
            }
        }
        Ok(())
    }

    fn writer(&self, properties: &[Property]) -> Result<Option<WriteStatement>> {
        self.statement(properties, self.options.dry_run)
    }

    fn finder(&self, properties: &[Property]) -> Result<Option<WriteStatement>> {
        self.statement(properties, true)
    }

    fn stored_keys_query(&self, deletes: bool) -> Result<Query> {
        self.query("load/stored_keys", self.options.mirrored_names(deletes))
    }

    async fn finish(&self) -> Result<()> {
        Ok(())
    }

    async fn total(&self) -> Result<u64> {
        let count = built_in("load/count_relationships", json!({ "type": self.options.name }))?;
        self.db.read_one(&count.query(), "relationships").await
    }
}
