//! A position's two axes: their names and their order.

use super::degrees;
use crate::error::Result;
use crate::formats::values::nulls;

/// Which of a position's two numbers is written first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum AxisOrder {
    LatitudeFirst,
    LongitudeFirst,
}

pub const LATITUDE_WORDS: [&str; 2] = ["lat", "latitude"];

pub const LONGITUDE_WORDS: [&str; 4] = ["lon", "lng", "long", "longitude"];

/// A position as a cell gives it, before it is converted and checked.
pub struct Written {
    pub north: f64,
    pub east: f64,
    /// The reference system that the cell itself names.
    pub system: Option<String>,
}

/// What a cell holds: a position, or none.
pub type Found = Result<Option<Written>>;

/// A position from a latitude and a longitude, or none if neither has a value.
pub fn from_pair(latitude: &str, longitude: &str) -> Found {
    if nulls::is_absent(latitude) && nulls::is_absent(longitude) {
        return Ok(None);
    }
    Ok(Some(Written {
        north: degrees::latitude(latitude)?,
        east: degrees::longitude(longitude)?,
        system: None,
    }))
}

pub fn in_system(found: Found, system: Option<&str>) -> Found {
    Ok(found?.map(|written| Written { system: system.map(String::from), ..written }))
}
