//! What rows become: nodes of a label, or relationships of a type.
//!
//! `nodes` and `relationships` each implement [`LoadTarget`]. Both learn the stored types from
//! `stored_values`, and give the lanes a [`WriteStatement`].

mod interface;
mod nodes;
mod owner_query;
mod relationships;
mod stored_values;
mod writer;

pub use self::interface::LoadTarget;
pub use self::owner_query::OwnerQuery;
pub use self::stored_values::{StoredKey, StoredValues, single_types};
pub use self::writer::WriteStatement;
use super::Options;
use crate::db::Db;
use crate::error::Result;

/// Chooses the target that the options name, and checks the options against what is stored.
pub async fn open<'a>(db: &'a Db, options: &'a Options) -> Result<Box<dyn LoadTarget + 'a>> {
    Ok(match &options.ends {
        None => Box::new(nodes::NodeTarget::new(db, options).await?),
        Some(ends) => Box::new(relationships::RelationshipTarget::new(db, options, ends).await?),
    })
}
