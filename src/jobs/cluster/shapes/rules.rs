//! The settings and the one constant that all stages of `shapes` share.

/// How many of each site's nearest neighbours are used to measure density and to connect clusters.
pub const NEIGHBOURS: usize = 22;

/// The settings of the cluster job that decide the clusters' shapes.
#[derive(Clone, Copy)]
pub struct ShapeSettings {
    /// Sites that are further apart than this are not neighbours.
    pub radius_m: f64,
    /// The fewest deliveries that a cluster may have.
    pub min_cluster_size: u64,
    /// A higher value lets shallower valleys separate clusters, which gives more and smaller ones.
    pub detail: f64,
    /// The greatest distance allowed between two sites of one cluster.
    pub max_extent_m: Option<f64>,
}
