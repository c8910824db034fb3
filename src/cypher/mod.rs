//! Cypher as text and as values: a template becomes a [`Statement`], and with its parameters a [`Query`].
//!
//! The lexer knows just enough of the language to quote names and to find parameters, columns and calls.

pub mod calls;
mod lexer;
mod packed;
mod statement;
pub mod templates;
mod value;

pub use lexer::{Kind, Token, code, columns, name, string, tokens};
pub use statement::{Columns, Query, Statement, allowed_codes};
pub use value::{Opaque, Parameters, Value};
