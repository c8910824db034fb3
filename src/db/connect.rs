//! Reaches a database, or the one member of a cluster that takes its writes.

use std::time::Duration;

use neo4rs::Operation;

use super::database::Db;
use super::endpoint::Endpoint;
use super::errors;
use crate::cypher::templates::runner;
use crate::error::{Error, Result};

const CONNECT_WITHIN: Duration = Duration::from_secs(8);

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

    /// Returns a pool whose connections all reach one server. In a cluster that is the database's present
    /// leader.
    pub async fn one_member(&self) -> Result<Self> {
        if !self.endpoint().is_routed() {
            return Ok(self.clone());
        }
        let asked = runner("leader")
            .with("address", self.endpoint().address())
            .with("database", self.endpoint().database.as_ref());
        let rows = self.read(&asked).await?;
        let leader = rows
            .first()
            .ok_or_else(|| Error::later(format!("{} has no leader at the moment", self.endpoint())))?;
        Self::open(self.endpoint().direct(Some(&leader.get::<String>("address")?)))
    }
}
