//! Commands that work on a whole label, not region by region.

pub mod load;
