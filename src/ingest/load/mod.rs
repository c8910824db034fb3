//! Loads rows as nodes or relationships, once for each key.
//!
//! A `source` gives rows of text cells, whatever the file's format. A `mapping` says which cells become which
//! properties. A `survey` reads all rows before anything is written, to settle the properties' types and find
//! bad rows. A `target`, which is a label or a relationship type, provides the constraint and the statement
//! that writes. `lanes` then sends the rows in batches side by side, and a `checkpoint` records how far it
//! has come.
//!
//! All of that is one `pass`. The entry point is `tenants`, which makes a pass for each place where rows are
//! stored.

mod checkpoint;
mod columns;
mod dates;
mod deal;
mod declared;
mod ends;
mod field;
mod flags;
mod import_header;
mod infer;
mod key_damage;
mod key_hash;
mod lanes;
mod mapping;
mod nulls;
mod options;
mod ownership;
mod pass;
mod position;
mod reader;
mod rejects;
mod report;
mod roads;
mod source;
mod survey;
mod target;
mod tenants;
mod type_change;
mod types;

pub use self::key_damage::identifies_nothing;
pub use self::options::{
    BATCH_SIZE, EndKey, Format, Options, PointColumn, Quoting, Rename, TypedColumn, delimiter, encoding,
    quoting,
};
pub use self::report::Report;
pub use self::source::fingerprint;
pub use self::tenants::{Rows, run};
