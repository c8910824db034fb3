//! Where rows come from. Every source can be read again, so that all rows are checked before any is written.
//!
//! An `input` gives the bytes, and two readers turn those into a [`Source`]: `csv` and `json_lines`. The
//! other formats (`json_document`, `osm`, `parquet` and `postgres`) are first copied to a scratch file as JSON
//! Lines. `generated_key` can add a key column to any source.

mod csv;
mod faults;
mod generated_key;
mod input;
mod interface;
mod json_document;
mod json_fields;
mod json_lines;
mod json_types;
mod osm;
mod parquet;
pub mod postgres;

use self::csv::Csv;
use self::faults::LARGEST_ROW;
pub use self::faults::place;
pub use self::generated_key::with_generated_key;
use self::input::Input;
pub use self::interface::Source;
use self::json_lines::{JsonLines, RECORD_SEPARATOR};
use super::Options;
use super::flags::warn_of_csv_flags;
use crate::error::Result;

/// A digest of a file's bytes, or `None` for a pipe.
pub fn fingerprint(path: &std::path::Path) -> Result<Option<String>> {
    if path.is_file() { Input::open(path, None)?.fingerprint() } else { Ok(None) }
}

/// Opens a file or a pipe. Its first bytes tell its format, and its name does not count.
pub fn open(options: &Options) -> Result<Box<dyn Source>> {
    let mut input = Input::open(&options.path, options.format.encoding)?;
    let mut text = input.text().map_err(|cause| input.unreadable(cause))?;
    let start = input::peek(&mut text, 2 * LARGEST_ROW).map_err(|cause| input.unreadable(cause))?;
    if start.starts_with(parquet::MAGIC) {
        warn_of_csv_flags(options, "Parquet");
        return parquet::open(input, text, options);
    }
    if osm::is_pbf(&start) {
        warn_of_csv_flags(options, "OpenStreetMap's PBF");
        return osm::open(input, text, options);
    }
    let opening = String::from_utf8_lossy(&start[..start.len().min(4096)])
        .replace(['\u{feff}', RECORD_SEPARATOR, ' ', '\t', '\r', '\n'], "");
    if !opening.starts_with("{\"") && !opening.starts_with("[{\"") {
        return Ok(Box::new(Csv::open(input, text, &start, options)?));
    }
    warn_of_csv_flags(options, "JSON");
    if json_document::is_one_document(&start) {
        input = json_document::as_lines(input, text, options)?;
        text = input.text().map_err(|cause| input.unreadable(cause))?;
    }
    Ok(Box::new(JsonLines::open(input, text, Vec::new(), options)?))
}
