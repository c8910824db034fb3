//! `gdsrun diff`

use std::process::ExitCode;

use console::style;
use serde_json::json;

use super::global::Global;
use super::print;
use crate::error::Result;
use crate::review::diff::{self, Change, Group};
use crate::review::markdown::{self, Section};

#[derive(clap::Args)]
pub struct Args {
    /// The commit to compare the files on disk with
    #[arg(value_name = "GIT_REF", default_value = "HEAD")]
    reference: String,
    /// Write it for a pull request's comment, cut to fit GitHub's limit
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let groups = diff::since(&global.project()?, &args.reference)?;
    if global.json {
        print::json(&json!({ "reference": args.reference, "groups": groups }));
    } else if groups.is_empty() {
        print::line("No tenant's Cypher or parameters change.");
    } else if args.markdown {
        print::line(markdown::comment(&Vec::from_iter(groups.iter().map(section))));
    } else {
        groups.iter().for_each(plain);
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

fn section(group: &Group) -> Section {
    Section { heading: heading(group), lines: group.changes.iter().flat_map(Change::lines).collect() }
}
