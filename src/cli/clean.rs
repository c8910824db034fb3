//! `gdsrun clean`

use std::process::ExitCode;

use super::{Global, connection, print};
use crate::error::Result;
use crate::run::cleanup::{self, Swept};
use crate::run::{activity, connect_gds};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// End this run although the server takes it for alive, as when its host has vanished
    #[arg(long, value_name = "ID", value_parser = run_id)]
    run: Option<String>,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let mut servers = args.connection.leaders(&project).await?;
    if let Some(gds) = args.connection.servers(&project.root)?.gds {
        servers.push(connect_gds(&servers[0], Some(&gds)).await?);
    }

    let mut all = Swept::default();
    for server in &servers {
        let swept = cleanup::sweep(server, server.has_gds().await?, args.run.as_deref()).await?;
        all.runs.extend(swept.runs);
        all.graphs.extend(swept.graphs);
        all.transactions += swept.transactions;
    }

    if global.json {
        print::json(&all);
    } else if all.runs.is_empty() {
        print::line("Nothing was left to remove.");
    } else {
        let (graphs, ended) =
            (text::plural(all.graphs.len(), "graph"), text::plural(all.transactions, "transaction"));
        print::line(format_args!(
            "Dropped {graphs} and ended {ended} of {}.",
            Vec::from_iter(all.runs).join(", ")
        ));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn run_id(text: &str) -> Result<String, &'static str> {
    activity::is_run_id(text)
        .then(|| text.into())
        .ok_or("an id looks like 260301-060000-12345678; `gdsrun runs` lists them")
}
