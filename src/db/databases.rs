//! One pool for each database that a process uses.

use std::collections::HashMap;

use tokio::sync::Mutex;

use super::database::Db;
use super::endpoint::Endpoint;
use crate::error::Result;

/// The pools for the databases of one server. Each is connected when it is first asked for.
pub struct Databases {
    server: Endpoint,
    pools: Mutex<HashMap<Option<String>, Db>>,
}

impl Databases {
    /// Prepares to use `server`, without opening a socket yet.
    pub fn on(server: Endpoint) -> Self {
        Self { server, pools: Mutex::default() }
    }

    /// The pool for `database`. `None` means the connection's own database.
    pub async fn get(&self, database: Option<&str>) -> Result<Db> {
        let mut pools = self.pools.lock().await;
        let key = database.map(String::from);
        if !pools.contains_key(&key) {
            pools.insert(key.clone(), Db::connect(&self.server.in_database(database)).await?);
        }
        Ok(pools[&key].clone())
    }
}
