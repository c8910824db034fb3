//! `gdsrun dedupe`, which finds the nodes of a label that share a key, and merges them on request.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{NonEmptyStringValueParser, RangedU64ValueParser};

use super::global::Global;
use super::{connection, print};
use crate::error::Result;
use crate::ingest::TenantFilter;
use crate::ingest::compare::{self, Configured};
use crate::ingest::dedupe::{self, Options, Report};
use crate::stop::Stop;
use crate::text::{self, plural};

const GROUPS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The label of the nodes to search for duplicates
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    label: String,
    /// The property that should identify a node; repeat it for a composite key
    #[arg(long = "key", value_name = "PROPERTY", required = true, value_parser = NonEmptyStringValueParser::new())]
    keys: Vec<String>,
    /// Merge the duplicates; without this, nothing changes
    #[arg(long)]
    apply: bool,
    /// Only this tenant's nodes
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    tenant: Option<String>,
    /// Merge nodes of different tenants too
    #[arg(long, conflicts_with = "tenant")]
    across_tenants: bool,
    /// Also merge nodes whose key looks missing or rounded, such as N/A or 4.1E+17
    #[arg(long)]
    trust_keys: bool,
    /// Which node of each group of duplicates to keep [default: the one with the lowest node id]
    #[arg(long, value_name = "WHICH", requires = "by")]
    keep: Option<Keep>,
    /// The property by which --keep judges a node's age; nodes without it come last
    #[arg(long, value_name = "PROPERTY", requires = "keep", value_parser = NonEmptyStringValueParser::new())]
    by: Option<String>,
    /// The most nodes to merge in one transaction; a group of duplicates is never split
    #[arg(long, value_name = "NODES", default_value_t = 2_000, value_parser = RangedU64ValueParser::<usize>::from(1..=1_000_000))]
    batch_size: usize,
    /// Append each group and its discarded values to FILE, as JSON Lines [default: the values go to stderr]
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    #[command(flatten)]
    connection: connection::Args,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Keep {
    Oldest,
    Newest,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let (db, tenant) = args.connection.for_tenant(&project, args.tenant.as_deref()).await?;
    compare::warn_of_idle_tenant(tenant.as_ref());
    let options = Options {
        label: args.label,
        keys: compare::distinct(args.keys),
        tenant: tenant.as_ref().and_then(TenantFilter::of),
        configured: Configured::of(&project)?,
        across_tenants: args.across_tenants,
        trust_keys: args.trust_keys,
        by: args.by,
        newest: args.keep == Some(Keep::Newest),
        apply: args.apply,
        batch_size: args.batch_size,
        log: args.log,
    };
    let report = Stop::listen(None)?.guard(dedupe::run(&db, &options)).await?;
    if report.across_tenants > 0 {
        let property = report.tenant_property.as_deref().unwrap_or("TENANT_PROPERTY");
        tracing::error!(
            "refused {} whose nodes have different tenants\nhint: add --key {} to merge within each tenant, or --across-tenants",
            plural(report.across_tenants, "group"),
            text::shell_word(property)
        );
    }
    if global.json {
        print::json(&report)
    } else {
        show(&report)
    }
    Ok(report.exit_status.into())
}

fn show(report: &Report) {
    let (groups, nodes) = (plural(report.merged, "group"), plural(report.removed, "node"));
    if report.groups == 0 {
        print::line(format_args!("{} has no duplicates.", report.label));
    } else if report.applied {
        let (moved, left) =
            (plural(report.relationships_moved, "relationship"), plural(report.remaining, "group"));
        print::line(format_args!("Merged {groups}: removed {nodes}, moved {moved}; {left} left."));
    } else {
        let rows = report
            .largest
            .iter()
            .take(GROUPS_SHOWN)
            .map(|group| vec![print::cut(&group.key), text::count(group.nodes)]);
        print::table(&[&report.keys.join(", "), "nodes"], &Vec::from_iter(rows));
        print::line(format_args!(
            "\nFound {}. Nothing has changed; --apply would merge {groups} and remove {nodes}.",
            plural(report.groups, "group")
        ));
    }
    if !report.conflicts.is_empty() {
        let rows = report.conflicts.iter().map(|(property, conflict)| {
            let [key, kept, discarded] = [&conflict.key, &conflict.kept, &conflict.discarded].map(print::cut);
            vec![property.clone(), text::count(conflict.values), key, kept, discarded]
        });
        print::line("");
        print::table(&["conflict in", "values", "such as in", "keeps", "discards"], &Vec::from_iter(rows));
    }
    if let Some(constraint) = &report.constraint {
        print::line(format_args!("\nTo keep duplicates out:\n  {constraint};"));
    }
}
