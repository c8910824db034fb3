//! An idle, tagged, open transaction. The server ends it when its process dies, so it needs no expiry.

use tokio::sync::Mutex;

use crate::db::{Db, Transaction};
use crate::error::Result;
use crate::project::templates::runner;
use crate::project::{Parameters, Query};

/// Dropping it closes its socket, which ends it.
pub struct Hold {
    transaction: Mutex<Option<Transaction>>,
}

impl Hold {
    pub async fn open(db: &Db, tags: Parameters) -> Result<Self> {
        Ok(Self { transaction: Mutex::new(Some(db.tagged(tags)?.begin().await?)) })
    }

    pub async fn run(&self, query: &Query) -> Result<()> {
        match self.transaction.lock().await.as_mut() {
            Some(transaction) => transaction.run(query).await.map(drop),
            None => Ok(()),
        }
    }

    pub async fn is_intact(&self) -> bool {
        // Taken out meanwhile, so that a ping that is dropped halfway cannot leave its answer for the next.
        let mut slot = self.transaction.lock().await;
        let Some(mut transaction) = slot.take() else { return false };
        if transaction.run(&runner("ping")).await.is_ok() {
            *slot = Some(transaction);
        }
        slot.is_some()
    }

    /// Returns once the server has ended it, so that the next command finds it gone.
    pub async fn release(&self) {
        if let Some(transaction) = self.transaction.lock().await.take() {
            let _ = tokio::time::timeout(std::time::Duration::from_millis(500), transaction.close()).await;
        }
    }
}
