//! The right to write one region: a lock that ends with its connection, and an epoch that fences out
//! a run that has lost the lock without noticing.

use std::time::{Duration, Instant};

use super::activity::{self, Activity, Role};
use super::garbage::Claim;
use super::hold::Hold;
use super::ledger::{FORMAT, LastRun, Ledger, State};
use super::presence::Presence;
use super::{cleanup, record};
use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query, Value};
use crate::db::{self, Db, Outcome, Transaction};
use crate::error::Situation;
use crate::error::{Error, Result};

const POLL: Duration = Duration::from_millis(150);
const WAIT_FOR_THE_LAST_HOLDER: Duration = Duration::from_secs(60);

/// The right to write one region for one job and tenant. It is a lock that an open transaction holds.
pub struct Lease {
    /// The key of the region's `GdsrunRegion` node.
    pub key: String,
    claim: Claim,
    /// A counter on the region's node, which each new holder increases. A batch writes only while the stored
    /// epoch is still this one.
    epoch: i64,
    /// Whether the last holder began to write and did not finish.
    follows_unfinished_write: bool,
    lock: Hold,
}

/// A transaction that commits only if the lease still stands.
pub struct Batch<'a> {
    lease: &'a Lease,
    transaction: Transaction,
}

impl Lease {
    /// Takes the region's lock, starts a new epoch and ends the transactions of earlier holders. If another
    /// run holds the region, this queues for at most `wait`.
    pub async fn take(
        presence: &Presence,
        ledger: &Ledger,
        scope: usize,
        region: &str,
        wait: Duration,
    ) -> Result<Self> {
        let db = &presence.data;
        let run_id = &presence.run_id;
        let key = ledger.region_key(region);
        let lock = lock(presence, scope, &key, wait).await?;

        let claiming = runner("claim")
            .with("key", &key)
            .with("owner", &ledger.key)
            .with("scheme", &ledger.scheme)
            .with("format", FORMAT)
            .with("region", region)
            .with("run_id", run_id)
            .with("holder", &presence.holder);
        let claimed = db.write(&claiming).await?;
        if claimed.rows.is_empty() {
            return Err(Error::later("another run has repartitioned the tenant"));
        }
        let claim = Claim {
            run: run_id.clone(),
            lease: claimed.get("lease")?,
            ledger: claimed.get("ledger")?,
            scheme: ledger.scheme.clone(),
        };
        // An earlier holder's batch may have passed its check of the epoch, and not yet have committed.
        let may_commit = |other: &Activity| !other.reads;
        let superseded = |other: &Activity| claim.supersedes(other);
        let ended = cleanup::end_transactions(db, WAIT_FOR_THE_LAST_HOLDER, superseded, may_commit).await?;
        if let Some(writer) = ended.running.into_iter().find(may_commit) {
            return Err(cleanup::still_running(&writer));
        }
        let epoch = claimed.get("epoch")?;
        let follows_unfinished_write = claimed.get("is_unfinished")?;
        Ok(Self { key, claim, epoch, follows_unfinished_write, lock })
    }

    /// Waits for what the last holder's procedures may still commit by themselves.
    ///
    /// Nothing tells whose these transactions are, so none is terminated, and all that are open now are
    /// waited for.
    pub async fn outwait_procedures(&self, db: &Db) -> Result<()> {
        if !self.follows_unfinished_write {
            return Ok(());
        }
        let start = Instant::now();
        let listing = runner("procedure_transactions");
        let mut earlier: Vec<String> = db.read_one(&listing, "ids").await?;
        if let Some(first) = earlier.first() {
            tracing::info!("Waiting for {first}, which the last run's procedure may have left open");
        }
        while let Some(first) = earlier.first() {
            if start.elapsed() > WAIT_FOR_THE_LAST_HOLDER {
                return Err(Error::later(format!("{first} may still write for the last run of this region"))
                    .hint("`SHOW TRANSACTIONS` lists it; run again when it has ended"));
            }
            tokio::time::sleep(POLL).await;
            let open: Vec<String> = db.read_one(&listing, "ids").await?;
            earlier.retain(|id| open.contains(id));
        }
        Ok(())
    }

    /// The tags by which a later holder finds the transactions that work under this lease.
    pub fn tags(&self) -> Parameters {
        let Claim { lease, ledger, scheme, .. } = &self.claim;
        Parameters::from(
            [("lease", lease), ("ledger", ledger), ("scheme", scheme)]
                .map(|(name, text)| (name.into(), text.into())),
        )
    }

    /// Begins a batch, or fails if the region's epoch has changed since this lease was taken.
    pub async fn begin(&self, db: &Db) -> Result<Batch<'_>> {
        let mut batch = Batch { lease: self, transaction: db.begin().await? };
        match batch.check_epoch().await {
            Err(error) if error.is(Situation::LostLease) => Err(batch.abandon(error).await),
            outcome => outcome.map(|()| batch),
        }
    }

    /// Runs and commits one statement if the lease still stands, again after a deadlock.
    pub async fn write(&self, db: &Db, query: &Query) -> Result<Outcome> {
        db::retrying(|| self.write_once(db, query)).await
    }

    /// Like `write` but without retries, for a statement that must not be sent twice.
    pub async fn write_once(&self, db: &Db, query: &Query) -> Result<Outcome> {
        let mut batch = self.begin(db).await?;
        let outcome = batch.run(query).await?;
        batch.commit(outcome.get("written").unwrap_or(0)).await?;
        Ok(outcome)
    }

    /// Runs a statement whose procedure commits transactions of its own, which no fence can roll back.
    /// It starts only under an intact lease, and the next holder must call `outwait_procedures`.
    pub async fn write_unfenced(&self, db: &Db, query: &Query) -> Result<Outcome> {
        if !self.lock.is_intact().await {
            return Err(lost());
        }
        let unfenced = |error: Error| {
            if !error.is(Situation::LostLease) {
                return error;
            }
            Error {
                message: format!(
                    "this run lost its lease on the region during {}, whose procedure commits by itself and may \
                     have written since",
                    query.statement.file()
                ),
                ..error
            }
        };
        tokio::select! {
            biased;
            outcome = self.write_once(db, query) => outcome.map_err(unfenced),
            error = self.lost() => Err(unfenced(error)),
        }
    }

    /// Returns when the lock has ended, so that a long computation need not run on in vain.
    pub async fn lost(&self) -> Error {
        self.lock.lost().await;
        lost()
    }

    /// The statement that sets the region's state, and records what its result was made from.
    pub fn marking(&self, state: State, run: &LastRun, next_id: Option<i64>) -> Query {
        runner("mark")
            .with("key", &self.key)
            .with("state", serde_json::json!(state).as_str())
            .with("summary", run.summary.as_ref())
            .with("points", run.points)
            .with("now", run.now.as_ref())
            .with_list("sets", &run.sets)
            .with("recipe", run.recipe.as_ref())
            .with_list("claims", &run.claims)
            .with("models", run.kept.as_ref().map(|kept| Value::from_iter(&kept.models)))
            .with("scores", run.kept.as_ref().map(|kept| &kept.scores))
            .with("next_id", next_id)
    }

    pub async fn release(&self) {
        self.lock.release().await;
    }
}

impl Batch<'_> {
    pub async fn run(&mut self, query: &Query) -> Result<Outcome> {
        self.transaction.run(query).await
    }

    /// Fails if the region's epoch has changed since the lease was taken. Once the batch has written the region's node,
    /// the epoch cannot change until it commits.
    pub async fn check_epoch(&mut self) -> Result<()> {
        let epoch: Option<i64> =
            self.run(&runner("epoch").with("key", &self.lease.key)).await?.get("epoch")?;
        if epoch == Some(self.lease.epoch) { Ok(()) } else { Err(lost()) }
    }

    pub async fn run_all(&mut self, queries: &[Query]) -> Result<()> {
        for query in queries {
            self.run(query).await?;
        }
        Ok(())
    }

    /// Commits, or rolls back if the batch's `work` has failed. `written` says how many nodes that work wrote.
    pub async fn end<T>(self, work: Result<T>, written: impl FnOnce(&T) -> u64) -> Result<T> {
        match work {
            Ok(outcome) => self.commit(written(&outcome)).await.map(|()| outcome),
            // After an error of the server's, the transaction is over already.
            Err(error) if error.code.is_some() => Err(error),
            Err(error) => Err(self.abandon(error).await),
        }
    }

    /// Commits if the lock is still held. `written` is added to the run's record in the same transaction.
    async fn commit(mut self, written: u64) -> Result<()> {
        if written > 0 {
            self.transaction.run(&record::batch(&self.lease.claim.run, written)).await?;
        }
        if self.lease.lock.is_intact().await {
            return self.transaction.commit().await;
        }
        Err(self.abandon(lost()).await)
    }

    /// Rolls the batch back because of `error`, and returns that error.
    async fn abandon(self, error: Error) -> Error {
        self.transaction.close().await;
        error
    }
}

/// Holds the lock of the `GdsrunLease` node with this key. It queues for at most `wait`.
pub(super) async fn lock(presence: &Presence, scope: usize, key: &str, wait: Duration) -> Result<Hold> {
    let db = &presence.data;
    let run_id = &presence.run_id;
    db.write(&runner("lease_node").with("key", key).with("format", FORMAT)).await?;
    let lock = Hold::open(db, activity::tags(run_id, Role::Lease, Some(scope))).await?;
    let locking = runner("lock").with("key", key).with("run_id", run_id);
    tokio::select! {
        locked = lock.run(&locking) => locked?,
        refusal = give_up(presence, scope, key, wait) => return Err(refusal.unwrap_or_else(|error| error)),
    }
    Ok(lock)
}

fn lost() -> Error {
    Error::later("this run has lost its lease on the region, and writes nothing more")
        .in_situation(Situation::LostLease)
        .hint("run it again; if this recurs, the server's db.transaction.timeout may be shorter than the run")
}

/// Watches the statement that takes the lock, and returns the "busy" error once it has been blocked for
/// `wait`. Neo4j has no NOWAIT that would do this.
async fn give_up(presence: &Presence, scope: usize, key: &str, wait: Duration) -> Result<Error> {
    let start = Instant::now();
    // How many polls in a row have found the statement blocked.
    let mut sightings = 0;
    loop {
        tokio::time::sleep(POLL).await;
        let transactions = activity::transactions(&presence.data).await?;
        let blocked =
            |other: &Activity| other.run == presence.run_id && other.scope == Some(scope) && other.blocked;
        sightings = if transactions.iter().any(blocked) { sightings + 1 } else { 0 };
        let expired = start.elapsed() >= wait;
        if sightings == 2 || sightings > 2 && expired {
            let holder: String = presence.data.read_one(&runner("holder").with("key", key), "holder").await?;
            if expired {
                return Ok(Error::busy(format!("the region is held by {holder}")).hint(
                    "try again later, or queue with --wait 10m; `gdsrun clean --run ID` ends a run whose host has vanished",
                ));
            }
            tracing::info!("Waiting for {holder}");
        }
    }
}
