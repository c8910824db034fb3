//! The `audit` command, which finds what is wrong with a database and proposes the Cypher that would fix it.
//! It only reads.
//!
//! `context` defines `Audit`, the state that the checks share. `constraints`, `values` and `results` each add
//! checks to it as methods, and a check reports each fault as a `finding`. This file runs the checks in
//! order.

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

/// The labels that were audited, the outcome of each check, and the faults found.
#[derive(Default, Serialize)]
pub struct Report {
    pub labels: Vec<String>,
    pub checks: Vec<Check>,
    pub findings: Vec<Finding>,
}

/// The outcome of one check.
#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    /// One of `passed`, `failed` and `skipped`.
    pub status: &'static str,
    /// Why the check was skipped, if it was.
    pub reason: Option<String>,
}

/// Runs every check that applies, and returns the findings in the order in which to fix them.
pub async fn run(db: &Db, options: Options<'_>) -> Result<Report> {
    let audit = Audit::new(db, options).await?;
    let bar = progress::spinner("audit");
    let mut report = Report { labels: audit.labels.keys().cloned().collect(), ..Report::default() };
    // Runs each named method of `Audit`. The method's name is also the check's name in the report.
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
    for check in audit.schemas.iter().take(1).flat_map(|schema| &schema.jobs).flat_map(|job| job.audit_checks)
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
    /// Records a check and its findings. A check that the account may not run, or that ends in a usage error,
    /// counts as skipped. Any other error ends the audit.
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
            // Tenants' schemas may share most of their names, so the same fault can be found several times.
            if !self.findings.iter().any(|known| known.message == finding.message) {
                self.findings.push(finding);
            }
        }
        Ok(())
    }
}
