//! Connections to one database.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use neo4rs::{Config, ConfigBuilder, Graph, Operation, Txn};

use super::{Endpoint, errors};
use crate::error::{Error, Result};

pub const ROWS_A_FETCH: usize = 5_000;
const MOST_CONNECTIONS: usize = 256;

/// The driver's pool of connections, with what is needed to replace it after a failure.
pub struct Pool {
    endpoint: Endpoint,
    config: Config,
    graph: Mutex<Graph>,
    /// The bookmark of the last commit, which a routed read must see.
    bookmark: Mutex<Option<String>>,
}

impl Pool {
    /// Configures the pool, without opening a socket yet.
    pub fn new(endpoint: Endpoint) -> Result<Self> {
        let mut config = ConfigBuilder::new()
            .uri(&endpoint.uri)
            .user(&endpoint.username)
            .password(endpoint.password.reveal())
            .fetch_size(ROWS_A_FETCH)
            .max_connections(MOST_CONNECTIONS)
            // neo4rs applies this to every answer, and a procedure may compute for hours.
            .connection_timeout(Duration::from_secs(30 * 24 * 3600))
            .tcp_keepalive(Duration::from_secs(30));
        if let Some(database) = &endpoint.database {
            config = config.db(database.as_str());
        }
        if let Some(authority) = &endpoint.certificate_authority {
            config = config.with_client_certificate(authority);
        }
        let failed = |cause| errors::translate(&endpoint, None, cause);
        let config = config.build().map_err(failed)?;
        let graph = Graph::connect(config.clone()).map_err(failed)?;
        Ok(Self { endpoint, config, graph: graph.into(), bookmark: Mutex::default() })
    }

    /// A pool with sockets of its own to the same database. Its reads see what this one has committed so far.
    pub fn sibling(&self) -> Result<Self> {
        Ok(Self { bookmark: Mutex::new(self.bookmark()), ..Self::new(self.endpoint.clone())? })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    pub async fn begin(&self, operation: Operation) -> Result<Txn> {
        let bookmark = if self.endpoint.is_routed() { self.bookmark() } else { None };
        let graph = self.graph().clone();
        let started = graph.start_txn_as(operation, bookmark.map(|last| vec![last])).await;
        started.map_err(|cause| errors::translate(&self.endpoint, None, cause))
    }

    pub async fn commit(&self, transaction: Txn) -> Result<()> {
        let bookmark = transaction.commit().await.map_err(|cause| self.failure(None, cause))?;
        if bookmark.is_some()
            && let Ok(mut last) = self.bookmark.lock()
        {
            *last = bookmark;
        }
        Ok(())
    }

    /// Renews the connections after a transaction has failed, and translates the driver's error.
    pub fn failure(&self, sent: Option<errors::Sent>, cause: neo4rs::Error) -> Error {
        self.renew();
        errors::translate(&self.endpoint, sent, cause)
    }

    fn bookmark(&self) -> Option<String> {
        self.bookmark.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn graph(&self) -> MutexGuard<'_, Graph> {
        self.graph.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closes the idle connections now, and the others when their transactions end. neo4rs resets a
    /// connection only when it next uses it, and until then a failed transaction stays on the server.
    pub fn renew(&self) {
        if let Ok(graph) = Graph::connect(self.config.clone()) {
            *self.graph() = graph;
        }
    }
}
