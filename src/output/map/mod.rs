//! Draws a result as a map, in one HTML file that needs no network. Positions are `[longitude, latitude]`.
//!
//! `contents` gathers a run's results, `data` describes them with the help of `packing` and `colours`, and `page`
//! puts that into the template, with the history that `nights` describes. `comparison` does the same for two results, with `matching` and `differences`.

#[cfg(test)]
mod browser;
mod colours;
pub mod comparison;
mod contents;
mod data;
mod differences;
mod matching;
mod nights;
mod packing;
mod page;
#[cfg(test)]
mod tests;

pub use contents::{Border, Map, OUTSIDE};
