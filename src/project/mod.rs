//! Settings, templates and parameter values. Nothing here needs a server.

pub mod cypher;
mod statement;
pub mod templates;
mod value;

pub use statement::{Query, Statement};
pub use value::{Opaque, Parameters, Value};
