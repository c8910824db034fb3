//! Finds the one type that fits every cell of a column, or says why that takes a decision.

use super::nulls;
use super::types::{First, Mark, TYPES, Type};
use crate::error::{Error, Result};
use crate::text::{shell_word, shown};

/// What the cells of a column have shown so far.
pub struct Evidence {
    /// The types other than text that fit them all, the narrowest first.
    fitting: Vec<Type>,
    fitted: u64,
    /// The first cell that two spellings of a number or a date could read differently.
    marked: Option<(u64, String)>,
    /// The cell that left only text, with the type that fitted until then.
    misfit: Option<(u64, String, Type)>,
    /// The first cell that may be a null marker. Such cells have no say in the type.
    marker: Option<(u64, String)>,
    /// Some cell is a null marker of any kind.
    has_gaps: bool,
    /// Some cell is `NA` or a word like it, which a whole column may hold as text.
    has_wordlike_marker: bool,
    /// Every cell with a value is enclosed in single quotes; `None` before the first.
    is_single_quoted: Option<bool>,
}

impl Default for Evidence {
    fn default() -> Self {
        let fitting = TYPES.iter().map(|&(_, kind)| kind).filter(|&kind| kind != Type::Text).collect();
        Self {
            fitting,
            fitted: 0,
            marked: None,
            misfit: None,
            marker: None,
            has_gaps: false,
            has_wordlike_marker: false,
            is_single_quoted: None,
        }
    }
}

impl Evidence {
    pub fn see(&mut self, line: u64, cell: &str) {
        self.has_gaps |= nulls::is_marker(cell);
        if cell.is_empty() || nulls::is_certain_marker(cell) {
            return;
        }
        if nulls::is_marker(cell) {
            self.marker.get_or_insert_with(|| (line, cell.into()));
            self.has_wordlike_marker |= !["NULL", "null", "NaN"].contains(&cell);
            return;
        }
        let is_quoted = cell.len() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
        self.is_single_quoted = Some(is_quoted && self.is_single_quoted != Some(false));
        let Some(&narrowest) = self.fitting.first() else { return };
        self.fitting.retain(|kind| kind.read_strictly(cell).is_some());
        if self.fitting.is_empty() {
            self.misfit = (self.fitted > 0).then(|| (line, cell.into(), narrowest));
            return;
        }
        self.fitted += 1;
        let is_date = || self.date(First::Day).is_some();
        if self.marked.is_none() && (cell.contains(['.', ',']) || is_date()) {
            self.marked = Some((line, cell.into()));
        }
    }

    /// Why a column that began as something else is text.
    pub fn remark(&self) -> Option<String> {
        let (line, cell, kind) = self.misfit.as_ref()?;
        Some(format!("line {line} holds {}, after {kind} values", shown(cell)))
    }

    /// Whether no cell has a value, so that null markers are all that the column holds.
    pub fn is_empty(&self) -> bool {
        self.is_single_quoted.is_none() && !self.has_wordlike_marker
    }

    /// What a column of text holds that may not be meant as text, with the flag that settles it.
    pub fn doubt_about_text(&self) -> Option<String> {
        if self.is_single_quoted == Some(true) {
            return Some(
                "has its cells in single quotes, which are stored with them; --quote single removes them"
                    .into(),
            );
        }
        let (line, cell) = self.marker.as_ref()?;
        let flag = shell_word(cell);
        Some(format!(
            "is text, so {} on line {line} is stored as it is; --null {flag} leaves such cells out",
            shown(cell)
        ))
    }

    /// Whether the cells can be stored in the type that their property has already.
    fn fits(&self, stored: Type) -> bool {
        self.fitting.iter().any(|kind| kind.is_stored_like(stored))
    }

    /// The type that `inferred` becomes where the property is `stored` already, so that it keeps one type.
    pub fn conform(&self, inferred: Type, stored: Type) -> Type {
        match (inferred, stored) {
            (_, Type::Text) => Type::Text,
            _ if self.is_single_quoted.is_none() => stored,
            (Type::Integer(mark), Type::Float(_)) if self.fits(stored) => Type::Float(mark),
            (Type::Date(first), Type::LocalDateTime(_)) => Type::LocalDateTime(first),
            _ => inferred,
        }
    }

    fn number(&self, mark: Mark) -> Option<Type> {
        [Type::Integer(mark), Type::Float(mark)].into_iter().find(|kind| self.fitting.contains(kind))
    }

    fn date(&self, first: First) -> Option<Type> {
        [Type::Date(first), Type::LocalDateTime(first)].into_iter().find(|kind| self.fitting.contains(kind))
    }

    /// Whether the column has fractions that only this mark explains.
    fn proves(&self, mark: Mark) -> bool {
        self.fitting == [Type::Float(mark)]
    }

    /// The type, or the two that the cells leave open.
    fn decide(&self, habits: &Habits) -> Result<Type, [Type; 2]> {
        let narrowest = self.fitting.first().copied().filter(|_| self.fitted > 0).unwrap_or(Type::Text);
        let Some((_, marked)) = &self.marked else { return Ok(narrowest) };
        if let (Some(day), Some(month)) = (self.date(First::Day), self.date(First::Month)) {
            return Err([day, month]);
        }
        match (self.number(Mark::Point), self.number(Mark::Comma)) {
            (Some(point), Some(comma)) => match (marked.contains(','), habits.mark) {
                (true, Some(Mark::Comma)) => Ok(comma),
                (false, Some(Mark::Point)) => Ok(point),
                _ => Err([point, comma]),
            },
            // Such as 192.168.100.200.
            (None, Some(Type::Integer(_))) if habits.mark != Some(Mark::Comma) => Ok(Type::Text),
            // Where commas part cells, "1,2" may as well be a list.
            (None, Some(comma)) if habits.delimiter == b',' => Err([comma, Type::Text]),
            _ => Ok(narrowest),
        }
    }
}

/// What the file as a whole suggests.
struct Habits {
    delimiter: u8,
    mark: Option<Mark>,
}

/// The type of each named column. All that are ambiguous are named in one error.
///
/// An ambiguous column that also has null markers stays text, with a warning: such a file has always loaded.
pub fn decide(columns: &[(&str, &Evidence)], delimiter: u8) -> Result<Vec<Type>> {
    let proven = |mark| columns.iter().any(|(_, evidence)| evidence.proves(mark));
    let mark = match (proven(Mark::Point), proven(Mark::Comma)) {
        (false, true) => Some(Mark::Comma),
        (true, false) => Some(Mark::Point),
        // Spreadsheets use semicolons where the comma is the decimal mark.
        (false, false) if delimiter != b';' => Some(Mark::Point),
        _ => None,
    };
    let (mut types, mut doubts, mut choices) = (Vec::new(), Vec::new(), Vec::new());
    for (name, evidence) in columns {
        match evidence.decide(&Habits { delimiter, mark }) {
            Ok(kind) => types.push(kind),
            Err(kinds) => {
                let (line, cell) = evidence.marked.clone().unwrap_or_default();
                let doubt = format!("{} in column `{name}` on line {line} is ambiguous", shown(&cell));
                let [one, other] = kinds.map(|kind| {
                    let reading = kind.read(&cell).map(|value| value.to_string()).unwrap_or_default();
                    format!("--type {} for {reading}", shell_word(&format!("{name}={kind}")))
                });
                if evidence.has_gaps {
                    tracing::warn!("{doubt}, so the column is text; pass {one}, or {other}");
                    types.push(Type::Text);
                } else {
                    doubts.push(doubt);
                    choices.push(format!("pass {one}, or {other}"));
                }
            }
        }
    }
    if doubts.is_empty() {
        Ok(types)
    } else {
        Err(Error::usage(doubts.join("; ")).hint(choices.join("\n      ")))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn infer(columns: &[&[&str]], delimiter: u8) -> Result<Vec<Type>> {
        let seen = |cells: &&[&str]| {
            let mut evidence = Evidence::default();
            cells.iter().zip(2..).for_each(|(cell, line)| evidence.see(line, cell));
            evidence
        };
        let evidence: Vec<Evidence> = columns.iter().map(seen).collect();
        decide(&evidence.iter().map(|evidence| ("x", evidence)).collect::<Vec<_>>(), delimiter)
    }

    #[test]
    fn the_narrowest_type_that_loses_nothing_wins() {
        for (cells, expected) in [
            (&["1", "", "-20"][..], "integer"),
            (&["1", "2.500", "1e-05"], "float"),
            (&["10115", "01067"], "text"),
            (&["+4930123"], "text"),
            (&["12E3"], "text"),
            (&["1", "12345678901234567890"], "text"),
            (&["0.5", "9007199254740993"], "text"),
            (&["192.168.100.200"], "text"),
            (&["1,234,567", "12"], "integer"),
            (&["TRUE", "false"], "boolean"),
            (&["no", "y"], "text"),
            (&["01/02/2024", "13/02/2024"], "date-dmy"),
            (&["2024-01-02", "2024-01-02 03:04:05"], "localdatetime"),
            (&["2024-01-02T03:04:05Z", "2024-01-02T03:04:05"], "text"),
            (&[""], "text"),
            (&["NaN", "2.5", "\\N"], "float"),
            (&["1.0", "2.0"], "float"),
            (&["NULL", "14 Mar 2026", "2026-03-15"], "date"),
            (&["NA", "DE"], "text"),
            (&["01/02/2024", "NULL"], "text"),
        ] {
            assert_eq!(infer(&[cells], b',').unwrap()[0].to_string(), expected, "{cells:?}");
        }
    }

    #[test]
    fn ambiguous_columns_take_a_decision() {
        for (cell, delimiter) in
            [("01/02/2024", b','), ("01-02-2024", b','), ("1,234", b'\t'), ("1.234", b';'), ("1,5", b',')]
        {
            let error = infer(&[&[cell]], delimiter).unwrap_err().to_string();
            assert!(error.contains("line 2 is ambiguous") && error.contains("--type x="), "{error}");
        }
    }

    #[test]
    fn other_columns_show_the_decimal_mark() {
        assert_eq!(infer(&[&["1,234"], &["0,5"]], b';').unwrap(), [Type::Float(Mark::Comma); 2]);
        assert_eq!(infer(&[&["1.234"], &["0.5"]], b';').unwrap(), [Type::Float(Mark::Point); 2]);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn the_type_reads_every_cell_in_any_order(
            cells in prop::collection::vec("-?[0-9]{1,4}([.,][0-9]{1,3})?|[01][1-9]/[01][1-9]/2024", 1..5),
        ) {
            let mut cells: Vec<&str> = cells.iter().map(String::as_str).collect();
            let forwards = infer(&[&cells], b';').ok();
            cells.reverse();
            prop_assert_eq!(&infer(&[&cells], b';').ok(), &forwards);
            for kind in forwards.into_iter().flatten() {
                prop_assert!(cells.iter().all(|cell| kind.read_strictly(cell).is_some()));
            }
        }
    }
}
