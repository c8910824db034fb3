//! Finds what is wrong with a database, and words the Cypher that would fix it. It only reads.

mod constraints;
mod finding;
mod results;
mod values;

use std::collections::BTreeMap;

use serde::Serialize;

use self::finding::Code;
pub use self::finding::{Finding, script};
use super::expected::{self, Expected};
use crate::cypher::templates::built_in;
use crate::db::indexes::Index;
use crate::db::{self, Db};
use crate::error::{Error, Kind, Result};
use crate::project::Schema;
use crate::{progress, text};

pub struct Options<'a> {
    pub schemas: &'a [Schema],
    /// Only this label, and with `key` only that key.
    pub label: Option<&'a str>,
    pub key: &'a [String],
    /// Set when GDS runs on another server than the data.
    pub gds: Option<&'a Db>,
}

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

struct Audit<'a> {
    db: &'a Db,
    gds: Option<&'a Db>,
    schemas: &'a [Schema],
    /// Those that have nodes.
    labels: BTreeMap<String, Expected>,
    is_whole: bool,
    /// An account may be denied the list, and can still have its data checked.
    indexes: Result<Vec<Index>>,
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

impl<'a> Audit<'a> {
    async fn new(db: &'a Db, Options { schemas, label, key, gds }: Options<'a>) -> Result<Self> {
        let rows = db.read(&built_in("audit/labels", ())?.query()).await?;
        let names: Vec<String> = rows.iter().map(|row| row.get("label")).collect::<Result<_>>()?;
        if let Some(label) = label.filter(|label| !names.iter().any(|name| name == label)) {
            return Err(Error::usage(format!("no node has the label `{label}`"))
                .hint(text::suggest(label, names.iter().map(String::as_str))));
        }
        let (mut known, mut labels) = (expected::by_label(schemas), BTreeMap::new());
        for name in names.into_iter().filter(|name| label.is_none_or(|label| label == name)) {
            let mut expected = known.remove(&name).unwrap_or_default();
            if !key.is_empty() {
                expected.keys = [key.to_vec()].into();
            }
            if db.count(&name).await? > 0 {
                labels.insert(name, expected);
            }
        }
        Ok(Self { db, gds, schemas, labels, is_whole: label.is_none(), indexes: db.indexes().await })
    }

    fn is_tenant(&self, property: &str) -> bool {
        self.schemas.iter().any(|schema| schema.tenant_property() == Some(property))
    }

    /// From a template that counts a label's faulty nodes, and with `fix` mends them.
    async fn counted(
        &self,
        code: Code,
        label: &str,
        template: &str,
        mut names: serde_json::Value,
        what: &str,
    ) -> Result<Finding> {
        let mut render = |fix: bool| {
            (names["label"], names["fix"]) = (label.into(), fix.into());
            built_in(template, &names)
        };
        let count = self.db.read_one(&render(false)?.query(), "count").await?;
        let message = format!("{label} has {} {what}", text::plural(count, "node"));
        Ok(Finding::new(code, Some(label), count, message).fixed_by(&render(true)?))
    }
}
