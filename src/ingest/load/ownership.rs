//! Looks up every row before any is written, and refuses a load that would touch another tenant's data.

use super::options::Options;
use super::reader::{MappedRow, Reader};
use super::source;
use super::target::OwnerQuery;
use crate::cypher::Value;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::process::blocking;
use crate::text::shown;

/// Asks each of `queries` about all the reader's rows, and returns the reader at its first row again.
pub async fn check(db: &Db, options: &Options, queries: &[OwnerQuery], mut reader: Reader) -> Result<Reader> {
    if queries.is_empty() {
        return Ok(reader);
    }
    let batch_size = options.batch_size;
    loop {
        let rows;
        (reader, rows) = blocking(move || {
            let rows: Result<Vec<_>> = reader.by_ref().take(batch_size).collect();
            (reader, rows)
        })
        .await?;
        let rows = rows?;
        let tenants: Vec<_> = rows.iter().map(|row| tenant_of(row, &reader, options)).collect();
        for OwnerQuery { query, places, subject } in queries {
            let column = |&place: &usize| rows.iter().map(|row| &row.values[place]).collect::<Value>();
            let query = (query.clone().with_list("columns", places.iter().map(column)))
                .with_list("tenants", tenants.iter().map(Option::as_ref));
            if let Some(found) = db.read(&query).await?.first() {
                let at: usize = found.get("row")?;
                let key: Value = places.iter().map(|&place| &rows[at].values[place]).collect();
                let owner = shown(&found.value("owner")?.plain());
                let problem = format!("the {subject} with the key {key} belongs to the tenant {owner}");
                return Err(source::place(
                    refusal(&problem, tenants[at].as_deref()),
                    &reader.name,
                    rows[at].line,
                ));
            }
        }
        if rows.len() < batch_size {
            reader.rewind()?;
            return Ok(reader);
        }
    }
}

/// The tenant that the flag or the row names, as text.
fn tenant_of(row: &MappedRow, reader: &Reader, options: &Options) -> Option<String> {
    let of_flag = options.tenant.iter().map(|tenant| &tenant.id);
    let of_row = reader.mapping.tenant_fields.iter().map(|&field| &row.values[field]);
    of_flag.chain(of_row).find(|tenant| **tenant != Value::Null).map(Value::plain)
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
