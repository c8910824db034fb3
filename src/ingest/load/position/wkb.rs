//! A point in well-known binary, written in hexadecimal as PostGIS exports it. GeoParquet's points come this
//! way too.

use super::axes::{not_wgs_84, point};
use crate::cypher::Value;
use crate::error::{Error, Result};

/// The length in bytes of a point that has neither a height nor a reference system.
const SHORTEST: usize = 21;
const POINT: u32 = 1;
/// PostGIS sets this bit of the type where the number of a reference system follows.
const HAS_SRID: u32 = 0x2000_0000;

/// Reads a point, or returns `None` if the cell is not well-known binary.
pub fn read(cell: &str) -> Option<Result<Value>> {
    let digits = cell.strip_prefix("\\x").unwrap_or(cell);
    if digits.len() < 2 * SHORTEST || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    let is_little_endian = match &digits[..2] {
        "00" => false,
        "01" => true,
        _ => return None,
    };
    let mut rest = &digits[2..];
    let mut next = |bytes: usize| {
        let (taken, after) = rest.split_at_checked(2 * bytes)?;
        rest = after;
        let number = u64::from_str_radix(taken, 16).ok()?;
        Some(if is_little_endian { number.swap_bytes() >> (64 - 8 * bytes) } else { number })
    };
    let kind = next(4)? as u32;
    // ISO adds 1000, 2000 or 3000 to the type for a height or a measure.
    if (kind & 0xFFFF) % 1000 != POINT {
        return Some(Err(Error::usage("the geometry is not a point").hint("load its centroid instead")));
    }
    let srid = if kind & HAS_SRID == 0 { 0 } else { next(4)? };
    if ![0, 4326, 4979].contains(&srid) {
        return Some(Err(not_wgs_84(&srid.to_string())));
    }
    let longitude = f64::from_bits(next(8)?);
    let latitude = f64::from_bits(next(8)?);
    Some(if longitude.is_nan() && latitude.is_nan() { Ok(Value::Null) } else { point(latitude, longitude) })
}
