//! What a load asks of its nodes or relationships.

use async_trait::async_trait;

use super::stored_values::StoredKey;
use super::writer::WriteStatement;
use crate::cypher::Value;
use crate::error::Result;
use crate::ingest::load::report::Property;
use crate::ingest::load::types::StoredTypes;

/// What rows are loaded into: the nodes of one label, or the relationships of one type.
#[async_trait]
pub trait LoadTarget: Sync + Send {
    /// The tenant's id, as it is stored.
    fn tenant(&self) -> Option<Value>;

    /// For each of the options' key columns, what the database has for it.
    async fn stored_keys(&self) -> Result<Vec<StoredKey>>;

    /// The types of the other properties, as a sample shows them.
    async fn stored_types(&self) -> Result<StoredTypes>;

    /// Makes the database ready; in a dry run, only finds out whether it could.
    async fn prepare(&self, properties: &[Property]) -> Result<()>;

    /// The statement that writes a batch, or `None` if this is a dry run that has nothing to ask the
    /// database.
    fn writer(&self, properties: &[Property]) -> Result<Option<WriteStatement>>;

    /// Does what is left once all rows are written, such as building indexes.
    async fn finish(&self) -> Result<()>;

    /// Counts the nodes of the label, or the relationships of the type, over all tenants.
    async fn total(&self) -> Result<u64>;
}
