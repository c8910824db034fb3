//! Compares the names of columns, sheets and layers as people mean them.

use crate::error::{Error, Result};
use crate::text;

/// Whether two names differ only in capitals, and in spaces, hyphens or underscores between words.
pub fn same_name(one: &str, other: &str) -> bool {
    folded(one).eq(folded(other))
}

/// A name in small letters, with an underscore for each space or hyphen.
pub fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(|c| if c.is_whitespace() || c == '-' { '_' } else { c }).flat_map(char::to_lowercase)
}

/// The index of the `wanted` one among the sheets or layers of `file`, or else of the only one. `noun` says which they are.
pub(super) fn choose(file: &str, noun: &str, names: &[String], wanted: Option<&str>) -> Result<usize> {
    let Some(wanted) = wanted else {
        return match names {
            [_] => Ok(0),
            [] => Err(Error::usage(format!("{file} has no {noun} with rows"))),
            _ => Err(Error::usage(format!("{file} has several {noun}s: {}", text::listed(names)))
                .hint(format!("choose one with --{noun}, or with `{noun}` in gdsrun.toml"))),
        };
    };
    let found = names
        .iter()
        .position(|name| name == wanted)
        .or(names.iter().position(|name| same_name(name, wanted)));
    found.ok_or_else(|| {
        Error::usage(format!("{file} has no {noun} called {}", text::shown(wanted)))
            .hint(text::suggest(wanted, names.iter().map(String::as_str)))
    })
}
