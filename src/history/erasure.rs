//! Takes things out of the history: entries that have expired, one key, or everything.

use std::time::Duration;

use serde_json::json;

use super::belongings::Belongings;
use super::entry::{self, Pages};
use super::log::Log;
use super::pages::{self, Shelf};
use super::story::names_key;
use crate::coordination::{Lease, Ledger, migration};
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::Result;
use crate::results::Shape;

/// Deletes a ledger's results that were replaced longer ago than `keep`. The present one therefore always stays, and
/// so does the one before it until the present one is that old.
pub async fn expire(db: &Db, ledger: &Ledger, keep: Duration) -> Result<()> {
    const A_THOUSAND_YEARS: u64 = 1_000 * 365 * 86_400;
    match delete(db, &ledger.prefix(), Some(keep.as_secs().min(A_THOUSAND_YEARS))).await {
        // Another run has deleted the same entries.
        Err(error) if error.has_code("EntityNotFound") => Ok(()),
        outcome => outcome.map(drop),
    }
}

/// Deletes the entries and belongings under a prefix that were replaced so many seconds ago, or all of them. Returns
/// the number of entries.
async fn delete(db: &Db, prefix: &str, seconds: Option<u64>) -> Result<u64> {
    let about = |file| runner(file).with("prefix", prefix).with("seconds", seconds);
    db.write(&about("history/expire_belongings")).await?;
    let mut total = 0;
    loop {
        match db.write(&about("history/expire")).await?.get::<u64>("deleted")? {
            0 => return Ok(total),
            deleted => total += deleted,
        }
    }
}

/// Deletes the whole history of the lease's region, and returns how many entries it had.
pub async fn forget_all(db: &Db, lease: &Lease) -> Result<u64> {
    // A region in format 1 would go on listing its stored result.
    migration::migrated(db, lease).await?;
    let entries = delete(db, &lease.key, None).await?;
    lease.write(db, &pages::dropping(&[(lease.key.clone(), &Pages::new())])).await?;
    Ok(entries)
}

/// Takes every row that has this key out of the history of the lease's region, and returns how many there were.
pub async fn forget_key(db: &Db, lease: &Lease, key: &str) -> Result<u64> {
    let log = Log::read(db, &lease.key, usize::MAX).await?;
    let stored = log.shelf(usize::MAX).await?;
    let mut forgotten = 0;
    for (place, entry) in log.entries.iter().enumerate() {
        let prefix = log.page_prefix(place);
        let mut sheets = stored.sheets(&prefix, &entry.pages)?;
        let before = forgotten;
        for (_, sheet) in sheets.iter_mut().filter(|(name, _)| !Shape::names_groups(name)) {
            let rows = sheet.rows().count();
            *sheet = sheet.rows().filter(|(name, _)| !names_key(name, key)).collect();
            forgotten += (rows - sheet.rows().count()) as u64;
        }
        if forgotten > before {
            let mut shelf = Shelf::default();
            let pages = shelf.add(&prefix, &sheets, &entry.pages);
            for storing in shelf.storing() {
                lease.write(db, &storing).await?;
            }
            let rewriting = runner("history/rewrite").with("key", entry::key(&lease.key, entry.number));
            lease.write(db, &rewriting.with("pages", json!(pages).to_string())).await?;
        }
    }

    // Pages that no entry lists, such as those which a killed run stored ahead, may hold the key too.
    let log = Log::read(db, &lease.key, usize::MAX).await?;
    let mut kept: Vec<_> =
        log.entries.iter().enumerate().map(|(at, entry)| (log.page_prefix(at), &entry.pages)).collect();
    let no_pages = Pages::new();
    kept.push((lease.key.clone(), &no_pages));
    lease.write(db, &pages::dropping(&kept)).await?;

    let mut belongings = Belongings::read(db, &lease.key).await?;
    for group in &mut belongings {
        let links = group.links.len();
        group.links.retain(|link| link.identity.values().all(|value| value.plain() != key));
        forgotten += (links - group.links.len()) as u64;
    }
    lease.write(db, &Belongings::storing(&belongings, &lease.key, false)).await?;
    Ok(forgotten)
}
