//! What a result is, whatever computed it and wherever it goes. Nothing here reads or writes a database.
//!
//! A job declares a [`Shape`] for each of its results, and returns a [`ChangeSet`]: for each shape a [`Delta`], which
//! holds every node's key with its value before and after, `packed` as bytes. `communities` get stable `ids`. An
//! [`Output`] is a result on its way to a file.

pub mod change;
mod change_set;
pub mod communities;
mod comparable;
pub mod ids;
mod output;
pub mod packed;
pub mod picture;
mod shape;
mod values;

pub use change_set::{ChangeSet, Delta, Item, NO_NODE, Standing};
pub use comparable::{Comparable, Comparison};
pub use output::{Output, Rows, Table, row};
pub use shape::{Kind, Nodes, Shape};
pub use values::storable;
