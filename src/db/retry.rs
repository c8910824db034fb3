//! Repeats what the server failed to do through no fault of ours.

use std::time::Duration;

use super::errors;
use crate::error::{Error, Result};

const ATTEMPTS: u32 = 12;

/// Repeats `attempt`, which must be one whole transaction, while it fails for a transient reason such as a
/// deadlock.
pub async fn retrying<T, F: Future<Output = Result<T>>>(attempt: impl FnMut() -> F) -> Result<T> {
    retrying_when(errors::is_retryable, Duration::from_millis(2_560), attempt).await
}

/// Repeats `attempt` while its error is transient. The pauses are random, so that rivals do not meet again,
/// and their limit doubles up to `longest_pause`.
pub async fn retrying_when<T, F: Future<Output = Result<T>>>(
    is_transient: fn(&Error) -> bool,
    longest_pause: Duration,
    mut attempt: impl FnMut() -> F,
) -> Result<T> {
    for failures in 1..ATTEMPTS {
        match attempt().await {
            Err(error) if is_transient(&error) => {
                tracing::debug!("trying again after: {error}");
                let pause = Duration::from_millis(10 << failures).min(longest_pause);
                tokio::time::sleep(pause.mul_f64(fastrand::f64())).await;
            }
            outcome => return outcome,
        }
    }
    attempt().await
}
