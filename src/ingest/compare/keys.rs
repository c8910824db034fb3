//! Compares and shows keys, each of which is a list of property names.

use std::collections::HashSet;

/// The parts of a key, each once, however often a flag repeats it.
pub fn distinct(mut key: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    key.retain(|part| seen.insert(part.clone()));
    key
}

/// A key as messages show it: `(tenant_id, id)`.
pub(super) fn listed(key: &[impl AsRef<str>]) -> String {
    format!("({})", Vec::from_iter(key.iter().map(AsRef::as_ref)).join(", "))
}

/// Whether `whole` has every property of `part`.
pub(super) fn covers(whole: &[impl AsRef<str>], part: &[impl AsRef<str>]) -> bool {
    part.iter().all(|wanted| whole.iter().any(|present| present.as_ref() == wanted.as_ref()))
}

/// The order of a key's properties does not matter.
pub(super) fn is_same_key(one: &[impl AsRef<str>], other: &[impl AsRef<str>]) -> bool {
    covers(one, other) && covers(other, one)
}
