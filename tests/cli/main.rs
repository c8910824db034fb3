//! Runs the built binary against real servers. One module a topic, in one test binary, so that they share a server.

#![allow(clippy::unwrap_used)]

mod audit;
mod changes;
mod check;
mod cluster;
mod connection;
mod dedupe;
mod demo;
mod editing;
mod examples;
mod faults;
mod fence;
mod garbage;
mod guard;
pub mod harness;
mod identity;
mod layout;
mod leases;
mod limits;
mod load;
mod load_files;
mod load_postgres;
mod load_relationships;
mod load_slips;
mod memory;
mod names;
mod nights;
mod own_jobs;
mod quality;
mod races;
mod records;
mod regions;
mod result_errors;
mod result_jobs;
mod results;
mod review;
mod schedule;
mod scope;
mod server;
mod show;
mod slips;
mod snap;
mod snapshots;
mod topology;
