//! Runs the built binary against real servers. One module a topic, in one test binary, so that they share a server.

#![allow(clippy::unwrap_used)]

mod check;
mod cluster;
mod connection;
mod demo;
mod editing;
pub mod harness;
mod identity;
mod load;
mod memory;
mod names;
mod own_jobs;
mod regions;
mod results;
mod review;
mod scope;
mod server;
