//! The heap that finding a region's communities takes on the GDS server.

use super::communities::{Method, NeighbourEngine};
use super::survey::Survey;
use super::tiles::tiles;
use crate::error::Result;
use crate::run::Context;
use crate::text;
use std::ops::Range;

/// The graphs, their copies and an algorithm are in memory together, which no single estimate counts.
const ESTIMATES_ALIVE: u64 = 3;
/// An allowance for buffers and query plans, whatever the region's size.
const FIXED_BYTES: u64 = 24 << 20;
/// GDS estimates a list property as one number. This covers each feature in the parameter and in each graph.
const BYTES_A_FEATURE: u64 = 64;

/// What a region asks of the GDS server.
#[derive(Clone, Copy)]
pub struct Reservation {
    pub bytes: u64,
    /// How many tiles those bytes hold at once.
    pub lanes: usize,
}

impl Reservation {
    pub const NOTHING: Self = Self { bytes: 0, lanes: 1 };
}

/// Sizes the reservation for one tile on each of the server's cores, or for as many tiles as the free heap
/// holds now, but for at least one.
pub async fn reservation(context: &Context, method: Method, survey: &Survey) -> Result<Reservation> {
    let mut most_tiles = 0;
    let mut largest_tile = 0;
    for part in survey.parts.iter() {
        let tiles = tiles(&survey.sites, part, method.tile_sites);
        most_tiles = most_tiles.max(tiles.len());
        largest_tile = tiles.iter().map(Range::len).fold(largest_tile, usize::max);
    }
    if largest_tile < 2 {
        return Ok(Reservation::NOTHING);
    }
    let bytes = bytes_of_a_tile(context, method, largest_tile, survey.sites.dimensions).await?;
    let lanes = if most_tiles > 1 { context.how_many_fit(bytes).await?.clamp(1, most_tiles) } else { 1 };
    Ok(Reservation { bytes: bytes * lanes as u64, lanes })
}

async fn bytes_of_a_tile(context: &Context, method: Method, sites: usize, features: usize) -> Result<u64> {
    let mut largest = 0;
    let mut steps = vec![method.algorithm.step()];
    if method.neighbours == NeighbourEngine::Gds {
        steps.push("knn");
    }
    for step in steps {
        let step = format!("{step}_estimate");
        // Rounding up lets regions of like size share one estimate.
        let asked = if context.is_edited(&step) { sites } else { sites.next_multiple_of(1_000) };
        largest = context.estimate(&step, &context.query(&step).with("sites", asked)).await?.max(largest);
    }
    let top_k = method.top_k.min(sites) as u64;
    let sites = sites as u64;
    // The estimates shrink with the sample rate, and the graphs do not.
    let graphs = sites * (300 + 120 * top_k);
    Ok(largest
        .saturating_mul(ESTIMATES_ALIVE)
        .max(graphs)
        .saturating_add(sites * features as u64 * BYTES_A_FEATURE + FIXED_BYTES))
}

/// The number of comparisons, sites times the square of `top_k`, that takes gds.knn about ten seconds on a
/// core.
const SLOW_KNN_COMPARISONS: usize = 30_000_000;

/// Warns if gds.knn will take far longer than with the `usual` number of neighbours.
pub fn warn_of_slow_knn(context: &Context, method: Method, usual: usize, sites: usize) {
    let top_k = method.top_k.min(sites);
    let times = (top_k / usual).pow(2);
    if method.neighbours == NeighbourEngine::Gds && times > 1 && sites * top_k * top_k >= SLOW_KNN_COMPARISONS
    {
        context.warn(format!(
            "gds.knn's time grows with the square of `top_k`, so {top_k} takes about {} times as long as {usual}, \
             and the server may go on with it after a stop; `neighbours = \"exact\"` is far faster",
            text::count(times)
        ));
    }
}
