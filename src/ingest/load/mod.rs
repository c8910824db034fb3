//! Loads rows as nodes or relationships, once for each key.
//!
//! `formats` gives the rows. A `mapping` says which cells become which
//! properties. A `survey` reads all rows before anything is written, to settle the properties' types and find
//! bad rows. A `target`, which is a label or a relationship type, provides the constraint and the statement
//! that writes. `lanes` then sends the rows in batches side by side, and a `checkpoint` records how far it
//! has come. Last, `mirror` may delete what the source no longer has.
//!
//! All of that is one `pass`. The entry point is `tenants`, which makes a pass for each place where rows are
//! stored.

mod checkpoint;
mod columns;
mod deal;
mod declared;
mod ends;
mod field;
mod flags;
mod import_header;
mod key_damage;
mod keys;
mod lanes;
mod mapping;
mod mirror;
mod options;
mod ownership;
mod pass;
mod reader;
mod rejects;
mod report;
mod roads;
mod survey;
mod target;
mod tenants;
mod type_change;

pub use self::key_damage::identifies_nothing;
pub use self::options::{BATCH_SIZE, Earlier, EndKey, Mirror, Options, PointColumn, Rename, TypedColumn};
pub use self::pass::Watcher;
pub use self::reader::{Extent, Reader};
pub use self::report::Report;
pub use self::tenants::{Rows, run};
