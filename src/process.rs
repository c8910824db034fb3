//! Helpers for this process's threads and memory.

use crate::error::{Error, Result};

/// Runs `compute` on a thread outside the async runtime, so that a signal or a time-out need not wait for it.
pub async fn blocking<T: Send + 'static>(compute: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(compute).await.map_err(bug)
}

/// The error for a task that has panicked.
pub fn bug(cause: tokio::task::JoinError) -> Error {
    Error::failed(format!("internal error: {cause}")).hint("this is a bug in gdsrun; please report it")
}

/// Returns the most bytes of memory that the process has held so far. This is known only on Linux.
pub fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes << 10)
}
