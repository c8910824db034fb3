//! The heap that finding one part's communities takes on the GDS server.

use super::communities::{Method, Neighbours};
use crate::error::Result;
use crate::run::Context;
use crate::text;

/// The graphs, their copies and an algorithm are alive together, which no single estimate counts.
const ESTIMATES_ALIVE: u64 = 3;
/// Buffers and plans, whatever the size.
const FIXED_BYTES: u64 = 24 << 20;
/// GDS prices a list property as one number. This is the parameter, and a copy in each graph.
const BYTES_A_FEATURE: u64 = 64;

pub async fn bytes(context: &Context, method: Method, sites: usize, features: usize) -> Result<u64> {
    if sites < 2 {
        return Ok(0);
    }
    let mut largest = 0;
    let by_gds = method.neighbours == Neighbours::Gds;
    for step in [method.algorithm.step()].into_iter().chain(by_gds.then_some("knn")) {
        let step = format!("{step}_estimate");
        let estimate = context.query(&step).with("sites", sites);
        largest = context.read_one::<u64>(&step, &estimate, "bytes").await?.max(largest);
    }
    let (sites, top_k) = (sites as u64, method.top_k.min(sites) as u64);
    // The estimates shrink with the sample rate, and the graphs do not.
    let graphs = sites * (300 + 120 * top_k);
    Ok(largest
        .saturating_mul(ESTIMATES_ALIVE)
        .max(graphs)
        .saturating_add(sites * features as u64 * BYTES_A_FEATURE + FIXED_BYTES))
}

/// Sites times the square of `top_k`. This many take gds.knn about ten seconds a core.
const SLOW_KNN_COMPARISONS: usize = 30_000_000;

/// Says so if gds.knn will take far longer than with the `usual` number of neighbours.
pub fn warn_of_slow_knn(context: &Context, method: Method, usual: usize, sites: usize) {
    let top_k = method.top_k.min(sites);
    let times = (top_k / usual).pow(2);
    if method.neighbours == Neighbours::Gds && times > 1 && sites * top_k * top_k >= SLOW_KNN_COMPARISONS {
        context.warn(format!(
            "gds.knn's time grows with the square of `top_k`, so {top_k} takes about {} times as long as {usual}, \
             and the server may go on with it after a stop; `neighbours = \"exact\"` is far faster",
            text::count(times)
        ));
    }
}
