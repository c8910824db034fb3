//! What the runner stores about a job and tenant: its region scheme, and the state of each region.
//!
//! A ledger's key, and with it the key of each of its leases, comes from the data. Where nodes have tenants,
//! it is the job and the tenant's stored id. Where they have none, `--tenant` is only a name. There the first
//! run claims the job's results for its ledger, and runs under any other name use that ledger too.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cypher::templates::{built_in, runner};
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::project::Tenant;
use crate::text;

/// The format version of the nodes that gdsrun stores for itself. A release refuses nodes of a later format.
pub const FORMAT: i64 = 2;

/// The data that a ledger is about.
pub struct Subject<'a> {
    pub job: &'a str,
    pub tenant: &'a Tenant,
    /// The label of the nodes that its regions divide.
    pub label: &'a str,
    /// The labels and properties that the job writes, such as `Customer.rank`.
    pub results: Vec<String>,
    /// Whether a tenant property tells this data from other tenants'.
    pub has_tenants: bool,
}

/// Names the stored state of one job and tenant, and holds what the present settings would store there.
pub struct Ledger {
    /// The key of the `GdsrunTenant` node, which is a JSON array.
    pub key: String,
    /// A fingerprint of the label and of the way in which the tenant is divided into regions.
    pub scheme: String,
    pub job: String,
    pub tenant: String,
    description: String,
    results: Vec<String>,
    /// For data without tenants, the keys of the nodes that lead from each result to its ledger.
    claims: Vec<String>,
}

/// What a ledger holds.
#[derive(Debug, Deserialize)]
pub struct Entries {
    format: Option<i64>,
    scheme: Option<String>,
    description: Option<String>,
    results: Vec<String>,
    /// The regions that may hold results.
    pub regions: Vec<RegionEntry>,
}

#[derive(Debug, Deserialize)]
pub struct RegionEntry {
    pub name: String,
    pub format: i64,
    /// Whether the region's last write began and did not end.
    pub is_unfinished: bool,
    /// When that write began or ended, in RFC 3339.
    written_at: Option<String>,
    pub last_run: LastRun,
}

/// What a region's last complete run was made from, as far as that is on record.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct LastRun {
    /// What the job wants to know of that run in its next, as JSON.
    pub summary: Option<String>,
    /// How many nodes the run selected.
    pub points: Option<u64>,
    /// The run's `$now`, in RFC 3339.
    pub now: Option<String>,
    /// The run's `--set` flags, as `KEY=VALUE`.
    pub sets: Vec<String>,
    /// A digest of the run's settings and Cypher.
    pub recipe: Option<String>,
    /// The labels and properties of its results, such as `Customer.rank`.
    pub claims: Vec<String>,
    /// The models that the region is to keep from now on. `None` leaves those that it has, as a restore does.
    #[serde(skip)]
    pub kept: Option<Kept>,
}

/// The models that a region keeps.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Kept {
    pub models: Vec<String>,
    /// The scores of their training, as JSON.
    pub scores: String,
}

/// What the last write left on a region's own node.
#[derive(Default, Deserialize)]
pub struct RegionState {
    pub format: i64,
    pub state: State,
    /// The run that set the state, and when it did, in RFC 3339.
    pub written_by: Option<String>,
    pub written_at: Option<String>,
    /// The lowest number that no group of the region has had.
    pub next_id: i64,
    pub kept: Kept,
    pub last_run: LastRun,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// No run has written the region yet.
    #[default]
    New,
    /// A write has begun, so old and new results may be mixed.
    Writing,
    Complete,
    /// The region has no result any more, so no run visits it.
    Retired,
}

impl RegionState {
    /// Reads the `GdsrunRegion` node that has this key.
    pub async fn read(db: &Db, key: &str) -> Result<Self> {
        Ok(db.read_as(&runner("region").with("key", key)).await?.pop().unwrap_or_default())
    }
}

/// One of a tenant's stored ledgers, with every region that it has had.
#[derive(Deserialize)]
struct StoredLedger {
    format: i64,
    key: String,
    scheme: String,
    job: String,
    regions: Vec<String>,
}

impl Entries {
    pub fn region_names(&self) -> Vec<String> {
        self.regions.iter().map(|region| region.name.clone()).collect()
    }

    /// When a region's last write ended. `None` if it had none, or if that one broke off.
    pub fn completed_at(&self, region: &str) -> Option<&str> {
        self.regions.iter().find(|known| known.name == region && !known.is_unfinished)?.written_at.as_deref()
    }

    pub fn last_run(&self, region: &str) -> Option<&LastRun> {
        self.regions.iter().find(|known| known.name == region).map(|known| &known.last_run)
    }
}

/// The uniqueness constraints that gdsrun's own nodes need.
pub fn constraints() -> Vec<Wanted> {
    let keyed =
        ["GdsrunTenant", "GdsrunRegion", "GdsrunLease", "GdsrunEntry", "GdsrunPage", "GdsrunBelongings"];
    let keyed = keyed.map(|label| Wanted::unique(label, &["key"]));
    [&keyed[..], &[Wanted::unique("GdsrunRun", &["id"])]].concat()
}

/// Refuses state that a later release has stored.
pub fn check_format(format: i64) -> Result<()> {
    if format > FORMAT {
        return Err(Error::usage(format!("a later gdsrun has stored its state here, in format {format}"))
            .hint("upgrade gdsrun"));
    }
    Ok(())
}

impl Ledger {
    /// Finds the ledger that is, or would be, responsible for the data. It writes nothing.
    pub async fn find(db: &Db, subject: Subject<'_>) -> Result<Self> {
        let Subject { job, tenant, label, results, has_tenants } = subject;
        let mut key = json!([job, tenant.id]).to_string();
        let mut claims = Vec::new();
        if !has_tenants {
            // A job that cannot tell what it writes claims its label instead.
            let claimed = if results.is_empty() { &[label.to_owned()][..] } else { &results };
            claims.extend(claimed.iter().map(|result| json!({ "job": job, "result": result }).to_string()));
            let asking = runner("ledger_of_results").with_list("claims", &claims);
            let ledgers: Vec<String> = db.read_one(&asking, "ledgers").await?;
            key = ledgers.into_iter().next().unwrap_or(key);
        }
        Ok(Self {
            key,
            scheme: text::digest(json!([label, tenant.scheme.digest()]).to_string()),
            description: format!("{} of `{label}` nodes", tenant.scheme.describe()),
            job: job.into(),
            tenant: tenant.name.clone(),
            results,
            claims,
        })
    }

    /// The ledgers that are stored under a tenant's name, with their regions. They need neither a project that still
    /// has the job, nor a node of the tenant.
    pub async fn of_tenant(db: &Db, tenant: &str, job: Option<&str>) -> Result<Vec<(Self, Vec<String>)>> {
        let stored = db.read_as(&runner("ledgers").with("tenant", tenant).with("job", job)).await?;
        let open = |StoredLedger { format, key, scheme, job, regions }| {
            check_format(format)?;
            let (description, results, claims) = Default::default();
            Ok((Self { key, scheme, job, tenant: tenant.into(), description, results, claims }, regions))
        };
        stored.into_iter().map(open).collect()
    }

    /// What the keys of all the ledger's regions begin with.
    pub fn prefix(&self) -> String {
        format!("{},", self.key.strip_suffix(']').unwrap_or(&self.key))
    }

    /// The key of a region's `GdsrunRegion` and `GdsrunLease` nodes: the ledger's, with the region as a last
    /// item.
    pub fn region_key(&self, region: &str) -> String {
        format!("{}{}]", self.prefix(), json!(region))
    }

    pub async fn read(&self, db: &Db) -> Result<Entries> {
        let rows = db.read(&runner("ledger").with("key", &self.key)).await?;
        let entries: Entries = rows.first().ok_or_else(|| Error::failed("the ledger gave no row"))?.to()?;
        check_format(entries.format.unwrap_or(FORMAT))?;
        Ok(entries)
    }

    /// Reads the summary of each region that has one, by the region's name.
    pub async fn summaries(&self, db: &Db) -> Result<BTreeMap<String, String>> {
        let rows = db.read(&runner("summaries").with("key", &self.key)).await?;
        rows.iter().map(|row| Ok((row.get("region")?, row.get("summary")?))).collect()
    }

    /// Refuses settings under which a run would not recognise what the last one stored, and so would replace
    /// it.
    pub fn check(&self, stored: &Entries) -> Result<()> {
        let refuse = |before: &str, now: &str| {
            Error::usage(format!(
                "tenant `{}` was last run with {before}, but these settings give {now}",
                self.tenant
            ))
        };
        if stored.scheme.as_ref().is_some_and(|scheme| *scheme != self.scheme) {
            let before = stored.description.as_deref().unwrap_or_default();
            let now = if before == self.description { "other borders for them" } else { &self.description };
            return Err(refuse(before, now).hint(
                "check that this is the right project folder; if the change is meant, add --repartition, \
                 which also clears the retired regions",
            ));
        }
        // Under a new property a run would find no member of the nodes that it keeps, and so would replace
        // them all.
        let keeps_nodes =
            stored.results.iter().any(|name| !name.contains('.') && self.results.contains(name));
        if keeps_nodes && !self.abandoned(stored).is_empty() {
            let listed = |results: &[String]| format!("results in `{}`", results.join("` and `"));
            return Err(refuse(&listed(&stored.results), &listed(&self.results)).hint(
                "check [schema] in gdsrun.toml; if the change is meant, add --repartition, and expect new ids",
            ));
        }
        Ok(())
    }

    /// The labels and properties that the last run wrote, and that a run with these settings would not write.
    pub fn abandoned<'a>(&self, stored: &'a Entries) -> Vec<&'a str> {
        stored.results.iter().filter(|name| !self.results.contains(name)).map(String::as_str).collect()
    }

    /// Stores the scheme if there is none, or if it is to `replace` the old one, whose runs then lose their
    /// leases.
    pub async fn store(&self, db: &Db, replace: bool) -> Result<()> {
        let store = runner("store_scheme")
            .with("key", &self.key)
            .with("format", FORMAT)
            .with("job", &self.job)
            .with("tenant", &self.tenant)
            .with_list("results", &self.results)
            .with_list("claims", &self.claims)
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
        self.check(&self.read(db).await?)?;
        self.claim_results(db).await
    }

    async fn claim_results(&self, db: &Db) -> Result<()> {
        if self.claims.is_empty() {
            return Ok(());
        }
        let claiming = runner("claim_results")
            .with_list("claims", &self.claims)
            .with("key", &self.key)
            .with("format", FORMAT);
        let ledgers: Vec<String> = db.write(&claiming).await?.get("ledgers")?;
        if ledgers.first() != Some(&self.key) {
            return Err(Error::busy("a run under another tenant's name has just begun on the same nodes")
                .hint("try again later"));
        }
        Ok(())
    }
}
