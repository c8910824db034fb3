//! Geometry on the sphere of Neo4j's `point.distance`. Pure and deterministic.

mod areas;
mod bounds;
mod frame;
mod geojson;
mod outline;
mod parts;
mod ring;
mod sites;
mod sphere;

pub use areas::Areas;
pub use bounds::Bounds;
pub use frame::Frame;
pub use outline::outline;
pub use parts::{Part, parts};
pub use sites::Sites;
pub use sphere::{EARTH_M, METRES_PER_DEGREE, Position, centroid, cutoff, distance, is_usable, on_sphere};
