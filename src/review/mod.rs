//! Shows what a project would run, for people to read and compare. The commands `render`, `diff` and `check`
//! are built on this.
//!
//! All three start from [`Cases`], the rendered steps of every job, tenant and region. [`Overview`] adds the
//! settings that belong to no job. `files` lays both out as the folder of `render --out`, and `check` looks
//! for mistakes. `diff` compares them with those of a [`GitCheckout`], `effect` runs both versions to compare
//! their results, and `markdown` formats a diff for a pull request.

mod cases;
pub mod check;
pub mod diff;
pub mod effect;
pub mod files;
pub mod markdown;
mod overview;
mod past;

pub use cases::{Case, CaseFilter, Cases, parameter_line};
pub use overview::Overview;
pub use past::GitCheckout;
