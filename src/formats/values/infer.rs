//! Finds the one type that fits every cell of a column, or says why that takes a decision.

use super::nulls;
use super::types::{DateOrder, DecimalMark, StoredTypes, TYPES, Type, is_infinity};
use crate::error::{Error, Result};
use crate::formats::cell::Cell;
use crate::formats::faults::Place;
use crate::formats::table::Column;
use crate::text::{shell_word, shown};

/// What the cells of a column have shown so far. The verdict does not depend on their order; only the cell that a message
/// quotes does.
#[derive(Default)]
pub struct Evidence {
    /// The types other than text that fit all cells so far, the narrowest first.
    fitting: Vec<Type>,
    is_decimal: bool,
    /// For each family, how many cells belong to it, and the first of them.
    families: [(u64, Option<SeenCell>); FAMILIES.len()],
    /// The cell after which only text fitted.
    misfit: Option<SeenCell>,
    /// The first cell that two spellings of a number or a date could read differently.
    marked: Option<SeenCell>,
    has_point: bool,
    has_comma: bool,
    /// Whether some cell is neither a string of a format that has numbers, nor a word for infinity. Without one the column
    /// holds no numbers or booleans: `"10115"` in JSON is a postcode.
    has_bare_cell: bool,
    /// The first cell that may be a null marker. Such cells do not affect the type.
    marker: Option<SeenCell>,
    /// Whether some cell is `NA` or a word like it, which a whole column may hold as text.
    has_wordlike_marker: bool,
    /// Whether every cell with a value is enclosed in single quotes. This is `None` until such a cell is
    /// seen.
    is_single_quoted: Option<bool>,
}

/// What a cell looks like by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Numbers,
    Dates,
    Booleans,
    Lists,
    Objects,
    Words,
}

const FAMILIES: [(Family, &str); 6] = [
    (Family::Numbers, "numbers"),
    (Family::Dates, "dates"),
    (Family::Booleans, "booleans"),
    (Family::Lists, "lists"),
    (Family::Objects, "objects"),
    (Family::Words, "words"),
];

/// A cell that a message may quote.
#[derive(Clone, Default)]
struct SeenCell {
    place: Place,
    cell: String,
}

impl Family {
    fn of_type(kind: Type) -> Self {
        match kind {
            Type::Integer(_) | Type::Float(_) => Family::Numbers,
            Type::Boolean => Family::Booleans,
            Type::List(_) => Family::Lists,
            Type::Text => Family::Words,
            _ => Family::Dates,
        }
    }

    fn of_cell(cell: &Cell, text: &str) -> Self {
        // Most text is told from numbers and dates at a glance, which saves trying each type.
        let may_be_typed = || {
            let digits = text.bytes().filter(u8::is_ascii_digit).count();
            let may_be_number =
                digits > 0 && !text.starts_with(char::is_alphabetic) || digits == 0 && text.len() <= 9;
            may_be_number || digits >= 5 && text.contains([' ', '-', '/'])
        };
        match cell {
            Cell::Number(_) => Family::Numbers,
            Cell::Json(json) if json.starts_with('[') => Family::Lists,
            Cell::Json(_) => Family::Objects,
            _ if !matches!(cell, Cell::Typed(_)) && !may_be_typed() => Family::Words,
            _ => TYPES
                .iter()
                .find(|(_, kind)| kind.fits(cell, false))
                .map_or(Family::Words, |(_, kind)| Family::of_type(*kind)),
        }
    }
}

impl Evidence {
    /// A list's declared type is only tried, since Neo4j cannot store a list that has a null in it.
    pub fn of(column: &Column) -> Self {
        let tried = TYPES.iter().map(|&(_, kind)| kind).filter(|&kind| kind != Type::Text);
        let fitting = column.declared.map_or_else(|| tried.collect(), |kind| vec![kind]);
        Self { fitting, is_decimal: column.is_decimal, ..Self::default() }
    }

    /// Takes one more cell into account, and drops the types that it does not fit.
    pub fn see(&mut self, place: &Place, cell: &Cell) {
        let is_spelt = matches!(cell, Cell::Untyped(_) | Cell::Text(_));
        let text = if is_spelt { cell.plain() } else { "".into() };
        let seen = || SeenCell { place: place.clone(), cell: cell.plain().into() };
        if nulls::is_empty(cell) {
            if nulls::is_marker(&text) && !nulls::is_certain_marker(&text) {
                self.marker.get_or_insert_with(seen);
                self.has_wordlike_marker |= !["NULL", "null", "NaN"].contains(&&*text);
            }
            return;
        }
        let is_quoted = text.len() > 1 && text.starts_with('\'') && text.ends_with('\'');
        self.is_single_quoted = Some(is_quoted && self.is_single_quoted != Some(false));
        self.has_bare_cell |= !matches!(cell, Cell::Text(_)) && !is_infinity(&text);

        self.fitting.retain(|kind| kind.fits(cell, self.is_decimal));
        let family =
            self.fitting.first().map_or_else(|| Family::of_cell(cell, &text), |&kind| Family::of_type(kind));
        let (count, first) = &mut self.families[family as usize];
        *count += 1;
        first.get_or_insert_with(seen);
        if self.fitting.is_empty() {
            self.misfit.get_or_insert_with(seen);
        } else if is_spelt {
            let (has_point, has_comma) = (text.contains('.'), text.contains(','));
            self.has_point |= has_point;
            self.has_comma |= has_comma;
            if has_point || has_comma || self.date(DateOrder::Day).is_some() {
                self.marked.get_or_insert_with(seen);
            }
        }
    }

    /// Why the column is text, if at least half of its cells look like something else.
    pub fn remark(&self) -> Option<String> {
        let misfit = self.misfit.as_ref()?;
        let count = |family: Family| self.families[family as usize].0;
        let all: u64 = self.families.iter().map(|(count, _)| count).sum();
        let is_usual = |(family, _): &&(Family, &str)| {
            *family != Family::Words && 2 * count(*family) >= all && self.may_be(*family)
        };
        let &(usual, name) = FAMILIES.iter().find(is_usual)?;
        let others = FAMILIES
            .iter()
            .filter(|(family, _)| *family != usual)
            .filter_map(|(family, _)| self.families[*family as usize].1.as_ref());
        let odd = others.min_by_key(|seen| seen.place.number());
        let SeenCell { place, cell } = odd.unwrap_or(misfit);
        Some(match (odd, usual) {
            (Some(_), _) => format!("{place} holds {}, among {name}", shown(cell)),
            (None, Family::Objects) => format!(
                "{place} holds the object {}, of which --point makes a position, and --rename COLUMN.FIELD=NAME a property",
                shown(cell)
            ),
            (None, _) => format!("{place} holds {}, and no one type keeps all its {name} whole", shown(cell)),
        })
    }

    fn may_be(&self, family: Family) -> bool {
        self.has_bare_cell || !matches!(family, Family::Numbers | Family::Booleans)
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
        let SeenCell { place, cell } = self.marker.as_ref()?;
        let flag = shell_word(cell);
        Some(format!(
            "is text, so {} on {place} is stored as it is; --null {flag} leaves such cells out",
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
        self.has_bare_cell && self.fitting == [Type::Float(mark)]
    }

    /// Returns the column's type, or as the error the two types between which its cells do not decide.
    fn decide(&self, habits: &FileHints) -> Result<Type, [Type; 2]> {
        let narrowest = match self.fitting.first() {
            Some(&kind) if self.is_single_quoted.is_some() && self.may_be(Family::of_type(kind)) => kind,
            _ => return Ok(Type::Text),
        };
        if self.marked.is_none() {
            return Ok(narrowest);
        }
        if let (Some(day), Some(month)) = (self.date(DateOrder::Day), self.date(DateOrder::Month)) {
            return Err([day, month]);
        }
        match (self.number(DecimalMark::Point), self.number(DecimalMark::Comma)) {
            (Some(point), Some(comma)) => match habits.mark {
                Some(DecimalMark::Comma) if !self.has_point => Ok(comma),
                Some(DecimalMark::Point) if !self.has_comma => Ok(point),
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

/// Decides the type of each named column. All ambiguous columns are reported in one error, but one whose property is
/// `stored` as text stays so.
pub fn decide(columns: &[(&str, &Evidence)], delimiter: u8, stored: &StoredTypes) -> Result<Vec<Type>> {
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
            Err(_) if stored.get(*name) == Some(&Type::Text) => types.push(Type::Text),
            Err(kinds) => {
                let SeenCell { place, cell } = evidence.marked.clone().unwrap_or_default();
                let doubt = format!("{} in column `{name}` on {place} is ambiguous", shown(&cell));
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

    fn seen<'a>(cells: impl IntoIterator<Item = Cell<'a>>) -> Evidence {
        let mut evidence = Evidence::of(&Column::default());
        cells
            .into_iter()
            .zip(2..)
            .for_each(|(cell, line)| evidence.see(&Place { line, ..Place::default() }, &cell));
        evidence
    }

    fn infer(columns: &[&[&str]], delimiter: u8) -> Result<Vec<Type>> {
        let evidence: Vec<_> =
            columns.iter().map(|cells| seen(cells.iter().copied().map(Cell::Untyped))).collect();
        decide(
            &evidence.iter().map(|evidence| ("x", evidence)).collect::<Vec<_>>(),
            delimiter,
            &StoredTypes::new(),
        )
    }

    #[test]
    fn strings_alone_become_no_numbers_and_no_number_loses_a_digit() {
        for (values, expected) in [
            (&["1", "-2"][..], "integer"),
            (&["1", "2.5e3", "\"NA\"", "1e999"], "float"),
            (&["9007199254740993", "0.5"], "text"),
            (&["12345678901234567890123"], "text"),
            (&["1", "\"2\""], "integer"),
            (&["\"10115\""], "text"),
            (&["\"true\""], "text"),
            (&["\"14 Mar 2026\"", "\"\""], "date"),
            (&["\"14/03/2026\""], "date-dmy"),
            (&["[]", "[1, 2.5]"], "float-list"),
            (&["[\"1\"]"], "text-list"),
            (&["[1, null]"], "text"),
            (&["{}"], "text"),
        ] {
            let evidence = seen(values.iter().copied().map(Cell::of_json));
            let kind = decide(&[("x", &evidence)], b',', &StoredTypes::new()).unwrap()[0];
            assert_eq!(kind.to_string(), expected, "{values:?}");
        }
        let fits_exactly =
            |digits: &str| Type::Float(DecimalMark::Point).fits(&Cell::Number(digits.into()), true);
        assert!(fits_exactly("12.50") && fits_exactly("0.00") && !fits_exactly("12345678901234.56789"));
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
        fn the_type_reads_every_cell_and_the_verdict_is_the_same_in_any_order(
            cells in prop::collection::vec("-?[0-9]{1,4}([.,][0-9]{1,3})?|1[.,]234|[01][1-9]/[01][1-9]/2024|tbc|NA|true|inf|March 1, 2026", 1..5),
            delimiter in prop::sample::select(&b",;"[..]),
        ) {
            let mut cells: Vec<&str> = cells.iter().map(String::as_str).collect();
            let has_remark = |cells: &[&str]| seen(cells.iter().copied().map(Cell::Untyped)).remark().is_some();
            let (forwards, is_remarked) = (infer(&[&cells], delimiter).ok(), has_remark(&cells));
            cells.reverse();
            prop_assert_eq!(&infer(&[&cells], delimiter).ok(), &forwards);
            prop_assert_eq!(has_remark(&cells), is_remarked);
            cells.retain(|cell| *cell != "NA");
            for kind in forwards.into_iter().flatten() {
                prop_assert!(cells.iter().all(|cell| kind.read_strictly(cell).is_some()));
            }
        }
    }
}
