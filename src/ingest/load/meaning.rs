//! The meaning of a load: one text that stands for a file's bytes and for everything that decides what its
//! rows become. Its digest is the key of a checkpoint.
//!
//! Stored checkpoints depend on every character of that text, so its spelling must never change. A new flag
//! may add to the text only in loads that use the flag.

use serde_json::json;

use super::options::{Format, Options, Quoting, Rename};
use super::report::Property;
use crate::cypher::{Query, Value};

pub fn of_load(fingerprint: &str, write: &Query, properties: &[Property], options: &Options) -> String {
    let parameters =
        write.parameters.iter().map(|(name, value)| format!("{}: {}", quoted(name), tenant_id(value)));
    let mut meaning = format!(
        "({}, {}, {{{}}}, [{}], {}, [{}])",
        quoted(fingerprint),
        quoted(write.statement.text()),
        joined(parameters),
        joined(properties.iter().map(property)),
        layout(&options.format),
        joined(options.renames.iter().map(rename)),
    );
    if let Some(tenants) = &options.tenant_column {
        meaning += &json!(tenants).to_string();
    }
    let Format { quoting, nulls, .. } = &options.format;
    let orders: Vec<_> = options.points.iter().map(|point| point.order).collect();
    if *quoting != Quoting::Double || !nulls.is_empty() || orders.iter().any(Option::is_some) {
        meaning += &json!([quoting, nulls, orders]).to_string();
    }
    meaning
}

fn property(Property { name, column, kind, key, remark }: &Property) -> String {
    let [name, column, kind] = [name, column, kind].map(|text| quoted(text));
    let remark = optional(remark.as_deref().map(quoted));
    format!("Property {{ name: {name}, column: {column}, kind: {kind}, key: {key}, remark: {remark} }}")
}

fn layout(format: &Format) -> String {
    format!(
        "Format {{ columns: [{}], skip_rows: {}, delimiter: {}, encoding: {} }}",
        joined(format.columns.iter().map(|name| quoted(name))),
        optional(format.skip_rows),
        optional(format.delimiter),
        optional(
            format.encoding.map(|encoding| format!("Encoding {{ name: {}, .. }}", quoted(encoding.name())))
        ),
    )
}

fn rename(Rename { column, property }: &Rename) -> String {
    format!(
        "Rename {{ column: {}, property: {} }}",
        quoted(column),
        optional(property.as_deref().map(quoted))
    )
}

/// Spells one of the statement's parameters, each of which is a tenant's id or a list of them.
fn tenant_id(value: &Value) -> String {
    match value {
        Value::Null => "Null".into(),
        Value::Integer(number) => format!("Integer({number})"),
        Value::List(ids) => format!("List([{}])", joined(ids.iter().map(tenant_id))),
        other => format!("Text({})", quoted(&other.plain())),
    }
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| if c == '\'' { c.to_string() } else { c.escape_debug().to_string() });
    format!("\"{}\"", String::from_iter(escaped))
}

fn optional(value: Option<impl std::fmt::Display>) -> String {
    value.map_or_else(|| "None".into(), |value| format!("Some({value})"))
}

fn joined(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spelling_is_that_of_stored_checkpoints() {
        let format =
            Format { columns: vec!["it's \"é\"\n".into()], delimiter: Some(b';'), ..Format::default() };
        assert_eq!(
            layout(&format),
            r#"Format { columns: ["it's \"é\"\n"], skip_rows: None, delimiter: Some(59), encoding: None }"#
        );
        assert_eq!(tenant_id(&Value::List(vec!["a".into(), Value::Null])), r#"List([Text("a"), Null])"#);
    }
}
