//! Cypher as text and as values. Nothing here talks to a server.
//!
//! [`templates`] renders a Jinja file from `queries/` into a [`Statement`], which remembers where each piece
//! of its text was written so that errors can point there. Binding a [`Value`] to each of its parameters
//! gives a [`Query`], which `db` can run.
//!
//! The lexer knows just enough of the language to quote names and to find parameters and returned columns.
//! [`calls`] uses its tokens to find the calls of GDS procedures, [`fields`] what is read from a parameter, and
//! [`writes`] what a statement changes.

pub mod calls;
pub mod fields;
mod lexer;
mod packed;
pub mod stamp;
mod statement;
pub mod templates;
mod value;
pub mod writes;

pub use lexer::{Token, TokenKind, code, columns, name, string, tokens};
pub use statement::{Columns, Query, Statement, allowed_codes};
pub use value::{Opaque, Parameters, Value};
