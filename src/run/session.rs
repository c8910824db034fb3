//! A connection to one tenant's data.

use std::any::Any;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde_json::json;

use super::connections::Connections;
use super::mismatch::{self, Mismatch};
use super::spec::JobSpec;
use crate::coordination::ledger::{Ledger, Subject};
use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::db::tenants::{stored_ids, stored_tenants};
use crate::error::{Error, Result};
use crate::project::{Extent, Project, Region, Scheme, Tenant, limits};
use crate::results::Shape;
use crate::store::Partition;
use crate::text;

/// A cache that holds, for each region, the last selection's query and its result.
pub type Memo = tokio::sync::Mutex<HashMap<String, (Query, Arc<dyn Any + Send + Sync>)>>;

const MOST_REGIONS: usize = 10_000;

/// One job's connection to one tenant's data. Several runs can use the same session.
pub struct Session {
    pub project: Arc<Project>,
    pub tenant: Arc<Tenant>,
    pub job: Arc<dyn JobSpec>,
    /// The connection to the tenant's database. It is routed if the address is a `neo4j://` one.
    pub data: Db,
    pub connections: Arc<Connections>,
    /// If this is set, the runs of this session share one reading of the points.
    pub memo: Option<Memo>,
}

impl Session {
    /// Connects, and finds out whether the tenant's id is stored as text or as an integer.
    pub async fn open(
        project: Arc<Project>,
        connections: &Arc<Connections>,
        tenant: Tenant,
        job: Arc<dyn JobSpec>,
    ) -> Result<Self> {
        let mut tenant = job.adapt(tenant);
        let data = connections.databases.get(tenant.database.as_deref()).await?;
        tenant.id = settle_id(&data, &project, &tenant, &*job).await?;
        tenant.id_is_settled = true;
        Ok(Self {
            project,
            tenant: Arc::new(tenant),
            job,
            data,
            connections: connections.clone(),
            memo: None,
        })
    }

    /// Whether a tenant property tells the job's nodes from other tenants'.
    pub fn has_tenants(&self) -> bool {
        self.job.tenant_property(&self.tenant.schema).is_some()
    }

    pub fn shapes(&self) -> Vec<Shape> {
        self.job.shapes(&self.tenant.schema)
    }

    /// The nodes whose result a region owns, for a command that runs no job.
    pub async fn partition(&self, region: &Region) -> Result<Partition> {
        let target = self.project.target(self.job.name(), &self.tenant, region.clone(), &[])?;
        let key = self.ledger().await?.region_key(&region.name);
        Ok(Partition::new(self.data.clone(), target, self.has_tenants(), key))
    }

    pub async fn ledger(&self) -> Result<Ledger> {
        let job = &self.job;
        let tenant = &*self.tenant;
        let subject = Subject {
            job: job.name(),
            tenant,
            label: job.label(&tenant.schema),
            results: job.results(&tenant.schema),
            has_tenants: self.has_tenants(),
        };
        Ledger::find(&self.data, subject).await
    }

    /// Finds the settings that do not fit what is stored.
    pub async fn mismatches(&self) -> Result<Vec<Mismatch>> {
        let Self { project, job, tenant, .. } = self;
        let whole = project.target(job.name(), tenant, Region::everything(), &[])?;
        // The template may need a value that only a region's settings, or a flag, give.
        let select = job.selection(project, &whole).ok().flatten();
        mismatch::find(&self.data, &**job, tenant, true, select.as_ref().map(|query| &query.statement)).await
    }

    /// Logs each mismatch as a warning. This suits commands that change nothing, and so can go on.
    pub async fn warn_of_mismatches(&self) -> Result<()> {
        for mismatch in self.mismatches().await? {
            tracing::warn!("{}", mismatch.error);
        }
        Ok(())
    }

    /// Lists the scheme's regions, followed by the retired ones: those in `stored` that the scheme no longer
    /// has.
    pub async fn regions(&self, stored: &[String]) -> Result<Vec<Region>> {
        let mut regions = match &self.tenant.scheme {
            Scheme::Property(property) => self.regions_by(property).await?,
            scheme => scheme.regions().unwrap_or_default(),
        };
        let present: HashSet<String> = regions.iter().map(|region| region.name.clone()).collect();
        for name in self.project.configured_regions(&self.tenant.name).filter(|name| !present.contains(*name))
        {
            let is_the_jobs = self.project.has_regional_settings(self.job.name(), &self.tenant.name, name);
            if is_the_jobs && matches!(self.tenant.scheme, Scheme::Property(_)) {
                let hint = text::suggest(name, regions.iter().map(|region| region.name.as_str()));
                let message = format!("gdsrun.toml has settings for the region `{name}`, which has no node");
                let is_meant = |stored: &String| {
                    stored.to_lowercase() == name.to_lowercase()
                        && !self.project.has_regional_settings(self.job.name(), &self.tenant.name, stored)
                };
                if present.iter().any(is_meant) {
                    return Err(Error::usage(message).hint(hint));
                }
                tracing::warn!("{message}; {hint}");
            }
        }
        let retired = stored.iter().filter(|name| !present.contains(*name));
        regions.extend(retired.map(|name| Region { name: name.clone(), extent: Extent::Retired }));
        Ok(regions)
    }

    async fn regions_by(&self, property: &str) -> Result<Vec<Region>> {
        let schema = &self.tenant.schema;
        let tenant = self.job.tenant_property(schema);
        let names = json!({ "label": self.job.label(schema), "tenant": tenant, "property": property });
        let query = built_in("runner/region_values", names)?.query();
        let rows =
            self.data.read(&query.with("tenant", &self.tenant.id).with("limit", MOST_REGIONS + 1)).await?;
        if rows.len() > MOST_REGIONS {
            return Err(Error::usage(format!(
                "`{property}` has more than {} values",
                text::count(MOST_REGIONS)
            ))
            .hint("choose a coarser property for `regions`"));
        }
        let mut values: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for row in rows {
            let value = row.value("value")?;
            let name = value.plain();
            limits::check_region(&name)
                .map_err(|error| error.within(format_args!("a value of `{property}`")))?;
            values.entry(name).or_default().push(value);
        }
        let region = |(name, values)| Region { name, extent: Extent::Values(property.into(), values) };
        Ok(values.into_iter().map(region).collect())
    }
}

/// Finds the value under which the tenant's nodes are stored, which may be text or an integer.
async fn settle_id(db: &Db, project: &Project, tenant: &Tenant, job: &dyn JobSpec) -> Result<Value> {
    let name = &tenant.name;
    let label = job.label(&tenant.schema);
    if tenant.id_is_settled {
        return Ok(tenant.id.clone());
    }
    let Some(property) = tenant.schema.tenant_property() else {
        return Ok(tenant.id.clone());
    };
    let found = stored_ids(db, label, property, name).await?;
    match &found[..] {
        [id] => Ok(id.clone()),
        [] if tenant.declared => Ok(tenant.id.clone()),
        [] => {
            let stored = stored_tenants(db, label, property).await?;
            let node = format!("`{label}` node");
            let known: Vec<&str> =
                stored.iter().map(String::as_str).chain(project.declared_tenants()).collect();
            let hint = if known.is_empty() && job.abilities().is_users {
                format!(
                    "no {node} has `{property}`: load some with `gdsrun load`, or name the label of the job's nodes as `label` in its job.toml"
                )
            } else if known.is_empty() {
                format!(
                    "no {node} has `{property}`: load some with `gdsrun load`, or name your label and properties under [schema] in gdsrun.toml"
                )
            } else {
                text::suggest(name, known)
            };
            Err(Error::usage(format!("tenant `{name}` has no {node}, and is not in gdsrun.toml")).hint(hint))
        }
        _ => Err(Error::usage(format!(
            "`{property}` is the text '{name}' on some `{label}` nodes, and the integer {name} on others"
        ))
        .hint(format!(
            "choose one under [tenants.{name}] in gdsrun.toml: `id = {name}` or `id = \"{name}\"`"
        ))),
    }
}
