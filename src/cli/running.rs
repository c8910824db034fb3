//! The flags that `run` and `build` share.

use std::path::PathBuf;

use super::{monitoring, subject};
use crate::error::{Error, Result};
use crate::output::results::{Destination, Destinations};
use crate::run::{Mode, Request};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub tenants: subject::TenantSelection,
    #[command(flatten)]
    pub options: subject::RunOptions,
    #[command(flatten)]
    pub time_limits: subject::TimeLimits,
    /// Compute everything, and write nothing to the database
    #[arg(long)]
    dry_run: bool,
    /// Draw the result as a map, in one HTML file
    #[arg(long, value_name = "FILE.html")]
    map: Option<PathBuf>,
    /// Write the result to FILE: its rows as .csv, .jsonl or .parquet, outlines as .geojson, or a map as .html. For several
    /// results, put {job} and {tenant} in its name
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Add two things to the rows that -o writes: each node's previous id, and why an unassigned node has no
    /// cluster
    #[arg(long, requires = "output")]
    explain: bool,
    /// Accept regions that differ from the last run's, and clear the results of those that no longer exist
    #[arg(long)]
    repartition: bool,
    /// Write even if a guard objects, as to a result that shrinks by half or replaces others' values
    #[arg(long)]
    force: bool,
    /// Compute clusters even if nothing has changed since the last run
    #[arg(long)]
    recompute: bool,
    #[command(flatten)]
    pub monitoring: monitoring::Files,
}

impl Args {
    /// Turns the flags into a request to the runner.
    pub fn request(&self) -> Request {
        Request {
            mode: if self.dry_run { Mode::Dry } else { Mode::Write },
            wait: self.time_limits.wait(),
            repartition: self.repartition,
            force: self.force,
            recompute: self.recompute,
            explain: self.explain,
            ..self.options.request()
        }
    }

    /// Returns the files that `--output` and `--map` name. Fails if `--explain` is given and none takes rows.
    pub fn destinations(&self) -> Result<Destinations> {
        let destinations = Destinations::new(&self.output, self.map.as_deref())?;
        if self.explain && !destinations.0.iter().any(Destination::takes_rows) {
            return Err(
                Error::usage("--explain adds columns, but no file takes rows").hint("add -o FILE.csv")
            );
        }
        Ok(destinations)
    }
}
