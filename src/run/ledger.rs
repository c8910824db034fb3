//! What the runner stores about a job and tenant: its region scheme, and the state of each region.

use serde::Deserialize;
use serde_json::json;

use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::project::Tenant;
use crate::project::templates::{built_in, runner};
use crate::text;

/// The version of the runner's own nodes. A release refuses later ones.
pub const FORMAT: i64 = 1;

pub struct Ledger {
    /// The key of the `GdsrunTenant` node.
    pub key: String,
    pub scheme: String,
    job: String,
    tenant: Tenant,
    description: String,
}

#[derive(Debug, Deserialize)]
pub struct Stored {
    format: Option<i64>,
    scheme: Option<String>,
    description: Option<String>,
    /// The regions that may hold results.
    pub regions: Vec<String>,
    /// Those of them whose last write began and did not end.
    pub unfinished: Vec<String>,
}

pub fn constraints() -> Vec<Wanted> {
    let keyed = ["GdsrunTenant", "GdsrunRegion", "GdsrunLease"].map(|label| Wanted::unique(label, &["key"]));
    [&keyed[..], &[Wanted::unique("GdsrunRun", &["id"])]].concat()
}

pub fn check_format(format: i64) -> Result<()> {
    if format > FORMAT {
        return Err(Error::usage(format!("a later gdsrun has stored its state here, in format {format}"))
            .hint("upgrade gdsrun"));
    }
    Ok(())
}

impl Ledger {
    pub fn new(job: &str, tenant: &Tenant, label: &str) -> Self {
        Self {
            key: json!([job, tenant.id]).to_string(),
            scheme: text::digest(json!([label, tenant.scheme.digest()]).to_string()),
            description: format!("{} of `{label}` nodes", tenant.scheme.describe()),
            job: job.into(),
            tenant: tenant.clone(),
        }
    }

    /// The key of a region's `GdsrunRegion` and `GdsrunLease` nodes.
    pub fn region_key(&self, region: &str) -> String {
        json!([self.job, self.tenant.id, region]).to_string()
    }

    pub async fn read(&self, db: &Db) -> Result<Stored> {
        let rows = db.read(&runner("ledger").with("key", &self.key)).await?;
        let stored: Stored = rows.first().ok_or_else(|| Error::failed("the ledger gave no row"))?.to()?;
        check_format(stored.format.unwrap_or(FORMAT)).map(|()| stored)
    }

    /// Refuses a scheme other than the stored one.
    pub fn check(&self, stored: &Stored) -> Result<()> {
        if stored.scheme.as_ref().is_none_or(|scheme| *scheme == self.scheme) {
            return Ok(());
        }
        let (name, before) = (&self.tenant.name, stored.description.as_deref().unwrap_or_default());
        let now = if before == self.description { "other borders for them" } else { &self.description };
        Err(Error::usage(format!(
            "tenant `{name}` was last run with {before}, but these settings give {now}"
        ))
        .hint(
            "check that this is the right project folder; if the change is meant, add --repartition, \
             which also clears the retired regions",
        ))
    }

    /// Stores the scheme if there is none, or if it is to `replace` the old one, whose runs then lose their leases.
    pub async fn store(&self, db: &Db, replace: bool) -> Result<()> {
        let store = runner("store_scheme")
            .with("key", &self.key)
            .with("format", FORMAT)
            .with("job", &self.job)
            .with("tenant", &self.tenant.name)
            .with("scheme", &self.scheme)
            .with("description", &self.description)
            .with("replace", replace);
        match db.write(&store).await {
            Err(error) if crate::db::is_forbidden(&error) => {
                let database = db.endpoint().database.as_deref().unwrap_or("neo4j");
                let grant =
                    |names: bool| built_in("runner/grant", json!({ "database": database, "names": names }));
                let script = format!("  {};\n  {};", grant(false)?.text(), grant(true)?.text());
                return Err(Error::usage(format!(
                    "`{}` cannot write: {}",
                    db.endpoint().username,
                    error.message
                ))
                .hint(format!(
                    "use --dry-run, or ask an administrator for a writable database and to run:\n{script}"
                )));
            }
            outcome => outcome?,
        };
        self.check(&self.read(db).await?)
    }
}
