//! The command line: one module a command.

mod connection;
mod demo;
mod log;
mod print;
mod server;

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use tracing::Level;

use crate::error::{Error, Result};
use crate::progress;

/// Runs Neo4j Graph Data Science jobs from Cypher templates, per tenant and region.
#[derive(Parser)]
#[command(name = "gdsrun", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Start or stop a local Neo4j with GDS, which is used when no other server is configured
    Server(server::Arguments),
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Global {
    /// Print the result as one line of JSON
    #[arg(long, global = true)]
    json: bool,
    /// Log only warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Log each statement and its time
    #[arg(short, long, global = true)]
    verbose: bool,
    /// How to write log lines on stderr
    #[arg(long, global = true, value_name = "FORMAT", env = "GDSRUN_LOG_FORMAT", default_value = "text")]
    log_format: log::Format,
}

/// Runs the command that the process's arguments name, and gives its exit status.
pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    let level = match (global.quiet, global.verbose) {
        (true, _) => Level::WARN,
        (_, true) => Level::DEBUG,
        _ => Level::INFO,
    };
    log::start(global.log_format, level);
    if !global.quiet && global.log_format == log::Format::Text {
        progress::show();
    }
    let outcome = tokio::runtime::Runtime::new()
        .map_err(|cause| Error::failed(format!("cannot start threads: {cause}")))
        .and_then(|runtime| {
            let outcome = runtime.block_on(dispatch(command, &global));
            // A stopped run may have left a computation on a thread; nobody waits for its result.
            runtime.shutdown_background();
            outcome
        });
    outcome.unwrap_or_else(|error| {
        log::error(&error);
        ExitCode::from(error.kind.exit_status())
    })
}

/// A command that has reported its own problems gives its exit status; any other failure is an `Err`.
async fn dispatch(command: Command, global: &Global) -> Result<ExitCode> {
    match command {
        Command::Server(arguments) => server::run(arguments, global),
    }
}
