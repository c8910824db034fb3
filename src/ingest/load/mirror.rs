//! Finds the nodes or relationships whose rows have left the source, and deletes them once the other rows are written.

use std::collections::BTreeMap;

use super::keys::{self, Keys};
use super::options::{Mirror, Options};
use super::target::LoadTarget;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::publish::guard::Shrinkage;
use crate::text::{self, shown};

const DELETED_AT_ONCE: usize = 1_000;

/// What is stored, and no longer in the source.
#[derive(Default)]
pub struct Missing {
    /// The element id and the key of each.
    items: Vec<(String, Vec<Value>)>,
    deletion: Option<Query>,
    /// How many rows the source has for each tenant.
    pub sizes: BTreeMap<String, u64>,
}

/// How many of one tenant's nodes or relationships are stored, and how many of them are missing.
#[derive(Default)]
struct Tally {
    stored: u64,
    missing: u64,
}

/// Compares what is stored with the source's `keys`. Fails if a tenant would be left with too little.
pub async fn find(db: &Db, options: &Options, target: &dyn LoadTarget, keys: Keys) -> Result<Missing> {
    let Some(mirror) = &options.mirror else { return Ok(Missing::default()) };
    if keys.has_unknown {
        tracing::warn!("nothing is deleted, since a rejected row is too malformed to show its key");
        return Ok(Missing::default());
    }
    // With one tenant for all rows, the query finds only that tenant's.
    let fixed = target.tenant().map(|id| id.plain());
    let mut sizes = keys.tenants;
    if let Some(tenant) = &fixed {
        sizes = [(tenant.clone(), sizes.values().sum())].into();
    }
    // A tenant that has no row may well be another source's, so its data is left alone, unless it was asked for.
    let column = options.tenant_column.as_ref().filter(|_| fixed.is_none());
    let is_mirrored = |owner: &str| {
        sizes.contains_key(owner)
            || column.map_or(owner.is_empty() && sizes.is_empty(), |column| {
                column.only.is_some() && column.takes(owner)
            })
    };

    let (mut items, mut tallies) = (Vec::new(), BTreeMap::<String, Tally>::new());
    let compare = |row: crate::db::Row| {
        let owner = fixed.clone().map_or_else(|| row.get("owner"), Ok)?;
        let key = row.value("key")?.into_items();
        // No row can have such a key, or it cannot be compared here.
        if key.iter().any(|part| matches!(part, Value::Null | Value::Opaque(_))) {
            return Ok(());
        }
        let is_missing = is_mirrored(&owner) && keys.hashes.binary_search(&keys::hash(&key)).is_err();
        let tally = tallies.entry(owner).or_default();
        tally.stored += 1;
        if is_missing {
            tally.missing += 1;
            items.push((row.get("id")?, key));
        }
        Ok(())
    };
    db.each(&target.stored_keys_query(false)?, compare).await?;

    for (owner, tally) in &tallies {
        if tally.missing > 0 && !mirror.force {
            judge(options, mirror, owner, tally, sizes.get(owner).copied().unwrap_or(0))?;
        } else if !is_mirrored(owner)
            && mirror.sizes.contains_key(owner)
            && column.is_none_or(|column| column.takes(owner))
        {
            tracing::warn!(
                "no row is of the tenant {}, so nothing of its is deleted; with --tenant and --force it would be",
                shown(owner)
            );
        }
    }
    Ok(Missing { items, deletion: Some(target.stored_keys_query(true)?), sizes })
}

/// Fails if one tenant's `rows` are too few beside what it has had.
fn judge(options: &Options, mirror: &Mirror, owner: &str, tally: &Tally, rows: u64) -> Result<()> {
    let recent = mirror.sizes.get(owner).map_or(&[][..], Vec::as_slice);
    let shrinkage = Shrinkage::new(options.name.clone(), tally.stored, recent, rows);
    if rows > 0 && shrinkage.objection(0).is_none() {
        return Ok(());
    }
    let whose = if owner.is_empty() { String::new() } else { format!(" of the tenant {}", shown(owner)) };
    let stored = text::plural(tally.stored, if options.ends.is_some() { "relationship" } else { "node" });
    Err(Error::failed(format!(
        "nothing is loaded, since `delete_missing` would delete {} of the {stored} of {}{whose}, for which it has {}",
        text::count(tally.missing),
        shown(&options.name),
        text::plural(rows, "row"),
    ))
    .hint("is the export cut short, or still being written? If so many rows have left, pass --force"))
}

impl Missing {
    pub fn count(&self) -> u64 {
        self.items.len() as u64
    }

    /// Deletes them, and returns how many were still there.
    pub async fn delete(&self, db: &Db) -> Result<u64> {
        let Some(deletion) = &self.deletion else { return Ok(0) };
        let mut deleted = 0;
        for batch in self.items.chunks(DELETED_AT_ONCE) {
            let missing =
                batch.iter().map(|(id, key)| Value::map([("id", id.into()), ("key", key.iter().collect())]));
            for row in db.write(&deletion.clone().with_list("missing", missing)).await?.rows {
                deleted += row.get::<u64>("deleted")?;
            }
        }
        Ok(deleted)
    }
}
