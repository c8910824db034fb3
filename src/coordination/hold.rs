//! An idle, tagged, open transaction. The server ends it when its process dies, so it needs no expiry.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;

use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query};
use crate::db::{Db, Transaction};
use crate::error::Result;

/// Proxies and hosted servers cut a connection that is silent for long. A ping also shows that a hold has
/// ended.
const PING_EVERY: Duration = Duration::from_secs(3);

/// The place for a hold's transaction, which is empty once the transaction has ended.
type Slot = Mutex<Option<Transaction>>;

/// An open, idle transaction whose tags and locks others can see for as long as this process lives. Dropping
/// a hold closes its socket, which ends the transaction.
pub struct Hold {
    transaction: Arc<Slot>,
    pinger: JoinHandle<()>,
    /// This channel closes when a ping fails, because the pinger then drops the sender.
    answering: watch::Receiver<()>,
}

impl Hold {
    /// Begins a transaction with `tags` on a connection of its own, and starts to ping it.
    pub async fn open(db: &Db, tags: Parameters) -> Result<Self> {
        let transaction = Arc::new(Mutex::new(Some(db.tagged(tags)?.begin().await?)));
        let pinged = transaction.clone();
        let (sender, answering) = watch::channel(());
        let pinger = tokio::spawn(async move {
            tokio::time::sleep(PING_EVERY).await;
            while ping(&pinged).await {
                tokio::time::sleep(PING_EVERY).await;
            }
            drop(sender);
        });
        Ok(Self { transaction, pinger, answering })
    }

    /// Runs a statement in the transaction, for example to take a lock. Does nothing if the transaction has
    /// ended.
    pub async fn run(&self, query: &Query) -> Result<()> {
        match self.transaction.lock().await.as_mut() {
            Some(transaction) => transaction.run(query).await.map(drop),
            None => Ok(()),
        }
    }

    /// Pings the server now, and returns whether the transaction is still open.
    pub async fn is_intact(&self) -> bool {
        ping(&self.transaction).await
    }

    /// Returns when one of the regular pings has failed.
    pub async fn lost(&self) {
        let _ = self.answering.clone().changed().await;
    }

    /// Ends the transaction, and waits briefly for the server to confirm it, so that the next command finds
    /// it gone.
    pub async fn release(&self) {
        let close = async {
            if let Some(transaction) = self.transaction.lock().await.take() {
                transaction.close().await;
            }
        };
        let _ = tokio::time::timeout(Duration::from_millis(500), close).await;
        self.pinger.abort();
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.pinger.abort();
    }
}

async fn ping(slot: &Slot) -> bool {
    // The transaction is taken out meanwhile, so that a ping that is dropped halfway cannot leave its answer
    // for the next.
    let mut slot = slot.lock().await;
    let Some(mut transaction) = slot.take() else { return false };
    if transaction.run(&runner("ping")).await.is_ok() {
        *slot = Some(transaction);
    }
    slot.is_some()
}
