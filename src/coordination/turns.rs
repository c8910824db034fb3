//! Locks by name, by which processes take turns at work that no region's lease covers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use super::hold::Hold;
use super::presence::Presence;
use super::{lease, ledger};
use crate::db::Db;
use crate::error::{Error, Result, Situation};

/// The named locks that one process takes in one database.
pub struct Turns {
    /// Without a presence, other runs would take this process's locks for those of a dead run.
    presence: Presence,
    taken: AtomicUsize,
}

/// One lock that is held. It ends when it is released, or at the latest when its connection closes.
pub struct Turn(Hold);

impl Turns {
    /// Opens the process's presence. `gdsrun runs` lists the process as `command` for as long as the result
    /// lives.
    pub async fn join(db: &Db, command: &str) -> Result<Self> {
        db.ensure(&ledger::constraints()).await?;
        let about = [("job", command), ("tenant", ""), ("regions", ""), ("takes_turns", "yes")];
        Ok(Self { presence: Presence::show(db.one_member().await?, None, &about).await?, taken: 0.into() })
    }

    /// Takes the lock `name`, queueing for at most `wait`. If that is too short, the error's message is
    /// `busy`, which should say what the other process is doing.
    pub async fn take(&self, name: &str, wait: Duration, busy: &str) -> Result<Turn> {
        let key = json!({ "turn": name }).to_string();
        let scope = self.taken.fetch_add(1, Ordering::Relaxed);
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
