//! Locks by name, by which processes take turns at work that no region's lease covers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use super::hold::Hold;
use super::presence::Presence;
use super::{lease, ledger};
use crate::db::Db;
use crate::error::{Error, Result, Situation};

pub struct Turns {
    /// Without it, other runs would take this process's locks for a dead run's.
    presence: Presence,
    taken: AtomicUsize,
}

/// It ends with its connection at the latest.
pub struct Turn(Hold);

impl Turns {
    /// `gdsrun runs` lists the process as `command` for as long as this lives.
    pub async fn join(db: &Db, command: &str) -> Result<Self> {
        db.ensure(&ledger::constraints()).await?;
        let about = [("job", command), ("tenant", ""), ("regions", ""), ("takes_turns", "yes")];
        Ok(Self { presence: Presence::show(db.one_member().await?, None, &about).await?, taken: 0.into() })
    }

    /// Queues for at most `wait`. `busy` says what another process is doing if that is not enough.
    pub async fn take(&self, name: &str, wait: Duration, busy: &str) -> Result<Turn> {
        let (key, scope) = (json!({ "turn": name }).to_string(), self.taken.fetch_add(1, Ordering::Relaxed));
        match lease::lock(&self.presence, scope, &key, wait).await {
            Err(error) if error.is(Situation::Busy) => Err(Error { message: busy.into(), ..error }),
            outcome => outcome.map(Turn),
        }
    }

    pub async fn leave(self) {
        self.presence.release().await;
    }
}

impl Turn {
    pub async fn release(self) {
        self.0.release().await;
    }
}
