//! Converts between gdsrun's values and the driver's.

use std::sync::Arc;

use neo4rs::{
    BoltFloat, BoltInteger, BoltList, BoltMap, BoltNode, BoltNull, BoltPath, BoltPoint2D, BoltString,
    BoltType,
};

use super::{fields, literal};
use crate::cypher::{self, Opaque, Parameters, Query, Value};

const WGS_84: i64 = 4326;

pub(super) fn query(prefix: &str, query: &Query) -> neo4rs::Query {
    neo4rs::Query::new(format!("{prefix}{}", query.statement.text())).with_params(to_map(&query.parameters))
}

fn to_map(entries: &Parameters) -> BoltMap {
    entries.iter().map(|(key, value)| (key.as_str().into(), to_bolt(value))).collect()
}

fn to_bolt(value: &Value) -> BoltType {
    match value {
        Value::Null => BoltType::Null(BoltNull),
        Value::Boolean(value) => (*value).into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => BoltType::List(BoltList { value: items.iter().map(to_bolt).collect() }),
        Value::Map(entries) => BoltType::Map(to_map(entries)),
        Value::Date(date) => (*date).into(),
        Value::LocalTime(time) => (*time).into(),
        Value::LocalDateTime(time) => (*time).into(),
        Value::DateTime(time) => (*time).into(),
        Value::Point { latitude, longitude } => BoltType::Point2D(BoltPoint2D {
            sr_id: BoltInteger::new(WGS_84),
            x: BoltFloat::new(*longitude),
            y: BoltFloat::new(*latitude),
        }),
        Value::Bytes(bytes) => bytes.clone().into(),
        Value::Opaque(opaque) => {
            let original = opaque.original.as_ref().and_then(|original| original.downcast_ref().cloned());
            original.or_else(|| fields::build(&opaque.fields)).unwrap_or(BoltType::Null(BoltNull))
        }
    }
}

/// Converts one of the driver's values. A type that `Value` has no variant for is kept as an opaque value,
/// which can be sent back unchanged.
pub(super) fn from_bolt(value: BoltType) -> Value {
    let known = match value {
        BoltType::Null(_) => return Value::Null,
        BoltType::Boolean(value) => return value.value.into(),
        BoltType::Integer(number) => return number.value.into(),
        BoltType::Float(number) => return number.value.into(),
        BoltType::String(text) => return text.value.into(),
        BoltType::Bytes(bytes) => return Value::Bytes(bytes.value.into()),
        BoltType::List(items) => return items.value.into_iter().map(from_bolt).collect(),
        BoltType::Map(entries) => {
            return Value::Map(
                entries.value.into_iter().map(|(key, value)| (key.value, from_bolt(value))).collect(),
            );
        }
        BoltType::Point2D(ref point) if point.sr_id.value == WGS_84 => {
            Some(Value::Point { latitude: point.y.value, longitude: point.x.value })
        }
        BoltType::Date(ref date) => date.try_into().ok().map(Value::Date),
        BoltType::LocalTime(ref time) => Some(Value::LocalTime(time.into())),
        BoltType::LocalDateTime(ref time) => time.try_into().ok().map(Value::LocalDateTime),
        BoltType::DateTime(ref time) => time.try_into().ok().map(Value::DateTime),
        _ => None,
    };
    known.unwrap_or_else(|| {
        let (description, fields) = (describe(&value), fields::of(&value));
        Value::Opaque(Arc::new(Opaque { description, fields, original: Some(Box::new(value)) }))
    })
}

/// The text of an opaque value. It ends up in region names, and so in stored ids: it must never change.
///
/// Cypher has no literal for nodes, relationships and paths, so those only look like Cypher.
fn describe(value: &BoltType) -> String {
    match value {
        BoltType::Node(found) => node(found),
        BoltType::Relation(found) => format!(
            "(n{})-{}->(n{})",
            found.start_node_id.value,
            relationship(&found.id, &found.typ, &found.properties),
            found.end_node_id.value
        ),
        BoltType::UnboundedRelation(found) => relationship(&found.id, &found.typ, &found.properties),
        BoltType::Path(found) => path(found),
        other => literal::of(other).unwrap_or_else(|| from_bolt(other.clone()).to_string()),
    }
}

/// The text of a node. Its variable is named after the node's id, so that two nodes with equal properties
/// still differ.
fn node(node: &BoltNode) -> String {
    let label = |label: &BoltType| format!(":{}", cypher::name(&from_bolt(label.clone()).plain()));
    let mut labels: Vec<_> = node.labels.iter().map(label).collect();
    labels.sort();
    format!("(n{}{}{})", node.id.value, labels.concat(), properties(&node.properties))
}

fn relationship(id: &BoltInteger, kind: &BoltString, map: &BoltMap) -> String {
    format!("[r{}:{}{}]", id.value, cypher::name(&kind.value), properties(map))
}

fn properties(map: &BoltMap) -> String {
    if map.value.is_empty() { String::new() } else { format!(" {}", from_bolt(BoltType::Map(map.clone()))) }
}

/// The text of a path. Bolt gives each step as two numbers: its relationship, counted from 1 and negative if
/// it points backwards, and then its node, counted from 0.
fn path(path: &BoltPath) -> String {
    let item = |items: &[BoltType], at: i64| items.get(at as usize).map(describe).unwrap_or_default();
    let mut text = item(&path.nodes.value, 0);
    for [link, next] in path.indices().as_chunks().0 {
        let (before, after) = if link.value > 0 { ("-", "->") } else { ("<-", "-") };
        let link = item(&path.rels.value, link.value.abs() - 1);
        let next = item(&path.nodes.value, next.value);
        text.extend([before, &link, after, &next]);
    }
    text
}

#[cfg(test)]
mod tests {
    use neo4rs::{BoltList, BoltRelation, BoltUnboundedRelation};

    use super::*;

    fn list(items: impl IntoIterator<Item = BoltType>) -> BoltList {
        BoltList { value: items.into_iter().collect() }
    }

    #[test]
    fn what_cypher_cannot_write_still_reads_like_it() {
        let map = BoltMap::from_iter([("b".into(), 2.into()), ("a".into(), "x".into())]);
        let first = BoltNode::new(1.into(), list(["Z".into(), "A b".into()]), map);
        let second = BoltNode::new(2.into(), list([]), BoltMap::new());
        let link = BoltUnboundedRelation::new(7.into(), "TO".into(), BoltMap::new());
        let there_and_back = BoltPath {
            nodes: list([second.into(), first.into()]),
            rels: list([link.into()]),
            indices: list([1, 1, -1, 0].map(BoltType::from)),
        };
        assert_eq!(
            describe(&BoltType::Path(there_and_back)),
            "(n2)-[r7:TO]->(n1:Z:`A b` {a: 'x', b: 2})<-[r7:TO]-(n2)"
        );

        let (id, start_node_id, end_node_id) = (7.into(), 2.into(), 1.into());
        let link =
            BoltRelation { id, start_node_id, end_node_id, typ: "TO".into(), properties: BoltMap::new() };
        assert_eq!(describe(&link.into()), "(n2)-[r7:TO]->(n1)");
        assert_eq!(describe(&vec![0u8, 255].into()), "bytes('00ff')");
    }
}
