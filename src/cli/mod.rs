//! The command line. Each command has a module with its flags (`Args`) and a `run` function, which calls the
//! rest of the crate, prints the result and returns the exit status.
//!
//! The other modules hold what several commands share. `global`, `connection`, `subject`, `running` and
//! `monitoring` are groups of flags. `print` writes data to stdout, and `log` writes messages to stderr.

mod audit;
mod build;
mod changes;
mod check;
mod clean;
mod connection;
mod dedupe;
mod demo;
mod diff;
mod env_file;
mod export;
mod global;
mod history;
mod init;
mod load;
mod log;
mod monitoring;
mod new;
mod plan;
mod print;
mod query;
#[cfg(test)]
mod reference;
mod regions;
mod render;
mod restore;
mod rows;
mod run;
mod running;
mod runs;
mod schedule;
mod schema;
mod server;
mod show;
mod subject;
mod sweep;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing::Level;

use self::global::Global;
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
    /// Create a sample project for a made-up city, run two nightly builds and draw the maps; starts the local
    /// server if no server is configured
    Demo(demo::Args),
    /// Create a project: gdsrun.toml, its JSON Schema and the editable queries; overwrites nothing
    Init(init::Args),
    /// Create a job of your own by copying an example; overwrites nothing
    New(new::Args),
    /// Start or stop a local Neo4j with GDS, which is used when no other server is configured
    Server(server::Arguments),
    /// List the regions, with each one's number of points and the values derived from its latitude
    Regions(regions::Args),
    /// Show how much memory a job needs in each region, and how much is free; projects no graph and writes
    /// nothing
    Plan(subject::Args),
    /// Run a job on a tenant's regions
    Run(run::Args),
    /// Load the sources and run the jobs listed under [build], in dependency order, for one tenant or all
    Build(build::Args),
    /// Show what the last run changed in a job's result, or what has changed since an earlier one
    Changes(changes::Args),
    /// List the runs that changed a job's result, or tell the story of one node or group; or erase a key from that
    /// history
    History(history::Args),
    /// Put a job's result back as it was after an earlier run
    Restore(restore::Args),
    /// Run a job up to a given step, and print or save that step's rows; writes nothing to the database
    Show(show::Args),
    /// Run a Cypher read with the project's macros and parameters, and print or save its rows
    Query(query::Args),
    /// Try several values of a setting, and compare the results; writes nothing
    Sweep(sweep::Args),
    /// Write a job's stored result, or an earlier one, as CSV, JSON Lines or Parquet, and clusters and zones also as
    /// GeoJSON or a map
    Export(export::Args),
    /// List past, live and abandoned runs
    Runs(runs::Args),
    /// Remove the graphs, models and transactions left by dead runs; leaves those of live runs and other programs
    /// alone
    Clean(clean::Args),
    /// Show the final Cypher with its parameters; needs no server
    Render(render::Args),
    /// Show how the Cypher and parameters have changed since a commit, and for which tenants; with --results,
    /// compare the results too
    Diff(diff::Args),
    /// Check the templates and settings, and check them against the server if one is available
    Check(check::Args),
    /// Load a file or a PostgreSQL query as nodes or relationships, without creating duplicates of a key
    Load(Box<load::Args>),
    /// Show the nodes that share a key, and merge them with --apply
    Dedupe(dedupe::Args),
    /// Check the database's constraints, keys, positions and results; changes nothing
    Audit(audit::Args),
    /// Print an Airflow DAG or a Kubernetes CronJob that fans out over the tenants of [build], or the regions of one job
    Schedule(schedule::Args),
    /// Print the JSON Schema of gdsrun.toml or of a run's report
    Schema(schema::Args),
    /// Print a shell completion script for gdsrun
    Completions {
        /// The shell to generate the script for
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name, and gives its exit status.
pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    let level = match (global.quiet, global.verbose) {
        (true, _) => Level::WARN,
        (_, true) => Level::DEBUG,
        _ => Level::INFO,
    };
    log::start(global.log_format, level, global.log_steps);
    if !global.quiet && global.log_format == log::LogFormat::Text {
        progress::show();
    }
    let outcome = tokio::runtime::Runtime::new()
        .map_err(|cause| Error::failed(format!("cannot start threads: {cause}")))
        .and_then(|runtime| {
            let outcome = runtime.block_on(dispatch(command, &global));
            // A stopped run may have left a computation on a thread. Its result is not needed, so the process
            // does not wait for it.
            runtime.shutdown_background();
            outcome
        })
        .and_then(|status| print::check_written().map(|()| status));
    outcome.unwrap_or_else(|error| {
        log::error(&error);
        if global.json {
            print::json(&print::failure(&error));
        }
        ExitCode::from(error.kind.exit_status())
    })
}

/// Runs one command. A command that has already reported its own problems returns its exit status. Any other
/// failure is an `Err`, which `main` reports.
async fn dispatch(command: Command, global: &Global) -> Result<ExitCode> {
    match command {
        Command::Demo(args) => demo::run(args, global).await,
        Command::Server(args) => server::run(args, global),
        Command::Regions(args) => regions::run(args, global).await,
        Command::Plan(args) => plan::run(args, global).await,
        Command::Run(args) => run::run(args, global).await,
        Command::Build(args) => build::run(args, global).await,
        Command::Changes(args) => changes::run(args, global).await,
        Command::History(args) => history::run(args, global).await,
        Command::Restore(args) => restore::run(args, global).await,
        Command::Show(args) => show::run(args, global).await,
        Command::Query(args) => query::run(args, global).await,
        Command::Sweep(args) => sweep::run(args, global).await,
        Command::Export(args) => export::run(args, global).await,
        Command::Load(args) => load::run(*args, global).await,
        Command::Dedupe(args) => dedupe::run(args, global).await,
        Command::Audit(args) => audit::run(args, global).await,
        Command::Runs(args) => runs::run(args, global).await,
        Command::Clean(args) => clean::run(args, global).await,
        Command::Schedule(args) => schedule::run(args, global),
        Command::Init(args) => init::run(args, global),
        Command::New(args) => new::run(&args, global),
        Command::Render(args) => render::run(&args, global),
        Command::Diff(args) => diff::run(&args, global).await,
        Command::Check(args) => check::run(args, global).await,
        Command::Schema(args) => Ok(schema::run(&args, global)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "gdsrun", &mut script);
            print::line(String::from_utf8_lossy(&script).trim_end());
            Ok(ExitCode::SUCCESS)
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::Args;

    use super::*;

    #[test]
    fn every_flag_has_help_and_stands_under_its_own_heading() {
        let shared = connection::Args::augment_args(clap::Command::new("connection"));
        let mut commands = vec![Cli::command()];
        while let Some(command) = commands.pop() {
            for flag in command.get_arguments() {
                let (place, id) = (command.get_name(), flag.get_id());
                let connects = shared.get_arguments().any(|shared| shared.get_id() == id);
                assert!(flag.get_help().is_some(), "{place} {id}");
                assert_eq!(flag.get_help_heading() == Some("Connection"), connects, "{place} {id}");
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
