//! GDS's catalog of graphs, which other runs change while it is read.

use std::time::Duration;

use super::activity::Graph;
use crate::cypher::Query;
use crate::cypher::templates::runner;
use crate::db::{Db, Row, retrying_when};
use crate::error::Result;

/// Lists the graphs in the catalog that this account can see.
pub async fn graphs(db: &Db) -> Result<Vec<Graph>> {
    ask(db, &runner("graphs")).await?.iter().map(Row::to).collect()
}

/// The bytes of heap that a graph holds, or 0 if it has been dropped meanwhile. GDS walks the whole graph for
/// this.
pub async fn size(db: &Db, graph: &Graph) -> Result<u64> {
    let rows = ask(db, &runner("graph_size").with("graph", &graph.name)).await?;
    rows.iter().map(|row| row.get::<u64>("bytes")).sum()
}

/// Drops a graph, if it still exists. An empty `database` means the connection's database.
pub async fn drop_graph(db: &Db, name: &str, database: &str) -> Result<()> {
    ask(db, &runner("drop_graph").with("graph", name).with("database", database)).await.map(drop)
}

/// Runs a statement on the catalog, with retries. GDS describes a graph without locking it, and throws if
/// someone adds to that graph at the same moment.
async fn ask(db: &Db, query: &Query) -> Result<Vec<Row>> {
    retrying_when(
        |error| error.has_code("ProcedureCallFailed"),
        Duration::from_millis(150),
        || db.read(query),
    )
    .await
}
