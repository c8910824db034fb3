//! What `show` and `query` share: the flags that say where rows go, and the printing or saving of them.

use std::path::PathBuf;

use serde_json::json;

use super::global::Global;
use super::print;
use crate::cypher::{Parameters, Value};
use crate::error::{Error, Result};
use crate::output::results::{Destination, Results};
use crate::text;

const USUAL_LIMIT: usize = 20;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// How many rows to show or save [default: 20, or all with --output]
    #[arg(long, value_name = "N", help_heading = None::<&str>)]
    limit: Option<usize>,
    /// Save the rows as FILE.csv, FILE.jsonl or FILE.parquet, in place of printing them
    #[arg(short, long, value_name = "FILE", help_heading = None::<&str>)]
    output: Option<PathBuf>,
}

impl Args {
    pub fn destination(&self) -> Result<Option<Destination>> {
        match self.output.as_deref().map(Destination::by_extension).transpose()? {
            Some(destination) if !destination.takes_rows() => {
                Err(Error::usage("this command saves only rows")
                    .hint("end the name in .csv, .jsonl or .parquet"))
            }
            destination => Ok(destination),
        }
    }

    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(if self.output.is_some() { usize::MAX } else { USUAL_LIMIT })
    }

    /// Prints or saves the first rows.
    pub fn deliver(&self, mut results: Results, exit_status: u8, global: &Global) -> Result<()> {
        let total: u64 = results.regions.iter().map(|(_, output)| output.table.total).sum();
        let destination = self.destination()?;
        results.keep_first(self.limit());
        if let Some(destination) = destination.as_ref().filter(|_| exit_status == 0) {
            destination.write(&results)?;
        }
        let (columns, rows) = results.table();
        let rows: Vec<_> = if destination.is_none() { rows.collect() } else { Vec::new() };
        if global.json {
            let rows: Vec<_> = rows
                .into_iter()
                .map(|row| columns.iter().cloned().zip(row).collect::<Parameters>())
                .collect();
            print::json(
                &json!({ "exit_status": exit_status, "columns": columns, "total": total, "rows": rows }),
            );
        } else if destination.is_none() && (exit_status == 0 || !rows.is_empty()) {
            print_rows(&columns, &rows, total);
        }
        Ok(())
    }

    /// Whether the rows are printed as a table.
    pub fn are_for_people(&self, global: &Global) -> bool {
        self.output.is_none() && !global.json
    }
}

fn print_rows(columns: &[String], rows: &[Vec<Value>], total: u64) {
    // A number here is more often an id or a score than a count, so it is shown as it is.
    let cell = |value: &Value| {
        if value.as_number().is_some() { value.to_string() } else { print::cell(Some(value)) }
    };
    if !columns.is_empty() {
        let header: Vec<_> = columns.iter().map(String::as_str).collect();
        print::table(&header, &rows.iter().map(|row| row.iter().map(cell).collect()).collect::<Vec<_>>());
    }
    if rows.len() as u64 == total {
        tracing::info!("{}", text::plural(total, "row"));
    } else {
        tracing::info!(
            "{} of {}; --limit or --output gives more",
            text::count(rows.len()),
            text::plural(total, "row")
        );
    }
}
