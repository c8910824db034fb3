//! Runs Neo4j Graph Data Science jobs from Cypher templates, per tenant and region.
//!
//! The command line is the interface; this library exports only its entry point.

// The driver's futures nest deeply, and ours lie around them.
#![recursion_limit = "256"]

mod build;
mod cli;
mod coordination;
mod cypher;
mod db;
mod error;
mod formats;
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

/// Like `seeded`, for a test of a parser. If `FUZZ_CASES` is set, it tries that many new cases instead.
#[cfg(test)]
fn fuzzed(cases: u32) -> proptest::test_runner::Config {
    match std::env::var("FUZZ_CASES") {
        Ok(cases) => proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Random,
            ..seeded(cases.parse().unwrap())
        },
        Err(_) => seeded(cases),
    }
}
