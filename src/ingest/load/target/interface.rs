//! What a load asks of its nodes or relationships.

use async_trait::async_trait;

use super::owner_query::OwnerQuery;
use super::stored_values::{StoredKey, StoredValues};
use super::writer::WriteStatement;
use crate::cypher::{Query, Value};
use crate::error::Result;
use crate::ingest::load::report::Property;

/// What rows are loaded into: the nodes of one label, or the relationships of one type.
#[async_trait]
pub trait LoadTarget: Sync + Send {
    /// The tenant's id, as it is stored.
    fn tenant(&self) -> Option<Value>;

    /// For each of the options' key columns, what the database has for it.
    async fn stored_keys(&self) -> Result<Vec<StoredKey>>;

    /// Samples the properties of the first nodes or relationships, or of the first that have one of `names`.
    async fn stored_values(&self, names: Option<&[&str]>) -> Result<StoredValues>;

    /// The lookups by which one of that many `rows` could reach another tenant's data.
    async fn owner_queries(&self, properties: &[Property], rows: u64) -> Result<Vec<OwnerQuery>>;

    /// Makes the database ready; in a dry run, only finds out whether it could.
    async fn prepare(&self, properties: &[Property]) -> Result<()>;

    /// The statement that writes a batch, or `None` if this is a dry run that has nothing to ask the
    /// database.
    fn writer(&self, properties: &[Property]) -> Result<Option<WriteStatement>>;

    /// For relationships, a statement that refuses the same rows as the writer, and only reads.
    fn finder(&self, _properties: &[Property]) -> Result<Option<WriteStatement>> {
        Ok(None)
    }

    /// The query that reads the key of each node or relationship, or that `deletes` some of them.
    fn stored_keys_query(&self, deletes: bool) -> Result<Query>;

    /// Does what is left once all rows are written, such as building indexes.
    async fn finish(&self) -> Result<()>;

    /// Counts the nodes of the label, or the relationships of the type, over all tenants.
    async fn total(&self) -> Result<u64>;
}
