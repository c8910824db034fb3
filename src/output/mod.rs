//! Files for people and for other programs.

pub mod file;
mod geojson;
mod map;
pub mod metrics;
pub mod results;
mod rows;
pub mod schedule;
