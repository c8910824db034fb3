//! A relationship type as the target. Both ends must exist, and a pair of nodes gets one for each key.

use async_trait::async_trait;
use serde_json::json;

use super::{Label, Target, Writer, distinct_types};
use crate::db::Db;
use crate::db::indexes::{Index, Wanted};
use crate::error::{Error, Result};
use crate::ingest::load::deal::Locks;
use crate::ingest::load::options::{EndKey, Options};
use crate::ingest::load::report::Property;
use crate::ingest::load::types::Type;
use crate::project::Value;
use crate::project::templates::built_in;

pub struct Relationships<'a> {
    db: &'a Db,
    options: &'a Options,
    ends: [End<'a>; 2],
}

struct End<'a> {
    label: Label<'a>,
    keys: Vec<String>,
}

impl<'a> End<'a> {
    async fn new(db: &'a Db, options: &Options, keys: &'a [EndKey]) -> Result<Self> {
        let name = &keys[0].label;
        if let Some(other) = keys.iter().find(|key| key.label != *name) {
            return Err(Error::usage(format!("one end cannot be both `{name}` and `{}`", other.label))
                .hint("repeat --from or --to only for the parts of one label's key"));
        }
        // A label without tenants, such as roads, is shared by all.
        let mut label = Label::whole(db, name);
        if let Some(tenant) = &options.tenant
            && !label.sample(&tenant.property, 1).await?.is_empty()
        {
            label = Label::new(db, name, Some(tenant)).await?;
        }
        Ok(Self { label, keys: keys.iter().map(|key| key.property.clone()).collect() })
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

impl<'a> Relationships<'a> {
    pub async fn new(db: &'a Db, options: &'a Options, [from, to]: &'a [Vec<EndKey>; 2]) -> Result<Self> {
        Ok(Self { db, options, ends: [End::new(db, options, from).await?, End::new(db, options, to).await?] })
    }
}

#[async_trait]
impl Target for Relationships<'_> {
    fn tenant(&self) -> Option<Value> {
        self.ends.iter().find_map(|end| Some(end.label.tenant.as_ref()?.id.clone()))
    }

    async fn key_types(&self) -> Result<Vec<Vec<Type>>> {
        let mut all = Vec::new();
        for End { label, keys } in &self.ends {
            for key in keys {
                if label.sample(key, 1).await?.is_empty() {
                    let whose = if label.tenant.is_some() { " of this tenant" } else { "" };
                    return Err(Error::usage(format!(
                        "no `{}` node{whose} has the property `{key}`",
                        label.name
                    ))
                    .hint("check the spelling of --from and --to, and load the nodes first"));
                }
                all.push(super::stored_types(label, key).await?);
            }
        }
        for key in self.options.own_keys() {
            let sample =
                built_in("load/sample_relationships", json!({ "type": self.options.name, "property": key }))?;
            let rows = self.db.read(&sample.query()).await?;
            let values = rows.first().map(|row| row.value("values")).transpose()?;
            all.push(if let Some(Value::List(values)) = values {
                distinct_types(&values)
            } else {
                Vec::new()
            });
        }
        Ok(all)
    }

    /// Without an index, each row would read every node of the label.
    async fn prepare(&self) -> Result<()> {
        for end in &self.ends {
            if !self.db.indexes().await?.iter().any(|index| end.is_found_by(index)) {
                let wanted = Wanted::range(end.label.name, &end.keys[0]);
                match self.options.dry_run {
                    true => {
                        tracing::warn!("{wanted} is missing, which makes a dry run slow; a load creates it")
                    }
                    false => self.db.ensure(&[wanted]).await?,
                }
            }
        }
        Ok(())
    }

    fn writer(&self, properties: &[Property]) -> Result<Option<Writer>> {
        let [starts, ends] = self.ends.each_ref().map(|end| end.keys.len());
        let (keys, others): (Vec<_>, Vec<_>) =
            properties[starts + ends..].iter().partition(|property| property.key);
        let describe = |(end, first): (&End, usize)| json!({ "label": end.label.name, "keys": end.keys, "tenant": end.tenant_property(), "first": first });
        let names = json!({
            "type": self.options.name, "ends": Vec::from_iter(self.ends.iter().zip([0, starts]).map(describe)),
            "first": starts + ends, "keys": keys, "others": others,
            "timestamp": self.options.timestamp, "dry_run": self.options.dry_run,
        });
        let tenants = self.ends.iter().map(|end| end.label.tenant.as_ref().map(|tenant| &tenant.id));
        Ok(Some(Writer {
            query: built_in("load/relationships", names)?.query().with_list("tenants", tenants),
            locks: Locks::Ends(starts, ends),
            ends: self.ends.iter().map(|end| (end.label.name.into(), end.keys.clone())).collect(),
        }))
    }

    async fn finish(&self) -> Result<()> {
        Ok(())
    }

    async fn total(&self) -> Result<u64> {
        let count = built_in("load/count_relationships", json!({ "type": self.options.name }))?;
        self.db.read_one(&count.query(), "relationships").await
    }
}
