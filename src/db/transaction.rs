//! An open transaction. Only these send a statement exactly once.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use neo4rs::summary::{ResultSummary, Type};
use serde::de::DeserializeOwned;

use super::convert::{self, Row};
use super::{Endpoint, ROWS_A_FETCH, errors};
use crate::error::{Error, Result};
use crate::project::templates::runner;
use crate::project::{Parameters, Query, Statement, Value};

/// Dropping one ends nothing on the server until its pool closes or reuses the connection.
pub struct Transaction {
    inner: neo4rs::Txn,
    endpoint: Arc<Endpoint>,
    bookmark: Arc<Mutex<Option<String>>>,
}

/// What a statement returned and changed.
pub struct Outcome {
    pub rows: Vec<Row>,
    /// Nodes and relationships.
pub created: u64,
pub(super) statement: Statement,
}

impl Outcome {
    pub(super) fn of(query: &Query) -> Self {
        Self {
            rows: Vec::new(),
            created: 0, statement: query.statement.clone(),
        }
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
    pub(super) fn new(
        inner: neo4rs::Txn,
        endpoint: Arc<Endpoint>,
        bookmark: Arc<Mutex<Option<String>>>,
    ) -> Self {
        Self { inner, endpoint, bookmark }
    }

    /// Replaces the metadata that `SHOW TRANSACTIONS` lists.
    pub async fn tag(&mut self, tags: &Parameters) -> Result<()> {
        let query = runner("tag").with("tags", Value::Map(tags.clone()));
        let sent = self.inner.run(convert::query("", &query)).await;
        sent.map(drop).map_err(|cause| errors::translate(&self.endpoint, None, cause))
    }

    pub async fn run(&mut self, query: &Query) -> Result<Outcome> {
        let mut rows = Vec::new();
        let summary = self.send("", query, |row| {
            rows.push(row);
            Ok(())
        });
        let changes = summary.await?.stats;
        Ok(Outcome {
            rows,
            created: changes.nodes_created + changes.relationships_created, ..Outcome::of(query)
        })
    }

    pub async fn each(&mut self, query: &Query, take: impl FnMut(Row) -> Result<()>) -> Result<()> {
        self.send("", query, take).await.map(drop)
    }

    pub(super) async fn explain(&mut self, query: &Query) -> Result<bool> {
        Ok(self.send("EXPLAIN ", query, |_| Ok(())).await?.query_type() != Type::Read)
    }

    async fn send(
        &mut self,
        prefix: &str,
        query: &Query,
        mut take: impl FnMut(Row) -> Result<()>,
    ) -> Result<ResultSummary> {
        let start = Instant::now();
        let failed = |cause| errors::translate(&self.endpoint, Some((&query.statement, prefix.len())), cause);
        let mut stream = self.inner.execute(convert::query(prefix, query)).await.map_err(failed)?;
        let (mut fetched, mut has_more) = (Vec::new(), true);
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
            let taking =
                async { fetched.drain(..).try_for_each(|row| take(Row::new(row, query.statement.clone()))) };
            let (next, taken) = futures_util::future::join(fetch, taking).await;
            taken?;
            fetched = next.map_err(failed)?;
        }
        let summary = stream.finish(&mut self.inner).await.map_err(failed)?;
        tracing::debug!("{prefix}{} took {:.3} s", query.statement.file(), start.elapsed().as_secs_f64());
        Ok(summary)
    }

    pub async fn commit(self) -> Result<()> {
        let bookmark =
            self.inner.commit().await.map_err(|cause| errors::translate(&self.endpoint, None, cause))?;
        if let (Some(_), Ok(mut last)) = (&bookmark, self.bookmark.lock()) {
            *last = bookmark;
        }
        Ok(())
    }

    /// Rolls back. A transaction that has failed or lost its connection is over already.
    pub async fn close(self) {
        let _ = self.inner.rollback().await;
    }
}
