//! The heap that clustering one part takes on the GDS server.

use crate::error::Result;
use crate::project::settings::{ClusterSettings, Neighbours};
use crate::run::Context;

/// The graphs, their copies and an algorithm are alive together, which no single estimate counts.
const ESTIMATES_ALIVE: u64 = 3;
/// Buffers and plans, whatever the size.
const FIXED_BYTES: u64 = 24 << 20;
/// GDS prices a list property as one number. This is the parameter, and a copy in each graph.
const BYTES_A_FEATURE: u64 = 64;

pub async fn bytes(
    context: &Context,
    settings: &ClusterSettings,
    sites: usize,
    features: usize,
) -> Result<u64> {
    if sites < 2 {
        return Ok(0);
    }
    let mut largest = 0;
    let by_gds = settings.neighbours == Neighbours::Gds;
    for step in [settings.algorithm.step()].into_iter().chain(by_gds.then_some("knn")) {
        let estimate = context.query(&format!("{step}_estimate")).with("sites", sites);
        largest = context.gds.read_one::<u64>(&estimate, "bytes").await?.max(largest);
    }
    let (sites, top_k) = (sites as u64, settings.top_k.min(sites) as u64);
    // The estimates shrink with the sample rate, and the graphs do not.
    let graphs = sites * (300 + 120 * top_k);
    Ok(largest
        .saturating_mul(ESTIMATES_ALIVE)
        .max(graphs)
        .saturating_add(sites * features as u64 * BYTES_A_FEATURE + FIXED_BYTES))
}
