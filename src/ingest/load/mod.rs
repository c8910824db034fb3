//! Loads rows as nodes or relationships, once for each key.
//!
//! A `source` gives rows of cells. A `mapping` says which cells become which properties, and a `survey` of all rows
//! settles their types before anything is written. A `target` gives the constraint and the statement, and `lanes`
//! carries the rows to it. All that is one `pass`, and `tenants` makes a pass for each place where rows are stored.

mod checkpoint;
mod columns;
mod dates;
mod deal;
mod declared;
mod field;
mod flags;
mod import_header;
mod infer;
mod key_damage;
mod lanes;
mod mapping;
mod meaning;
mod nulls;
mod options;
mod pass;
mod position;
mod reader;
mod rejects;
mod report;
mod source;
mod survey;
mod target;
mod tenants;
mod types;

pub use self::options::{
    BATCH_SIZE, EndKey, Format, Options, PointColumn, Quoting, Rename, TypedColumn, delimiter, encoding,
    quoting,
};
pub use self::report::Report;
pub use self::source::fingerprint;
pub use self::tenants::{Rows, run};
