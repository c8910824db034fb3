//! Files and queries as rows of typed cells.
//!
//! Each format is a `Table`, which can be read any number of times, so that all rows are checked before any is
//! written. `detect` chooses the format of one file, `parts` lists the files of a folder or a pattern, and a
//! [`Dataset`] joins their tables. `values` is the one place where a cell's text becomes a number, a date, a position
//! or null.

mod archive;
mod cell;
mod csv;
mod dataset;
mod detect;
mod faults;
mod format;
mod generated_key;
mod geopackage;
mod header;
mod input;
mod json;
pub mod names;
mod osm;
mod parquet;
pub mod parts;
pub mod postgres;
pub mod regions;
mod shapefile;
mod table;
pub mod values;
mod wkb;
mod workbook;

pub use self::cell::Cell;
pub use self::dataset::{Dataset, Row};
pub use self::faults::Place;
pub use self::format::{Format, Quoting, Wanted, delimiter, encoding, quoting};
pub use self::table::Column;
