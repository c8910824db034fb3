//! What cells mean, whatever format they come from: their `types`, which one a column has (`infer`), which words are
//! `nulls`, and how `dates` and a `position` are spelt.

mod dates;
pub mod infer;
pub mod nulls;
pub mod position;
pub mod types;

pub(super) use self::dates::duration;
