//! Runs the built binary against real servers. One module a topic, in one test binary, so that they share a server.

#![allow(clippy::unwrap_used)]

pub mod harness;
mod server;
