//! Files for people and for other programs.

mod csv;
pub mod file;
mod geojson;
mod map;
pub mod metrics;
pub mod results;
pub mod schedule;

use crate::results::picture::Cluster;
