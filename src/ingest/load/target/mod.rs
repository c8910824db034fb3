//! What rows become: nodes of a label, or relationships of a type.

mod interface;
mod nodes;
mod relationships;
mod stored_values;
mod writer;

pub use self::interface::Target;
pub use self::stored_values::StoredKey;
pub use self::writer::Writer;
use super::Options;
use crate::db::Db;
use crate::error::Result;

pub async fn open<'a>(db: &'a Db, options: &'a Options) -> Result<Box<dyn Target + 'a>> {
    Ok(match &options.ends {
        None => Box::new(nodes::Nodes::new(db, options).await?),
        Some(ends) => Box::new(relationships::Relationships::new(db, options, ends).await?),
    })
}
