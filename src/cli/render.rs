//! `gdsrun render`, which prints the final Cypher, or writes it to a folder that can be committed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;

use super::global::Global;
use super::print;
use crate::error::{Error, Result};
use crate::project::Override;
use crate::review::files::{RenderedFiles, terminated};
use crate::review::{Case, CaseFilter, Cases, Overview, parameter_line};
use crate::text;

const USUAL_FOLDER: &str = "rendered";

#[derive(clap::Args)]
pub struct Args {
    /// Only this job
    job: Option<String>,
    /// Only this tenant
    #[arg(long)]
    tenant: Option<String>,
    /// Only this region; repeat it for several
    #[arg(long = "region", value_name = "REGION", requires = "tenant")]
    regions: Vec<String>,
    /// Override one of the job's settings, such as radius_m=120
    #[arg(long = "set", value_name = "KEY=VALUE", requires = "job", conflicts_with_all = ["out", "check"])]
    sets: Vec<Override>,
    /// Write files to DIR, for committing: each distinct statement once, beside its parameters
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write nothing, and exit 1 if the files in --out [default: the project's rendered/] are out of date
    #[arg(long)]
    check: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let (job, tenant) = (args.job.as_deref(), args.tenant.as_deref());
    let cases = Cases::of(&project, CaseFilter { job, tenant, regions: &args.regions, sets: &args.sets })
        .complete()?;
    let overview = if job.is_none() { Overview::of(&project)? } else { Overview::default() };
    let Some(folder) = args.out.clone().or(args.check.then(|| project.root.join(USUAL_FOLDER))) else {
        if global.json {
            let build = json!({ "settings": overview.lines, "mermaid": overview.mermaid });
            print::json(&json!({ "cases": cases.iter().map(as_json).collect::<Vec<_>>(), "build": build }))
        } else {
            if !overview.lines.is_empty() {
                let lines = overview
                    .lines
                    .iter()
                    .map(String::as_str)
                    .chain(overview.mermaid.iter().flat_map(|graph| graph.lines()));
                print::line(format_args!(
                    "// ==== build\n\n{}",
                    lines.map(|line| format!("// {line}\n")).collect::<String>()
                ));
            }
            show(&cases)
        }
        return Ok(ExitCode::SUCCESS);
    };
    let files = RenderedFiles::of(&project, &cases, &overview);
    let drift = if args.check { files.drift(&folder) } else { files.write(&folder)? };
    let is_stale = args.check && !drift.is_empty();
    if is_stale {
        let list: String = drift.iter().map(|(path, how)| format!("\n  {how}: {}", path.display())).collect();
        let error = Error::failed(format!("{} is out of date:{list}", folder.display()));
        tracing::error!(
            "{}",
            error.hint(format!("run `{}`, and commit the result", update_command(args, global, &folder)))
        );
    } else if args.check || drift.is_empty() {
        tracing::info!("{} is up to date", folder.display());
    } else {
        tracing::info!("Changed {} in {}", text::plural(drift.len(), "file"), folder.display());
    }
    if global.json {
        print::json(
            &json!({ "changed": drift.iter().map(|(path, _)| path.to_string_lossy()).collect::<Vec<_>>() }),
        );
    }
    Ok(u8::from(is_stale).into())
}

/// Returns the command that brings `folder` up to date, for the hint of a failed `--check`.
fn update_command(args: &Args, global: &Global, folder: &Path) -> String {
    let folder =
        std::env::current_dir().ok().and_then(|here| folder.strip_prefix(here).ok()).unwrap_or(folder);
    let flag = |name: &str, value: &str| format!(" --{name} {}", text::shell_word(value));
    let words = (args.job.iter().map(|job| format!(" {}", text::shell_word(job))))
        .chain(global.project.iter().map(|project| flag("project", &project.to_string_lossy())))
        .chain(args.tenant.iter().map(|tenant| flag("tenant", tenant)))
        .chain(args.regions.iter().map(|region| flag("region", region)));
    format!("gdsrun render{}{}", String::from_iter(words), flag("out", &folder.to_string_lossy()))
}

fn as_json(case: &Case) -> serde_json::Value {
    let steps = case.steps.iter().map(|step| {
        let declaration = &step.declaration;
        json!({ "name": declaration.name, "writes": declaration.writes, "test": declaration.is_test, "cypher": step.query.statement.text() })
    });
    json!({
        "job": case.job.name(), "tenant": case.tenant, "region": case.region,
        "parameters": case.parameters(), "steps": Vec::from_iter(steps),
    })
}

/// Prints each case's parameters and Cypher. A statement that an earlier case has printed is not repeated,
/// but refers to that case.
fn show(cases: &[Case]) {
    let mut shown: HashMap<&str, String> = HashMap::new();
    for case in cases {
        let job = case.job.name().escape_debug();
        print::line(format_args!("// ==== {job}: {}\n", case.whose()));
        for (about, fact) in case.facts() {
            print::line(format_args!("// {about}: {fact}"));
        }
        for (name, value) in case.parameters() {
            print::line(parameter_line(&name, &value));
        }
        print::line("");
        for statement in case.steps.iter().map(|step| &step.query.statement) {
            let file = statement.file().escape_debug();
            match shown.get(statement.text()) {
                Some(whose) => print::line(format_args!("// ---- {file}: as for {whose}")),
                None => print::line(format_args!("// ---- {file}\n{};\n", terminated(statement.text()))),
            }
            shown.entry(statement.text()).or_insert_with(|| case.whose());
        }
        print::line("");
    }
}
