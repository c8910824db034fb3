//! One label's nodes, of all tenants or of one.

use serde_json::json;

use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::db::tenants::{integer_id, stored_ids};
use crate::error::{Error, Result};
use crate::project;

#[derive(Clone, Debug)]
pub struct Tenant {
    pub property: String,
    pub id: Value,
    /// Otherwise text such as `42` becomes an integer if the label stores it so.
    pub is_settled: bool,
}

impl Tenant {
    /// `None` if the schema has no tenants.
    pub fn of(tenant: &project::Tenant) -> Option<Self> {
        Some(Self {
            property: tenant.schema.tenant_property()?.into(),
            id: tenant.id.clone(),
            is_settled: tenant.id_is_settled,
        })
    }
}

pub struct Label<'a> {
    pub db: &'a Db,
    pub name: &'a str,
    /// With its id as the label stores it.
    pub tenant: Option<Tenant>,
}

impl<'a> Label<'a> {
    pub fn whole(db: &'a Db, name: &'a str) -> Self {
        Self { db, name, tenant: None }
    }

    pub async fn new(db: &'a Db, name: &'a str, tenant: Option<&Tenant>) -> Result<Self> {
        let mut label = Self::whole(db, name);
        if let Some(tenant) = tenant {
            label.tenant = Some(Tenant { id: label.stored_id(tenant).await?, ..tenant.clone() });
        }
        Ok(label)
    }

    /// `42` is the integer if the label has that tenant, or is new to it and its other tenants are integers.
    async fn stored_id(&self, tenant: &Tenant) -> Result<Value> {
        let name = tenant.id.plain();
        let Some(number) = integer_id(&name).filter(|_| !tenant.is_settled) else {
            return Ok(tenant.id.clone());
        };
        match &stored_ids(self.db, Some(self.name), &tenant.property, &name).await?[..] {
            [id] => Ok(id.clone()),
            [] if matches!(self.sample(&tenant.property, 1).await?[..], [Value::Integer(_)]) => {
                Ok(number.into())
            }
            [] => Ok(tenant.id.clone()),
            _ => Err(Error::usage(format!(
                "`{}` nodes have the tenant {name} both as text and as an integer",
                self.name
            ))
            .hint(format!(
                "choose one under [tenants.{name}] in gdsrun.toml: `id = {name}` or `id = \"{name}\"`"
            ))),
        }
    }

    /// One of the runner's statements about these nodes. `names` is an object of further Jinja variables.
    pub fn query(&self, template: &str, mut names: serde_json::Value) -> Result<Query> {
        let tenant = self.tenant.as_ref();
        (names["label"], names["tenant"]) = (json!(self.name), json!(tenant.map(|tenant| &tenant.property)));
        Ok(built_in(template, names)?.query().with("tenant", tenant.map(|tenant| &tenant.id)))
    }

    /// Whether any of the nodes has the property.
    pub async fn has(&self, property: &str) -> Result<bool> {
        Ok(!self.sample(property, 1).await?.is_empty())
    }

    /// Some stored values of a property.
    pub async fn sample(&self, property: &str, most: u32) -> Result<Vec<Value>> {
        let query = self.query("load/sample", json!({ "property": property }))?.with("most", most);
        self.db.read(&query).await?.iter().map(|row| row.value("value")).collect()
    }
}
