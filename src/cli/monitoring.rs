//! The report and metrics files, which tell other programs how a command went. Both are also written after a
//! failure.

use std::path::PathBuf;

use serde::Serialize;

use super::print;
use crate::error::{Error, Result};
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

    /// Writes the files that were asked for, and returns the command's outcome. A file that cannot be written
    /// is discarded, since it would still tell of an earlier command. That fails the command, which the other
    /// file then says.
    pub fn write<T: Serialize>(
        &self,
        outcome: Result<T>,
        metrics: impl Fn(Result<&T, &Error>) -> Metrics,
    ) -> Result<T> {
        let write_both = |outcome: Result<&T, &Error>| {
            let report =
                outcome.map_or_else(|error| print::json_line(&print::failure(error)), print::json_line);
            let files = [(&self.report, report + "\n"), (&self.metrics, metrics(outcome).to_string())];
            let written = files.map(|(path, text)| {
                path.as_ref()
                    .map_or(Ok(()), |path| file::write_text(path, &text).inspect_err(|_| file::discard(path)))
            });
            written.into_iter().find_map(Result::err)
        };
        let Some(unwritten) = write_both(outcome.as_ref()) else { return outcome };
        if outcome.is_err() {
            tracing::error!("{unwritten}");
            return outcome;
        }
        let error = Error::failed(unwritten.message).hint(
            "the work itself has ended; make room for the file or name another, and run the command again",
        );
        write_both(Err(&error));
        Err(error)
    }
}
