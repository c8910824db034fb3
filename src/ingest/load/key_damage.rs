//! Signs that a spreadsheet or a data frame has changed a column of keys, so that rows would merge or double.

use itertools::Itertools;

use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::formats::Place;
use crate::formats::values::nulls;
use crate::formats::values::types::without_zero_fraction;
use crate::text::{self, shell_word, shown};

/// How many digits of a number a spreadsheet keeps.
const DIGITS_KEPT: usize = 15;

/// One in ten sound numbers ends in a zero, so it takes this many of them to rule out chance.
const ZEROS_BEYOND_CHANCE: usize = 4;

/// What a sample of the stored keys looks like.
#[derive(Clone, Copy, Default)]
pub struct StoredDigits {
    pub are_all_digits: bool,
    /// The common length of the stored keys, if some of them begin with a zero.
    padded_to: Option<usize>,
    /// Whether some stored key is a long number that has all its digits.
    has_whole_long_number: bool,
}

/// A way in which a key may have been changed on its way into the file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Damage {
    /// A number in scientific notation, such as `1.23E+17`.
    Scientific,
    /// A long number that has only zeros after the digits that a spreadsheet keeps.
    Truncated,
    /// An integer that is written as a float, such as `12.0`.
    Fraction,
    /// A number that is shorter than the stored keys, which have leading zeros.
    LostZeros,
    /// A marker that names nothing, such as `NULL`, or a spreadsheet's error such as `#REF!`.
    NoValue,
    /// A word that may be a null marker or a name, as `NA` is.
    Marker,
    /// A JSON object.
    Object,
}

/// The rows that have one kind of damage, and the first of them.
struct DamageFound {
    damage: Damage,
    /// The hash of each row's whole key.
    rows: Vec<u64>,
    first_place: Place,
    first_cell: String,
}

/// What the cells of one key column have shown so far.
pub struct KeyEvidence {
    stored: StoredDigits,
    findings: Vec<DamageFound>,
    /// Whether some long number has all its digits. If so, the zeros at the end of the others are real.
    has_whole_long_number: bool,
    /// Whether some key is a number with a real fraction. If so, `12.0` is no integer in disguise.
    has_real_fraction: bool,
}

fn is_digits(cell: &str) -> bool {
    !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a number of more digits than a spreadsheet keeps has only zeros after those.
fn is_truncated(key: &str) -> Option<bool> {
    (key.len() > DIGITS_KEPT && is_digits(key)).then(|| key[DIGITS_KEPT..].bytes().all(|digit| digit == b'0'))
}

/// Whether a spreadsheet shows this in place of a value, as it does `#DIV/0!`, or `####` in a narrow column.
fn is_spreadsheet_error(key: &str) -> bool {
    let Some(rest) = key.strip_prefix('#') else { return false };
    rest.ends_with(['!', '?']) && !rest.contains(char::is_lowercase)
        || rest.len() > 2 && rest.bytes().all(|byte| byte == b'#')
}

/// Whether `key` is blank, a null marker or a rounded number, so that different things may well share it.
pub fn identifies_nothing(key: &str) -> bool {
    let damage = KeyEvidence::new(StoredDigits::default()).damage(key);
    key.trim().is_empty() || matches!(damage, Some(Damage::Scientific | Damage::NoValue | Damage::Marker))
}

impl StoredDigits {
    pub fn of(sample: &[Value]) -> Self {
        let has_whole_long_number = sample.iter().any(|key| is_truncated(&key.plain()) == Some(false));
        let mut keys = Vec::new();
        for value in sample {
            match value {
                Value::Text(key) if is_digits(key) => keys.push(key),
                _ => return Self { has_whole_long_number, ..Self::default() },
            }
        }
        let Some(first) = keys.first() else { return Self::default() };
        let is_padded =
            keys.iter().all(|key| key.len() == first.len()) && keys.iter().any(|key| key.starts_with('0'));
        Self { are_all_digits: true, padded_to: is_padded.then_some(first.len()), has_whole_long_number }
    }
}

impl KeyEvidence {
    pub fn new(stored: StoredDigits) -> Self {
        Self { stored, findings: Vec::new(), has_whole_long_number: false, has_real_fraction: false }
    }

    /// Takes one more row into account. `part` is what it would store, and `whole` the hash of its whole key.
    pub fn see(&mut self, place: &Place, part: &Value, whole: u64) {
        let key = match part {
            Value::Text(text) => text,
            Value::Integer(number) if *number >= 10_i64.pow(DIGITS_KEPT as u32) => &number.to_string(),
            _ => return,
        };
        let Some(damage) = self.damage(key) else { return };
        match self.findings.iter_mut().find(|finding| finding.damage == damage) {
            Some(finding) => finding.rows.push(whole),
            None => self.findings.push(DamageFound {
                damage,
                rows: vec![whole],
                first_place: place.clone(),
                first_cell: key.into(),
            }),
        }
    }

    fn damage(&mut self, key: &str) -> Option<Damage> {
        if is_digits(key) {
            if let Some(is_truncated) = is_truncated(key) {
                self.has_whole_long_number |= !is_truncated;
                return is_truncated.then_some(Damage::Truncated);
            }
            let is_too_short = self.stored.padded_to.is_some_and(|length| key.len() < length);
            return is_too_short.then_some(Damage::LostZeros);
        }
        if nulls::is_certain_marker(key)
            || ["NULL", "null", "NaN"].contains(&key)
            || is_spreadsheet_error(key)
        {
            return Some(Damage::NoValue);
        }
        if nulls::is_marker(key) {
            return Some(Damage::Marker);
        }
        if key.starts_with("{\"") {
            return Some(Damage::Object);
        }
        if without_zero_fraction(key).is_some() {
            return Some(Damage::Fraction);
        }
        self.has_real_fraction |= key.split_once('.').is_some_and(|(_, fraction)| is_digits(fraction));
        let (digits, power) = key.split_once(['E', 'e'])?;
        let is_number = is_digits(&digits.replace(['.', ','], "")) && is_digits(power.strip_prefix('+')?);
        is_number.then_some(Damage::Scientific)
    }

    /// Fails for damage to the key `name` that would merge or double what is stored, and warns of what only
    /// may be damage. A key that is not stored gets only warnings.
    pub fn judge(&self, name: &str, is_stored: bool) -> Result<()> {
        for finding in &self.findings {
            let merges_rows = || !finding.rows.iter().all_unique();
            let is_harmful = match finding.damage {
                Damage::Truncated if self.has_whole_long_number => continue,
                Damage::Fraction if self.has_real_fraction => continue,
                Damage::Truncated => {
                    merges_rows()
                        || self.stored.has_whole_long_number && finding.rows.len() >= ZEROS_BEYOND_CHANCE
                }
                Damage::Marker => merges_rows(),
                Damage::Object => false,
                Damage::Scientific | Damage::Fraction | Damage::LostZeros | Damage::NoValue => true,
            };
            let (problem, remedy) = finding.describe(name);
            if is_harmful && is_stored {
                return Err(Error::usage(format!("{problem}; nothing was loaded")).hint(format!(
                    "{remedy}\n      if the keys are right as they are, pass --trust-keys, or set trust_keys = true in the source"
                )));
            }
            tracing::warn!("{problem}; {remedy}");
        }
        Ok(())
    }
}

impl DamageFound {
    /// Says what is wrong with the key `name`, and what cures it.
    fn describe(&self, name: &str) -> (String, String) {
        let export_again = "export the column again as text".to_owned();
        let (problem, remedy) = match self.damage {
            Damage::Scientific | Damage::Truncated => {
                ("looks rounded by a spreadsheet, so different rows may become one node", export_again)
            }
            Damage::Fraction => (
                "looks like an integer that a data frame has made a float, so it matches no whole number",
                format!("--type {} reads it as an integer", shell_word(&format!("{name}=integer"))),
            ),
            Damage::LostZeros => (
                "is shorter than the stored keys, which have leading zeros, so it matches none of them",
                export_again,
            ),
            Damage::Object => {
                let field = self.first_cell.split('"').nth(1).unwrap_or("FIELD");
                let rename = shell_word(&format!("{name}.{field}=id"));
                (
                    "is a JSON object, and is stored as that text",
                    format!("--rename {rename} --key id takes its field"),
                )
            }
            Damage::NoValue | Damage::Marker => (
                "looks like a null marker, and all rows that have it become one node",
                format!("--null {} makes them rejects", shell_word(&self.first_cell)),
            ),
        };
        let cell = shown(&self.first_cell);
        let place = &self.first_place;
        let rows = text::plural(self.rows.len(), "row");
        (format!("the key {} is {cell} on {place}, which {problem} ({rows})", shown(name)), remedy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(stored: &[&str], keys: &[&str]) -> String {
        let stored: Vec<_> = stored.iter().map(|&key| Value::from(key)).collect();
        let mut evidence = KeyEvidence::new(StoredDigits::of(&stored));
        for key in keys {
            let whole = keys.iter().position(|other| other == key).unwrap();
            evidence.see(&Place::default(), &Value::from(*key), whole as u64);
        }
        evidence.judge("id", true).err().map(|error| error.message).unwrap_or_default()
    }

    #[test]
    fn each_kind_of_damage_is_refused() {
        let rounded = ["4100251234567890", "4100251234567900", "4100251234567910", "4100251234567920"];
        assert!(refusal(&[], &["4.10025E+17"]).contains("rounded"));
        assert!(refusal(&[], &["4,1E+17"]).contains("rounded"));
        assert!(refusal(&[], &["410025123456789000"; 2]).contains("rounded"));
        assert!(refusal(&["4100251234567891"], &rounded).contains("rounded"));
        assert!(refusal(&[], &["12.0"]).contains("float"));
        for keys in [&["NULL"][..], &["#REF!"], &["#####"], &["NA", "NA"]] {
            assert!(refusal(&[], keys).contains("null marker"), "{keys:?}");
        }
        assert!(refusal(&["0042", "1234"], &["42"]).contains("leading zeros"));
    }

    #[test]
    fn sound_keys_pass() {
        let keys =
            ["12E3", "1.5", "2.0", "007", "#12", "#go!", "NA", "410025123456789000", "410025123456789001"];
        assert_eq!(refusal(&["1", "22"], &keys), "");
        assert_eq!(refusal(&[], &["1767225600000000000", "1767225601000000000"]), "");
    }
}
