//! Decides when a built-in step is read through `Query::packed`, which is faster but gathers all rows in the
//! server's heap.

use std::time::Duration;

use serde_json::json;

use super::context::Context;
use super::shared::Run;
use super::step::SELECT;
use crate::coordination::Hold;
use crate::cypher::templates::built_in;
use crate::cypher::{Columns, Query};
use crate::db::{self, Cursor};
use crate::error::Result;
use crate::project::Extent;

const FEWEST_ROWS: u64 = 50_000;
const BYTES_A_ROW: u64 = 300;
/// A job without GDS has no gate at which to reserve heap, so it takes little.
const MOST_UNRESERVED_BYTES: u64 = 90 << 20;

impl Context {
    /// Reserves heap for packing the selection. Returns `None` unless the number of rows is known and large,
    /// and heap is plentiful.
    pub async fn room_to_pack(&self) -> Result<Option<Hold>> {
        let Run { session, gate, .. } = &*self.run;
        let is_whole = matches!(self.target.region.extent, Extent::Everything) && !self.is_edited(SELECT);
        if !is_whole || session.connections.servers.gds.is_some() {
            return Ok(None);
        }
        let Some(gate) = gate else { return Ok(None) };
        let counting = built_in("runner/count_tenant", self.target.variables())?.query();
        let rows: u64 = self.data.read_one(&counting.with_all(&self.target.provided()), "nodes").await?;
        if rows < FEWEST_ROWS || gate.free().await? < 4 * rows * BYTES_A_ROW {
            return Ok(None);
        }
        Ok(gate.admit(self.scope.owner(), rows * BYTES_A_ROW, Duration::ZERO).await.ok())
    }

    /// How many pieces of work of this size the GDS server has the cores and the free heap for.
    pub async fn how_many_fit(&self, bytes: u64) -> Result<usize> {
        let Some(gate) = &self.run.gate else { return Ok(1) };
        Ok(((gate.free().await? / bytes.max(1)) as usize).min(gate.cores()))
    }

    /// Opens a cursor on a step's rows, packed if that is worthwhile. The built-in form of the step must
    /// return `columns` for some nodes of `label`.
    pub async fn cursor(&self, step: &str, query: &Query, label: &str, columns: Columns) -> Result<Cursor> {
        let counting = built_in("runner/count", json!({ "label": label }))?.query();
        let worthwhile = FEWEST_ROWS..=MOST_UNRESERVED_BYTES / BYTES_A_ROW;
        if !self.is_edited(step) && worthwhile.contains(&self.data.read_one(&counting, "nodes").await?) {
            match self.data.cursor(&query.packed(columns)?).await {
                Err(error) if db::is_out_of_memory(&error) => tracing::debug!("not packed after: {error}"),
                opened => return opened,
            }
        }
        self.data.cursor(query).await
    }
}
