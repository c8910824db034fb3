//! What every source of rows can do.

use super::input::Input;
use crate::error::Result;
use crate::ingest::load::types::Type;

pub trait Source: Send {
    fn input(&mut self) -> &mut Input;

    fn columns(&self) -> &[String];

    /// `None` if the cells have to show it.
    fn known(&self, _column: usize) -> Option<Known> {
        None
    }

    /// It hints at the decimal mark.
    fn delimiter(&self) -> u8 {
        b','
    }

    /// Moves to the next row. An error means that nothing after it can be trusted.
    fn advance(&mut self) -> Result<bool>;

    /// Whether the present row has the right form. If not, it has no cells.
    fn check(&self) -> Result<()>;

    /// Where the present row starts.
    fn line(&self) -> u64;

    fn cell(&self, column: usize) -> Option<&str>;

    /// The present row, for the file of rejects.
    fn written(&self) -> String;

    /// Call it only at the end.
    fn rewind(&mut self) -> Result<()>;
}

/// A column's type, as a source with types of its own gives it.
pub struct Known {
    pub kind: Type,
    /// A schema gives it, so it does not depend on the rows.
    pub is_declared: bool,
    /// Why it is text, if it began as something else.
    pub remark: Option<String>,
}
