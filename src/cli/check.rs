//! `gdsrun check`, which runs the checks of `review::check` and prints their findings.

use std::process::ExitCode;

use serde_json::json;

use super::global::Global;
use super::{connection, print};
use crate::error::Result;
use crate::review::Cases;
use crate::review::check::{self, Severity};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Do not connect to a server, even if one is available
    #[arg(long)]
    offline: bool,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let mut cases = Cases::all(&project);
    let mut findings = check::offline(&project, &mut cases);
    if args.offline && args.connection.is_given() {
        tracing::warn!("the connection's flags have no effect with --offline");
    }
    let servers = if args.offline { None } else { args.connection.find(&project)? };
    let asked = match &servers {
        Some(servers) => Some(check::online(&project, servers, &cases.rendered, &mut findings).await),
        None => None,
    };
    let findings = check::distinct(findings);
    for finding in &findings {
        match finding.severity {
            Severity::Error => tracing::error!("{}\n", finding.error),
            Severity::Warning => tracing::warn!("{}\n", finding.error),
        }
    }
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let warnings = findings.len() - errors;
    let has_failed = errors > 0 || args.strict && warnings > 0;
    let versions = match asked.transpose() {
        Err(error) if has_failed => {
            tracing::error!("{error}");
            None
        }
        outcome => outcome?,
    };
    if global.json {
        print::json(
            &json!({ "exit_status": u8::from(has_failed), "server": versions, "findings": findings }),
        );
    } else {
        let against = versions.map_or("without a server".into(), |check::ServerVersions { neo4j, gds }| {
            format!("against Neo4j {neo4j}{}", gds.map(|gds| format!(" with GDS {gds}")).unwrap_or_default())
        });
        let errors = text::plural(errors, "error");
        let warnings = text::plural(warnings, "warning");
        print::line(format_args!(
            "Checked {} {against}: {errors}, {warnings}.",
            text::plural(project.jobs().count(), "job")
        ));
    }
    Ok(u8::from(has_failed).into())
}
