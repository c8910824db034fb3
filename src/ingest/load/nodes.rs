//! The label that is loaded into: what it holds, its constraint and indexes, and the statement that writes.

use std::time::Duration;

use serde_json::json;

use super::options::{Options, Tenant};
use super::quote::argument;
use super::report::Property;
use super::types::Type;
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::project::templates::built_in;
use crate::project::{Query, Value, cypher};
use crate::text;

pub struct Nodes<'a> {
    db: &'a Db,
    options: &'a Options,
    /// With its id as the label stores it.
    pub tenant: Option<Tenant>,
}

impl<'a> Nodes<'a> {
    pub async fn new(db: &'a Db, options: &'a Options) -> Result<Self> {
        let mut nodes = Self { db, options, tenant: None };
        if let Some(tenant) = &options.tenant {
            nodes.tenant = Some(Tenant { id: nodes.stored_id(tenant).await?, ..tenant.clone() });
        }
        Ok(nodes)
    }

    /// `42` is the integer if the label has that tenant, or is new to it and its other tenants are integers.
    async fn stored_id(&self, tenant: &Tenant) -> Result<Value> {
        let Value::Text(name) = &tenant.id else { return Ok(tenant.id.clone()) };
        let Some(number) = name.parse::<i64>().ok().filter(|number| number.to_string() == *name) else {
            return Ok(tenant.id.clone());
        };
        let twin = Tenant { id: number.into(), ..tenant.clone() };
        let as_text = !self.sample(&tenant.property, Some(tenant), 1).await?.is_empty();
        let as_integer = !self.sample(&tenant.property, Some(&twin), 1).await?.is_empty();
        match (as_text, as_integer) {
            (true, true) => Err(Error::usage(format!(
                "`{}` nodes have the tenant {name} both as text and as an integer",
                self.options.label
            ))
            .hint(format!(
                "convert one kind, or choose the integer with `id = {name}` under [tenants.{name}]"
            ))),
            (true, false) => Ok(tenant.id.clone()),
            (false, true) => Ok(twin.id),
            (false, false) => match self.sample(&tenant.property, None, 1).await?[..] {
                [Value::Integer(_)] => Ok(twin.id),
                _ => Ok(tenant.id.clone()),
            },
        }
    }

    async fn sample(&self, property: &str, tenant: Option<&Tenant>, most: u32) -> Result<Vec<Value>> {
        let names = json!({
            "label": self.options.label,
            "property": property,
            "tenant": tenant.map(|tenant| &tenant.property),
        });
        let query = built_in("load/sample", names)?.query().with("tenant", tenant.map(|tenant| &tenant.id));
        self.db.read(&query.with("most", most)).await?.iter().map(|row| row.value("value")).collect()
    }

    /// For each key, the types that stored nodes have for it.
    pub async fn key_types(&self) -> Result<Vec<Vec<Type>>> {
        const SAMPLED: u32 = 1_000;
        let mut all = Vec::new();
        for key in self.options.key_columns() {
            let mut types = Vec::new();
            for kind in self.sample(key, self.tenant.as_ref(), SAMPLED).await?.iter().filter_map(Type::of) {
                if !types.contains(&kind) {
                    types.push(kind);
                }
            }
            all.push(types);
        }
        Ok(all)
    }

    fn unique_by(&self) -> Vec<&str> {
        self.tenant.iter().map(|tenant| tenant.property.as_str()).chain(self.options.key_columns()).collect()
    }

    fn constraint(&self) -> Wanted {
        Wanted::unique(&self.options.label, &self.unique_by())
    }

    /// Returns once the uniqueness constraint is there and online.
    pub async fn constrain(&self) -> Result<()> {
        match self.db.ensure(&[self.constraint()]).await {
            Err(error) if error.has_code("ConstraintCreationFailed") => {
                self.refuse_duplicates().await?;
                Err(error)
            }
            Err(error) if error.has_code("IndexAlreadyExists") => {
                let indexes = self.db.indexes().await?;
                let plain = indexes.iter().find(|index| {
                    index.kind == "RANGE"
                        && index.label == self.options.label
                        && index.properties == self.unique_by()
                });
                let name = plain.map_or("NAME".into(), |index| cypher::name(&index.name));
                Err(error.hint(format!(
                    "the constraint brings its own index; run DROP INDEX {name}, and load again"
                )))
            }
            Err(error) => Err(error),
            Ok(()) => self.verify().await,
        }
    }

    /// Fails if existing nodes would break the constraint.
    pub async fn refuse_duplicates(&self) -> Result<()> {
        if self.db.lacking(&[self.constraint()]).await?.is_empty() {
            return Ok(());
        }
        let (label, keys) = (&self.options.label, self.unique_by());
        let query = built_in("load/duplicates", json!({"label": label, "keys": keys}))?.query();
        let repeated: u64 = self.db.read_one(&query, "repeated").await?;
        if repeated == 0 {
            return Ok(());
        }
        let flags: String = keys.iter().map(|key| format!(" --key {}", argument(key))).collect();
        Err(Error::failed(format!(
            "`{label}` already has duplicates, for {} of ({}); nothing was loaded",
            text::plural(repeated, "value"),
            keys.join(", ")
        ))
        .hint(format!(
            "see them with `gdsrun dedupe --label {}{flags}`, and merge them with --apply",
            argument(label)
        )))
    }

    /// Fails unless the constraint is in force.
    pub async fn verify(&self) -> Result<()> {
        self.online(&self.constraint()).await
    }

    /// The indexes that jobs search by. Building them after the load is faster than keeping them up during it.
    pub async fn index(&self) -> Result<()> {
        let label = &self.options.label;
        let by_tenant = self.tenant.iter().map(|tenant| Wanted::range(label, &tenant.property));
        let by_place = self.options.points.iter().map(|point| Wanted::point(label, &point.property));
        let wanted: Vec<Wanted> = by_tenant.chain(by_place).collect();
        self.db.ensure(&wanted).await?;
        for index in &wanted {
            self.online(index).await?;
        }
        Ok(())
    }

    async fn online(&self, wanted: &Wanted) -> Result<()> {
        loop {
            let indexes = self.db.indexes().await?;
            match indexes.iter().find(|index| wanted.is_met_by(index)) {
                Some(index) if index.state == "ONLINE" => return Ok(()),
                Some(index) if index.state == "FAILED" => {
                    return Err(Error::failed(format!("the index `{}` has failed", index.name))
                        .hint("SHOW INDEXES YIELD name, failureMessage says why; drop it, and load again"));
                }
                Some(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                None => {
                    return Err(Error::failed(format!(
                        "the database lacks what this creates: {}",
                        wanted.statement()?.text()
                    ))
                    .hint("was it dropped during the load? Load again"));
                }
            }
        }
    }

    pub fn write(&self, properties: &[Property]) -> Result<Query> {
        let (keys, others): (Vec<_>, Vec<_>) = properties.iter().partition(|property| property.key);
        let names = json!({
            "label": self.options.label,
            "tenant": self.tenant.as_ref().map(|tenant| &tenant.property),
            "keys": keys,
            "others": others,
            "timestamp": self.options.timestamp,
        });
        Ok(built_in("load/nodes", names)?
            .query()
            .with("tenant", self.tenant.as_ref().map(|tenant| &tenant.id)))
    }
}
