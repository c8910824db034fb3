//! The connections and the memory gate that all runs of one process share.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};

use crate::coordination::Gate;
use crate::db::{Databases, Db, Endpoint, Servers};
use crate::error::Result;

/// The connection pools, memory gates and limit on concurrent regions that all runs of one process share.
pub struct Connections {
    pub servers: Servers,
    pub databases: Databases,
    /// The connection to the GDS server for each database, by the database's name.
    gds: Mutex<HashMap<Option<String>, Db>>,
    /// The gate of each GDS server, by its address. All databases on a server share its heap.
    gates: Mutex<HashMap<String, Arc<Gate>>>,
    slots: Semaphore,
    /// The bytes that the built-in estimates have returned, by their statement and its parameters.
    pub(super) estimates: Mutex<HashMap<String, u64>>,
}

impl Connections {
    /// Creates connections without a limit on concurrent regions. No socket is opened yet.
    pub fn to(servers: Servers) -> Arc<Self> {
        Self::for_regions(servers, Semaphore::MAX_PERMITS)
    }

    /// Like `to`, but no more than `most` regions run at once, however many runs there are.
    pub fn for_regions(servers: Servers, most: usize) -> Arc<Self> {
        let databases = Databases::on(servers.data.clone());
        Arc::new(Self {
            servers,
            databases,
            gds: Mutex::default(),
            gates: Mutex::default(),
            slots: Semaphore::new(most),
            estimates: Mutex::default(),
        })
    }

    /// The GDS server of a database, and the gate to its heap.
    pub(super) async fn gds(&self, database: Option<&str>, budget: Option<u64>) -> Result<(Db, Arc<Gate>)> {
        let mut known = self.gds.lock().await;
        let key = database.map(String::from);
        if !known.contains_key(&key) {
            known.insert(
                key.clone(),
                connect_gds(&self.databases.get(database).await?, self.servers.gds.as_ref()).await?,
            );
        }
        let gds = known[&key].clone();
        let mut gates = self.gates.lock().await;
        let address = gds.endpoint().address();
        if !gates.contains_key(&address) {
            gates.insert(address.clone(), Arc::new(Gate::new(gds.clone(), budget).await?));
        }
        Ok((gds, gates[&address].clone()))
    }

    /// Waits until one more region may run.
    pub(super) async fn slot(&self) -> Option<SemaphorePermit<'_>> {
        self.slots.acquire().await.ok()
    }
}

/// Connects to the GDS server. Every connection reaches the same cluster member, since only that one holds
/// the graphs.
pub async fn connect_gds(data: &Db, elsewhere: Option<&Endpoint>) -> Result<Db> {
    let gds = match elsewhere {
        Some(endpoint) => Db::connect(endpoint).await?.one_member().await?,
        None => data.one_member().await?,
    };
    gds.require_gds().await?;
    Ok(gds)
}
