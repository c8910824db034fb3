//! A cluster or a zone as the properties of its node, and back.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::cypher::{Parameters, Value};
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::results::communities::position;
use crate::results::picture::{Cluster, Filling, Zone};

/// The GeoJSON MultiPolygon in a zone's `geometry`.
#[derive(Deserialize)]
struct Geometry {
    coordinates: Vec<Vec<Vec<Position>>>,
}

/// Converts a load to a value. A whole load becomes an integer, as it is when deliveries are counted.
pub fn number(load: f64) -> Value {
    if load.fract() == 0.0 && load < 1e15 { Value::Integer(load as i64) } else { load.into() }
}

/// A zone's several loads as JSON text, since no property holds a map.
pub fn by_kind(kinds: &BTreeMap<String, Filling>) -> Value {
    (!kinds.is_empty()).then(|| json!(kinds).to_string()).into()
}

/// The several loads of a zone whose node has these properties.
pub fn kinds(properties: &Parameters) -> BTreeMap<String, Filling> {
    properties
        .get("load_by_kind")
        .and_then(|text| serde_json::from_str(&text.plain()).ok())
        .unwrap_or_default()
}

/// The properties that a writing step gets for a group, besides its id.
pub fn properties(group: &Cluster) -> Vec<(&'static str, Value)> {
    let point = |[longitude, latitude]: Position| Value::Point { latitude, longitude };
    let mut properties = vec![
        ("size", group.size.into()),
        ("centroid", point(group.centroid)),
        ("outline", group.outline.iter().copied().map(point).collect()),
    ];
    if let Some(zone) = &group.zone {
        properties.extend([
            ("load", number(zone.load)),
            ("capacity", number(zone.capacity)),
            ("load_by_kind", by_kind(&zone.kinds)),
            ("pieces", zone.pieces.into()),
            ("depot", zone.depot.map(point).into()),
            ("geometry", json!({ "type": "MultiPolygon", "coordinates": zone.polygons }).to_string().into()),
        ]);
    }
    properties
}

/// The group whose node has these properties, without its points. One without a centroid cannot be drawn.
pub fn group(
    id: String,
    region: String,
    mut properties: Parameters,
    is_zone: bool,
) -> Result<Option<Cluster>> {
    let kinds = kinds(&properties);
    let mut take = |name: &str| Value::from(properties.remove(name));
    let Some(centroid) = position(&take("centroid")) else { return Ok(None) };
    let zone = match take("geometry") {
        _ if !is_zone => None,
        Value::Null => return Ok(None),
        geometry => {
            let Geometry { coordinates: polygons } =
                serde_json::from_str(&geometry.plain()).map_err(|_| {
                    Error::failed(format!("the `geometry` of the zone `{id}` is no MultiPolygon"))
                        .hint("`gdsrun run zones` writes it anew")
                })?;
            let [load, capacity] = ["load", "capacity"].map(|name| take(name).as_number().unwrap_or(0.0));
            let pieces = take("pieces").as_number().unwrap_or(1.0) as u64;
            Some(Zone { polygons, load, capacity, kinds, pieces, depot: position(&take("depot")) })
        }
    };
    let size = take("size").as_number().unwrap_or(0.0) as u64;
    let outline = take("outline").into_items().iter().filter_map(position).collect();
    Ok(Some(Cluster { id, region, size, centroid, outline, points: Vec::new(), zone }))
}
