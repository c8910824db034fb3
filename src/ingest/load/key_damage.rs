//! Signs that a spreadsheet or a data frame has changed a column of keys, so that rows would merge or double.

use super::nulls;
use super::types::without_zero_fraction;
use crate::cypher::Value;
use crate::text::{self, shell_word, shown};

/// How many digits of a number a spreadsheet keeps.
const DIGITS_KEPT: usize = 15;

/// What the stored keys look like, if a sample of them is all text of digits.
#[derive(Clone, Copy, Default)]
pub struct StoredDigits {
    pub are_all_digits: bool,
    /// The common length of the stored keys, if some of them begin with a zero.
    padded_to: Option<usize>,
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
    /// A null marker, or a spreadsheet's error such as `#REF!`.
    NoValue,
    /// A JSON object.
    Object,
}

/// How many rows have one kind of damage, and the first of them.
struct DamageFound {
    damage: Damage,
    rows: u64,
    first_line: u64,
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

impl StoredDigits {
    pub fn of(sample: &[Value]) -> Self {
        let mut keys = Vec::new();
        for value in sample {
            match value {
                Value::Text(key) if is_digits(key) => keys.push(key),
                _ => return Self::default(),
            }
        }
        let Some(first) = keys.first() else { return Self::default() };
        let is_padded =
            keys.iter().all(|key| key.len() == first.len()) && keys.iter().any(|key| key.starts_with('0'));
        Self { are_all_digits: true, padded_to: is_padded.then_some(first.len()) }
    }
}

impl KeyEvidence {
    pub fn new(stored: StoredDigits) -> Self {
        Self { stored, findings: Vec::new(), has_whole_long_number: false, has_real_fraction: false }
    }

    /// Takes one more key into account. `key` is the text that would be stored.
    pub fn see(&mut self, line: u64, key: &str) {
        let Some(damage) = self.damage(key) else { return };
        match self.findings.iter_mut().find(|finding| finding.damage == damage) {
            Some(finding) => finding.rows += 1,
            None => {
                self.findings.push(DamageFound { damage, rows: 1, first_line: line, first_cell: key.into() })
            }
        }
    }

    fn damage(&mut self, key: &str) -> Option<Damage> {
        if is_digits(key) {
            if key.len() > DIGITS_KEPT {
                let is_truncated = key[DIGITS_KEPT..].bytes().all(|digit| digit == b'0');
                self.has_whole_long_number |= !is_truncated;
                return is_truncated.then_some(Damage::Truncated);
            }
            let is_too_short = self.stored.padded_to.is_some_and(|length| key.len() < length);
            return is_too_short.then_some(Damage::LostZeros);
        }
        if nulls::is_marker(key) || key.starts_with('#') && key.ends_with(['!', '?']) {
            return Some(Damage::NoValue);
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

    /// A warning for each kind of damage in the key `name`.
    pub fn warnings(&self, name: &str) -> Vec<String> {
        let is_real = |finding: &&DamageFound| match finding.damage {
            Damage::Truncated => !self.has_whole_long_number,
            Damage::Fraction => !self.has_real_fraction,
            _ => true,
        };
        self.findings.iter().filter(is_real).map(|finding| finding.warning(name)).collect()
    }
}

impl DamageFound {
    fn warning(&self, name: &str) -> String {
        let export_again = "export the column again as text".to_owned();
        let (problem, remedy) = match self.damage {
            Damage::Scientific | Damage::Truncated => {
                ("looks rounded by a spreadsheet, so different rows may become one node", export_again)
            }
            Damage::Fraction => (
                "looks like an integer that a data frame has made a float, and is stored as that text",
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
            Damage::NoValue => (
                "looks like a null marker, and all rows that have it become one node",
                format!("--null {} makes them rejects", shell_word(&self.first_cell)),
            ),
        };
        let cell = shown(&self.first_cell);
        let line = self.first_line;
        let rows = text::plural(self.rows, "row");
        format!("the key {} is {cell} on line {line}, which {problem} ({rows}); {remedy}", shown(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings(stored: &[&str], keys: &[&str]) -> String {
        let stored: Vec<_> = stored.iter().map(|&key| Value::from(key)).collect();
        let mut evidence = KeyEvidence::new(StoredDigits::of(&stored));
        keys.iter().for_each(|key| evidence.see(2, key));
        evidence.warnings("id").concat()
    }

    #[test]
    fn each_kind_of_damage_is_named() {
        assert!(warnings(&[], &["4.10025E+17"]).contains("rounded"));
        assert!(warnings(&[], &["4,1E+17"]).contains("rounded"));
        assert!(warnings(&[], &["410025123456789000"]).contains("rounded"));
        assert!(warnings(&[], &["12.0"]).contains("float"));
        assert!(warnings(&[], &["NULL", "#REF!"]).contains("null marker"));
        assert!(warnings(&["0042", "1234"], &["42"]).contains("leading zeros"));
    }

    #[test]
    fn sound_keys_get_no_warning() {
        let keys = ["12E3", "1.5", "2.0", "007", "#12", "410025123456789000", "410025123456789001"];
        assert_eq!(warnings(&["1", "22"], &keys), "");
    }
}
