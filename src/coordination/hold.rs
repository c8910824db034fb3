//! An idle, tagged, open transaction. The server ends it when its process dies, so it needs no expiry.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;

use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query};
use crate::db::{Db, Transaction};
use crate::error::Result;

/// Proxies and hosted servers cut a connection that is silent for long. A ping also shows that a hold has ended.
const PING_EVERY: Duration = Duration::from_secs(3);

/// It is empty once the transaction has ended.
type Slot = Mutex<Option<Transaction>>;

/// Dropping it closes its socket, which ends it.
pub struct Hold {
    transaction: Arc<Slot>,
    pinger: JoinHandle<()>,
    /// The pinger keeps the other end for as long as the transaction answers.
    answering: watch::Receiver<()>,
}

impl Hold {
    pub async fn open(db: &Db, tags: Parameters) -> Result<Self> {
        let transaction = Arc::new(Mutex::new(Some(db.tagged(tags)?.begin().await?)));
        let (pinged, (sender, answering)) = (transaction.clone(), watch::channel(()));
        let pinger = tokio::spawn(async move {
            tokio::time::sleep(PING_EVERY).await;
            while ping(&pinged).await {
                tokio::time::sleep(PING_EVERY).await;
            }
            drop(sender);
        });
        Ok(Self { transaction, pinger, answering })
    }

    pub async fn run(&self, query: &Query) -> Result<()> {
        match self.transaction.lock().await.as_mut() {
            Some(transaction) => transaction.run(query).await.map(drop),
            None => Ok(()),
        }
    }

    /// Asks the server now.
    pub async fn is_intact(&self) -> bool {
        ping(&self.transaction).await
    }

    /// Returns when one of the regular pings has failed.
    pub async fn lost(&self) {
        let _ = self.answering.clone().changed().await;
    }

    /// Returns once the server has ended it, so that the next command finds it gone.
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
