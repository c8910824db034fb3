//! The limits that every source keeps to, and the errors for input that cannot be read.

use crate::error::Error;
use crate::text;

pub const LARGEST_ROW: usize = 1 << 20;
pub const MOST_COLUMNS: usize = 1_000;

pub fn too_large() -> Error {
    Error::usage(format!("the row is larger than the limit of {}", text::megabytes(LARGEST_ROW as u64)))
}

pub fn not_text(decoded: bool) -> Error {
    Error::usage(format!("this is not {} text", if decoded { "that encoding's" } else { "UTF-8" })).hint(
        "name the encoding, such as --encoding latin1 or --encoding utf-16; save a workbook as CSV first",
    )
}

pub fn cut_short(cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("cannot read on: {cause}")).hint("is the file cut short or damaged?")
}

/// Puts the source and a row's line before `error`.
pub fn place(error: Error, name: &str, line: u64) -> Error {
    error.within(format_args!("{name}, line {line}"))
}
