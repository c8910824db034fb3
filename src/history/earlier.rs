//! Finds the value that a region last gave to a key, for nodes that have lost theirs.

use rayon::slice::ParallelSliceMut;

use super::log::Log;
use crate::cypher::Value;
use crate::db::Db;
use crate::error::Result;
use crate::results::{Shape, packed};

/// How many entries are searched. A node that has been away for longer is taken for a new one.
const ENTRIES: usize = 8;

/// Returns the last value of each packed key, in their order. It is null for a node that was considered and got none, and `None`
/// for one that the history does not know.
pub async fn last_values(
    db: &Db,
    region_key: &str,
    shape: &Shape,
    keys: &[&[u8]],
) -> Result<Vec<Option<Value>>> {
    let mut values = vec![None; keys.len()];
    if keys.is_empty() {
        return Ok(values);
    }
    let mut log = Log::read(db, region_key, ENTRIES).await?;
    // What a restore has undone must not come back.
    if let Some(restore) = log.entries.iter().position(|entry| entry.about.restores.is_some()) {
        log.entries.truncate(restore + 1);
    }
    let mut sought: Vec<_> = keys.iter().copied().zip(0..).collect();
    sought.par_sort_unstable();
    let shelf = log.shelf(ENTRIES).await?;
    for (place, entry) in log.entries.iter().enumerate() {
        let mut pages = entry.pages.clone();
        pages.retain(|name, _| *name == shape.sheet_name());
        for sheet in shelf.sheets(&log.page_prefix(place), &pages)?.values() {
            let mut rows = sheet.rows().peekable();
            sought.retain(|&(key, at): &(&[u8], usize)| {
                while rows.next_if(|row| row.0 < key).is_some() {}
                values[at] = rows.peek().filter(|row| row.0 == key).and_then(|row| row.1).map(packed::unpack);
                values[at].is_none()
            });
        }
    }
    Ok(values)
}
