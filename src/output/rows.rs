//! Writes any job's rows as CSV that is safe to open in a spreadsheet, or as JSON Lines.

use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};
use serde::Serializer;

use crate::cypher::Value;
use crate::text::escape_formula;

/// Writes a header and the rows as CSV. Text that a spreadsheet would take for a formula is escaped.
pub fn csv(out: impl Write, columns: &[String], rows: impl Iterator<Item = Vec<Value>>) -> io::Result<()> {
    // All text is quoted, as some spreadsheets also split at a bare `;` or tab.
    let mut out = WriterBuilder::new().quote_style(QuoteStyle::NonNumeric).from_writer(out);
    if !columns.is_empty() {
        out.write_record(columns.iter().map(|column| escape_formula(column)))?;
    }
    for row in rows {
        out.write_record(row.iter().map(cell))?;
    }
    out.flush()
}

/// Formats a value as a CSV cell. Times are in ISO 8601, and lists and maps in JSON.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Integer(_) => value.to_string(),
        // A whole float keeps its decimal point, so that readers take its column for floats.
        Value::Float(number) if number.is_finite() => value.to_string(),
        Value::Float(_) => escape_formula(&value.to_string()),
        Value::Text(text) => escape_formula(text),
        other => match serde_json::json!(other) {
            serde_json::Value::String(text) => escape_formula(&text),
            json => json.to_string(),
        },
    }
}

/// Writes one JSON object for each row, with its keys in the order of `columns`.
pub fn json_lines(
    mut out: impl Write,
    columns: &[String],
    rows: impl Iterator<Item = Vec<Value>>,
) -> io::Result<()> {
    for row in rows {
        (&mut serde_json::Serializer::new(&mut out)).collect_map(columns.iter().zip(&row))?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn as_csv(rows: &[Value]) -> String {
        let (mut bytes, columns) = (Vec::new(), ["a".to_owned(), "b".to_owned()]);
        csv(&mut bytes, &columns, rows.iter().map(|value| vec![value.clone(), (-15.8).into()])).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn formulas_become_text_and_numbers_stay_numbers() {
        let date = Value::Date("2026-01-02".parse().unwrap());
        let rows = [
            "=1+1".into(),
            " @a;b".into(),
            Value::Integer(-7),
            7.0.into(),
            Value::Null,
            date,
            Value::from_iter([1.5, 2.0]),
        ];
        let cells: Vec<_> = as_csv(&rows)
            .lines()
            .skip(1)
            .map(|line| line.strip_suffix(",-15.8").unwrap().to_owned())
            .collect();
        assert_eq!(
            cells,
            ["\"'=1+1\"", "\"' @a;b\"", "-7", "7.0", "\"\"", "\"2026-01-02\"", "\"[1.5,2.0]\""]
        );
    }

    #[test]
    fn a_cell_does_not_depend_on_the_name_of_its_column() {
        let (mut bytes, columns) = (Vec::new(), ["key", "latitude", "longitude"].map(String::from));
        let row = vec![Value::Date("2026-01-02".parse().unwrap()), 0.00001.into(), (-74.0).into()];
        csv(&mut bytes, &columns, [row].into_iter()).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap().lines().nth(1), Some("\"2026-01-02\",1e-5,-74.0"));
    }

    #[test]
    fn json_lines_keep_the_order_of_the_columns() {
        let (mut bytes, columns) = (Vec::new(), ["z".to_owned(), "a".to_owned()]);
        json_lines(&mut bytes, &columns, [vec!["x\n".into(), Value::Null]].into_iter()).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), "{\"z\":\"x\\n\",\"a\":null}\n");
    }

    #[test]
    fn a_full_disk_is_an_error() {
        let mut room = [0; 2];
        assert!(csv(&mut room[..], &["key".to_owned()], std::iter::empty()).is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn any_text_reads_back_as_one_cell_that_is_no_formula(text in "[a=+@,;\"\n\t -]{0,8}") {
            let written = as_csv(&[text.as_str().into()]);
            let records: Vec<_> = ::csv::Reader::from_reader(written.as_bytes()).into_records().map(Result::unwrap).collect();
            prop_assert_eq!(records.len(), 1);
            prop_assert!(records[0][0].ends_with(&text) && !records[0][0].trim_start().starts_with(['=', '+', '-', '@']));
        }
    }
}
