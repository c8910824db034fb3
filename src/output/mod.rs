//! Files for people and for other programs.

pub mod file;
mod geojson;
mod map;
pub mod metrics;
mod parquet;
pub mod results;
mod rows;
pub mod schedule;
