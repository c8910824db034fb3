//! Where rows come from. Every source can be read again, so that all rows are checked before any is written.

mod csv;
mod input;
mod json_lines;
mod json_types;
pub mod postgres;

use self::csv::Csv;
pub use self::input::Input;
use self::json_lines::JsonLines;
use super::Options;
use super::types::Type;
use crate::error::{Error, Result};
use crate::text;

const LARGEST_ROW: usize = 1 << 20;
const MOST_COLUMNS: usize = 1_000;

pub trait Source: Send {
    fn input(&mut self) -> &mut Input;

    fn columns(&self) -> &[String];

    /// `None` if the cells have to show it.
    fn known(&self, _column: usize) -> Option<Known> {
        None
    }

    /// It hints at the decimal mark.
    fn delimiter(&self) -> u8 {
        b','
    }

    /// Moves to the next row. An error means that nothing after it can be trusted.
    fn advance(&mut self) -> Result<bool>;

    /// Whether the present row has the right form. If not, it has no cells.
    fn check(&self) -> Result<()>;

    /// Where the present row starts.
    fn line(&self) -> u64;

    fn cell(&self, column: usize) -> Option<&str>;

    /// The present row, for the file of rejects.
    fn written(&self) -> String;

    /// Call it only at the end.
    fn rewind(&mut self) -> Result<()>;
}

/// A column's type, as a source with types of its own gives it.
pub struct Known {
    pub kind: Type,
    /// A schema gives it, so it does not depend on the rows.
    pub is_declared: bool,
    /// Why it is text, if it began as something else.
    pub remark: Option<String>,
}

/// A file or a pipe.
pub fn open(options: &Options) -> Result<Box<dyn Source>> {
    let mut input = Input::open(&options.path, options.format.encoding)?;
    let mut text = input.text().map_err(|cause| input.unreadable(cause))?;
    let start = input::peek(&mut text, 2 * LARGEST_ROW).map_err(|cause| input.unreadable(cause))?;
    let opening = String::from_utf8_lossy(&start[..start.len().min(4096)])
        .replace(['\u{feff}', ' ', '\t', '\r', '\n'], "");
    if opening.starts_with("[{\"") {
        return Err(Error::usage(format!("{} is one JSON array, not JSON Lines", input.name))
            .hint("give each object a line: jq -c '.[]' FILE | gdsrun load - …"));
    }
    if opening.starts_with("{\"") {
        super::flags::warn_of_csv_flags(options, "JSON Lines");
        return Ok(Box::new(JsonLines::open(input, text, Vec::new())?));
    }
    Ok(Box::new(Csv::open(input, text, &start, options)?))
}

fn too_large() -> Error {
    Error::usage(format!("the row is larger than the limit of {}", text::megabytes(LARGEST_ROW as u64)))
}

fn not_text(decoded: bool) -> Error {
    Error::usage(format!("this is not {} text", if decoded { "that encoding's" } else { "UTF-8" })).hint(
        "name the encoding, such as --encoding latin1 or --encoding utf-16; save a workbook as CSV first",
    )
}

fn cut_short(cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot read on: {cause}")).hint("is the file cut short or damaged?")
}

/// Puts the source and a row's line before `error`.
pub fn place(error: Error, name: &str, line: u64) -> Error {
    error.within(format_args!("{name}, line {line}"))
}
