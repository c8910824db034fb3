//! Where rows come from. Every source can be read again, so that all rows are checked before any is written.

mod csv;
mod faults;
mod input;
mod interface;
mod json_lines;
mod json_types;
pub mod postgres;

use self::csv::Csv;
use self::faults::LARGEST_ROW;
pub use self::faults::place;
use self::input::Input;
pub use self::interface::Source;
use self::json_lines::JsonLines;
use super::Options;
use crate::error::{Error, Result};

/// A digest of a file's bytes. A pipe has none.
pub fn fingerprint(path: &std::path::Path) -> Result<Option<String>> {
    if path.is_file() { Input::open(path, None)?.fingerprint() } else { Ok(None) }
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
