//! Runs Neo4j Graph Data Science jobs from Cypher templates, per tenant and region.
//!
//! The command line is the interface; this library exports only its entry point.

mod cli;
mod error;
mod progress;
mod text;

pub use cli::main;
