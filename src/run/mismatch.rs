//! Holds the names in the settings against what the database has stored.

use serde::Deserialize;
use serde_json::json;

use super::spec::JobSpec;
use crate::cypher::templates::built_in;
use crate::cypher::{Query, Statement};
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::db::names::NameKind;
use crate::error::{Error, Result};
use crate::project::{Schema, Scheme, Tenant};
use crate::text;

pub struct Mismatch {
    pub error: Error,
    /// No run could give a right result with this setting.
    pub is_fatal: bool,
}

/// The nodes that a job works on: one tenant's, or with `is_one_tenant` off, all of the label.
#[derive(Clone, Copy)]
struct JobNodes<'a> {
    db: &'a Db,
    label: Option<&'a str>,
    tenant: &'a Tenant,
    is_one_tenant: bool,
}

/// A property that a setting names.
struct Named<'a> {
    property: &'a str,
    setting: &'a str,
    /// A run cannot do without it.
    is_needed: bool,
    /// Other tenants go by the same setting.
    is_common: bool,
}

#[derive(Deserialize)]
struct InUse {
    nodes: bool,
    properties: Vec<bool>,
}

/// `select` is the job's first step. Without `is_one_tenant`, the tenant stands for any that has no settings.
pub async fn find(
    db: &Db,
    job: &dyn JobSpec,
    tenant: &Tenant,
    is_one_tenant: bool,
    select: Option<&Statement>,
) -> Result<Vec<Mismatch>> {
    let (schema, label) = (&tenant.schema, job.searched_label(&tenant.schema));
    let mut named = Vec::new();
    if label.is_some() {
        named.push(Named {
            property: &schema.key,
            setting: "`key`, under [schema] in gdsrun.toml or in a job.toml,",
            is_needed: false,
            is_common: true,
        });
        for property in schema.location.properties() {
            named.push(Named {
                property,
                setting: "`location` under [schema] in gdsrun.toml",
                is_needed: true,
                is_common: true,
            });
        }
        // An edited selection may take these from elsewhere.
        named.retain(|named| select.is_some_and(|select| select.find_name(named.property).is_some()));
    }
    if let (Scheme::Property(property), true) = (&tenant.scheme, job.abilities().is_regional) {
        named.push(Named {
            property,
            setting: "the tenant's `regions`, or the job's `partition`,",
            is_needed: true,
            is_common: false,
        });
    }

    let nodes = JobNodes { db, label, tenant, is_one_tenant: is_one_tenant && !job.abilities().is_shared };
    let mut found = Vec::from_iter(stored_for_tenants(db, job, schema).await?);
    if label.is_none() && named.is_empty() {
        return Ok(found);
    }
    let in_use = nodes.in_use(&named).await?;
    if !in_use.nodes || !is_one_tenant {
        found.extend(without_nodes(nodes, job).await?);
    }
    for (named, _) in named.iter().zip(in_use.properties).filter(|(_, is_used)| in_use.nodes && !is_used) {
        // That one tenant has no position yet is bad data. That nobody has one is a bad setting.
        let everyone = JobNodes { is_one_tenant: false, ..nodes };
        let others_have_it =
            named.is_common && everyone.in_use(std::slice::from_ref(named)).await?.properties[0];
        found
            .push(Mismatch { error: nodes.lack(named).await?, is_fatal: named.is_needed && !others_have_it });
    }
    Ok(found)
}

/// Why a tenant may have no nodes: a label or a tenant property that is not the stored one.
async fn without_nodes(nodes: JobNodes<'_>, job: &dyn JobSpec) -> Result<Option<Mismatch>> {
    let Some(label) = nodes.label else { return Ok(None) };
    let everyone = JobNodes { is_one_tenant: false, ..nodes };
    let tenant = job.tenant_property(&nodes.tenant.schema);
    let named = tenant.map(|property| Named {
        property,
        setting: "`tenant` under [schema] in gdsrun.toml",
        is_needed: true,
        is_common: true,
    });
    let in_use = everyone.in_use(named.as_slice()).await?;
    if in_use.nodes {
        let Some(named) = named.filter(|_| !in_use.properties[0]) else { return Ok(None) };
        return Ok(Some(Mismatch { error: everyone.lack(&named).await?, is_fatal: true }));
    }
    // A job that is not in use has no nodes either, and that is no mistake.
    let labels = nodes.db.names(NameKind::Label).await?;
    let is_default = label == job.label(&Schema::defaults(nodes.tenant.schema.catalog));
    let known = || labels.iter().map(String::as_str);
    if labels.is_empty() || is_default && text::nearest(label, known()).is_none() {
        return Ok(None);
    }
    let error = Error::usage(format!("the {} job reads the label `{label}`, which no node has", job.name()))
        .hint(format!(
            "set it under [schema] in gdsrun.toml, or in the job.toml; {}",
            text::suggest(label, known())
        ));
    Ok(Some(Mismatch { error, is_fatal: false }))
}

/// With `tenant = false`, a job would take the results of all tenants for its own.
async fn stored_for_tenants(db: &Db, job: &dyn JobSpec, schema: &Schema) -> Result<Option<Mismatch>> {
    if job.tenant_property(schema).is_some() {
        return Ok(None);
    }
    for wanted in db.lacking(&job.constraints(schema)).await? {
        let Wanted::Unique { label, properties } = &wanted else { continue };
        for index in db.indexes().await?.iter().filter(|index| index.unique && index.label == *label) {
            let has_key = properties.iter().all(|property| index.properties.contains(property));
            let further = index.properties.iter().find(|property| !properties.contains(property));
            if let Some(tenant) = further.filter(|_| has_key)
                && db.count(label).await? > 0
            {
                let error = Error::usage(format!(
                    "the stored `{label}` nodes belong to tenants by `{tenant}`, but the settings have `tenant = false`"
                ));
                let hint = format!(
                    "set `tenant = \"{tenant}\"` under [schema], or give these results a label of their own"
                );
                return Ok(Some(Mismatch { error: error.hint(hint), is_fatal: true }));
            }
        }
    }
    Ok(None)
}

impl JobNodes<'_> {
    fn query(&self, file: &str, properties: &[&str]) -> Result<Query> {
        let tenant = self.tenant.schema.tenant_property().filter(|_| self.is_one_tenant);
        let names = json!({ "label": self.label, "tenant": tenant, "properties": properties });
        Ok(built_in(file, names)?.query().with("tenant", &self.tenant.id))
    }

    async fn in_use(&self, named: &[Named<'_>]) -> Result<InUse> {
        let query =
            self.query("runner/schema/in_use", &Vec::from_iter(named.iter().map(|named| named.property)))?;
        self.db.read_as(&query).await?.pop().ok_or_else(|| Error::failed("the schema's test gave no row"))
    }

    async fn lack(&self, named: &Named<'_>) -> Result<Error> {
        let stored: Vec<String> =
            self.db.read_one(&self.query("runner/schema/sample_keys", &[])?, "names").await?;
        let label = self.label.map(|label| format!("`{label}` ")).unwrap_or_default();
        let whose = match self.tenant.schema.tenant_property() {
            Some(_) if self.is_one_tenant => format!(" of tenant `{}`", self.tenant.name),
            _ => String::new(),
        };
        let choice = text::suggest(named.property, stored.iter().map(String::as_str));
        Ok(Error::usage(format!("no {label}node{whose} has the property `{}`", named.property))
            .hint(format!("{} names it; {choice}", named.setting)))
    }
}
