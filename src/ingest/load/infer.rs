//! Finds the one type that fits every cell of a column, or says why that takes a decision.

use super::nulls;
use super::types::{DateOrder, DecimalMark, TYPES, Type};
use crate::error::{Error, Result};
use crate::text::{shell_word, shown};

/// What the cells of a column have shown so far.
pub struct Evidence {
    /// The types other than text that fit all cells so far, the narrowest first.
    fitting: Vec<Type>,
    /// How many cells have fitted one of those types.
    fitted: u64,
    /// The first cell that two spellings of a number or a date could read differently.
    marked: Option<SeenCell>,
    /// The cell after which only text fitted, and the type that had fitted until then.
    misfit: Option<(SeenCell, Type)>,
    /// The first cell that may be a null marker. Such cells do not affect the type.
    marker: Option<SeenCell>,
    /// Whether some cell is `NA` or a word like it, which a whole column may hold as text.
    has_wordlike_marker: bool,
    /// Whether every cell with a value is enclosed in single quotes. This is `None` until such a cell is
    /// seen.
    is_single_quoted: Option<bool>,
}

/// A cell that a message may quote, with its line.
#[derive(Clone, Default)]
struct SeenCell {
    line: u64,
    cell: String,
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
            has_wordlike_marker: false,
            is_single_quoted: None,
        }
    }
}

impl Evidence {
    /// Takes one more cell into account, and drops the types that it does not fit.
    pub fn see(&mut self, line: u64, cell: &str) {
        if cell.is_empty() || nulls::is_certain_marker(cell) {
            return;
        }
        if nulls::is_marker(cell) {
            self.marker.get_or_insert_with(|| SeenCell { line, cell: cell.into() });
            self.has_wordlike_marker |= !["NULL", "null", "NaN"].contains(&cell);
            return;
        }
        let is_quoted = cell.len() > 1 && cell.starts_with('\'') && cell.ends_with('\'');
        self.is_single_quoted = Some(is_quoted && self.is_single_quoted != Some(false));
        let Some(&narrowest) = self.fitting.first() else { return };
        self.fitting.retain(|kind| kind.read_strictly(cell).is_some());
        if self.fitting.is_empty() {
            if self.fitted > 0 {
                self.misfit = Some((SeenCell { line, cell: cell.into() }, narrowest));
            }
            return;
        }
        self.fitted += 1;
        let is_date = || self.date(DateOrder::Day).is_some();
        if self.marked.is_none() && (cell.contains(['.', ',']) || is_date()) {
            self.marked = Some(SeenCell { line, cell: cell.into() });
        }
    }

    /// Why a column that began as something else is text.
    pub fn remark(&self) -> Option<String> {
        let (SeenCell { line, cell }, kind) = self.misfit.as_ref()?;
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
        let SeenCell { line, cell } = self.marker.as_ref()?;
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

    fn number(&self, mark: DecimalMark) -> Option<Type> {
        [Type::Integer(mark), Type::Float(mark)].into_iter().find(|kind| self.fitting.contains(kind))
    }

    fn date(&self, first: DateOrder) -> Option<Type> {
        [Type::Date(first), Type::LocalDateTime(first)].into_iter().find(|kind| self.fitting.contains(kind))
    }

    /// Whether the column has fractions that only this mark explains.
    fn proves(&self, mark: DecimalMark) -> bool {
        self.fitting == [Type::Float(mark)]
    }

    /// Returns the column's type, or as the error the two types between which its cells do not decide.
    fn decide(&self, habits: &FileHints) -> Result<Type, [Type; 2]> {
        let narrowest = match self.fitting.first() {
            Some(&kind) if self.fitted > 0 => kind,
            _ => Type::Text,
        };
        let Some(SeenCell { cell: marked, .. }) = &self.marked else { return Ok(narrowest) };
        if let (Some(day), Some(month)) = (self.date(DateOrder::Day), self.date(DateOrder::Month)) {
            return Err([day, month]);
        }
        match (self.number(DecimalMark::Point), self.number(DecimalMark::Comma)) {
            (Some(point), Some(comma)) => match (marked.contains(','), habits.mark) {
                (true, Some(DecimalMark::Comma)) => Ok(comma),
                (false, Some(DecimalMark::Point)) => Ok(point),
                _ => Err([point, comma]),
            },
            // Digits that are grouped by points, such as 192.168.100.200, are text unless the file has
            // decimal commas.
            (None, Some(Type::Integer(_))) if habits.mark != Some(DecimalMark::Comma) => Ok(Type::Text),
            // Where commas separate the cells, "1,2" may as well be a list.
            (None, Some(comma)) if habits.delimiter == b',' => Err([comma, Type::Text]),
            _ => Ok(narrowest),
        }
    }
}

/// What the file as a whole suggests about how its numbers are written.
struct FileHints {
    delimiter: u8,
    mark: Option<DecimalMark>,
}

/// Decides the type of each named column. All ambiguous columns are reported in one error.
pub fn decide(columns: &[(&str, &Evidence)], delimiter: u8) -> Result<Vec<Type>> {
    let proven = |mark| columns.iter().any(|(_, evidence)| evidence.proves(mark));
    let mark = match (proven(DecimalMark::Point), proven(DecimalMark::Comma)) {
        (false, true) => Some(DecimalMark::Comma),
        (true, false) => Some(DecimalMark::Point),
        // Spreadsheets use semicolons where the comma is the decimal mark.
        (false, false) if delimiter != b';' => Some(DecimalMark::Point),
        _ => None,
    };
    let mut types = Vec::new();
    let mut doubts = Vec::new();
    let mut choices = Vec::new();
    for (name, evidence) in columns {
        match evidence.decide(&FileHints { delimiter, mark }) {
            Ok(kind) => types.push(kind),
            Err(kinds) => {
                let SeenCell { line, cell } = evidence.marked.clone().unwrap_or_default();
                let doubt = format!("{} in column `{name}` on line {line} is ambiguous", shown(&cell));
                let [one, other] = kinds.map(|kind| {
                    let reading = kind.read(&cell).map(|value| value.to_string()).unwrap_or_default();
                    format!("--type {} for {reading}", shell_word(&format!("{name}={kind}")))
                });
                doubts.push(doubt);
                choices.push(format!("pass {one}, or {other}"));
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
        ] {
            assert_eq!(infer(&[cells], b',').unwrap()[0].to_string(), expected, "{cells:?}");
        }
    }

    #[test]
    fn ambiguous_columns_take_a_decision() {
        for (cell, delimiter) in
            [("01/02/2024", b','), ("01-02-2024", b','), ("1,234", b'\t'), ("1.234", b';'), ("1,5", b',')]
        {
            for cells in [&[cell][..], &[cell, "NULL"]] {
                let error = infer(&[cells], delimiter).unwrap_err().to_string();
                assert!(error.contains("line 2 is ambiguous") && error.contains("--type x="), "{error}");
            }
        }
    }

    #[test]
    fn other_columns_show_the_decimal_mark() {
        assert_eq!(infer(&[&["1,234"], &["0,5"]], b';').unwrap(), [Type::Float(DecimalMark::Comma); 2]);
        assert_eq!(infer(&[&["1.234"], &["0.5"]], b';').unwrap(), [Type::Float(DecimalMark::Point); 2]);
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
