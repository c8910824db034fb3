//! The report and metrics files, which tell other programs how a command went. Both are also written after a
//! failure.

use std::path::PathBuf;

use serde::Serialize;

use super::print;
use crate::error::Result;
use crate::output::file;
use crate::output::metrics::Metrics;

/// The flags that name the report file and the metrics file.
#[derive(clap::Args)]
#[command(next_help_heading = "Monitoring")]
pub struct Files {
    /// Write the JSON report, as --json prints it, to FILE
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write metrics to FILE, in Prometheus's text format
    #[arg(long, value_name = "FILE")]
    metrics: Option<PathBuf>,
}

impl Files {
    /// Checks the files' paths, so that a wrong one is reported before the work starts.
    pub fn check(&self) -> Result<()> {
        self.report.iter().chain(&self.metrics).try_for_each(|path| file::check(path))
    }

    /// Writes the files that were asked for. The command's work is done by now and keeps its exit status, so
    /// a failure to write is only logged.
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
