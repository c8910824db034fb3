//! Files for people and for other programs.

mod csv;
pub mod file;
mod geojson;
mod map;
pub mod results;

use crate::run::picture::Cluster;
