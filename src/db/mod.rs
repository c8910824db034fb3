//! The only place that knows neo4rs: connections, transactions, retries and errors.

mod batches;
mod convert;
mod endpoint;
mod errors;
pub mod indexes;
mod literal;
pub mod names;
mod pool;
mod row;
pub mod tenants;
mod transaction;
mod versions;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use neo4rs::Operation;

pub use self::batches::in_halves;
pub use self::endpoint::{Endpoint, Password};
use self::pool::Pool;
pub use self::row::Row;
pub use self::transaction::{Cursor, Explanation, Outcome, Transaction};
use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query, Value};
use crate::error::{Error, Result};

const CONNECT_WITHIN: Duration = Duration::from_secs(8);
const TAG_WITHIN: Duration = Duration::from_secs(30);
const WRITE_ATTEMPTS: u32 = 12;

pub struct Servers {
    pub data: Endpoint,
    /// Set when GDS runs on another server than the data.
    pub gds: Option<Endpoint>,
}

/// A pool of connections to one database. Clones share it; it closes when the last one is dropped.
#[derive(Clone)]
pub struct Db {
    pool: Arc<Pool>,
    endpoint: Arc<Endpoint>,
    tags: Option<Arc<Mutex<Parameters>>>,
    /// The last commit, which a routed read must see.
    bookmark: Arc<Mutex<Option<String>>>,
}

impl Db {
    /// Connects, and makes sure that the server is a Neo4j that gdsrun can use.
    pub async fn connect(endpoint: &Endpoint) -> Result<Self> {
        // A routed connection reports a wrong password as an unavailable server, so ask directly first.
        let direct = Self::open(endpoint.direct(None))?;
        let silent = |_| {
            errors::unreachable(endpoint, format_args!("no answer within {} s", CONNECT_WITHIN.as_secs()))
        };
        tokio::time::timeout(CONNECT_WITHIN, direct.transaction(Operation::Read))
            .await
            .map_err(silent)??
            .close()
            .await;
        let db = if endpoint.is_routed() { Self::open(endpoint.clone())? } else { direct };
        db.require_neo4j().await?;
        Ok(db)
    }

    fn open(endpoint: Endpoint) -> Result<Self> {
        Ok(Self {
            pool: Arc::new(Pool::new(&endpoint)?),
            endpoint: Arc::new(endpoint),
            tags: None,
            bookmark: Arc::default(),
        })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// A new pool to the same database, whose transactions carry `tags`. Dropping it closes its sockets,
    /// which is the only way to make the server abandon a statement.
    pub fn tagged(&self, tags: Parameters) -> Result<Self> {
        Ok(Self {
            tags: Some(Arc::new(Mutex::new(tags))),
            bookmark: Arc::new(Mutex::new(self.bookmark())),
            ..Self::open((*self.endpoint).clone())?
        })
    }

    /// Adds a tag to the transactions that this tagged pool starts from now on.
    pub fn add_tag(&self, name: &str, value: impl Into<Value>) {
        if let Some(tags) = &self.tags {
            tags.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into(), value.into());
        }
    }

    fn bookmark(&self) -> Option<String> {
        self.bookmark.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Makes this pool's later reads see all that has been committed so far, by anyone.
    ///
    /// A routed read may reach a member that lags behind. An empty commit on the leader gives a bookmark for
    /// which that member then waits.
    pub async fn catch_up(&self) -> Result<()> {
        if self.endpoint.is_routed() {
            self.write(&runner("ping")).await?;
        }
        Ok(())
    }

    /// Connections that all reach one server: in a cluster, the database's present leader.
    pub async fn one_member(&self) -> Result<Self> {
        if !self.endpoint.is_routed() {
            return Ok(self.clone());
        }
        let asked = runner("leader")
            .with("address", self.endpoint.address())
            .with("database", self.endpoint.database.as_ref());
        let rows = self.read(&asked).await?;
        let leader = rows
            .first()
            .ok_or_else(|| Error::later(format!("{} has no leader at the moment", self.endpoint)))?;
        Self::open(self.endpoint.direct(Some(&leader.get::<String>("address")?)))
    }

    /// Starts a transaction that may write.
    pub async fn begin(&self) -> Result<Transaction> {
        self.transaction(Operation::Write).await
    }

    /// `tx.setMetaData` searches all of the server's transactions for its own, and fails if it first meets one
    /// that has ended but is still listed, with that one's error code. A new transaction has a new place in that search.
    async fn transaction(&self, operation: Operation) -> Result<Transaction> {
        let start = Instant::now();
        loop {
            let mut transaction = self.untagged(operation).await?;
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
                    tokio::time::sleep(start.elapsed() / 50).await;
                }
                outcome => return outcome.map(|()| transaction),
            }
        }
    }

    async fn untagged(&self, operation: Operation) -> Result<Transaction> {
        let bookmark = self.bookmark().filter(|_| self.endpoint.is_routed());
        let graph = self.pool.graph().clone();
        let started = graph.start_txn_as(operation, bookmark.map(|last| vec![last])).await;
        Ok(Transaction::new(
            started.map_err(|cause| errors::translate(&self.endpoint, None, cause))?,
            self.clone(),
        ))
    }

    fn failure(&self, sent: Option<errors::Sent>, cause: neo4rs::Error) -> Error {
        self.pool.renew();
        errors::translate(&self.endpoint, sent, cause)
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
    pub async fn explain(&self, query: &Query) -> Result<Explanation> {
        let mut transaction = self.begin().await?;
        let explanation = transaction.explain(query).await?;
        transaction.close().await;
        Ok(explanation)
    }
}

/// Repeats `attempt`, which must be one whole transaction, while it fails for a passing reason.
pub async fn retrying<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
    for failures in 1..WRITE_ATTEMPTS {
        match attempt().await {
            Err(error) if errors::is_passing(&error) => {
                tracing::debug!("trying again after: {error}");
                tokio::time::sleep(Duration::from_millis(fastrand::u64(5..10 << failures.min(8)))).await;
            }
            outcome => return outcome,
        }
    }
    attempt().await
}

/// Whether the transaction needed more memory than the server allows, so that a smaller one may pass.
pub fn is_out_of_memory(error: &Error) -> bool {
    ["MemoryPoolOutOfMemoryError", "TransactionMemoryLimit", "TransactionOutOfMemoryError"]
        .iter()
        .any(|code| error.has_code(code))
}

/// Whether the account, or the database's access mode, does not allow the statement.
pub fn is_forbidden(error: &Error) -> bool {
    ["Forbidden", "ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase"]
        .iter()
        .any(|code| error.has_code(code))
}

/// Whether a constraint forbids what the statement wrote.
pub fn is_violation(error: &Error) -> bool {
    error.has_code("ConstraintValidationFailed") || error.has_code("IndexEntryConflict")
}
