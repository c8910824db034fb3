//! Brings a region's stored state to the present format, once, under its lease. Other code then knows one format.

use super::lease::Lease;
use super::ledger::{FORMAT, RegionState, check_format};
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::Result;

/// Runs each statement of `queries/runner/migrations/` that the region has not had, and returns the region's state.
pub async fn migrated(db: &Db, lease: &Lease) -> Result<RegionState> {
    let found = RegionState::read(db, &lease.key).await?;
    check_format(found.format)?;
    if found.format == FORMAT {
        return Ok(found);
    }
    for format in found.format.max(1) + 1..=FORMAT {
        lease.write(db, &runner(&format!("migrations/{format}")).with("key", &lease.key)).await?;
    }
    RegionState::read(db, &lease.key).await
}
