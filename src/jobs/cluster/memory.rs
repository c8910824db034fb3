//! The heap that clustering one part takes on the GDS server.

use crate::error::Result;
use crate::project::settings::ClusterSettings;
use crate::run::Context;

/// The graphs, their copies and an algorithm are alive together, which no single estimate counts.
const ESTIMATES_ALIVE: u64 = 3;
/// Buffers and plans, whatever the size.
const FIXED_BYTES: u64 = 24 << 20;
/// GDS prices a list property as one number. This is the parameter, and a copy in each graph.
const BYTES_A_FEATURE: u64 = 64;

pub async fn bytes(context: &Context, settings: &ClusterSettings, sites: usize, features: usize) -> Result<u64> {
    if sites < 2 {
        return Ok(0);
    }
    let mut largest = 0;
    for step in ["knn_estimate", "louvain_estimate"] {
        largest = context.gds.read_one::<u64>(&context.query(step).with("sites", sites), "bytes").await?.max(largest);
    }
    let (sites, top_k) = (sites as u64, settings.top_k.min(sites) as u64);
    // The estimates shrink with the sample rate, and the graphs do not.
    let graphs = sites * (300 + 120 * top_k);
    Ok(largest.saturating_mul(ESTIMATES_ALIVE).max(graphs).saturating_add(sites * features as u64 * BYTES_A_FEATURE + FIXED_BYTES))
}
