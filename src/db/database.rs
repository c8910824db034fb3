//! `Db`, through which every statement is sent.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use neo4rs::Operation;

use super::endpoint::Endpoint;
use super::errors;
use super::names::NameKind;
use super::pool::Pool;
use super::retry::retrying;
use super::row::Row;
use super::transaction::{Cursor, Explained, Outcome, Transaction};
use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query, Value};
use crate::error::{Error, Result};

const TAG_WITHIN: Duration = Duration::from_secs(30);
const DISCONNECT_AFTER: Duration = Duration::from_secs(1);
/// So many open transactions make the server's table of them grow from its first 16 slots to 256.
const TRANSACTIONS_TO_RESHUFFLE: usize = 100;

/// A pool of connections to one database. Clones share it; it closes when the last one is dropped.
#[derive(Clone)]
pub struct Db {
    pool: Arc<Pool>,
    tags: Option<Arc<Mutex<Parameters>>>,
}

impl Db {
    pub(super) fn open(endpoint: Endpoint) -> Result<Self> {
        Ok(Self { pool: Arc::new(Pool::new(endpoint)?), tags: None })
    }

    pub fn endpoint(&self) -> &Endpoint {
        self.pool.endpoint()
    }

    /// A new pool to the same database, whose transactions carry `tags`. Dropping it closes its sockets,
    /// which is the only way to make the server abandon a statement.
    pub fn tagged(&self, tags: Parameters) -> Result<Self> {
        Ok(Self { pool: Arc::new(self.pool.sibling()?), tags: Some(Arc::new(Mutex::new(tags))) })
    }

    /// Adds a tag to the transactions that this tagged pool starts from now on.
    pub fn add_tag(&self, name: &str, value: impl Into<Value>) {
        if let Some(tags) = &self.tags {
            tags.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into(), value.into());
        }
    }

    /// Makes this pool's later reads see all that has been committed so far, by anyone.
    ///
    /// A routed read may reach a member that lags behind. An empty commit on the leader gives a bookmark for
    /// which that member then waits.
    pub async fn catch_up(&self) -> Result<()> {
        if self.endpoint().is_routed() {
            self.write(&runner("ping")).await?;
        }
        Ok(())
    }

    /// Starts a transaction that may write.
    pub async fn begin(&self) -> Result<Transaction> {
        self.transaction(Operation::Write).await
    }

    /// Starts a transaction, and gives it this pool's tags if there are any.
    ///
    /// Tagging may take several attempts. `tx.setMetaData` searches all of the server's transactions for its
    /// own. If it first meets one that has ended but is still listed, it fails with that one's error code.
    /// Each attempt uses a new transaction, which has a new place in that search.
    pub(super) async fn transaction(&self, operation: Operation) -> Result<Transaction> {
        let start = Instant::now();
        loop {
            let mut transaction = Transaction::begin(self.pool.clone(), operation).await?;
            let Some(tags) = &self.tags else { return Ok(transaction) };
            let mut tags = tags.lock().unwrap_or_else(PoisonError::into_inner).clone();
            tags.insert("reads".into(), (operation == Operation::Read).into());
            match transaction.tag(tags).await {
                Err(error)
                    if error.has_code("ProcedureCallFailed")
                        || errors::tells_of_termination(&error.message) =>
                {
                    if start.elapsed() > TAG_WITHIN {
                        return Err(Error::later(format!("cannot tag a transaction: {}", error.message)).hint(
                            "look in SHOW TRANSACTIONS for a terminated one, and close it with dbms.killConnection",
                        ));
                    }
                    if start.elapsed() > DISCONNECT_AFTER {
                        // An account that may not close connections can only go on trying.
                        let _ = self.disconnect_terminated().await;
                        self.reshuffle_transactions().await;
                    }
                    tokio::time::sleep(start.elapsed() / 50).await;
                }
                Err(error) => return Err(error),
                Ok(()) => return Ok(transaction),
            }
        }
    }

    /// Closes the connections of gdsrun's own transactions that are terminated and idle. One whose host has
    /// vanished would otherwise stay listed, and keep others from being tagged.
    async fn disconnect_terminated(&self) -> Result<()> {
        let mut untagged = Transaction::begin(self.pool.clone(), Operation::Read).await?;
        let mut connections: Vec<String> = Vec::new();
        for row in untagged.run(&runner("transactions")).await?.rows {
            if row.get("terminated")? && !row.get::<bool>("busy")? {
                connections.push(row.get("connection")?);
            }
        }
        untagged.run(&runner("disconnect").with_list("connections", connections)).await?;
        untagged.close().await;
        Ok(())
    }

    /// Opens many empty transactions for a moment, which changes the order of the search in `tx.setMetaData`.
    ///
    /// The server searches a hash table. If a terminated statement that still runs has its first slot, no new
    /// transaction can come before it. A table that has to grow deals its entries to new slots.
    /// It never shrinks again, so a process does this once for each server, however many transactions are held up.
    async fn reshuffle_transactions(&self) {
        static SERVERS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let uri = self.endpoint().uri.clone();
        if !SERVERS.lock().unwrap_or_else(PoisonError::into_inner).insert(uri) {
            return;
        }
        // With connections of their own, these transactions never wait for those that this run holds.
        let Ok(pool) = self.pool.sibling().map(Arc::new) else { return };
        let mut open = Vec::new();
        while open.len() < TRANSACTIONS_TO_RESHUFFLE
            && let Ok(transaction) = Transaction::begin(pool.clone(), Operation::Read).await
        {
            open.push(transaction);
        }
        for transaction in open {
            transaction.close().await;
        }
    }

    /// The rows of a statement that does not write, as they are asked for.
    pub async fn cursor(&self, query: &Query) -> Result<Cursor> {
        self.transaction(Operation::Read).await?.cursor(query).await
    }

    /// All rows of a statement that does not write.
    pub async fn read(&self, query: &Query) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.each(query, |row| {
            rows.push(row);
            Ok(())
        })
        .await?;
        Ok(rows)
    }

    /// The rows of a statement that does not write, as structs with a field for each column.
    pub async fn read_as<T: serde::de::DeserializeOwned>(&self, query: &Query) -> Result<Vec<T>> {
        self.read(query).await?.iter().map(Row::to).collect()
    }

    /// One column of the first row of a statement that does not write.
    pub async fn read_one<T: serde::de::DeserializeOwned>(&self, query: &Query, column: &str) -> Result<T> {
        Outcome { rows: self.read(query).await?, ..Outcome::of(query) }.get(column)
    }

    /// Streams the rows of a statement that does not write.
    pub async fn each(&self, query: &Query, take: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let mut transaction = self.transaction(Operation::Read).await?;
        transaction.each(query, take).await?;
        transaction.close().await;
        Ok(())
    }

    /// Streams the rows of several statements that do not write, each of which is read and decoded by a task of its own.
    pub async fn each_of(
        &self,
        queries: impl Iterator<Item = Query>,
        mut take: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        const ROWS_AT_ONCE: usize = 4096;
        let (sender, mut receiver) = tokio::sync::mpsc::channel(4);
        let mut tasks = tokio::task::JoinSet::new();
        for query in queries {
            let (db, sender) = (self.clone(), sender.clone());
            tasks.spawn(async move {
                let start = Instant::now();
                let (mut cursor, mut rows) = (db.cursor(&query).await?, Vec::new());
                while let Some(row) = cursor.next().await? {
                    rows.push(row);
                    if rows.len() == ROWS_AT_ONCE {
                        let _ = sender.send(std::mem::take(&mut rows)).await;
                    }
                }
                cursor.close().await;
                tracing::debug!("{} took {:.3} s", query.statement.file(), start.elapsed().as_secs_f64());
                let _ = sender.send(rows).await;
                Ok(())
            });
        }
        drop(sender);
        while let Some(rows) = receiver.recv().await {
            rows.into_iter().try_for_each(&mut take)?;
        }
        while let Some(outcome) = tasks.join_next().await {
            outcome.map_err(crate::process::bug).flatten()?;
        }
        Ok(())
    }

    /// All names of one kind that the database knows, except the labels of gdsrun's own nodes.
    pub async fn names(&self, kind: NameKind) -> Result<Vec<String>> {
        let file = match kind {
            NameKind::Label => "names/labels",
            NameKind::RelationshipType => "names/relationship_types",
            NameKind::Property => "names/properties",
        };
        self.read_one(&runner(file), "names").await
    }

    /// Runs and commits a statement, sending it exactly once.
    pub async fn once(&self, query: &Query) -> Result<Outcome> {
        let mut transaction = self.begin().await?;
        let outcome = transaction.run(query).await?;
        transaction.commit().await?;
        Ok(outcome)
    }

    /// Runs and commits a statement, again if it was rolled back by a deadlock or a change of leader.
    pub async fn write(&self, query: &Query) -> Result<Outcome> {
        retrying(|| self.once(query)).await
    }

    /// Has the server plan a statement without running it.
    pub async fn explain(&self, query: &Query) -> Result<Explained> {
        let mut transaction = self.begin().await?;
        let explanation = transaction.explain(query).await?;
        transaction.close().await;
        Ok(explanation)
    }
}
