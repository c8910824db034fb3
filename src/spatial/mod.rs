//! What jobs on positions share: the `selection` of a region's points, and their `communities`, which GDS finds
//! among mutual nearest neighbours within the `memory` that is estimated here. A `fingerprint` spares that work
//! when nothing has changed. A `survey` is all that a run reads before it computes, its `past` included.

pub mod communities;
pub mod export;
pub mod fingerprint;
pub mod memory;
pub mod past;
pub mod selection;
pub mod survey;
mod tiles;

use crate::cypher::Parameters;
use crate::geo;
use crate::project::Settings;

/// The distance within which positions are neighbours, if the job has such a setting.
pub fn radius_m(settings: &Settings) -> Option<f64> {
    settings.number("radius_m")
}

/// Any job with a radius gets `$cutoff`, the similarity that GDS gives two positions so far apart.
pub fn derive(settings: &Settings) -> Parameters {
    radius_m(settings).map(|radius_m| ("cutoff".into(), geo::cutoff(radius_m).into())).into_iter().collect()
}
