//! The right to write one region: a lock that ends with its connection, and an epoch that fences out
//! a run that has lost the lock without noticing.

use std::time::{Duration, Instant};

use super::activity::{self, Activity, Role};
use super::execute::Run;
use super::hold::Hold;
use super::ledger::FORMAT;
use super::{cleanup, record};
use crate::db::{self, Db, Outcome};
use crate::error::{Error, Result};
use crate::project::Query;
use crate::project::templates::runner;

const POLL: Duration = Duration::from_millis(150);
const PATIENCE_WITH_THE_LAST_HOLDER: Duration = Duration::from_secs(60);

pub struct Lease {
    /// The key of the region's `GdsrunRegion` node.
    pub key: String,
    /// The same node's element id, which is short and tells databases apart.
    pub(super) tag: String,
    run_id: String,
    epoch: i64,
    lock: Hold,
}

impl Lease {
    pub(super) async fn take(run: &Run, scope: usize, region: &str) -> Result<Self> {
        let key = run.ledger.region_key(region);
        run.data.write(&runner("lease_node").with("key", &key).with("format", FORMAT)).await?;
        let lock = Hold::open(&run.data, activity::tags(&run.id, Role::Lease, Some(scope))).await?;
        let locking = runner("lock").with("key", &key).with("run_id", &run.id);
        tokio::select! {
            locked = lock.run(&locking) => locked?,
            refusal = give_up(run, scope, &key) => return Err(refusal.unwrap_or_else(|error| error)),
        }

        let claim = runner("claim")
            .with("key", &key)
            .with("owner", &run.ledger.key)
            .with("scheme", &run.ledger.scheme)
            .with("format", FORMAT)
            .with("region", region)
            .with("run_id", &run.id)
            .with("holder", &run.holder);
        let claimed = run.data.write(&claim).await?;
        if claimed.rows.is_empty() {
            return Err(Error::later("another run has repartitioned the tenant"));
        }
        let lease = Self {
            key,
            run_id: run.id.clone(),
            tag: claimed.get("tag")?,
            epoch: claimed.get("epoch")?,
            lock,
        };
        // A batch of the last holder's may have passed its check of the epoch, and not yet have committed.
        let stale = |other: &Activity| other.lease.as_ref() == Some(&lease.tag) && other.run != run.id;
        cleanup::end_transactions(&run.data, PATIENCE_WITH_THE_LAST_HOLDER, stale).await?;
        Ok(lease)
    }

    /// Runs and commits one batch if the lease still stands, again after a deadlock.
    pub async fn write(&self, db: &Db, query: &Query) -> Result<Outcome> {
        db::retrying(|| self.write_once(db, query)).await
    }

    /// The same for a statement that must not be sent twice. Its column `written` enters the run's record.
    pub async fn write_once(&self, db: &Db, query: &Query) -> Result<Outcome> {
        let mut transaction = db.begin().await?;
        let epoch: Option<i64> =
            transaction.run(&runner("epoch").with("key", &self.key)).await?.get("epoch")?;
        if epoch == Some(self.epoch) {
            let outcome = transaction.run(query).await?;
            if let Ok(written @ 1..) = outcome.get("written") {
                transaction.run(&record::batch(&self.run_id, written)).await?;
            }
            if self.lock.is_intact().await {
                transaction.commit().await?;
                return Ok(outcome);
            }
        }
        transaction.close().await;
        Err(Error::later("this run has lost its lease on the region, and writes nothing more").hint(
            "run it again; if this recurs, the server's db.transaction.timeout may be shorter than the run",
        ))
    }

    /// `state` is `writing`, `complete` or `retired`.
    pub(super) async fn mark(&self, db: &Db, state: &str) -> Result<()> {
        self.write(db, &runner("mark").with("key", &self.key).with("state", state)).await.map(drop)
    }

    pub(super) async fn release(&self) {
        self.lock.release().await;
    }
}

/// Neo4j has no NOWAIT, so this watches the locking statement, and ends when it has been blocked for too long.
async fn give_up(run: &Run, scope: usize, key: &str) -> Result<Error> {
    let (start, mut sightings) = (Instant::now(), 0);
    loop {
        tokio::time::sleep(POLL).await;
        let transactions = activity::transactions(&run.data).await?;
        let blocked = |other: &Activity| other.run == run.id && other.scope == Some(scope) && other.blocked;
        sightings = if transactions.iter().any(blocked) { sightings + 1 } else { 0 };
        let expired = start.elapsed() >= run.request.wait;
        if sightings == 2 || sightings > 2 && expired {
            let holder: String = run.data.read_one(&runner("holder").with("key", key), "holder").await?;
            if expired {
                return Ok(Error::busy(format!("the region is held by {holder}"))
                    .hint("try again later, or queue with --wait 10m; `gdsrun clean --run ID` ends a run whose host has vanished"));
            }
            tracing::info!("Waiting for {holder}");
        }
    }
}
