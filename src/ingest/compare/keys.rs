//! Compares and shows keys, each of which is a list of property names.

use std::collections::HashSet;

use itertools::Itertools;

/// Removes the repeated parts of a key, which come from giving the same flag twice.
pub fn distinct(mut key: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    key.retain(|part| seen.insert(part.clone()));
    key
}

/// A key as messages show it: `(tenant_id, id)`.
pub(super) fn listed(key: &[impl AsRef<str>]) -> String {
    format!("({})", key.iter().map(AsRef::as_ref).join(", "))
}

/// Whether `whole` has every property of `part`.
pub(super) fn covers(whole: &[impl AsRef<str>], part: &[impl AsRef<str>]) -> bool {
    part.iter().all(|wanted| whole.iter().any(|present| present.as_ref() == wanted.as_ref()))
}

/// Whether two keys have the same properties, in any order.
pub(super) fn is_same_key(one: &[impl AsRef<str>], other: &[impl AsRef<str>]) -> bool {
    covers(one, other) && covers(other, one)
}
