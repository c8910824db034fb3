//! What a project would run, for people to read and compare: `render`, `diff` and `check`.

mod cases;
pub mod check;
pub mod diff;
pub mod effect;
pub mod files;
pub mod markdown;
mod overview;
mod past;

pub use cases::{Case, Cases, Filter, parameter_line};
pub use overview::Overview;
pub use past::Past;
