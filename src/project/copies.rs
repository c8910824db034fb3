//! A project's copies of built-in templates: whether the user has edited one, and whether its original has
//! changed since it was copied.

use super::folder::Project;
use crate::cypher::templates::source;
use crate::error::Result;
use crate::{cypher, text};

/// The start of the line that records which version a copy was made from. It is a Jinja comment on the copy's
/// last line, so that it changes neither the Cypher nor the line numbers.
const STAMP: &str = "{# gdsrun copied this from its built-in version ";

/// How a project's copy of a template compares with the built-in one.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct CopyStatus {
    /// Whether the copy's code differs both from the present built-in template and from the version that was
    /// copied.
    pub edited: bool,
    /// Whether the built-in template has changed since it was copied, and the copy does not match it.
    pub outdated: bool,
}

impl Project {
    /// Compares the project's template `name`, such as `cluster/knn.cypher`, with the built-in one. A file
    /// that has no built-in counterpart counts as edited.
    pub fn copy(&self, name: &str) -> Result<CopyStatus> {
        if !self.queries().join(name).exists() {
            return Ok(CopyStatus::default());
        }
        let own = source(Some(&self.queries()), name)?;
        let built_in = source(None, name)?;
        Ok(compare(&own.unwrap_or_default(), &built_in.unwrap_or_default()))
    }
}

/// Returns the text of a new copy: the built-in template, followed by its stamp.
pub fn stamped(built_in: &str) -> String {
    format!("{built_in}{STAMP}{} #}}\n", fingerprint(built_in))
}

fn compare(own: &str, built_in: &str) -> CopyStatus {
    let origin = own.split_once(STAMP).and_then(|(_, rest)| rest.split_whitespace().next());
    let own = fingerprint(own);
    let present = fingerprint(built_in);
    CopyStatus {
        edited: own != present && origin != Some(&own),
        outdated: own != present && origin.is_some_and(|origin| origin != present),
    }
}

/// Returns a digest of a template that ignores comments and layout. Stamps in users' projects hold it, so the
/// way it is computed must never change.
fn fingerprint(source: &str) -> String {
    let unstamped = source.lines().filter(|line| !line.starts_with(STAMP)).collect::<Vec<_>>().join("\n");
    let code = cypher::code(&unstamped);
    text::digest(
        code.iter().filter(|token| !token.is(";")).map(|token| token.text).collect::<Vec<_>>().join(" "),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_counts_as_an_edit_or_a_change() {
        let (first, second) = ("// One.\nRETURN 1\n", "RETURN 2\n");
        let copy = stamped(first);
        for (own, built_in, edited, outdated) in [
            (copy.clone(), first, false, false),
            (copy.replace("One", "Mine").replace("RETURN 1", "RETURN\n  1;"), first, false, false),
            (copy.replace("RETURN 1", "RETURN 3"), first, true, false),
            (copy.clone(), second, false, true),
            (copy.replace("RETURN 1", "RETURN 3"), second, true, true),
            (copy.replace("RETURN 1", "RETURN 2"), second, false, false),
            ("RETURN 3".into(), first, true, false),
        ] {
            assert_eq!(compare(&own, built_in), CopyStatus { edited, outdated }, "{own}");
        }
    }
}
