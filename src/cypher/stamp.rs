//! The stamp on a copy of a built-in template. It tells whether the user has edited the copy, and whether its
//! original has changed since.

use itertools::Itertools;

use super::lexer;
use crate::text;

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

/// Returns the text of a new copy: the built-in template, followed by its stamp.
pub fn stamped(built_in: &str) -> String {
    format!("{built_in}{STAMP}{} #}}\n", fingerprint(built_in))
}

/// Whether `text` has a stamp, and still has the code that was stamped.
pub fn is_unedited(text: &str) -> bool {
    origin(text) == Some(&fingerprint(text))
}

/// Returns the fingerprint in a copy's stamp.
fn origin(copy: &str) -> Option<&str> {
    copy.split_once(STAMP)?.1.split_whitespace().next()
}

pub fn compare(own: &str, built_in: &str) -> CopyStatus {
    let origin = origin(own);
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
    let unstamped = source.lines().filter(|line| !line.starts_with(STAMP)).join("\n");
    let code = lexer::code(&unstamped);
    text::digest(code.iter().filter(|token| !token.is(";")).map(|token| token.text).join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stamps_in_users_projects_are_recognised() {
        let knn = include_str!("../../tests/fixtures/copies/cluster/knn.cypher");
        let write = include_str!("../../tests/fixtures/copies/cluster/write.cypher");
        assert!(is_unedited(knn) && is_unedited(write));
        assert!(!is_unedited(&knn.replace("$top_k", "3")));
    }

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
