//! Tells running work to stop, after a signal or when the time-out has passed.

use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::error::{Error, Kind, Result};

/// A handle through which a task learns that the command must stop, and why.
#[derive(Clone)]
pub struct Stop(watch::Receiver<Option<Error>>);

impl Stop {
    /// Starts to watch for signals and for the time-out. From now on, SIGINT and SIGTERM no longer end the
    /// process by themselves.
    pub fn listen(timeout: Option<Duration>) -> Result<Self> {
        let listen =
            |kind| signal(kind).map_err(|cause| Error::failed(format!("cannot catch signals: {cause}")));
        let mut interrupt = listen(SignalKind::interrupt())?;
        let mut terminate = listen(SignalKind::terminate())?;
        let (sender, receiver) = watch::channel(None);
        tokio::spawn(async move {
            let limit = timeout.unwrap_or(Duration::MAX);
            let reason = tokio::select! {
                _ = interrupt.recv() => Error::new(Kind::Signal(2), "stopped by SIGINT"),
                _ = terminate.recv() => Error::new(Kind::Signal(15), "stopped by SIGTERM"),
                () = tokio::time::sleep(limit) => {
                    Error::failed(format!("timed out after {}", humantime::format_duration(limit)))
                        .hint("raise --timeout, or divide the tenant into smaller regions")
                }
            };
            sender.send_replace(Some(reason));
        });
        Ok(Self(receiver))
    }

    /// Returns the error to stop with, once a signal has come or the time-out has passed.
    pub fn reason(&self) -> Option<Error> {
        self.0.borrow().clone()
    }

    /// Runs `work`, but drops it as soon as there is a reason to stop.
    pub async fn guard<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut reasons = self.0.clone();
        let stopped =
            async { reasons.wait_for(Option::is_some).await.ok().and_then(|reason| reason.clone()) };
        tokio::select! {
            biased;
            Some(reason) = stopped => Err(reason),
            outcome = work => outcome,
        }
    }
}
