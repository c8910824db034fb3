//! The type of a column of JSON values. JSON says what is text, so no string becomes a number.

use super::interface::Known;
use crate::ingest::load::types::{self, FURTHER_TYPES, First, Mark, Type};
use crate::text::shown;

pub const INTEGER: Type = Type::Integer(Mark::Point);
pub const FLOAT: Type = Type::Float(Mark::Point);
pub const DATE: Type = Type::Date(First::Year);
pub const LOCAL_DATE_TIME: Type = Type::LocalDateTime(First::Year);

pub struct Column {
    /// The types that fit all values so far, the narrowest first. With none left it is text.
    fitting: Vec<Type>,
    rule: Rule,
    is_empty: bool,
    remark: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// The values choose among the types.
    Open,
    /// The same, but a float must keep every digit.
    Decimal,
    /// The first type, whatever the values.
    Declared,
    /// JSON text, in which a string keeps its quotes.
    Document,
}

impl Default for Column {
    fn default() -> Self {
        let scalars = [INTEGER, FLOAT, Type::Boolean, DATE, LOCAL_DATE_TIME, Type::DateTime, Type::Text];
        Self::new(Rule::Open, scalars.into_iter().chain(FURTHER_TYPES.map(|(_, kind)| kind)).collect())
    }
}

impl Column {
    pub fn new(rule: Rule, fitting: Vec<Type>) -> Self {
        Self { fitting, rule, is_empty: true, remark: None }
    }

    pub fn keeps_quotes(&self) -> bool {
        self.rule == Rule::Document
    }

    /// `json` is not null.
    pub fn see(&mut self, line: u64, json: &str) {
        let is_open = matches!(self.rule, Rule::Open | Rule::Decimal);
        let Some(&narrowest) = self.fitting.first().filter(|_| is_open && json != "\"\"") else { return };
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

    pub fn known(&self) -> Known {
        let is_declared = self.rule == Rule::Declared;
        let kind =
            self.fitting.first().copied().filter(|_| is_declared || !self.is_empty).unwrap_or(Type::Text);
        Known { kind, is_declared, remark: self.remark.clone() }
    }
}

fn fits(kind: Type, json: &str, rule: Rule) -> bool {
    let is_string = json.starts_with('"');
    match kind {
        Type::List(&kind) => {
            types::items(json).is_some_and(|items| items.iter().all(|item| fits(kind, item, rule)))
        }
        Type::Boolean => json == "true" || json == "false",
        Type::Integer(_) => json.parse::<i64>().is_ok(),
        Type::Float(_) => json.parse::<f64>().is_ok_and(|number| {
            // Another program's float has been rounded already; a whole number or a decimal has not.
            let is_float = rule == Rule::Open && json.contains(['.', 'e', 'E']);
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

    fn kind(mut column: Column, values: &[&str]) -> String {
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
            assert_eq!(kind(Column::default(), values), expected, "{values:?}");
        }
        let decimal = || Column::new(Rule::Decimal, vec![INTEGER, FLOAT]);
        assert_eq!(kind(decimal(), &["12.50", "100", "0.00"]), "float");
        assert_eq!(kind(decimal(), &["12345678901234.56789"]), "text");
    }
}
