//! Explicit transactions. They are the only way to have the driver send a statement exactly once.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use neo4rs::Operation;
use neo4rs::summary::{ResultSummary, Type};
use serde::de::DeserializeOwned;

use super::names::Name;
use super::pool::{Pool, ROWS_A_FETCH};
use super::{Row, convert, sockets};
use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query, Statement, Value};
use crate::error::{Error, Result};

/// An open transaction. End it with `commit` or `close`: dropping it ends nothing on the server until its
/// pool closes or reuses the connection.
pub struct Transaction {
    inner: neo4rs::Txn,
    pool: Arc<Pool>,
}

/// The rows of a running statement, which are fetched as they are asked for.
pub struct Cursor {
    transaction: Transaction,
    stream: neo4rs::RowStream,
    rows: VecDeque<Row>,
    statement: Statement,
}

/// What a statement returned and changed.
pub struct Outcome {
    pub rows: Vec<Row>,
    /// How many nodes and relationships the statement created.
    pub created: u64,
    pub(super) statement: Statement,
}

/// What the server can tell of a statement without running it.
pub struct Explained {
    pub writes: bool,
    /// The labels, relationship types and properties that the database did not know when it made the plan.
    pub unknown: Vec<Name>,
}

impl Outcome {
    pub(super) fn of(query: &Query) -> Self {
        Self { rows: Vec::new(), created: 0, statement: query.statement.clone() }
    }

    /// One column of the first row.
    pub fn get<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.rows
            .first()
            .ok_or_else(|| Error::failed(format!("{} returned no row", self.statement.file())))?
            .get(column)
    }
}

impl Transaction {
    pub(super) async fn begin(pool: Arc<Pool>, operation: Operation) -> Result<Self> {
        Ok(Self { inner: pool.begin(operation).await?, pool })
    }

    /// Sets the metadata that `SHOW TRANSACTIONS` lists.
    pub(super) async fn tag(&mut self, tags: Parameters) -> Result<()> {
        let query = runner("tag").with("tags", Value::Map(tags));
        let sent = self.inner.run(convert::query("", &query)).await;
        sent.map(drop).map_err(|cause| self.pool.failure(None, cause))
    }

    /// Runs a statement, and collects its rows.
    pub async fn run(&mut self, query: &Query) -> Result<Outcome> {
        let mut rows = Vec::new();
        let summary = self.send("", query, |row| {
            rows.push(row);
            Ok(())
        });
        let changes = summary.await?.stats;
        Ok(Outcome {
            rows,
            created: changes.nodes_created + changes.relationships_created,
            ..Outcome::of(query)
        })
    }

    /// Runs a statement, and hands each row to `take` as it arrives.
    pub async fn each(&mut self, query: &Query, take: impl FnMut(Row) -> Result<()>) -> Result<()> {
        self.send("", query, take).await.map(drop)
    }

    pub(super) async fn explain(&mut self, query: &Query) -> Result<Explained> {
        // A plan made for older statistics tells as much as a new one, which can take half a second.
        let prefix = if query.statement.text().contains("replan") {
            "EXPLAIN "
        } else {
            "EXPLAIN CYPHER replan=skip "
        };
        let summary = self.send(prefix, query, |_| Ok(())).await?;
        Ok(Explained {
            writes: summary.query_type() != Type::Read,
            unknown: summary.notifications.iter().filter_map(Name::missed_by).collect(),
        })
    }

    async fn send(
        &mut self,
        prefix: &str,
        query: &Query,
        mut take: impl FnMut(Row) -> Result<()>,
    ) -> Result<ResultSummary> {
        let start = Instant::now();
        // Only a list makes a message so long that the driver sends it in several writes.
        if query.parameters.values().any(|value| matches!(value, Value::List(items) if !items.is_empty())) {
            sockets::send_without_delay();
        }
        let failed = |cause| self.pool.failure(Some((&query.statement, prefix.len())), cause);
        let mut stream = self.inner.execute(convert::query(prefix, query)).await.map_err(failed)?;
        let mut fetched = Vec::new();
        let mut has_more = true;
        while has_more || !fetched.is_empty() {
            let fetch = async {
                let mut rows = Vec::new();
                while has_more && rows.len() < ROWS_A_FETCH {
                    let row = stream.next(&mut self.inner).await?;
                    has_more = row.is_some();
                    rows.extend(row);
                }
                Ok(rows)
            };
            // The server works on the next rows while these are taken.
            let taking = async {
                let mut rows = Vec::new();
                fetched.drain(..).try_for_each(|record| {
                    Row::unpack(record, &query.statement, &mut rows);
                    rows.drain(..).try_for_each(&mut take)
                })
            };
            let (next, taken) = futures_util::future::join(fetch, taking).await;
            taken?;
            fetched = next.map_err(failed)?;
        }
        let summary = stream.finish(&mut self.inner).await.map_err(failed)?;
        tracing::debug!("{prefix}{} took {:.3} s", query.statement.file(), start.elapsed().as_secs_f64());
        Ok(summary)
    }

    pub(super) async fn cursor(mut self, query: &Query) -> Result<Cursor> {
        let stream = self.inner.execute(convert::query("", query)).await;
        let stream = stream.map_err(|cause| self.pool.failure(Some((&query.statement, 0)), cause))?;
        let mut cursor =
            Cursor { transaction: self, stream, rows: VecDeque::new(), statement: query.statement.clone() };
        cursor.fetch().await?;
        Ok(cursor)
    }

    pub async fn commit(self) -> Result<()> {
        self.pool.commit(self.inner).await
    }

    /// Rolls back. A transaction that has failed or lost its connection is over already.
    pub async fn close(self) {
        if self.inner.rollback().await.is_err() {
            self.pool.renew();
        }
    }
}

impl Cursor {
    pub async fn next(&mut self) -> Result<Option<Row>> {
        let row = self.rows.pop_front();
        if row.is_some() && self.rows.is_empty() {
            self.fetch().await?;
        }
        Ok(row)
    }

    /// Fetches the next record. The cursor stays one record ahead, so that a statement which fails before its
    /// first row fails when the cursor is opened.
    async fn fetch(&mut self) -> Result<()> {
        let Transaction { inner, pool } = &mut self.transaction;
        let failed = |cause| pool.failure(Some((&self.statement, 0)), cause);
        if let Some(record) = self.stream.next(inner).await.map_err(failed)? {
            Row::unpack(record, &self.statement, &mut self.rows);
        }
        Ok(())
    }

    /// Discards the remaining rows.
    pub async fn close(mut self) {
        let _ = self.stream.finish(&mut self.transaction.inner).await;
        self.transaction.close().await;
    }
}
