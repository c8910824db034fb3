//! Finds what is wrong with a database, and words the Cypher that would fix it. It only reads.

mod constraints;
mod context;
mod finding;
mod results;
mod values;

use serde::Serialize;

use self::context::Audit;
pub use self::context::Options;
pub use self::finding::{Finding, script};
use crate::db::{self, Db};
use crate::error::{Kind, Result};
use crate::progress;

#[derive(Default, Serialize)]
pub struct Report {
    pub labels: Vec<String>,
    pub checks: Vec<Check>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    /// `passed`, `failed` or `skipped`.
    pub status: &'static str,
    /// Why it was skipped.
    pub reason: Option<String>,
}

pub async fn run(db: &Db, options: Options<'_>) -> Result<Report> {
    let (audit, bar) = (Audit::new(db, options).await?, progress::spinner("audit"));
    let mut report = Report { labels: audit.labels.keys().cloned().collect(), ..Report::default() };
    macro_rules! check {
        ($($method:ident),*) => {$(
            bar.set_message(stringify!($method));
            let mut found = Vec::new();
            let outcome = audit.$method(&mut found).await;
            report.add(stringify!($method), found, outcome)?;
        )*};
    }
    check!(missing_constraints, duplicates, failed_indexes, unconstrained_labels, null_keys, mixed_types);
    check!(missing_indexes, bad_positions);
    for check in
        audit.schemas.iter().take(1).flat_map(|schema| &schema.catalog.jobs).flat_map(|job| job.audit_checks)
    {
        bar.set_message(check.name);
        let mut found = Vec::new();
        let outcome = audit.of_a_job(check, &mut found).await;
        report.add(check.name, found, outcome)?;
    }
    if audit.is_whole {
        check!(stranded_graphs, unfinished_writes, page_cache);
    }
    report.findings.sort_by_key(|finding| finding.code);
    Ok(report)
}

impl Report {
    fn add(&mut self, name: &'static str, mut found: Vec<Finding>, outcome: Result<()>) -> Result<()> {
        found.retain(|finding| finding.count > 0);
        let (status, reason) = match outcome {
            Ok(()) => (if found.is_empty() { "passed" } else { "failed" }, None),
            Err(error) if db::is_forbidden(&error) || error.kind == Kind::Usage => {
                ("skipped", Some(error.message))
            }
            Err(error) => return Err(error),
        };
        self.checks.push(Check { name, status, reason });
        for finding in found {
            // Tenants' schemas may share most of their names.
            if !self.findings.iter().any(|known| known.message == finding.message) {
                self.findings.push(finding);
            }
        }
        Ok(())
    }
}
