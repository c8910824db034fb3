//! A position's two axes: their names, their order and their ranges.

use super::degrees;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::ingest::load::nulls;
use crate::text::shown;

/// Which of a position's two numbers is written first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum AxisOrder {
    LatitudeFirst,
    LongitudeFirst,
}

pub const LATITUDE_WORDS: [&str; 2] = ["lat", "latitude"];

pub const LONGITUDE_WORDS: [&str; 4] = ["lon", "lng", "long", "longitude"];

/// A point from a latitude and a longitude, or null if neither cell has a value.
pub fn from_pair(latitude: &str, longitude: &str) -> Result<Value> {
    if nulls::is_absent(latitude) && nulls::is_absent(longitude) {
        return Ok(Value::Null);
    }
    point(degrees::latitude(latitude)?, degrees::longitude(longitude)?)
}

pub fn point(latitude: f64, longitude: f64) -> Result<Value> {
    let (name, number, limit) = match (latitude.abs() <= 90.0, longitude.abs() <= 180.0) {
        (true, true) => return Ok(Value::Point { latitude, longitude }),
        (false, _) => ("latitude", latitude, 90),
        (_, false) => ("longitude", longitude, 180),
    };
    let hint = if latitude.abs() <= 180.0 && longitude.abs() <= 90.0 {
        "are the two swapped? --point takes the latitude's column first, or PROPERTY=COLUMN:lonlat for one cell"
    } else {
        "--point needs WGS 84 degrees, not projected or packed coordinates"
    };
    let number = shown(&number.to_string());
    Err(Error::usage(format!("the {name} {number} is not between -{limit} and {limit}")).hint(hint))
}

/// The error for a position in the reference system `name`.
pub fn not_wgs_84(name: &str) -> Error {
    Error::usage(format!("the position is in the reference system {}, not in WGS 84 degrees", shown(name)))
        .hint("convert it to EPSG:4326 first, as GeoPandas' to_crs(4326) and PostGIS' ST_Transform do")
}
