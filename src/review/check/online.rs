//! Checks what only a server can tell: its versions, whether it can plan each step, which names it does not
//! know, and which indexes it lacks.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::finding::Finding;
use crate::db::{Db, Servers};
use crate::error::{Error, Kind, Result};
use crate::project::Project;
use crate::review::Case;
use crate::run::{connect_gds, explain, mismatch, unknown};

/// The versions of the Neo4j and the GDS that the project was checked against.
#[derive(Default, Serialize)]
pub struct ServerVersions {
    pub neo4j: String,
    pub gds: Option<String>,
}

/// Checks the cases against each of their databases, and adds the problems to `findings`. An `Err` means that
/// the checks could not be completed.
pub async fn online(
    project: &Project,
    servers: &Servers,
    cases: &[Case],
    findings: &mut Vec<Finding>,
) -> Result<ServerVersions> {
    let mut by_database: BTreeMap<&Option<String>, Vec<&Case>> = BTreeMap::new();
    for case in cases {
        by_database.entry(&case.target.tenant.database).or_default().push(case);
    }
    let mut versions = ServerVersions::default();
    for (database, cases) in by_database {
        let data = match Db::connect(&servers.data.in_database(database.as_deref())).await {
            Err(error) if database.is_some() && error.has_code("DatabaseNotFound") => {
                findings.push(Finding::error("database", error));
                continue;
            }
            outcome => outcome?,
        };
        versions.neo4j = data.require_neo4j().await?;
        let gds = record_failure("gds", connect_gds(&data, servers.gds.as_ref()).await, findings)?;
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
                let uses_gds_connection =
                    step.declaration.on_gds && (!case.job.abilities().is_users || servers.gds.is_none());
                let db = if uses_gds_connection { gds.as_ref() } else { Some(&data) };
                let Some(db) = db else { continue };
                let missed = record_failure("cypher", explain(db, step).await, findings)?.unwrap_or_default();
                let warnings = record_failure(
                    unknown::CODE,
                    unknown::warnings(&data, step, &missed, &expected).await,
                    findings,
                )?;
                findings.extend(
                    warnings
                        .into_iter()
                        .flatten()
                        .map(|found| Finding::warning(unknown::CODE, found.warning)),
                );
            }
        }
        settings(project, &data, &cases, findings).await?;
        indexes(&data, &cases, findings).await?;
    }
    Ok(versions)
}

/// Turns a failure into a finding and returns `None`. A temporary failure of the server stays an `Err`, and a
/// missing privilege is only a warning.
fn record_failure<T>(
    code: &'static str,
    outcome: Result<T>,
    findings: &mut Vec<Finding>,
) -> Result<Option<T>> {
    match outcome {
        Ok(value) => return Ok(Some(value)),
        Err(error) if error.kind == Kind::Later => return Err(error),
        Err(error) if crate::db::is_forbidden(&error) => findings.push(Finding::warning("skipped", error)),
        Err(error) => findings.push(Finding::error(code, error)),
    }
    Ok(None)
}

/// Compares the names in each job's and tenant's settings with what the database holds.
async fn settings(project: &Project, db: &Db, cases: &[&Case], findings: &mut Vec<Finding>) -> Result<()> {
    let mut seen = HashSet::new();
    for case in cases.iter().filter(|case| seen.insert((case.job.name(), &case.tenant))) {
        let select = case.job.selection(project, &case.target).ok().flatten();
        let select = select.as_ref().map(|query| &query.statement);
        let outcome =
            mismatch::find(db, &*case.job, &case.target.tenant, case.tenant.is_some(), select).await;
        let mismatches = record_failure("schema", outcome, findings)?.unwrap_or_default();
        findings.extend(mismatches.into_iter().map(|mismatch| Finding::warning("schema", mismatch.error)));
    }
    Ok(())
}

/// Warns of each index that a job needs and the database lacks.
async fn indexes(db: &Db, cases: &[&Case], findings: &mut Vec<Finding>) -> Result<()> {
    let mut wanted = Vec::new();
    for index in cases.iter().flat_map(|case| case.job.indexes(&case.target.tenant)) {
        if !wanted.contains(&index) {
            wanted.push(index);
        }
    }
    for index in record_failure("indexes", db.lacking(&wanted).await, findings)?.unwrap_or_default() {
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
