//! The options that every command takes.

use std::path::PathBuf;

use super::log;
use crate::error::Result;
use crate::jobs;
use crate::project::Project;

#[derive(clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// The project's folder [default: the nearest one upwards with a gdsrun.toml]
    #[arg(long, global = true, value_name = "DIR", env = "GDSRUN_PROJECT")]
    pub project: Option<PathBuf>,
    /// Use the connection and the settings of this one of [targets]
    #[arg(long, global = true, value_name = "NAME", env = "GDSRUN_TARGET")]
    pub target: Option<String>,
    /// Print the result as one line of JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Log only warnings and errors
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Log each statement and its time
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// How to write log lines on stderr
    #[arg(long, global = true, value_name = "FORMAT", env = "GDSRUN_LOG_FORMAT", default_value = "text")]
    pub log_format: log::Format,
}

impl Global {
    pub fn project(&self) -> Result<Project> {
        Project::find(self.project.as_deref(), jobs::catalog())?
            .with_target(self.target.as_deref().filter(|name| !name.is_empty()))
    }
}
