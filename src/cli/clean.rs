//! `gdsrun clean`, which removes the graphs, models and transactions that dead runs have left on the servers.

use std::process::ExitCode;

use itertools::Itertools;

use super::global::Global;
use super::{connection, print};
use crate::coordination::cleanup::{self, Collected};
use crate::coordination::{activity, models};
use crate::error::Result;
use crate::run::connect_gds;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// End this run even though the server still considers it alive, for example after its host has vanished
    #[arg(long, value_name = "ID", value_parser = run_id)]
    run: Option<String>,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let mut servers = args.connection.leaders(&project).await?;
    if let Some(gds) = args.connection.servers(&project)?.gds {
        servers.push(connect_gds(&servers[0], Some(&gds)).await?);
    }

    let mut all = Collected::default();
    for server in &servers {
        let has_gds = server.has_gds().await?;
        let collected = match &args.run {
            Some(run) => cleanup::end_run(server, has_gds, run).await?,
            None => cleanup::collect_garbage(server, has_gds, |_| true).await?,
        };
        let models = if has_gds { models::sweep(server, None).await? } else { Vec::new() };
        all.runs.extend(models.iter().filter_map(|name| Some(activity::Owner::of(name)?.run.to_owned())));
        all.models.extend(models);
        all.runs.extend(collected.runs);
        all.graphs.extend(collected.graphs);
        all.transactions += collected.transactions;
        all.still_running.extend(collected.still_running);
    }
    for transaction in &all.still_running {
        tracing::warn!(
            "{transaction} has been terminated, but still computes; runs count its heap until it ends, \
             which only a restart of the server can hasten"
        );
    }

    if global.json {
        print::json(&all);
    } else if all.runs.is_empty() {
        print::line("Nothing was left to remove.");
    } else {
        let (graphs, ended) =
            (text::plural(all.graphs.len(), "graph"), text::plural(all.transactions, "transaction"));
        let models = if all.models.is_empty() {
            String::new()
        } else {
            format!(", {} of pipelines and models,", all.models.len())
        };
        print::line(format_args!(
            "Dropped {graphs}{models} and ended {ended} of {}.",
            all.runs.iter().join(", ")
        ));
    }
    Ok(ExitCode::SUCCESS)
}

/// Checks that a command-line argument has the form of a run id.
pub fn run_id(text: &str) -> Result<String, &'static str> {
    if activity::is_run_id(text) {
        Ok(text.into())
    } else {
        Err("an id looks like 260301-060000-12345678; `gdsrun runs` lists them")
    }
}
