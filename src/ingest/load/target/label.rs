//! What a label's nodes already hold: how they spell the tenant, and their keys' types.

use serde_json::json;

use crate::db::Db;
use crate::error::{Error, Result};
use crate::ingest::load::options::Tenant;
use crate::ingest::load::types::Type;
use crate::project::Value;
use crate::project::templates::built_in;
use crate::run::stored_ids;

const SAMPLED: u32 = 1_000;

pub struct Label<'a> {
    pub db: &'a Db,
    pub name: &'a str,
    /// With its id as the label stores it.
    pub tenant: Option<Tenant>,
}

impl<'a> Label<'a> {
    pub async fn new(db: &'a Db, name: &'a str, tenant: Option<&Tenant>) -> Result<Self> {
        let mut label = Self { db, name, tenant: None };
        if let Some(tenant) = tenant {
            label.tenant = Some(Tenant { id: label.stored_id(tenant).await?, ..tenant.clone() });
        }
        Ok(label)
    }

    /// `42` is the integer if the label has that tenant, or is new to it and its other tenants are integers.
    async fn stored_id(&self, tenant: &Tenant) -> Result<Value> {
        let name = tenant.id.plain();
        let Some(number) = name.parse::<i64>().ok().filter(|number| !tenant.is_settled && number.to_string() == name) else {
            return Ok(tenant.id.clone());
        };
        match &stored_ids(self.db, Some(self.name), &tenant.property, &name).await?[..] {
            [id] => Ok(id.clone()),
            [] if matches!(self.sample(&tenant.property, 1).await?[..], [Value::Integer(_)]) => Ok(number.into()),
            [] => Ok(tenant.id.clone()),
            _ => Err(Error::usage(format!("`{}` nodes have the tenant {name} both as text and as an integer", self.name))
                .hint(format!("choose one under [tenants.{name}] in gdsrun.toml: `id = {name}` or `id = \"{name}\"`"))),
        }
    }

    pub async fn sample(&self, property: &str, most: u32) -> Result<Vec<Value>> {
        let tenant = self.tenant.as_ref();
        let names = json!({ "label": self.name, "property": property, "tenant": tenant.map(|tenant| &tenant.property) });
        let query = built_in("load/sample", names)?.query().with("tenant", tenant.map(|tenant| &tenant.id));
        self.db.read(&query.with("most", most)).await?.iter().map(|row| row.value("value")).collect()
    }

    /// The types that stored nodes have for a key.
    pub async fn types(&self, key: &str) -> Result<Vec<Type>> {
        Ok(distinct_types(&self.sample(key, SAMPLED).await?))
    }
}

pub fn distinct_types(values: &[Value]) -> Vec<Type> {
    let mut types = Vec::new();
    for kind in values.iter().filter_map(Type::of) {
        if !types.contains(&kind) {
            types.push(kind);
        }
    }
    types
}
