//! Looks up every row before any is written, and refuses a load that would touch another tenant's data.

use std::sync::Arc;

use futures_util::TryStreamExt;

use super::options::Options;
use super::reader::{Extent, MappedRow, Reader};
use super::target::OwnerQuery;
use crate::cypher::Value;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::text::shown;

/// Asks each of `queries` about all the rows that are to be written.
pub async fn check(db: &Db, options: &Options, queries: &[OwnerQuery], reader: &Arc<Reader>) -> Result<()> {
    if queries.is_empty() {
        return Ok(());
    }
    let lookup = Lookup { db, options, queries, tenant_fields: &reader.mapping.tenant_fields };
    let mut batches = reader.batches(Extent::ToWrite, options.batch_size);
    while let Some(rows) = batches.try_next().await? {
        lookup.check(&rows).await?;
    }
    Ok(())
}

/// What the lookups of all batches share.
struct Lookup<'a> {
    db: &'a Db,
    options: &'a Options,
    queries: &'a [OwnerQuery],
    /// The places among a row's values that hold its tenant.
    tenant_fields: &'a [usize],
}

impl Lookup<'_> {
    /// Fails for the first of `rows` that finds another tenant's data.
    async fn check(&self, rows: &[MappedRow]) -> Result<()> {
        let tenants: Vec<_> = rows.iter().map(|row| self.tenant_of(row)).collect();
        for OwnerQuery { query, places, subject } in self.queries {
            let column = |&place: &usize| rows.iter().map(|row| &row.values[place]).collect::<Value>();
            let query = (query.clone().with_list("columns", places.iter().map(column)))
                .with_list("tenants", tenants.iter().map(Option::as_ref));
            if let Some(found) = self.db.read(&query).await?.first() {
                let at: usize = found.get("row")?;
                let key: Value = places.iter().map(|&place| &rows[at].values[place]).collect();
                let owner = shown(&found.value("owner")?.plain());
                let problem = format!("the {subject} with the key {key} belongs to the tenant {owner}");
                return Err(rows[at].place.blame(refusal(&problem, tenants[at].as_deref())));
            }
        }
        Ok(())
    }

    /// The tenant that the flag or the row names, as text.
    fn tenant_of(&self, row: &MappedRow) -> Option<String> {
        let of_flag = self.options.tenant.iter().map(|tenant| &tenant.id);
        let of_row = self.tenant_fields.iter().map(|&field| &row.values[field]);
        of_flag.chain(of_row).find(|tenant| **tenant != Value::Null).map(Value::plain)
    }
}

fn refusal(problem: &str, tenant: Option<&str>) -> Error {
    match tenant {
        Some(tenant) => Error::usage(format!("{problem}, and the row to {}; nothing was loaded", shown(tenant))).hint(
            "correct the row; if tenants may share a key, replace the constraint on the key alone with one that \
             includes the tenant, and load with --tenant or --tenant-column",
        ),
        None => Error::usage(format!("{problem}, and the row names no tenant; nothing was loaded"))
            .hint("say whose rows these are: add --tenant NAME, or --tenant-column COLUMN"),
    }
}
