//! The code that jobs on positions share.
//!
//! `selection` reads a region's points, and `survey` gathers them into sites and parts, together with what
//! the last run stored (`past`), the `ground` of its groups and each point's `priors`.
//! `fingerprint` tells whether anything has changed since then. If so, `memory`
//! estimates the heap that is needed, and `communities` has GDS find communities among mutual nearest
//! neighbours, in `tiles`. `grouping` is the work that clusters and zones share around that, which ends in a change
//! set with the groups as they are `described` in the graph. `newcomers` adds points to a stored result, and
//! `export` reads a result back without computing. `roads` is the road network.

pub mod communities;
mod described;
pub mod export;
pub mod fingerprint;
pub mod ground;
pub mod grouping;
pub mod memory;
pub mod newcomers;
pub mod nights;
pub mod past;
mod priors;
pub mod roads;
pub mod selection;
pub mod settings;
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
