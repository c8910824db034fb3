//! Connections to one database.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use neo4rs::{Config, ConfigBuilder, Graph};

use super::{Endpoint, errors};
use crate::error::Result;

pub const ROWS_A_FETCH: usize = 5_000;
const MOST_CONNECTIONS: usize = 256;

pub struct Pool {
    config: Config,
    graph: Mutex<Graph>,
}

impl Pool {
    /// Opens no socket yet.
    pub fn new(endpoint: &Endpoint) -> Result<Self> {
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
        let opened = config
            .build()
            .and_then(|config| Ok(Self { graph: Graph::connect(config.clone())?.into(), config }));
        opened.map_err(|cause| errors::translate(endpoint, None, cause))
    }

    pub fn graph(&self) -> MutexGuard<'_, Graph> {
        self.graph.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closes the idle connections now, and the others when their transactions end. neo4rs resets a connection
    /// only when it next uses it, and until then a failed transaction stays on the server.
    pub fn renew(&self) {
        if let Ok(graph) = Graph::connect(self.config.clone()) {
            *self.graph() = graph;
        }
    }
}
