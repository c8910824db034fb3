//! Geometry on the sphere of Neo4j's `point.distance`. Pure and deterministic.

mod areas;
mod bounds;
mod curve;
mod frame;
mod geojson;
mod neighbours;
mod outline;
mod parts;
mod pole;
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
pub use sets::Sets;
pub use sites::Sites;
pub use sphere::{METRES_PER_DEGREE, Position, centroid, cutoff, distance, is_usable, near, on_sphere};
pub use tree::{Nearest, Tree};
