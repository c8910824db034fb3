//! Geometry on the same sphere that Neo4j's `point.distance` uses. Everything here is pure and deterministic.
//!
//! The folder serves three purposes, which share [`Position`] and [`Bounds`].
//!
//! Regions: [`Areas`] reads named polygons from GeoJSON or from boxes, and finds the one that holds a point.
//!
//! Neighbours: [`Sites`] merges equal points, and [`parts()`] divides the sites into groups that can be
//! clustered separately. Each [`Part`] has a [`Frame`], which turns degrees into metres. [`Neighbours`] then
//! searches a k-d [`Tree`] of those coordinates.
//!
//! Drawing: [`outline()`] gives a polygon around a set of points, and [`Pole`] handles shapes near a pole.

mod areas;
mod bounds;
mod curve;
mod frame;
mod geojson;
mod neighbours;
mod outline;
mod parts;
mod pole;
mod reference;
mod ring;
mod sets;
mod sites;
mod sphere;
mod tree;

pub use areas::Areas;
pub use bounds::Bounds;
pub use curve::{companions, hilbert};
pub use frame::Frame;
pub use neighbours::{Neighbours, Space};
pub use outline::outline;
pub use parts::{Part, parts};
pub use pole::{Pole, Unflattened};
pub use reference::{ReferenceSystem, system_in_geojson};
pub use ring::{Ring, Side};
pub use sets::DisjointSets;
pub use sites::Sites;
pub use sphere::{
    METRES_PER_DEGREE, Position, above, centroid, cutoff, distance, is_usable, near, on_sphere,
};
pub use tree::{Nearest, Tree};
