//! `gdsrun diff`

use std::process::ExitCode;

use console::style;
use serde_json::json;

use super::{Global, print};
use crate::error::Result;
use crate::review::diff::{self, Change, Group};

#[derive(clap::Args)]
pub struct Args {
    /// The commit to compare the files on disk with
    #[arg(value_name = "GIT_REF", default_value = "HEAD")]
    reference: String,
    /// Write it for a pull request's comment
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let groups = diff::since(&global.project()?, &args.reference)?;
    if global.json {
        print::json(&json!({ "reference": args.reference, "groups": groups }));
    } else if groups.is_empty() {
        print::line("No tenant's Cypher or parameters change.");
    } else {
        groups.iter().for_each(if args.markdown { markdown } else { plain });
    }
    Ok(ExitCode::SUCCESS)
}

fn heading(group: &Group) -> String {
    format!("{}, for {}", group.job.escape_debug(), group.whom)
}

fn plain(group: &Group) {
    print::line(style(heading(group)).bold());
    for line in group.changes.iter().flat_map(Change::lines) {
        print::line(match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            Some('@') => style(line).cyan(),
            _ => style(line),
        });
    }
    print::line("");
}

/// Names and Cypher stand only between more backticks than they hold, so none can become markup.
fn markdown(group: &Group) {
    let fence = |text: &str, least: usize| {
        "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(least - 1) + 1)
    };
    let (heading, body) =
        (heading(group), Vec::from_iter(group.changes.iter().flat_map(Change::lines)).join("\n"));
    let (inline, block) = (fence(&heading, 1), fence(&body, 3));
    print::line(format_args!("#### {inline} {heading} {inline}\n\n{block}diff\n{body}\n{block}\n"));
}
