//! The settings and the one constant that every stage of the step shares.

/// How many neighbours of each site the step looks at.
pub const NEIGHBOURS: usize = 22;

#[derive(Clone, Copy)]
pub struct Rules {
    pub radius_m: f64,
    pub min_cluster_size: u64,
    /// Higher lets shallower valleys part clusters.
    pub detail: f64,
    pub max_extent_m: Option<f64>,
}
