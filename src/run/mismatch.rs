//! Compares the labels and properties that the settings name with what the database has stored.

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

/// A setting that does not fit the stored data.
pub struct Mismatch {
    pub error: Error,
    /// Whether no run could give a right result with this setting.
    pub is_fatal: bool,
}

/// The nodes that a job works on: one tenant's, or with `is_one_tenant` off, all of the label.
#[derive(Clone, Copy)]
struct JobNodes<'a> {
    db: &'a Db,
    label: &'a str,
    tenant: &'a Tenant,
    is_one_tenant: bool,
}

/// A property that a setting names.
struct NamedProperty<'a> {
    property: &'a str,
    setting: &'a str,
    /// Whether a run cannot do without the property.
    is_needed: bool,
    /// Whether other tenants use the same setting.
    is_common: bool,
}

/// Whether there are any nodes, and for each property that was asked about, whether a node has it.
#[derive(Deserialize)]
struct InUse {
    nodes: bool,
    properties: Vec<bool>,
}

/// Finds the settings that do not fit the stored data. `select` is the job's first step. If `is_one_tenant`
/// is false, `tenant` stands for every tenant that has no settings of its own.
pub async fn find(
    db: &Db,
    job: &dyn JobSpec,
    tenant: &Tenant,
    is_one_tenant: bool,
    select: Option<&Statement>,
) -> Result<Vec<Mismatch>> {
    let schema = &tenant.schema;
    let label = job.label(schema);
    let mut named = vec![NamedProperty {
        property: &schema.key,
        setting: "`key`, under [schema] in gdsrun.toml or in a job.toml,",
        is_needed: false,
        is_common: true,
    }];
    for property in schema.location.properties() {
        named.push(NamedProperty {
            property,
            setting: "`location` under [schema] in gdsrun.toml",
            is_needed: true,
            is_common: true,
        });
    }
    // An edited selection may take these from elsewhere.
    named.retain(|named| select.is_some_and(|select| select.find_name(named.property).is_some()));
    if let Scheme::Property(property) = &tenant.scheme
        && job.abilities().is_regional
    {
        named.push(NamedProperty {
            property,
            setting: "the tenant's `regions`, or the job's `partition`,",
            is_needed: true,
            is_common: false,
        });
    }

    let nodes = JobNodes { db, label, tenant, is_one_tenant: is_one_tenant && !job.abilities().is_shared };
    let mut found = Vec::from_iter(stored_for_tenants(db, job, schema).await?);
    let in_use = nodes.in_use(&named).await?;
    if !in_use.nodes || !is_one_tenant {
        found.extend(without_nodes(nodes, job).await?);
    }
    for (named, _) in named.iter().zip(in_use.properties).filter(|(_, is_used)| in_use.nodes && !is_used) {
        // If only this tenant lacks the property, the data is at fault. If every tenant does, the setting is.
        let everyone = JobNodes { is_one_tenant: false, ..nodes };
        let others_have_it =
            named.is_common && everyone.in_use(std::slice::from_ref(named)).await?.properties[0];
        found
            .push(Mismatch { error: nodes.lack(named).await?, is_fatal: named.is_needed && !others_have_it });
    }
    Ok(found)
}

/// Looks for the reason why a tenant has no nodes: a label or a tenant property that is not the stored one.
async fn without_nodes(nodes: JobNodes<'_>, job: &dyn JobSpec) -> Result<Option<Mismatch>> {
    let label = nodes.label;
    let everyone = JobNodes { is_one_tenant: false, ..nodes };
    let tenant = job.tenant_property(&nodes.tenant.schema);
    let named = tenant.map(|property| NamedProperty {
        property,
        setting: "`tenant` under [schema] in gdsrun.toml",
        is_needed: true,
        is_common: true,
    });
    let in_use = everyone.in_use(named.as_slice()).await?;
    if in_use.nodes {
        let Some(named) = named else { return Ok(None) };
        if in_use.properties[0] {
            return Ok(None);
        }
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
    Ok(Some(Mismatch {
        error,
        is_fatal: known().any(|known| known != label && text::is_a_slip(label, known)),
    }))
}

/// Detects results that were stored by tenant although the settings now have `tenant = false`. The job would
/// treat the results of all tenants as its own.
async fn stored_for_tenants(db: &Db, job: &dyn JobSpec, schema: &Schema) -> Result<Option<Mismatch>> {
    if job.tenant_property(schema).is_some() {
        return Ok(None);
    }
    for wanted in db.lacking(&job.constraints(schema)).await? {
        let Wanted::Unique { label, properties } = &wanted else { continue };
        for index in db.indexes().await?.iter().filter(|index| index.unique && index.label == *label) {
            let has_key = properties.iter().all(|property| index.properties.contains(property));
            let further = index.properties.iter().find(|property| !properties.contains(property));
            if has_key
                && let Some(tenant) = further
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
        let tenant = if self.is_one_tenant { self.tenant.schema.tenant_property() } else { None };
        let names = json!({ "label": self.label, "tenant": tenant, "properties": properties });
        Ok(built_in(file, names)?.query().with("tenant", &self.tenant.id))
    }

    async fn in_use(&self, named: &[NamedProperty<'_>]) -> Result<InUse> {
        let query = self
            .query("runner/schema/in_use", &named.iter().map(|named| named.property).collect::<Vec<_>>())?;
        self.db.read_as(&query).await?.pop().ok_or_else(|| Error::failed("the schema's test gave no row"))
    }

    async fn lack(&self, named: &NamedProperty<'_>) -> Result<Error> {
        let stored: Vec<String> =
            self.db.read_one(&self.query("runner/schema/sample_keys", &[])?, "names").await?;
        let label = self.label;
        let whose = match self.tenant.schema.tenant_property() {
            Some(_) if self.is_one_tenant => format!(" of tenant `{}`", self.tenant.name),
            _ => String::new(),
        };
        let choice = text::suggest(named.property, stored.iter().map(String::as_str));
        Ok(Error::usage(format!("no `{label}` node{whose} has the property `{}`", named.property))
            .hint(format!("{} names it; {choice}", named.setting)))
    }
}
