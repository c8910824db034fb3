//! The options that every command takes.

use std::path::PathBuf;

use super::log;
use crate::error::Result;
use crate::jobs;
use crate::project::Project;

/// The flags that may stand before or after any command.
#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The project's folder [default: the nearest folder with a gdsrun.toml, from the current one upwards]
    #[arg(long, global = true, value_name = "DIR", env = "GDSRUN_PROJECT")]
    pub project: Option<PathBuf>,
    /// Use the connection and settings of this entry under [targets] in gdsrun.toml
    #[arg(long, global = true, value_name = "NAME", env = "GDSRUN_TARGET")]
    pub target: Option<String>,
    /// Print the result as one line of JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Log only warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Log each Cypher statement and how long it took
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Log each step as it begins, for a program that shows the progress
    #[arg(long, global = true, hide = true)]
    pub log_steps: bool,
    /// The format of the log lines on stderr
    #[arg(long, global = true, value_name = "FORMAT", env = "GDSRUN_LOG_FORMAT", default_value = "text")]
    pub log_format: log::LogFormat,
}

impl Global {
    /// Finds and opens the project, and applies `--target`. An empty target counts as none.
    pub fn project(&self) -> Result<Project> {
        Project::find(self.project.as_deref(), jobs::catalog())?
            .with_target(self.target.as_deref().filter(|name| !name.is_empty()))
    }
}
