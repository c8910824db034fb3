//! Commands that work on a whole label, not region by region.

pub mod audit;
pub mod compare;
pub mod dedupe;
mod duplicates;
mod expected;
mod label;
pub mod load;

pub use label::Tenant;
