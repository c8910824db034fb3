//! What every job's stored result has in common, whatever it holds.

pub mod guard;
pub mod ids;
pub mod picture;
