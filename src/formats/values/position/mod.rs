//! Makes points from cells: from a latitude and a longitude in two cells, or from a whole position in one.
//!
//! `spellings` recognises how a whole position is written, and `degrees` reads a single coordinate.

mod axes;
mod degrees;
mod spellings;

pub use self::axes::AxisOrder;
use self::axes::{Found, LATITUDE_WORDS, LONGITUDE_WORDS, Written};
use super::nulls;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::formats::cell::Cell;
use crate::geo::ReferenceSystem;
use crate::text::shown;

/// A point from a latitude and a longitude, or a northing and an easting. It is null if neither cell has a value.
pub fn from_pair(north: &Cell, east: &Cell, system: &ReferenceSystem) -> Result<Value> {
    if let (Cell::Typed(Value::Float(north)), Cell::Typed(Value::Float(east))) = (north, east) {
        return point(Ok(Some(Written { north: *north, east: *east, system: None })), system);
    }
    let (north, east) = (north.plain(), east.plain());
    let may_have_thousands =
        |cell: &str| cell.split_once(',').is_some_and(|(whole, rest)| whole.len() <= 4 && rest.len() == 3);
    if let Some(cell) =
        [&north, &east].into_iter().find(|cell| system.is_projected() && may_have_thousands(cell))
    {
        return Err(Error::usage(format!(
            "the comma in {} may be a decimal mark, or group thousands",
            shown(cell)
        ))
        .hint("save the coordinates without groups of thousands"));
    }
    point(axes::from_pair(&north, &east), system)
}

/// A point from one cell, or null if it has no value. `order` settles two numbers that do not say which is
/// which. A reference system that the cell names wins over `system`.
pub fn from_text(cell: &str, order: Option<AxisOrder>, system: &ReferenceSystem) -> Result<Value> {
    if nulls::is_absent(cell) { Ok(Value::Null) } else { point(spellings::read(cell, order), system) }
}

/// Converts a position to WGS 84, and checks that it is on the globe.
fn point(found: Found, usual: &ReferenceSystem) -> Result<Value> {
    let Some(Written { north, east, system }) = found? else { return Ok(Value::Null) };
    let own = system.as_deref().map(ReferenceSystem::named).transpose()?;
    let system = own.as_ref().unwrap_or(usual);
    let may_be_degrees = |north: f64, east: f64| north.abs() <= 90.0 && east.abs() <= 180.0;
    if system.is_projected() && may_be_degrees(north, east) {
        return Err(Error::usage(format!(
            "({north}, {east}) looks like degrees, but its reference system is projected"
        ))
        .hint("if they are degrees, pass --crs EPSG:4326"));
    }
    let [longitude, latitude] = system.to_wgs_84([east, north])?;
    let (name, number, limit) = match (latitude.abs() <= 90.0, longitude.abs() <= 180.0) {
        (true, true) => return Ok(Value::Point { latitude, longitude }),
        (false, _) => ("latitude", latitude, 90),
        (_, false) => ("longitude", longitude, 180),
    };
    let hint = if may_be_degrees(longitude, latitude) {
        "are the two swapped? --point takes the latitude's column first, or PROPERTY=COLUMN:lonlat for one cell"
    } else {
        "if these are not WGS 84 degrees, name their reference system, such as --crs EPSG:27700"
    };
    let number = shown(&number.to_string());
    Err(Error::usage(format!("the {name} {number} is not between -{limit} and {limit}")).hint(hint))
}

/// Whether the columns' names say that the longitude or the easting was given first. Degrees out of range give a swap away,
/// and nothing does in a projected `system`, so there `x` and `y` count too.
pub fn is_swapped(north: &str, east: &str, system: &ReferenceSystem) -> bool {
    let has = |name: &str, words: &[&str], in_a_grid: &[&str]| {
        let is_one = |word: &str| words.contains(&word) || system.is_projected() && in_a_grid.contains(&word);
        name.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_one)
    };
    has(north, &LONGITUDE_WORDS, &["easting", "eastings", "east", "e", "x", "rechtswert"])
        && has(east, &LATITUDE_WORDS, &["northing", "northings", "north", "n", "y", "hochwert"])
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

    fn from_text(cell: &str, order: Option<AxisOrder>) -> Result<Value> {
        super::from_text(cell, order, &ReferenceSystem::default())
    }

    fn from_pair(north: &str, east: &str) -> Result<Value> {
        super::from_pair(&Cell::Untyped(north), &Cell::Untyped(east), &ReferenceSystem::default())
    }

    fn hex(bytes: [u8; 8]) -> String {
        bytes.map(|byte| format!("{byte:02X}")).concat()
    }

    proptest! {
        #![proptest_config(crate::fuzzed(200))]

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
                format!(r#"{{"type": "Point", "coordinates": [{lon}, {lat}, 12, 0]}}"#),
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
        fn any_cell_gives_a_point_on_the_globe_or_an_error(cell in "(POINT|geo:|c|\\{lat:|é|SRID=(3857|2154);POINT)?[0-9NEWº°'\"(){}:,;./ +é\\[\\]-]{0,24}|010[0-7]0000[028]0[0-9A-F]{32,60}") {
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
