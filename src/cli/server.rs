//! `gdsrun server start|stop|status`, which manages the local Neo4j.

use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::json;
use tracing::info;

use super::global::Global;
use super::print;
use crate::error::{Kind, Result};
use crate::server::{self, Options, Running, Size};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start the server unless it is running; the first start downloads it with Maven
    Start {
        /// The port on 127.0.0.1, or 0 for any free port [default: the port used last, else 7687, else a free
        /// one]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        /// Memory for queries and GDS graphs, such as 512m or 8g [default: 1/4 of the machine's, at most 4g]
        #[arg(long, value_name = "SIZE")]
        heap: Option<Size>,
        /// Memory for caching stored data [default: 1/8 of the machine's, at most 2g]
        #[arg(long, value_name = "SIZE")]
        page_cache: Option<Size>,
        /// Leave out the GDS plugin
        #[arg(long)]
        no_gds: bool,
    },
    /// Stop the server; its data is kept
    Stop,
    /// Show where the server listens; exits 75 if it is not running
    Status,
}

pub fn run(arguments: Arguments, global: &Global) -> Result<ExitCode> {
    match arguments.action {
        Action::Start { port, heap, page_cache, no_gds } => {
            show(&server::start(&Options { port, heap, page_cache, no_gds })?, global);
        }
        Action::Stop => {
            let stopped = server::stop()?;
            if global.json {
                print::json(&json!({ "running": false, "stopped": stopped }));
            } else if stopped {
                info!("Stopped the local server; its data is kept");
            } else {
                info!("The local server was not running");
            }
        }
        Action::Status => match server::running()? {
            Some(running) => show(&running, global),
            None => {
                if global.json {
                    print::json(&json!({ "running": false }));
                } else {
                    print::line("The local server is not running; `gdsrun server start` starts it");
                }
                return Ok(Kind::Later.exit_status().into());
            }
        },
    }
    Ok(ExitCode::SUCCESS)
}

fn show(server: &Running, global: &Global) {
    if global.json {
        return print::json(&json!({
            "running": true,
            "uri": server.uri,
            "username": server.username,
            "pid": server.pid,
            "neo4j_version": server.neo4j_version,
            "gds_version": server.gds_version,
            "heap": server.heap.to_string(),
            "page_cache": server.page_cache.to_string(),
            "folder": server.folder.to_string_lossy(),
            "env_file": server.env_file.to_string_lossy(),
            "log_file": server.log_file.to_string_lossy(),
        }));
    }
    let gds =
        server.gds_version.as_ref().map_or("without GDS".into(), |version| format!("with GDS {version}"));
    print::line(format_args!("Neo4j {} {gds} is running at {}", server.neo4j_version, server.uri));
    print::line(format_args!(
        "  process   {}, heap {}, page cache {}",
        server.pid, server.heap, server.page_cache
    ));
    print::line(format_args!("  folder    {}", server.folder.display()));
    print::line(format_args!("  env file  {}", server.env_file.display()));
    print::line(format_args!("  log       {}", server.log_file.display()));
}
