//! Repeats a transaction that the server rolled back through no fault of its own.

use std::time::Duration;

use super::errors;
use crate::error::Result;

const WRITE_ATTEMPTS: u32 = 12;

/// Repeats `attempt`, which must be one whole transaction, while it fails for a transient reason such as a
/// deadlock.
pub async fn retrying<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
    for failures in 1..WRITE_ATTEMPTS {
        match attempt().await {
            Err(error) if errors::is_retryable(&error) => {
                tracing::debug!("trying again after: {error}");
                tokio::time::sleep(Duration::from_millis(fastrand::u64(5..10 << failures.min(8)))).await;
            }
            outcome => return outcome,
        }
    }
    attempt().await
}
