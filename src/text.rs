//! Helpers for text: formatting words and numbers for messages, quoting, fingerprints, and reading text
//! files.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// Formats a number with commas, such as `1,234,567`.
pub fn count(number: impl TryInto<u64>) -> String {
    indicatif::HumanCount(number.try_into().unwrap_or(0)).to_string()
}

/// Formats a number with its noun, such as `1 region` or `2,000 regions`.
pub fn plural(number: impl TryInto<u64>, noun: &str) -> String {
    match (number.try_into().unwrap_or(0), noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (number, Some(stem)) => format!("{} {stem}ries", count(number)),
        (number, None) => format!("{} {noun}s", count(number)),
    }
}

/// Joins names as `a`, `a and b` or `a, b and c`. Longer lists become `a, b and 2 others`.
pub fn listed(names: &[String]) -> String {
    match names {
        [first, second, others @ ..] if others.len() > 1 => {
            format!("{first}, {second} and {} others", count(others.len()))
        }
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => names.concat(),
    }
}

/// Formats a number of bytes as megabytes, rounded up.
pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", count(bytes.div_ceil(1 << 20)))
}

/// Whether two names differ only in letter case, or by a slip of one key for every five letters.
pub fn is_a_slip(wrong: &str, right: &str) -> bool {
    strsim::osa_distance(&wrong.to_lowercase(), &right.to_lowercase()) <= (right.chars().count() / 5).max(1)
}

/// Returns the known name that `wrong` is most likely a misspelling of, if any is similar enough.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&wrong, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// Makes a hint for a name that is not among `known`. It offers the nearest name, or else lists the first
/// few.
pub fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let known: Vec<&str> = known.into_iter().collect();
    if let Some(name) = nearest(wrong, known.iter().copied()) {
        return format!("did you mean `{name}`?");
    }
    let names = known.iter().take(SHOWN).map(|name| format!("`{name}`")).join(", ");
    match known.len() {
        0 => "there are none".into(),
        1..=SHOWN => format!("choose from {names}"),
        more => format!("choose from {names} and {} more", more - SHOWN),
    }
}

/// Quotes `text`, if necessary, so that a shell reads it as one word.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./=:,+@".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Prepares a user's text for a message: in backticks, on one line, and shortened if it is long.
pub fn shown(cell: &str) -> String {
    const LONGEST: usize = 60;
    let start: String = cell.chars().take(LONGEST).collect();
    let more = if start.len() < cell.len() { "…" } else { "" };
    format!("`{}{more}`", start.replace(char::is_control, " "))
}

/// Puts an apostrophe before text that a spreadsheet would take for a formula. Some spreadsheets skip leading
/// blanks, and some also accept the full-width forms of the signs.
pub fn escape_formula(text: &str) -> String {
    let formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if formula || text.starts_with(['\t', '\r', '\n']) { format!("'{text}") } else { text.to_owned() }
}

/// Turns `name` into a safe file name. Different names get different file names, even on a file system that
/// ignores letter case.
pub fn file_name(name: &str) -> String {
    const LONGEST: usize = 100;
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.=".contains(c);
    if name.chars().all(is_plain) && (1..=LONGEST).contains(&name.len()) && !name.starts_with(['.', '-']) {
        return name.into();
    }
    let kept = name.chars().take(LONGEST / 2).map(|c| if c.is_alphanumeric() || c == '=' { c } else { '_' });
    format!("{}~{}", String::from_iter(kept), &digest(name)[..8])
}

/// Returns a short fingerprint that is the same on every machine and in every release.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hexadecimal(&Sha256::digest(bytes)[..8])
}

/// Writes each byte as two lower-case hexadecimal digits.
pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// Reads a UTF-8 file of at most `limit` bytes, without its byte order mark and with `\n` line ends.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    let unreadable = |cause| Error::file("read", path, cause);
    if std::fs::metadata(path).map_err(unreadable)?.len() > limit {
        return Err(Error::file(
            "read",
            path,
            format_args!("it is larger than the limit of {}", megabytes(limit)),
        ));
    }
    let text = std::fs::read_to_string(path).map_err(|cause| match cause.kind() {
        std::io::ErrorKind::InvalidData => unreadable(cause).hint("save the file as UTF-8"),
        _ => unreadable(cause),
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_the_nearest_name_or_lists_them() {
        assert_eq!(suggest("topk", ["radius_m", "top_k"]), "did you mean `top_k`?");
        assert_eq!(suggest("MANHATAN", ["Bronx", "Manhattan"]), "did you mean `Manhattan`?");
        assert_eq!(suggest("zzz", ["a", "b"]), "choose from `a`, `b`");
    }

    #[test]
    fn plurals() {
        assert_eq!(
            [plural(1, "delivery"), plural(1200, "delivery"), plural(0, "key")],
            ["1 delivery", "1,200 deliveries", "0 keys"]
        );
    }

    #[test]
    fn digests_are_fixed_since_they_are_stored() {
        assert_eq!(digest("abc"), "ba7816bf8f01cfea");
    }
}
