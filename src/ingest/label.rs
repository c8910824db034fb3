//! Queries one label's nodes, either those of all tenants or those of one.

use serde_json::json;

use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::db::tenants::{integer_id, stored_ids};
use crate::error::{Error, Result};
use crate::project;

/// The tenant that a command is limited to: the nodes whose `property` equals `id`.
#[derive(Clone, Debug)]
pub struct TenantFilter {
    pub property: String,
    pub id: Value,
    /// Whether the type of `id` is final. If it is not, text such as `42` becomes an integer where the label
    /// stores its tenants as integers.
    pub is_settled: bool,
}

impl TenantFilter {
    /// Returns `None` if the tenant's schema has no tenant property.
    pub fn of(tenant: &project::Tenant) -> Option<Self> {
        Some(Self {
            property: tenant.schema.tenant_property()?.into(),
            id: tenant.id.clone(),
            is_settled: tenant.id_is_settled,
        })
    }
}

/// The nodes of one label in one database, optionally limited to a tenant.
pub struct Label<'a> {
    pub db: &'a Db,
    pub name: &'a str,
    /// The tenant, with its id in the type that this label stores. `None` means all nodes.
    pub tenant: Option<TenantFilter>,
}

impl<'a> Label<'a> {
    /// All nodes of the label, whatever their tenant.
    pub fn whole(db: &'a Db, name: &'a str) -> Self {
        Self { db, name, tenant: None }
    }

    /// The nodes of `tenant`, or all if it is `None`. It may query the database for the type of the tenant's
    /// id.
    pub async fn new(db: &'a Db, name: &'a str, tenant: Option<&TenantFilter>) -> Result<Self> {
        let mut label = Self::whole(db, name);
        if let Some(tenant) = tenant {
            label.tenant = Some(TenantFilter { id: label.stored_id(tenant).await?, ..tenant.clone() });
        }
        Ok(label)
    }

    /// Decides whether an id such as `42` is text or an integer. It is an integer if the label stores this
    /// tenant as one, or if the tenant is new and the label's other tenants are integers.
    async fn stored_id(&self, tenant: &TenantFilter) -> Result<Value> {
        let name = tenant.id.plain();
        if tenant.is_settled {
            return Ok(tenant.id.clone());
        }
        let Some(number) = integer_id(&name) else {
            return Ok(tenant.id.clone());
        };
        match &stored_ids(self.db, self.name, &tenant.property, &name).await?[..] {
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

    /// Renders a built-in template for these nodes. The template gets the Jinja variables `label` and
    /// `tenant`, and those of the JSON object `names`.
    pub fn query(&self, template: &str, mut names: serde_json::Value) -> Result<Query> {
        let tenant = self.tenant.as_ref();
        names["label"] = json!(self.name);
        names["tenant"] = json!(tenant.map(|tenant| &tenant.property));
        Ok(built_in(template, names)?.query().with("tenant", tenant.map(|tenant| &tenant.id)))
    }

    /// Whether any of the nodes has the property.
    pub async fn has(&self, property: &str) -> Result<bool> {
        Ok(!self.sample(property, 1).await?.is_empty())
    }

    /// Returns up to `most` stored values of a property.
    pub async fn sample(&self, property: &str, most: u32) -> Result<Vec<Value>> {
        let query = self.query("load/sample", json!({ "property": property }))?.with("most", most);
        self.db.read(&query).await?.iter().map(|row| row.value("value")).collect()
    }
}
