//! What every source of rows can do.

use super::input::Input;
use crate::error::Result;
use crate::ingest::load::types::Type;

/// A cursor over rows of text cells. `advance` moves it, and the other methods describe the present row or
/// the whole source.
pub trait Source: Send {
    fn input(&mut self) -> &mut Input;

    /// The names of the columns.
    fn columns(&self) -> &[String];

    /// The column's type if the source knows it, or `None` if it must be inferred from the cells.
    fn known(&self, _column: usize) -> Option<KnownType> {
        None
    }

    /// Whether the column lies inside another one, and is listed only because a flag names it.
    fn is_nested(&self, _column: usize) -> bool {
        false
    }

    /// The character between cells, which hints at the decimal mark.
    fn delimiter(&self) -> u8 {
        b','
    }

    /// Moves to the next row, and returns `false` at the end. An error means that nothing after it can be
    /// trusted.
    fn advance(&mut self) -> Result<bool>;

    /// Fails if the present row is malformed, in which case its cells must not be used.
    fn check(&self) -> Result<()>;

    /// The line on which the present row starts.
    fn line(&self) -> u64;

    /// One cell of the present row, or `None` if it has no value.
    fn cell(&self, column: usize) -> Option<&str>;

    /// The present row as text, for the file of rejects.
    fn written(&self) -> String;

    /// Goes back to before the first row. Call this only after the last row has been read.
    fn rewind(&mut self) -> Result<()>;
}

/// A column's type, as a source with types of its own gives it.
pub struct KnownType {
    pub kind: Type,
    /// Whether a schema gives the type, so that it does not depend on the rows.
    pub is_declared: bool,
    /// Why the column is text, if its first values had another type.
    pub remark: Option<String>,
}
