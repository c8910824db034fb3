//! What a project would run, for people to read and compare: `render`, `diff` and `check`.

mod cases;
pub mod check;
pub mod diff;
pub mod files;
pub mod markdown;
mod past;

pub use cases::{Case, Cases, Filter, parameter_line};
