//! Runs the built binary against real servers. One module a topic, in one test binary, so that they share a server.

#![allow(clippy::unwrap_used)]

mod check;
mod cluster;
mod connection;
mod demo;
mod editing;
mod faults;
pub mod harness;
mod identity;
mod leases;
mod load;
mod memory;
mod names;
mod own_jobs;
mod records;
mod regions;
mod results;
mod review;
mod schedule;
mod scope;
mod server;
mod topology;
