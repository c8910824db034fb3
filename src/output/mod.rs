//! Files for people and for other programs.
//!
//! `results` gathers what a run found, and hands it to the writer that a file's name calls for: `rows` for
//! CSV and JSON Lines, `parquet`, `geojson` or `map`. `metrics` and `schedule` write for monitoring and for
//! schedulers. `file` makes a file appear whole or not at all.

pub mod file;
mod geojson;
mod map;
pub mod metrics;
mod parquet;
pub mod results;
mod rows;
pub mod schedule;
