//! Runs Neo4j Graph Data Science jobs from Cypher templates, per tenant and region.
//!
//! The command line is the interface; this library exports only its entry point.

mod build;
mod cli;
mod coordination;
mod cypher;
mod db;
mod error;
mod geo;
mod history;
mod ingest;
mod jobs;
mod nesting;
mod output;
mod process;
mod progress;
mod project;
mod publish;
mod results;
mod review;
mod run;
mod server;
mod spatial;
mod stop;
mod store;
mod text;

pub use cli::main;

/// Returns a configuration with a fixed seed, so that property tests try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
