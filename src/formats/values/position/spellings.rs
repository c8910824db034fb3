//! Reads a whole position from one cell, in the spellings that common programs write. A height is ignored.

use super::axes::AxisOrder::{self, LatitudeFirst, LongitudeFirst};
use super::axes::{Found, LATITUDE_WORDS, LONGITUDE_WORDS, Written, from_pair, in_system};
use super::degrees;
use crate::error::Error;
use crate::formats::values::nulls;
use crate::formats::wkb;
use crate::geo::system_in_geojson;
use crate::text::shown;

/// The length of a point in well-known binary, in hexadecimal digits.
const SHORTEST_BINARY: usize = 42;

/// Tries each spelling in turn. The function for a spelling returns `None` if the cell is not written that
/// way.
pub fn read(cell: &str, order: Option<AxisOrder>) -> Found {
    let found = if cell.ends_with(['}', ')']) && cell.contains('{') {
        let geometry = serde_json::from_str::<serde_json::Value>(cell).ok().filter(is_geometry);
        geometry.map(|geometry| of_geometry(&geometry)).or_else(|| named_fields(cell))
    } else {
        (Some(cell).filter(|cell| cell.len() >= SHORTEST_BINARY).and_then(wkb::from_hexadecimal))
            .map(|geometry| of_geometry(&geometry))
            .or_else(|| well_known_text(cell))
            .or_else(|| uri_or_iso_6709(cell))
            .or_else(|| with_hemispheres(cell))
            .or_else(|| numbers(cell, order))
    };
    found.unwrap_or_else(|| {
        Err(Error::usage(format!("{} is not a point", shown(cell))).hint(
            "one column holds a position such as `POINT (lon lat)`, `(lat, lon)` or a GeoJSON point; name two columns, \
             or two nested fields, as --point location=LAT,LON",
        ))
    })
}

fn is_geometry(json: &serde_json::Value) -> bool {
    let is_in_numbers = json["coordinates"]
        .as_array()
        .is_some_and(|items| !items.iter().any(|item| item.is_string() || item.is_null()));
    json["type"].is_string() && (is_in_numbers || json["geometries"].is_array())
}

/// Reads a GeoJSON point, which may be the only member of a `MultiPoint` or a collection.
fn of_geometry(geometry: &serde_json::Value) -> Found {
    let kind = geometry["type"].as_str().unwrap_or_default();
    let members = geometry["coordinates"].as_array().or(geometry["geometries"].as_array());
    let position = match (kind.to_lowercase().as_str(), members.map_or(&[][..], Vec::as_slice)) {
        (_, []) => return Ok(None),
        ("geometrycollection", [only]) => return of_geometry(only),
        ("multipoint", [only]) => only,
        ("point", _) => &geometry["coordinates"],
        _ => &serde_json::Value::Null,
    };
    match (position[0].as_f64(), position[1].as_f64()) {
        (Some(east), Some(north)) => {
            Ok(Some(Written { north, east, system: system_in_geojson(&geometry["crs"]) }))
        }
        _ => Err(Error::usage(format!("the geometry is a {}, which is not a point", shown(kind)))
            .hint("load its centroid instead")),
    }
}

fn in_order(first: &str, second: &str, order: AxisOrder) -> Found {
    match order {
        LatitudeFirst => from_pair(first.trim(), second.trim()),
        LongitudeFirst => from_pair(second.trim(), first.trim()),
    }
}

/// Reads `POINT (lon lat)`, also after `SRID=4326;`, with a height, in Shapely's `<…>`, or as a `MULTIPOINT`
/// of one.
fn well_known_text(cell: &str) -> Option<Found> {
    let upper = cell.trim_matches(['<', '>']).to_ascii_uppercase();
    let with_srid = upper.strip_prefix("SRID=").and_then(|rest| rest.split_once(';'));
    let (srid, geometry) = with_srid
        .map_or((None, &*upper), |(srid, geometry)| (Some(srid).filter(|srid| *srid != "0"), geometry));
    let inside = geometry.trim_start_matches("MULTI").strip_prefix("POINT")?.trim_start_matches([' ', 'Z']);
    let inside = inside.trim_start_matches('M').trim_matches([' ', '(', ')']);
    let has_several = inside.contains(", ") || geometry.starts_with("MULTI") && inside.contains(',');
    match inside.split_whitespace().collect::<Vec<_>>()[..] {
        ["EMPTY"] => Some(Ok(None)),
        [longitude, latitude, ..] if !has_several && inside.matches(',').count() != 1 => {
            Some(in_system(from_pair(latitude, longitude), srid))
        }
        _ if geometry.starts_with("MULTI") => {
            Some(Err(Error::usage(format!("{} is not one point", shown(cell)))))
        }
        // A program's `Point(52.0, 4.3)` is not well-known text, and may have either order.
        _ => None,
    }
}

/// Reads a URI such as `geo:lat,lon;u=35`, or ISO 6709's `+lat+lon/`.
fn uri_or_iso_6709(cell: &str) -> Option<Found> {
    if let Some(uri) = cell.strip_prefix("geo:") {
        let mut numbers = uri.split([',', ';', '?']);
        return Some(from_pair(numbers.next()?, numbers.next()?));
    }
    let signed = cell.strip_suffix('/').filter(|signed| signed.starts_with(['+', '-']))?;
    let starts: Vec<_> =
        signed.match_indices(['+', '-']).map(|(start, _)| start).chain([signed.len()]).collect();
    let [first, second, end, ..] = starts[..] else { return None };
    let (latitude, longitude) = (&signed[first..second], &signed[second..end]);
    // With more digits before its point, a number goes on with minutes and seconds.
    let whole_digits = |number: &str| number[1..].bytes().take_while(u8::is_ascii_digit).count();
    if whole_digits(latitude) > 2 || whole_digits(longitude) > 3 {
        return None;
    }
    Some(from_pair(latitude, longitude))
}

/// Reads `52°30'N 4°18'E` or `N52.5, E4.3`, in either order.
fn with_hemispheres(cell: &str) -> Option<Found> {
    let letters: Vec<_> =
        cell.match_indices(char::is_alphabetic).filter(|(_, letter)| *letter != "º").collect();
    let [(first_at, first), (second_at, second)] = letters[..] else { return None };
    let order = match (first, second) {
        ("N" | "S", "E" | "W") => LatitudeFirst,
        ("E" | "W", "N" | "S") => LongitudeFirst,
        _ => return None,
    };
    let (one, other) = cell.split_at(if first_at == 0 { second_at } else { first_at + 1 });
    let around = [' ', ',', ';', '(', ')'];
    Some(in_order(one.trim_matches(around), other.trim_matches(around), order))
}

/// Reads an object as JSON, Python or Cypher writes it: a GeoJSON point, or fields such as `lat` and `lng`,
/// or `x` and `y`.
fn named_fields(cell: &str) -> Option<Found> {
    let lower = cell.to_lowercase();
    let words = lower.split(|c: char| c.is_whitespace() || "{}[]()\"':=,".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    // The words after a name. A name that stands twice belongs to no single position.
    let after = |names: &[&str]| {
        let mut places = (0..words.len()).filter(|&place| names.contains(&words[place]));
        let first = places.next()?;
        if places.next().is_some() {
            return None;
        }
        Some(&words[first + 1..])
    };
    let value = |names: &[&str]| after(names)?.first().copied();

    let system = value(&["latestwkid"])
        .or(value(&["srid", "wkid"]))
        .or(words.iter().copied().find(|word| word.starts_with("cartesian")));
    let from_pair = |latitude, longitude| in_system(from_pair(latitude, longitude), system);
    if let (Some(latitude), Some(longitude)) = (value(&LATITUDE_WORDS), value(&LONGITUDE_WORDS)) {
        return Some(from_pair(latitude, longitude));
    }
    if let Some(following) = after(&["coordinates"]) {
        let numbers: Vec<_> = following.iter().take_while(|word| degrees::decimal(word).is_some()).collect();
        let is_point = words.contains(&"point") || words.contains(&"multipoint");
        return match numbers[..] {
            [] if is_point => Some(Ok(None)),
            [longitude, latitude, ref further @ ..]
                if is_point && further.len() < 2 + usize::from(words.contains(&"point")) =>
            {
                Some(from_pair(latitude, longitude))
            }
            _ => Some(Err(Error::usage(format!("the geometry {} is not a point", shown(cell)))
                .hint("load its centroid instead"))),
        };
    }
    if words.is_empty() {
        return Some(Ok(None));
    }
    Some(from_pair(value(&["y"])?, value(&["x"])?))
}

/// Reads two bare numbers, which may stand in brackets after a function's name or an address.
fn numbers(cell: &str, given: Option<AxisOrder>) -> Option<Found> {
    let (before, inside) = cell.rsplit_once(['(', '[']).unwrap_or(("", cell));
    let inside = inside.trim_end_matches([')', ']']).trim();
    if inside.is_empty() && before.is_empty() {
        return Some(Ok(None));
    }
    let separator = [';', ',', ' '].into_iter().find(|&separator| inside.contains(separator))?;
    let parts: Vec<_> =
        inside.split(separator).map(str::trim).filter(|part| separator != ' ' || !part.is_empty()).collect();
    let ([first, second] | [first, second, _]) = parts[..] else { return None };
    // With no decimal point, `48,85` is one number and not a pair.
    if given.is_none() && !cell.contains(['.', '(', '[', ' ', ';']) {
        return None;
    }
    if [first, second].iter().all(|part| nulls::is_absent(part)) {
        return Some(Ok(None));
    }
    let usual = match before.trim().to_lowercase().as_str() {
        // R's sf package and Mapbox put the longitude first.
        "c" | "lnglat" => Some(LongitudeFirst),
        "point" => None,
        _ if separator == ',' && parts.len() == 2 && !cell.ends_with(']') => Some(LatitudeFirst),
        _ => None,
    };
    match given.or(usual) {
        Some(order) => Some(in_order(first, second, order)),
        None if degrees::decimal(first).is_none() => None,
        None => Some(Err(Error::usage(format!("{} does not say which number is the latitude", shown(cell))).hint(
            "end the --point in :lonlat if the longitude comes first, as in GeoJSON and MongoDB, or else in :latlon",
        ))),
    }
}
