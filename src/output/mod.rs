//! Files for people and for other programs.

pub mod csv;
pub mod geojson;
pub mod map;

/// Positions are `[longitude, latitude]`.
#[derive(Default)]
pub struct Cluster {
    pub id: String,
    pub region: String,
    pub size: u64,
    pub centroid: [f64; 2],
    /// An open ring, which may have only one or two points.
    pub outline: Vec<[f64; 2]>,
    /// Distinct positions.
    pub points: Vec<[f64; 2]>,
}
