//! `load` compares its flags with the same expectations.

pub use crate::ingest::expected::{Expected, by_label};
