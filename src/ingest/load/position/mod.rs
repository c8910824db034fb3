//! Makes points from cells: from a latitude and a longitude in two cells, or from a whole position in one.
//!
//! `spellings` recognises how a whole position is written, and leaves well-known binary to `wkb`. `degrees`
//! reads a single coordinate.

mod axes;
mod degrees;
mod spellings;
mod wkb;

pub use self::axes::{AxisOrder, from_pair, not_wgs_84};
use self::axes::{LATITUDE_WORDS, LONGITUDE_WORDS};
use super::nulls;
use crate::cypher::Value;
use crate::error::Result;

/// A point from one cell, or null if it has no value. `order` settles two numbers that do not say which is
/// which.
pub fn from_text(cell: &str, order: Option<AxisOrder>) -> Result<Value> {
    if nulls::is_absent(cell) { Ok(Value::Null) } else { spellings::read(cell, order) }
}

/// Whether the columns' names say that the longitude was given first.
pub fn is_swapped(latitude: &str, longitude: &str) -> bool {
    let has = |name: &str, words: &[&str]| {
        name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    };
    has(latitude, &LONGITUDE_WORDS) && has(longitude, &LATITUDE_WORDS)
}

/// The order that a column's name gives, as `lat_lng` and `LonLat` do.
pub fn order_in_name(name: &str) -> Option<AxisOrder> {
    let name = name.to_lowercase();
    let (latitude, longitude) = (name.find("lat")?, name.find("lon").or(name.find("lng"))?);
    Some(if latitude < longitude { AxisOrder::LatitudeFirst } else { AxisOrder::LongitudeFirst })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn hex(bytes: [u8; 8]) -> String {
        bytes.map(|byte| format!("{byte:02X}")).concat()
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn every_spelling_gives_the_same_point(lat in -90.0..=90.0f64, lon in -180.0..=180.0f64) {
            let point = Ok(Value::Point { latitude: lat, longitude: lon });
            let comma = |number: f64| number.to_string().replace('.', ",");
            prop_assert_eq!(&from_pair(&comma(lat), &comma(lon)), &point);
            let (north, east) = (if lat < 0.0 { 'S' } else { 'N' }, if lon < 0.0 { 'W' } else { 'E' });
            for cell in [
                format!("({lat}, {lon})"),
                format!("{lat},{lon}"),
                format!("1 Main St (rear)\nChicago\n({lat}, {lon})"),
                format!("SRID=4326;Point({lon} {lat})"),
                format!("POINT Z ({lon} {lat} 12)"),
                format!("<POINT ({lon} {lat})>"),
                format!("MULTIPOINT (({lon} {lat}))"),
                format!("c({lon}, {lat})"),
                format!("LngLat({lon}, {lat})"),
                format!("geo:{lat},{lon};u=35"),
                format!("{lat:+}{lon:+}/"),
                format!("{}°{north} {}°{east}", lat.abs(), lon.abs()),
                format!("{east}{}, {north}{}", lon.abs(), lat.abs()),
                format!(r#"{{"type": "Point", "coordinates": [{lon}, {lat}]}}"#),
                format!("{{'coordinates': ({lon}, {lat}), 'type': 'Point'}}"),
                format!(r#"{{"lng": {lon}, "lat": {lat}}}"#),
                format!(r#"{{"latitude": "{lat}", "longitude": "{lon}", "needs_recoding": false}}"#),
                format!("point({{srid:4326, x:{lon}, y:{lat}}})"),
                format!("0101000020E6100000{}{}", hex(lon.to_le_bytes()), hex(lat.to_le_bytes())),
                format!("0000000001{}{}", hex(lon.to_be_bytes()), hex(lat.to_be_bytes())),
            ] {
                prop_assert_eq!(&from_text(&cell, None), &point, "{}", cell);
            }
            for cell in [format!("[{lon}, {lat}]"), format!("{lon} {lat}"), format!("({lon}, {lat})"), format!("{lon},{lat},0")] {
                prop_assert_eq!(&from_text(&cell, Some(AxisOrder::LongitudeFirst)), &point, "{}", cell);
            }
        }

        #[test]
        fn any_cell_gives_a_point_on_the_globe_or_an_error(cell in "(POINT|geo:|c|0101|\\{lat:|é)?[0-9NEW°'\"(){}:,;. +é-]{0,24}") {
            if let Ok(Value::Point { latitude, longitude }) = from_text(&cell, None) {
                prop_assert!(latitude.abs() <= 90.0 && longitude.abs() <= 180.0);
            }
        }
    }

    #[test]
    fn minutes_and_seconds_are_read() {
        let point = Ok(Value::Point { latitude: -33.5, longitude: 151.2625 });
        assert_eq!(from_text("33°30'00\"S 151°15'45\"E", None), point);
        assert_eq!(from_pair("S 33° 30′", "151 15 45 E"), point);
    }

    #[test]
    fn two_bare_numbers_need_their_order() {
        for cell in ["[4.3, 52.0]", "4.3 52.0", "4.3;52.0", "4.3,52.0,0"] {
            assert!(from_text(cell, None).unwrap_err().to_string().contains(":lonlat"), "{cell}");
        }
    }

    #[test]
    fn a_position_without_a_value_is_null() {
        for cell in ["NULL", "POINT EMPTY", "(nan, nan)", "[]", "{}", r#"{"lat": null, "lon": null}"#] {
            assert_eq!(from_text(cell, None), Ok(Value::Null), "{cell}");
        }
    }

    #[test]
    fn what_is_not_a_position_is_refused() {
        for cell in [
            "48,85",
            "SRID=3857;POINT (1 2)",
            "(95, 10)",
            "(NaN, 1)",
            "(1, )",
            "LINESTRING (1 2, 3 4)",
            "MULTIPOINT (1 2, 3 4)",
            "MULTIPOINT(1 2,3 4,5 6)",
            "+0030+00045/",
            "point({srid:7203, x:1, y:2})",
            r#"{"type": "LineString", "coordinates": [[1, 2], [3, 4]]}"#,
            r#"{"northeast": {"lat": 1, "lng": 2}, "southwest": {"lat": 3, "lng": 4}}"#,
            "52°N 4°N",
        ] {
            assert!(from_text(cell, None).is_err(), "{cell}");
        }
    }
}
