//! Null markers: the words that programs write in a cell that has no value.

use crate::formats::cell::Cell;

/// Markers that are never meant as text, and so count as empty in a column of any type.
const CERTAIN: [&str; 4] = ["\\N", "#N/A", "<NA>", "NaT"];

/// Markers that count as empty among numbers, dates and positions. Among text they may be real values: `NA`
/// is Namibia.
const LIKELY: [&str; 8] = ["null", "(null)", "[null]", "na", "n/a", "nan", "none", "nil"];

pub fn is_certain_marker(cell: &str) -> bool {
    CERTAIN.contains(&cell)
}

/// Whether the cell is a null marker, be it a certain or a likely one.
pub fn is_marker(cell: &str) -> bool {
    is_certain_marker(cell) || LIKELY.iter().any(|marker| marker.eq_ignore_ascii_case(cell))
}

/// Whether a cell that is not text has no value.
pub fn is_absent(cell: &str) -> bool {
    cell.is_empty() || is_marker(cell)
}

/// Like `is_absent`, for a cell of any format.
pub fn is_empty(cell: &Cell) -> bool {
    match cell {
        Cell::Empty => true,
        Cell::Untyped(_) | Cell::Text(_) => is_absent(&cell.plain()),
        _ => false,
    }
}
