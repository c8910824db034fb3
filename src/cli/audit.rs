//! `gdsrun audit`, which checks the stored data and prints the findings with the Cypher that fixes them.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use console::style;

use super::global::Global;
use super::{connection, print};
use crate::db::Db;
use crate::error::Result;
use crate::ingest::audit::{self, Finding, Options, Report};
use crate::ingest::compare::{self, Configured};
use crate::output::file;
use crate::run::connect_gds;
use crate::text::{self, plural};

#[derive(clap::Args)]
pub struct Args {
    /// Only this label [default: every label, and the server]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    label: Option<String>,
    /// The property that should identify the label's nodes; repeat it for a composite key [default: from the
    /// settings and constraints]
    #[arg(long = "key", value_name = "PROPERTY", requires = "label", value_parser = NonEmptyStringValueParser::new())]
    keys: Vec<String>,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// Write the Cypher that fixes the findings to FILE; gdsrun never runs it
    #[arg(long, value_name = "FILE")]
    fix_script: Option<PathBuf>,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    if let Some(path) = &args.fix_script {
        file::check(path)?;
    }
    let project = global.project()?;
    let servers = args.connection.servers(&project)?;
    let db = Db::connect(&servers.data).await?.one_member().await?;
    let gds = match &servers.gds {
        Some(gds) => Some(connect_gds(&db, Some(gds)).await?),
        None => None,
    };
    let mut schemas = vec![project.schema(None)?];
    for (name, tenant) in &project.config.tenants {
        if tenant.schema.is_some() && (tenant.database.is_none() || tenant.database == servers.data.database)
        {
            schemas.push(project.schema(Some(name))?);
        }
    }
    let key = compare::distinct(args.keys);
    compare::audit::names(&db, args.label.as_deref(), &key, &Configured::of(&project)?).await?;
    let options = Options { schemas: &schemas, label: args.label.as_deref(), key: &key, gds: gds.as_ref() };
    let report = audit::run(&db, options).await?;
    if let Some(path) = &args.fix_script {
        file::write_text(path, &audit::script(&report.findings))?;
        tracing::info!("Wrote {}", path.display());
    }
    let errors = report.findings.iter().filter(|finding| finding.code.is_error()).count();
    let exit_status = u8::from(errors > 0 || args.strict && !report.findings.is_empty());
    if global.json {
        let mut all = serde_json::json!(report);
        all["exit_status"] = exit_status.into();
        print::json(&all);
    } else {
        show(&report, errors);
    }
    Ok(exit_status.into())
}

fn show(report: &Report, errors: usize) {
    for Finding { code, severity, message, hint, fix, examples, .. } in &report.findings {
        let head = style(format!("{severity}[{}]", code.name())).bold();
        print::line(format_args!("{}: {message}", if code.is_error() { head.red() } else { head.yellow() }));
        for example in examples {
            print::line(format_args!("  {:>7} × {}", text::count(example.nodes), print::cut(&example.key)));
        }
        if let Some(hint) = hint {
            print::line(format_args!("hint: {hint}"));
        }
        for statement in fix {
            print::line(style(format!("  {};", statement.replace('\n', "\n  "))).dim());
        }
        print::line("");
    }
    let skipped: Vec<_> =
        report.checks.iter().filter_map(|check| Some((check.name, check.reason.as_ref()?))).collect();
    for (name, reason) in &skipped {
        print::line(format_args!("skipped {name}: {reason}"));
    }
    print::line(format_args!(
        "Audited {}: {}, {}, {} skipped.",
        plural(report.labels.len(), "label"),
        plural(errors, "error"),
        plural(report.findings.len() - errors, "warning"),
        plural(skipped.len(), "check"),
    ));
}
