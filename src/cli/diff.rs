//! `gdsrun diff`, which compares the project on disk with the project in a git commit.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use chrono::{DateTime, FixedOffset};
use console::style;
use serde_json::json;

use super::global::Global;
use super::{connection, print, subject};
use crate::error::{Error, Result};
use crate::jobs;
use crate::output::file;
use crate::output::results::{Destination, Destinations};
use crate::project::Project;
use crate::review::GitCheckout;
use crate::review::diff::{self, CaseChange, ChangeGroup, ProjectDiff};
use crate::review::effect::{self, Effect, Trials};
use crate::review::markdown::{self, Section};
use crate::run::tenants::Tenants;
use crate::run::{Connections, Mode, Request};

#[derive(clap::Args)]
pub struct Args {
    /// The commit to compare the files on disk with
    #[arg(value_name = "GIT_REF", default_value = "HEAD")]
    reference: String,
    /// Print the diff as Markdown for a pull request comment, cut to fit GitHub's size limit
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Also run both versions of each changed job, and compare the results; needs a server, and writes
    /// nothing to it
    #[arg(long)]
    results: bool,
    /// With --results, compare what each version finds afresh, and not what it would make of the stored result
    #[arg(long, requires = "results")]
    fresh: bool,
    /// With --results, draw both versions' results on one map; for several maps, put {job} and {tenant} in
    /// the name
    #[arg(long, value_name = "FILE.html", requires = "results")]
    map: Option<PathBuf>,
    /// With --results, the time that both versions see as $now [default: now]
    #[arg(long, value_name = "TIME", value_parser = subject::time, requires = "results")]
    as_of: Option<DateTime<FixedOffset>>,
    #[command(flatten)]
    tenants: subject::TenantSelection,
    #[command(flatten)]
    time_limits: subject::TimeLimits,
    #[command(flatten)]
    connection: connection::Args,
}

/// The size in bytes from which the build's diagram is left out, since it would crowd the changes out of a
/// pull request comment.
const LONGEST_DRAWING: usize = 10_000;

pub async fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let project = Arc::new(global.project()?);
    if !args.results && !matches!(args.tenants.chosen(), Tenants::Named(names) if names.is_empty()) {
        return Err(Error::usage("without --results, `diff` is about every tenant")
            .hint("add --results, or name no tenant"));
    }
    let checkout = GitCheckout::at(&project.root, &args.reference)?;
    let past = checkout.project().and_then(|past| {
        let target = project.chosen_target.as_deref().filter(|name| past.config.targets.contains_key(*name));
        past.with_target(target).map(Arc::new)
    });
    let difference = diff::between(&past, &project, &args.reference)?;
    let effects = if args.results {
        Some(effects(args, past.as_ref().ok(), &project, &difference.groups).await?)
    } else {
        None
    };

    let ProjectDiff { groups, of_the_build, overview } = &difference;
    let of_jobs = groups.iter().map(|group| Section {
        heading: heading(group),
        lines: group.changes.iter().flat_map(CaseChange::lines).collect(),
    });
    let of_project = (!of_the_build.is_empty())
        .then(|| Section { heading: "sources, build and targets".into(), lines: of_the_build.clone() });
    let drawing =
        Some(overview.drawing()).filter(|drawing| of_project.is_some() && drawing.len() < LONGEST_DRAWING);
    let sections: Vec<_> = of_project.into_iter().chain(of_jobs).collect();
    if global.json {
        let build = json!({ "diff": of_the_build, "mermaid": overview.mermaid });
        print::json(
            &json!({ "reference": args.reference, "groups": groups, "build": build, "results": effects }),
        );
        return Ok(ExitCode::SUCCESS);
    }
    let mut effects = effects.unwrap_or_default();
    effects.sort_by_key(|effect| Reverse(effect.comparison.changed));
    let rows: Vec<_> = effects.iter().map(Effect::cells).collect();
    if sections.is_empty() {
        print::line("No tenant's Cypher or parameters change.");
    } else if args.markdown {
        let table = (!rows.is_empty())
            .then(|| format!("#### Results\n\n{}", markdown::table(&Effect::HEADER, 3, &rows)));
        let opening: String = table.into_iter().chain(drawing).map(|block| block + "\n").collect();
        print::line(markdown::comment(&opening, &sections));
    } else {
        sections.iter().for_each(print_section);
        if let Some(drawing) = &drawing {
            print::line(drawing);
        }
        if !rows.is_empty() {
            print::table(&Effect::HEADER, &rows);
        } else if args.results {
            print::line("No job of these tenants differs, so none was tried.");
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Does the work of `--results`: runs both versions of each changed job, and compares their results.
async fn effects(
    args: &Args,
    before: Option<&Arc<Project>>,
    after: &Arc<Project>,
    groups: &[ChangeGroup],
) -> Result<Vec<Effect>> {
    let stop = args.time_limits.listen()?;
    let tenants = args.tenants.chosen();
    let maps = Destinations::new(&[], args.map.as_deref())?;
    let is_drawn = |name: &&str| jobs::find(after, name).is_ok_and(|job| job.abilities().has_map());
    let drawn = effect::jobs(after, groups).into_iter().filter(is_drawn).count();
    maps.check_apart(drawn > 1, !matches!(&tenants, Tenants::Named(names) if names.len() < 2))?;
    let mode = if args.fresh { Mode::Trial } else { Mode::Dry };
    let request = Request { mode, as_of: args.as_of, wait: args.time_limits.wait(), ..Request::default() };
    let connections = &args.connection.open(after)?;
    let map = maps.0.first();
    let effects =
        Trials { before, after, connections, request, map, stop: &stop }.effects(groups, &tenants).await?;
    if let Some(map) = map {
        stop.guard(discard_stale(map, &effects, after, connections, &tenants)).await?;
    }
    Ok(effects)
}

/// Removes the maps of the jobs and tenants that do not differ, since they would show an earlier comparison.
async fn discard_stale(
    map: &Destination,
    effects: &[Effect],
    project: &Project,
    connections: &Connections,
    tenants: &Tenants,
) -> Result<()> {
    let (mut drawn, mut possible) = (Vec::new(), Vec::new());
    for name in project.jobs() {
        let Some(job) = jobs::find(project, name).ok().filter(|job| job.abilities().has_map()) else {
            continue;
        };
        let of_job = effects.iter().filter(|effect| effect.job == name);
        drawn.extend(of_job.map(|effect| map.named(name, &effect.tenant)));
        if map.names_tenant() {
            let found = tenants.of_job(project, connections, &*job).await?;
            possible.extend(found.iter().map(|tenant| map.named(name, &tenant.name)));
        } else {
            possible.push(map.named(name, ""));
        }
    }
    if drawn.is_empty() {
        tracing::warn!("no map is drawn, since no job with positions differs for these tenants");
    }
    for path in possible.iter().map(Destination::path) {
        if path.is_file() && drawn.iter().all(|fresh| fresh.path() != path) {
            file::discard(path);
            tracing::info!("Removed {}, which is out of date", path.display());
        }
    }
    Ok(())
}

fn heading(group: &ChangeGroup) -> String {
    format!("{}, for {}", group.job.escape_debug(), group.whom)
}

/// Prints a section as a coloured diff for the terminal.
fn print_section(section: &Section) {
    print::line(style(&section.heading).bold());
    for line in &section.lines {
        print::line(match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            Some('@') => style(line).cyan(),
            _ => style(line),
        });
    }
    print::line("");
}
