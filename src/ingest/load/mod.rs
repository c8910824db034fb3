//! Loads rows as nodes or relationships, once for each key.
//!
//! A `source` gives cells, which a `mapping` types; a `target` gives the constraint and the statement; `lanes`
//! carries one to the other. That is one `pass`, and `tenants` makes one for each place where rows are stored.

mod checkpoint;
mod columns;
mod deal;
mod declared;
mod flags;
mod infer;
mod lanes;
mod mapping;
mod options;
mod pass;
mod position;
mod reader;
mod rejects;
mod report;
mod source;
mod target;
mod tenants;
mod types;

pub use self::options::{
    BATCH_SIZE, EndKey, Format, Options, PointColumn, Rename, TypedColumn, delimiter, encoding,
};
pub use self::report::Report;
pub use self::source::fingerprint;
pub use self::tenants::{Rows, run};
