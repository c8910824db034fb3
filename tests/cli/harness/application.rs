//! Another client of the database, whose open transaction holds a run up at a place of the test's choosing.

use neo4rs::{ConfigBuilder, Graph, Txn};
use tokio::runtime::Runtime;

use super::{Server, until};

/// The locks last until it is released or dropped.
pub struct Locks {
    transaction: Txn,
    runtime: Runtime,
}

impl Server {
    /// Locks the nodes that `pattern`, such as `(n:Delivery {id: 0})`, calls `n`.
    pub fn lock(&self, pattern: &str) -> Locks {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let transaction = runtime.block_on(async {
            let config = ConfigBuilder::new().uri(&self.uri).user("neo4j").password(&self.password);
            let mut transaction = Graph::connect(config.build().unwrap()).unwrap().start_txn().await.unwrap();
            transaction.run(format!("MATCH {pattern} SET n.locked = true").as_str()).await.unwrap();
            transaction
        });
        Locks { transaction, runtime }
    }

    /// Returns once at least `count` transactions wait for a lock.
    #[track_caller]
    pub fn await_blocked(&self, count: u64) {
        let blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN count(*)";
        until(120, || self.value(blocked).as_u64() >= Some(count));
    }
}

impl Locks {
    pub fn release(self) {
        self.runtime.block_on(self.transaction.rollback()).unwrap();
    }
}
