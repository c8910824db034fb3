//! Reads a whole position from one cell, in the spellings that common programs write. A height is ignored.

use super::axes::AxisOrder::{self, LatitudeFirst, LongitudeFirst};
use super::axes::{LATITUDE_WORDS, LONGITUDE_WORDS, from_pair, not_wgs_84};
use super::{degrees, wkb};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::ingest::load::nulls;
use crate::text::shown;

/// Tries each spelling in turn. The function for a spelling returns `None` if the cell is not written that
/// way.
pub fn read(cell: &str, order: Option<AxisOrder>) -> Result<Value> {
    let found = if cell.ends_with(['}', ')']) && cell.contains('{') {
        named_fields(cell)
    } else {
        wkb::read(cell)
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

fn in_order(first: &str, second: &str, order: AxisOrder) -> Result<Value> {
    match order {
        LatitudeFirst => from_pair(first.trim(), second.trim()),
        LongitudeFirst => from_pair(second.trim(), first.trim()),
    }
}

/// Reads `POINT (lon lat)`, also after `SRID=4326;`, with a height, in Shapely's `<…>`, or as a `MULTIPOINT`
/// of one.
fn well_known_text(cell: &str) -> Option<Result<Value>> {
    let upper = cell.trim_matches(['<', '>']).to_ascii_uppercase();
    let (srid, geometry) =
        upper.strip_prefix("SRID=").and_then(|rest| rest.split_once(';')).unwrap_or(("4326", &upper));
    let inside = geometry.trim_start_matches("MULTI").strip_prefix("POINT")?.trim_start_matches([' ', 'Z']);
    let inside = inside.trim_start_matches('M').trim_matches([' ', '(', ')']);
    if !["4326", "4979"].contains(&srid) {
        return Some(Err(not_wgs_84(srid)));
    }
    let has_several = inside.contains(", ") || geometry.starts_with("MULTI") && inside.contains(',');
    match inside.split_whitespace().collect::<Vec<_>>()[..] {
        ["EMPTY"] => Some(Ok(Value::Null)),
        [longitude, latitude, ..] if !has_several && inside.matches(',').count() != 1 => {
            Some(from_pair(latitude, longitude))
        }
        _ if geometry.starts_with("MULTI") => {
            Some(Err(Error::usage(format!("{} is not one point", shown(cell)))))
        }
        // A program's `Point(52.0, 4.3)` is not well-known text, and may have either order.
        _ => None,
    }
}

/// Reads a URI such as `geo:lat,lon;u=35`, or ISO 6709's `+lat+lon/`.
fn uri_or_iso_6709(cell: &str) -> Option<Result<Value>> {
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
fn with_hemispheres(cell: &str) -> Option<Result<Value>> {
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
fn named_fields(cell: &str) -> Option<Result<Value>> {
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

    let is_wgs_84 = |name: &&str| ["4326", "4979", "wgs-84", "wgs-84-3d"].contains(name);
    if let Some(system) = value(&["srid", "wkid"]).filter(|name| !is_wgs_84(name)) {
        return Some(Err(not_wgs_84(system)));
    }
    if words.contains(&"cartesian") {
        return Some(Err(not_wgs_84("cartesian")));
    }
    if let (Some(latitude), Some(longitude)) = (value(&LATITUDE_WORDS), value(&LONGITUDE_WORDS)) {
        return Some(from_pair(latitude, longitude));
    }
    if let Some(following) = after(&["coordinates"]) {
        let numbers: Vec<_> = following.iter().take_while(|word| degrees::decimal(word).is_some()).collect();
        let is_point = words.contains(&"point") || words.contains(&"multipoint");
        return match numbers[..] {
            [] if is_point => Some(Ok(Value::Null)),
            [longitude, latitude] | [longitude, latitude, _] if is_point => {
                Some(from_pair(latitude, longitude))
            }
            _ => Some(Err(Error::usage(format!("the geometry {} is not a point", shown(cell)))
                .hint("load its centroid instead"))),
        };
    }
    if words.is_empty() {
        return Some(Ok(Value::Null));
    }
    Some(from_pair(value(&["y"])?, value(&["x"])?))
}

/// Reads two bare numbers, which may stand in brackets after a function's name or an address.
fn numbers(cell: &str, given: Option<AxisOrder>) -> Option<Result<Value>> {
    let (before, inside) = cell.rsplit_once(['(', '[']).unwrap_or(("", cell));
    let inside = inside.trim_end_matches([')', ']']).trim();
    if inside.is_empty() && before.is_empty() {
        return Some(Ok(Value::Null));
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
        return Some(Ok(Value::Null));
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
