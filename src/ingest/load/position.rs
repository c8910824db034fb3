//! Points from cells.

use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::text::shown;

/// A point from a latitude and a longitude, or null from two empty cells.
pub fn from_pair(latitude: &str, longitude: &str) -> Result<Value> {
    if latitude.is_empty() && longitude.is_empty() {
        return Ok(Value::Null);
    }
    let (north, east) = (degrees("latitude", latitude)?, degrees("longitude", longitude)?);
    let (name, cell, limit) = match (north.abs() <= 90.0, east.abs() <= 180.0) {
        (true, true) => return Ok(Value::Point { latitude: north, longitude: east }),
        (false, _) => ("latitude", latitude, 90),
        (_, false) => ("longitude", longitude, 180),
    };
    let hint = if north.abs() <= 180.0 && east.abs() <= 90.0 {
        "are the columns swapped? --point takes the latitude first"
    } else {
        "--point needs columns in WGS 84 degrees, not projected or packed coordinates"
    };
    Err(Error::usage(format!("the {name} {} is not between -{limit} and {limit}", shown(cell))).hint(hint))
}

/// A point from `POINT (lon lat)` or `(lat, lon)`, or null from an empty cell.
pub fn from_text(cell: &str) -> Result<Value> {
    let upper = cell.to_ascii_uppercase();
    let inside = |text: &'_ str| text.trim().trim_start_matches('(').trim_end_matches(')').trim().to_owned();
    let pair = match upper.trim_start_matches("SRID=4326;").strip_prefix("POINT").map(inside) {
        _ if cell.is_empty() => return Ok(Value::Null),
        Some(wkt) if wkt == "EMPTY" => return Ok(Value::Null),
        Some(wkt) => wkt.split_once(' ').map(|(east, north)| from_pair(north.trim(), east)),
        // With no decimal point, `48,85` is one number and not a pair.
        None if !cell.contains(['.', '(', ' ']) => None,
        None => inside(cell).split_once(',').map(|(north, east)| from_pair(north.trim(), east.trim())),
    };
    pair.unwrap_or_else(|| {
        Err(Error::usage(format!("{} is not a point", shown(cell)))
            .hint("one column holds `POINT (lon lat)` or `(lat, lon)`; name two as --point location=LAT,LON"))
    })
}

/// Whether the columns' names say that the longitude was given first.
pub fn is_swapped(latitude: &str, longitude: &str) -> bool {
    let has = |name: &str, words: &[&str]| {
        name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    };
    has(latitude, &["lon", "lng", "long", "longitude"]) && has(longitude, &["lat", "latitude"])
}

/// Degrees have no thousands, so a comma can only be the decimal mark.
fn degrees(name: &str, cell: &str) -> Result<f64> {
    let number = cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse::<f64>());
    number.ok().filter(|number| number.is_finite()).ok_or_else(|| {
        let problem =
            if cell.is_empty() { "is empty".into() } else { format!("{} is not a number", shown(cell)) };
        Error::usage(format!("the {name} {problem}"))
            .hint("write decimal degrees, or leave both cells empty for a row without a position")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn every_spelling_gives_the_same_point(latitude in -90.0..=90.0, longitude in -180.0..=180.0) {
            let point = Ok(Value::Point { latitude, longitude });
            let comma = |number: f64| number.to_string().replace('.', ",");
            prop_assert_eq!(&from_pair(&comma(latitude), &comma(longitude)), &point);
            prop_assert_eq!(&from_text(&format!("({latitude}, {longitude})")), &point);
            prop_assert_eq!(&from_text(&format!("SRID=4326;Point({longitude} {latitude})")), &point);
        }
    }

    #[test]
    fn what_is_not_a_position_is_refused() {
        for cell in ["48,85", "POINT (1 2 3)", "SRID=3857;POINT (1 2)", "(95, 10)", "(NaN, 1)", "(1, )"] {
            assert!(from_text(cell).is_err(), "{cell}");
        }
    }
}
