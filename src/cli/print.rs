//! Prints data to stdout, as lines, tables or JSON. A closed pipe is not an error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use console::{Alignment, measure_text_width, pad_str, style};
use serde::Serialize;

use crate::cypher::Value;
use crate::error::Error;
use crate::progress;
use crate::text;

/// The version of every JSON object that the commands print.
pub const SCHEMA_VERSION: u32 = 1;

const WIDEST_CELL: usize = 40;

/// The first failure to write to stdout, as on a full disk.
static UNWRITTEN: OnceLock<Error> = OnceLock::new();

/// Prints one line, without disturbing the progress bars.
pub fn line(text: impl Display) {
    progress::suspend(|| {
        if let Err(cause) = writeln!(std::io::stdout(), "{text}")
            && cause.kind() != ErrorKind::BrokenPipe
        {
            UNWRITTEN.get_or_init(|| {
                Error::failed(format!("cannot write to standard output: {cause}"))
                    .hint("make room for the file that it goes to, or send it elsewhere")
            });
        }
    });
}

/// Fails if some line could not be printed.
pub fn check_written() -> Result<(), Error> {
    UNWRITTEN.get().cloned().map_or(Ok(()), Err)
}

#[derive(Serialize, schemars::JsonSchema)]
#[schemars(title = "gdsrun report")]
pub struct Versioned<T> {
    schema_version: u32,
    #[serde(flatten)]
    report: T,
}

/// Prints one line of JSON that has `schema_version` and the fields of `report`.
pub fn json(report: &impl Serialize) {
    line(json_line(report));
}

/// Returns the line that [`json`] prints.
pub fn json_line(report: &impl Serialize) -> String {
    serde_json::to_string(&Versioned { schema_version: SCHEMA_VERSION, report })
        .expect("reports have only text keys")
}

/// Returns the report of a command that failed before it had a result.
pub fn failure(error: &Error) -> serde_json::Value {
    serde_json::json!({ "exit_status": error.kind, "error": error })
}

/// Prints one line of JSON without `schema_version`, for an array or a JSON Schema.
pub fn bare_json(value: &impl Serialize) {
    line(serde_json::to_string(value).expect("reports have only text keys"));
}

/// Returns a value as a Cypher literal, truncated to fit a table.
pub fn cut(value: &crate::cypher::Value) -> String {
    console::truncate_str(&value.to_string(), 50, "…").into()
}

/// Prints a table. Columns that hold only numbers, with or without a unit, are aligned to the right.
pub fn table(header: &[&str], rows: &[Vec<String>]) {
    let printable = |cell: &String| cell.replace(char::is_control, "\u{fffd}");
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(printable).collect()).collect();
    let numeric = |cell: &str| {
        cell.trim_end_matches([' ', 's', 'm', 'M', 'B', '%']).chars().all(|c| "0123456789,.-".contains(c))
    };
    let layout: Vec<(usize, Alignment)> = (0..header.len())
        .map(|column| {
            let cells = || rows.iter().map(|row| row[column].as_str());
            let width = cells().chain([header[column]]).map(measure_text_width).max().unwrap_or(0);
            (width, if column > 0 && cells().all(numeric) { Alignment::Right } else { Alignment::Left })
        })
        .collect();
    let join = |cells: Vec<&str>| {
        let padded: Vec<_> = cells
            .iter()
            .zip(&layout)
            .map(|(cell, &(width, side))| pad_str(cell, width, side, None))
            .collect();
        padded.join("  ").trim_end().to_owned()
    };
    line(style(join(header.to_vec())).bold());
    for row in &rows {
        line(join(row.iter().map(String::as_str).collect()));
    }
}

/// Formats a value for a table's cell. Numbers are rounded, long text is truncated, and null becomes `-`.
pub fn cell(figure: Option<&Value>) -> String {
    match figure {
        None | Some(Value::Null) => "-".into(),
        Some(Value::Integer(number)) if *number >= 0 => text::count(*number),
        Some(Value::Float(number)) if *number != 0.0 && !(1e-4..1e15).contains(&number.abs()) => {
            format!("{number:.2e}")
        }
        Some(Value::Float(number)) if number.abs() >= 1.0 => format!("{number:.2}"),
        Some(Value::Float(number)) => {
            format!("{number:.6}").trim_end_matches('0').trim_end_matches('.').into()
        }
        Some(other) => console::truncate_str(&other.plain(), WIDEST_CELL, "…").into(),
    }
}

/// Prints a line that has users' text in it, whose control characters would otherwise steer the terminal.
pub fn plain(text: String) {
    line(text.replace(char::is_control, "\u{fffd}"));
}
