//! What only a server can tell: its versions, whether it can plan each step, the names that it does not know,
//! and the indexes that it lacks.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::finding::Finding;
use crate::db::{Db, Servers};
use crate::error::{Error, Kind, Result};
use crate::project::Project;
use crate::review::Case;
use crate::run::{connect_gds, explain, mismatch, unknown};

#[derive(Default, Serialize)]
pub struct Versions {
    pub neo4j: String,
    pub gds: Option<String>,
}

pub async fn online(
    project: &Project,
    servers: &Servers,
    cases: &[Case],
    findings: &mut Vec<Finding>,
) -> Result<Versions> {
    let mut by_database: BTreeMap<&Option<String>, Vec<&Case>> = BTreeMap::new();
    cases.iter().for_each(|case| by_database.entry(&case.target.tenant.database).or_default().push(case));
    let mut versions = Versions::default();
    for (database, cases) in by_database {
        let data = match Db::connect(&servers.data.in_database(database.as_deref())).await {
            Err(error) if database.is_some() && error.has_code("DatabaseNotFound") => {
                findings.push(Finding::error("database", error));
                continue;
            }
            outcome => outcome?,
        };
        versions.neo4j = data.require_neo4j().await?;
        let gds = found("gds", connect_gds(&data, servers.gds.as_ref()).await, findings)?;
        if let Some(gds) = &gds {
            versions.gds = Some(gds.require_gds().await?);
        }
        let mut seen = HashSet::new();
        let mut expected = unknown::written_names(cases.iter().flat_map(|case| &case.steps));
        expected.extend(
            cases.iter().flat_map(|case| unknown::result_names(&*case.job, &case.target.tenant.schema)),
        );
        for case in &cases {
            for step in case.steps.iter().filter(|step| seen.insert(step.query.statement.text())) {
                let db = match step.declaration.on_gds {
                    true if !case.job.abilities().projects_from_the_store || servers.gds.is_none() => {
                        gds.as_ref()
                    }
                    _ => Some(&data),
                };
                let Some(db) = db else { continue };
                let missed = found("cypher", explain(db, step).await, findings)?.unwrap_or_default();
                let warnings =
                    found(unknown::CODE, unknown::warnings(&data, step, &missed, &expected).await, findings)?;
                findings.extend(
                    warnings.into_iter().flatten().map(|(_, error)| Finding::warning(unknown::CODE, error)),
                );
            }
        }
        settings(project, &data, &cases, findings).await?;
        indexes(&data, &cases, findings).await?;
    }
    Ok(versions)
}

/// Turns a failure into a finding, unless it is the server's.
fn found<T>(code: &'static str, outcome: Result<T>, findings: &mut Vec<Finding>) -> Result<Option<T>> {
    match outcome {
        Ok(value) => return Ok(Some(value)),
        Err(error) if error.kind == Kind::Later => return Err(error),
        Err(error) if crate::db::is_forbidden(&error) => findings.push(Finding::warning("skipped", error)),
        Err(error) => findings.push(Finding::error(code, error)),
    }
    Ok(None)
}

/// Holds each job's and tenant's names against what is stored.
async fn settings(project: &Project, db: &Db, cases: &[&Case], findings: &mut Vec<Finding>) -> Result<()> {
    let mut seen = HashSet::new();
    for case in cases.iter().filter(|case| seen.insert((case.job.name(), &case.tenant))) {
        let select = case.job.selection(project, &case.target).ok().flatten();
        let select = select.as_ref().map(|query| &query.statement);
        let outcome =
            mismatch::find(db, &*case.job, &case.target.tenant, case.tenant.is_some(), select).await;
        let mismatches = found("schema", outcome, findings)?.unwrap_or_default();
        findings.extend(mismatches.into_iter().map(|mismatch| Finding::warning("schema", mismatch.error)));
    }
    Ok(())
}

async fn indexes(db: &Db, cases: &[&Case], findings: &mut Vec<Finding>) -> Result<()> {
    let mut wanted = Vec::new();
    for index in cases.iter().flat_map(|case| case.job.indexes(&case.target.tenant)) {
        if !wanted.contains(&index) {
            wanted.push(index);
        }
    }
    for index in found("indexes", db.lacking(&wanted).await, findings)?.unwrap_or_default() {
        // A job that has no nodes is not in use.
        if db.count(index.label()).await? > 0 {
            let error = Error::usage(format!("{index} is missing, so a run reads every such node"));
            findings.push(Finding::warning(
                "missing-index",
                error.hint(format!("{};", index.statement()?.text())),
            ));
        }
    }
    Ok(())
}
