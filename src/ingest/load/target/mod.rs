//! What rows become: nodes of a label, or relationships of a type.

mod nodes;
mod relationships;

use async_trait::async_trait;

use super::Options;
use super::deal::Locks;
use super::reader::Row;
use super::report::Property;
use super::types::Type;
use crate::cypher::{Query, Value};
use crate::db::{Db, Outcome};
use crate::error::{Error, Result};
use crate::ingest::compare;
use crate::ingest::label::Label;

#[async_trait]
pub trait Target: Sync + Send {
    /// The tenant's id, as it is stored.
    fn tenant(&self) -> Option<Value>;

    /// For each of the options' key columns, the types that the database has for it.
    async fn key_types(&self) -> Result<Vec<Vec<Type>>>;

    /// Makes the database ready; in a dry run, only finds out whether it could.
    async fn prepare(&self, properties: &[Property]) -> Result<()>;

    /// `None` if a dry run has nothing to ask the database.
    fn writer(&self, properties: &[Property]) -> Result<Option<Writer>>;

    async fn finish(&self) -> Result<()>;

    /// The nodes of the label, or the relationships of the type, of all tenants.
    async fn total(&self) -> Result<u64>;
}

pub struct Writer {
    /// Takes a batch as `$columns`, a list for each of a row's values, and returns the rows that it refuses.
    pub query: Query,
    pub locks: Locks,
    /// The labels and keys of a relationship's ends.
    ends: Vec<(String, Vec<String>)>,
}

pub async fn open<'a>(db: &'a Db, options: &'a Options) -> Result<Box<dyn Target + 'a>> {
    Ok(match &options.ends {
        None => Box::new(nodes::Nodes::new(db, options).await?),
        Some(ends) => Box::new(relationships::Relationships::new(db, options, ends).await?),
    })
}

impl Writer {
    pub fn refusals<'r>(&self, rows: &'r [Row], outcome: &Outcome) -> Result<Vec<(&'r Row, Error)>> {
        let mut refusals = Vec::new();
        for refused in &outcome.rows {
            let (row, starts, ends): (usize, u64, u64) =
                (refused.get("row")?, refused.get("starts")?, refused.get("ends")?);
            let (end, found, first) =
                if starts == 1 { (1, ends, self.ends[0].1.len()) } else { (0, starts, 0) };
            let (label, keys) = &self.ends[end];
            let pairs =
                keys.iter().zip(&rows[row].values[first..]).map(|(key, value)| format!("{key} = {value}"));
            let key = Vec::from_iter(pairs).join(", ");
            let reason = match found {
                0 => Error::usage(format!("no `{label}` has {key}")).hint("load the nodes first"),
                _ => Error::usage(format!("several `{label}` nodes have {key}"))
                    .hint("add --tenant, or name the whole key by repeating --from or --to"),
            };
            refusals.push((&rows[row], reason));
        }
        Ok(refusals)
    }
}

/// The types that stored nodes have for a key.
async fn stored_types(label: &Label<'_>, key: &str) -> Result<Vec<Type>> {
    distinct_types(key, &label.sample(key, 1_000).await?)
}

fn distinct_types(key: &str, values: &[Value]) -> Result<Vec<Type>> {
    compare::load::check_is_writable(key, values)?;
    let mut types = Vec::new();
    for kind in values.iter().filter_map(Type::of) {
        if !types.contains(&kind) {
            types.push(kind);
        }
    }
    Ok(types)
}
