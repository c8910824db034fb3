//! Runs the built binary against real servers. One module a topic, in one test binary, so that they share a server.

#![allow(clippy::unwrap_used)]

mod check;
mod cluster;
mod editing;
mod names;
mod own_jobs;
mod review;
mod connection;
mod demo;
pub mod harness;
mod identity;
mod load;
mod memory;
mod regions;
mod results;
mod scope;
mod server;
