//! The type of a column of JSON values. JSON says what is text, so no string becomes a number.

use super::interface::KnownType;
use crate::ingest::load::types::{self, DateOrder, DecimalMark, FURTHER_TYPES, Type};
use crate::text::shown;

pub const INTEGER: Type = Type::Integer(DecimalMark::Point);
pub const FLOAT: Type = Type::Float(DecimalMark::Point);
pub const DATE: Type = Type::Date(DateOrder::Year);
pub const LOCAL_DATE_TIME: Type = Type::LocalDateTime(DateOrder::Year);

/// The type of one column, which narrows as its JSON values are seen.
pub struct JsonColumn {
    /// The types that fit all values so far, the narrowest first. If none is left, the column is text.
    fitting: Vec<Type>,
    rule: TypingRule,
    is_empty: bool,
    remark: Option<String>,
}

/// How a column's type is chosen from its candidates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypingRule {
    /// The column gets the narrowest type that fits all its values.
    Open,
    /// Like `Open`, but a float must keep every digit of the value.
    Decimal,
    /// The column gets the first type, whatever its values are.
    Declared,
    /// The column is stored as JSON text, in which a string keeps its quotes.
    Document,
}

impl Default for JsonColumn {
    fn default() -> Self {
        let scalars = [INTEGER, FLOAT, Type::Boolean, DATE, LOCAL_DATE_TIME, Type::DateTime, Type::Text];
        Self::new(TypingRule::Open, scalars.into_iter().chain(FURTHER_TYPES.map(|(_, kind)| kind)).collect())
    }
}

impl JsonColumn {
    pub fn new(rule: TypingRule, fitting: Vec<Type>) -> Self {
        Self { fitting, rule, is_empty: true, remark: None }
    }

    pub fn keeps_quotes(&self) -> bool {
        self.rule == TypingRule::Document
    }

    /// Takes one more value into account. `json` must not be null.
    pub fn see(&mut self, line: u64, json: &str) {
        let is_open = matches!(self.rule, TypingRule::Open | TypingRule::Decimal);
        if !is_open || json == "\"\"" {
            return;
        }
        let Some(&narrowest) = self.fitting.first() else { return };
        self.fitting.retain(|&kind| fits(kind, json, self.rule));
        let is_text = self.fitting.first().is_none_or(|kind| *kind == Type::Text);
        if is_text && narrowest != Type::Text && (!self.is_empty || !json.starts_with(['"', '{'])) {
            self.remark = Some(format!("line {line} holds {}, which no one type keeps whole", shown(json)));
        }
        if self.is_empty && json.starts_with('{') {
            self.remark = Some(format!(
                "line {line} holds the object {}, of which --point makes a position, and --rename COLUMN.FIELD=NAME a property",
                shown(json)
            ));
        }
        self.is_empty = false;
    }

    pub fn known(&self) -> KnownType {
        let is_declared = self.rule == TypingRule::Declared;
        let kind = match self.fitting.first() {
            Some(&kind) if is_declared || !self.is_empty => kind,
            _ => Type::Text,
        };
        KnownType { kind, is_declared, remark: self.remark.clone() }
    }
}

fn fits(kind: Type, json: &str, rule: TypingRule) -> bool {
    let is_string = json.starts_with('"');
    match kind {
        Type::List(&kind) => {
            types::items(json).is_some_and(|items| items.iter().all(|item| fits(kind, item, rule)))
        }
        Type::Boolean => json == "true" || json == "false",
        Type::Integer(_) => json.parse::<i64>().is_ok(),
        Type::Float(_) => json.parse::<f64>().is_ok_and(|number| {
            // Another program's float has been rounded already; a whole number or a decimal has not.
            let is_float = rule == TypingRule::Open && json.contains(['.', 'e', 'E']);
            let written =
                if json.contains('.') { json.trim_end_matches('0').trim_end_matches('.') } else { json };
            number.is_finite() && (is_float || number.to_string() == written)
        }),
        _ => is_string && kind.read(&types::unquoted(json)).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(mut column: JsonColumn, values: &[&str]) -> String {
        values.iter().for_each(|json| column.see(1, json));
        column.known().kind.to_string()
    }

    #[test]
    fn no_string_becomes_a_number_and_no_number_loses_a_digit() {
        for (values, expected) in [
            (&["1", "-2"][..], "integer"),
            (&["1", "2.5e3"], "float"),
            (&["9007199254740993", "0.5"], "text"),
            (&["12345678901234567890123"], "text"),
            (&["1", "\"2\""], "text"),
            (&["\"007\""], "text"),
            (&["\"2024-02-29\"", "\"\""], "date"),
            (&["[]", "[1, 2.5]"], "float-list"),
            (&["[\"1\"]"], "text-list"),
            (&["[1, null]"], "text"),
            (&["{}"], "text"),
        ] {
            assert_eq!(kind(JsonColumn::default(), values), expected, "{values:?}");
        }
        let decimal = || JsonColumn::new(TypingRule::Decimal, vec![INTEGER, FLOAT]);
        assert_eq!(kind(decimal(), &["12.50", "100", "0.00"]), "float");
        assert_eq!(kind(decimal(), &["12345678901234.56789"]), "text");
    }
}
