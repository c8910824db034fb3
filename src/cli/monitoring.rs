//! The files that tell other programs how a command went. They are written after a failure too.

use std::path::PathBuf;

use serde::Serialize;

use super::print;
use crate::error::Result;
use crate::output::file;
use crate::output::metrics::Metrics;

#[derive(clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub struct Files {
    /// Write what --json prints to FILE
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the figures to FILE, in Prometheus's text format
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,
}

impl Files {
    pub fn check(&self) -> Result<()> {
        self.report.iter().chain(&self.metrics).try_for_each(|path| file::check(path))
    }

    /// The work is done by now and keeps its exit status, so a failure is only logged.
    pub fn write(&self, outcome: &Result<impl Serialize>, metrics: &Metrics) {
        let report = match outcome {
            Ok(report) => print::json_line(report),
            Err(error) => print::json_line(&print::failure(error)),
        };
        for (path, text) in [(&self.report, report + "\n"), (&self.metrics, metrics.to_string())] {
            if let Some(Err(error)) = path.as_ref().map(|path| file::write_text(path, &text)) {
                tracing::error!("{error}");
            }
        }
    }
}
