//! Decides when a built-in step is read through `Query::packed`, which is faster but gathers all rows in the
//! server's heap.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::context::Context;
use super::session::Session;
use super::step::{Declaration, SELECT};
use crate::coordination::{Gate, Hold};
use crate::cypher::templates::built_in;
use crate::cypher::{Columns, Query};
use crate::db::{self, Cursor, Row};
use crate::error::Result;
use crate::project::{Extent, Target};

const FEWEST_ROWS: u64 = 50_000;
/// Each share searches the whole index, so more of them, side by side or in rounds, would gain little.
const MOST_SHARES: usize = 4;
const MOST_ROUNDS: u64 = 4;
const BYTES_A_ROW: u64 = 300;
/// A job without GDS has no gate at which to reserve heap, so it takes little.
const MOST_UNRESERVED_BYTES: u64 = 90 << 20;

/// Heap that is reserved for packing some rows.
pub struct Room {
    pub hold: Hold,
    /// The rows must be read in so many equal rounds, one after the other.
    rounds: usize,
}

impl Context {
    /// The gate to the heap of the server that holds the data. There is none if GDS runs elsewhere, or not at all.
    pub(super) async fn gate_of_the_data(&self) -> Option<Arc<Gate>> {
        let Session { connections, project, tenant, .. } = &*self.run.session;
        if connections.servers.gds.is_some() {
            return None;
        }
        let budget = project.config.memory_budget.map(|size| size.as_u64());
        connections.gds(tenant.database.as_deref(), budget).await.ok().map(|(_, gate)| gate)
    }

    /// Reserves heap for packing so many rows, in as few rounds as take only a quarter of the free heap. Returns `None` if
    /// the rows are few, or need more than `most_rounds`.
    pub(super) async fn room_for_rows(&self, rows: u64, most_rounds: u64) -> Result<Option<Room>> {
        if rows < FEWEST_ROWS {
            return Ok(None);
        }
        let Some(gate) = self.gate_of_the_data().await else { return Ok(None) };
        let rounds = (4 * rows * BYTES_A_ROW).div_ceil(gate.free().await?.max(1));
        if rounds > most_rounds {
            return Ok(None);
        }
        let hold = gate.admit(self.scope.owner(), rows * BYTES_A_ROW / rounds, Duration::ZERO).await.ok();
        Ok(hold.map(|hold| Room { hold, rounds: rounds as usize }))
    }

    /// Whether the selection is the built-in one of all the tenant's nodes.
    pub fn selects_all(&self) -> bool {
        matches!(self.target.region.extent, Extent::Everything) && !self.is_edited(SELECT)
    }

    /// Reads the built-in selection of all the tenant's nodes, packed, in shares side by side. The rows come in no order. This
    /// fails with a type error if some node's position is not a geographic point.
    pub async fn each_in_shares(
        &self,
        room: &Room,
        columns: Columns,
        mut take: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let target = Target { is_read_in_shares: true, ..self.target.clone() };
        let declaration = Declaration::new(SELECT).takes(&[("shares", "INTEGER"), ("share", "INTEGER")]);
        let query = declaration.render(&self.run.session.project, &target)?.query.packed(columns)?;
        let lanes = self.run.gate.as_ref().map_or(1, |gate| gate.cores().clamp(1, MOST_SHARES));
        let shares = lanes * room.rounds;
        let mut count = 0;
        let mut take_and_count = |row| {
            count += 1;
            take(row)
        };
        for first in (0..shares).step_by(lanes) {
            let queries =
                (first..first + lanes).map(|share| query.clone().with("shares", shares).with("share", share));
            self.data.each_of(queries, &mut take_and_count).await?;
        }
        self.count_rows(SELECT, count);
        Ok(())
    }

    /// Reserves heap for packing the selection, if the number of its rows is known.
    pub async fn room_to_pack(&self) -> Result<Option<Room>> {
        if !self.selects_all() {
            return Ok(None);
        }
        let counting = built_in("runner/count_tenant", self.target.variables())?.query();
        let rows = self.data.read_one(&counting.with_all(&self.target.provided()), "nodes").await?;
        self.room_for_rows(rows, MOST_ROUNDS).await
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
