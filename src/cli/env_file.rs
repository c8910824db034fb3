//! Reads an env file as a shell would, and refuses what only a shell could read.
//!
//! The file may be shared with other programs, so a value that cannot be read is an error only when it is used.
//! A line may hold a password, so messages show only its number.

use std::collections::HashMap;
use std::path::Path;

use crate::error::{Error, Result};
use crate::text;

const LARGEST_FILE: u64 = 1 << 20;

/// The variables whose absence would choose another server or database.
pub const PLACES: [&str; 2] = ["NEO4J_URI", "NEO4J_DATABASE"];

/// The commands by which a shell would take values from elsewhere, or leave some of the file's lines out.
const CONTROL_WORDS: [&str; 4] = ["source", ".", "if", "case"];

/// The variables of an env file, each with its value or the reason why it has none.
#[derive(Default)]
pub struct EnvFile {
    /// The variables by their names as written, which is how `$NAME` finds them.
    exact: HashMap<String, Result<String>>,
    by_capitals: HashMap<String, Result<String>>,
}

impl EnvFile {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path, LARGEST_FILE)?, path)
    }

    /// The value of the variable `name`, in whatever letter case the file has it.
    pub fn get(&self, name: &str) -> Result<Option<String>> {
        self.by_capitals.get(name).cloned().transpose()
    }

    fn parse(content: &str, path: &Path) -> Result<Self> {
        let mut file = Self::default();
        for (line, number) in content.lines().map(str::trim).zip(1..) {
            let placed = |error: Error| error.within(format_args!("{}:{number}", path.display()));
            let Some((name, written)) = assignment(line) else {
                let first_word = line.split_whitespace().next().unwrap_or_default();
                if !line.starts_with('#')
                    && (CONTROL_WORDS.contains(&first_word) || mentions_ours(line))
                    && !is_bare_export(line)
                {
                    return Err(placed(not_an_assignment()));
                }
                continue;
            };
            let mut value = file.value(written);
            if value.is_err()
                && written
                    .split([' ', ';'])
                    .skip(1)
                    .filter_map(assignment)
                    .any(|(name, _)| mentions_ours(name))
            {
                return Err(placed(not_an_assignment()));
            }
            let capitals = name.to_uppercase();
            if value.as_deref() == Ok("")
                && written.contains('$')
                && !written.starts_with('#')
                && PLACES.contains(&capitals.as_str())
            {
                value = Err(Error::usage(format!("{capitals} comes out empty"))
                    .hint("set the variable that it is made from, or remove the line"));
            }
            let value = value.map_err(placed);
            file.exact.insert(name.into(), value.clone());
            file.by_capitals.insert(capitals, value);
        }
        Ok(file)
    }

    /// Reads what follows the `=` of an assignment.
    fn value(&self, mut rest: &str) -> Result<String> {
        let mut value = String::new();
        let mut quote = None;
        while let Some(next) = take_char(&mut rest) {
            match (next, quote) {
                (_, Some(open)) if next == open => quote = None,
                (_, Some('\'')) => value.push(next),
                ('\'' | '"', None) => quote = Some(next),
                ('\\', _) => {
                    let escaped = take_char(&mut rest).ok_or_else(not_an_assignment)?;
                    if quote.is_some() && !"$`\"\\".contains(escaped) {
                        value.push('\\');
                    }
                    value.push(escaped);
                }
                ('$', _) => value += &self.expand(&mut rest)?,
                ('`', _) => return Err(needs_a_shell()),
                (' ' | '\t', None) if rest.trim_start().starts_with('#') => break,
                // Spaces after the `=` are passed over.
                (' ' | '\t', None) if value.is_empty() => {}
                (' ' | '\t', None) => return Err(not_an_assignment()),
                _ => value.push(next),
            }
        }
        if quote.is_some() { Err(not_an_assignment()) } else { Ok(value) }
    }

    /// Takes the reference that follows a `$` off `rest`, and returns its value.
    fn expand(&self, rest: &mut &str) -> Result<String> {
        let (name, operation) = match rest.strip_prefix('{') {
            Some(inside) => {
                let (inside, after) = inside.split_once('}').ok_or_else(needs_a_shell)?;
                *rest = after;
                split_name(inside)
            }
            None => {
                let (name, after) = split_name(rest);
                *rest = after;
                (name, "")
            }
        };
        if name.is_empty() || operation.contains(['$', '`', '\\', '\'', '"']) {
            return Err(needs_a_shell());
        }
        let mut value = self.exact.get(name).cloned().transpose()?.or_else(|| std::env::var(name).ok());
        // After a colon, an empty variable counts as one that is not set.
        if operation.starts_with(':') {
            value = value.filter(|value| !value.is_empty());
        }
        match operation.strip_prefix(':').unwrap_or(operation).split_at_checked(1) {
            Some(("-", default)) => Ok(value.unwrap_or_else(|| default.into())),
            // The name is not shown, since it may be a part of a password that lacks its quotes.
            None | Some(("?", _)) => value.ok_or_else(|| {
                Error::usage("this line uses a variable that is not set").hint(
                    "set it, or write ${NAME:-default}; put a value whose `$` is only text in single quotes",
                )
            }),
            Some(_) => Err(needs_a_shell()),
        }
    }
}

/// Splits a line into a variable's name and what follows the `=`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(line);
    let (name, rest) = split_name(line.trim_start());
    Some((name, rest.trim_start().strip_prefix('=')?)).filter(|_| !name.is_empty())
}

/// Whether the line only exports variables that other lines set.
fn is_bare_export(line: &str) -> bool {
    line.strip_prefix("export ")
        .is_some_and(|names| names.split_whitespace().all(|name| split_name(name).1.is_empty()))
}

fn mentions_ours(text: &str) -> bool {
    let mut words = text.split(|c| !is_in_name(c)).map(str::to_uppercase);
    words.any(|word| word.starts_with("NEO4J_") || word.starts_with("GDS_"))
}

/// Splits off the variable's name that `text` begins with, which is empty if there is none.
fn split_name(text: &str) -> (&str, &str) {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return ("", text);
    }
    text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()))
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn take_char(text: &mut &str) -> Option<char> {
    let first = text.chars().next()?;
    *text = &text[first.len_utf8()..];
    Some(first)
}

fn not_an_assignment() -> Error {
    Error::usage("this line is not NAME=VALUE")
        .hint("set one variable on each line, and put a value with spaces, quotes or `$` in single quotes")
}

fn needs_a_shell() -> Error {
    Error::usage("only a shell can read this value").hint(
        "gdsrun reads $NAME, ${NAME} and ${NAME:-default}; put a value whose `$` or backtick is only text in single quotes",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn database(lines: &str) -> Result<Option<String>> {
        EnvFile::parse(&format!("MY_DB=shop\nEMPTY=\n{lines}"), Path::new(".env"))?.get("NEO4J_DATABASE")
    }

    #[test]
    fn a_value_is_what_a_shell_makes_of_it() {
        for written in [
            "$MY_DB",
            "\"$MY_DB\" # a comment",
            "${MY_DB}_eu#1",
            "${MY_DB:-other}",
            "${GDSRUN_UNSET:-staging}",
            "${GDSRUN_UNSET-staging}",
            "${EMPTY:-staging}",
            "a${EMPTY-staging}",
            "${MY_DB:?name it}",
            r#"'$MY_DB `a`'\ "b\$\n""#,
        ] {
            let line = format!("export NEO4J_DATABASE={written}");
            let script = format!("MY_DB=shop\nEMPTY=\n{line}\nprintf %s \"$NEO4J_DATABASE\"");
            let printed = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
            assert_eq!(database(&line), Ok(Some(String::from_utf8(printed).unwrap())), "{written}");
        }
    }

    #[test]
    fn what_is_unset_or_needs_a_shell_is_refused() {
        for lines in [
            "NEO4J_DATABASE=$GDSRUN_UNSET",
            "NEO4J_DATABASE=db_${GDSRUN_UNSET}",
            "NEO4J_DATABASE=$EMPTY",
            "NEO4J_DATABASE=${GDSRUN_UNSET:-}",
            "NEO4J_DATABASE=${GDSRUN_UNSET:?name it}",
            "NEO4J_DATABASE=${MY_DB%p}",
            "NEO4J_DATABASE=${GDSRUN_UNSET:-${MY_DB}}",
            "NEO4J_DATABASE=$(cat name)",
            "NEO4J_DATABASE=`hostname`",
            "NAME=$(cat name)\nNEO4J_DATABASE=${NAME:-other}",
            "A=1 NEO4J_DATABASE=shop",
            "declare -x NEO4J_DATABASE=shop",
            "source other.env",
        ] {
            assert!(database(lines).unwrap_err().message.contains(".env:3"), "{lines}");
        }
    }

    #[test]
    fn other_programs_lines_are_passed_over() {
        let lines = "set -a\nNEO4J_AUTH=neo4j/$GDSRUN_UNSET\nNOW=$(date +%s)\nneo4j_database = shop\nexport NEO4J_DATABASE";
        assert_eq!(database(lines), Ok(Some("shop".into())));
    }
}
