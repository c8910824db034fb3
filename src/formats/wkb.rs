//! Geometries in well-known binary, as PostGIS, GeoParquet and GeoPackages hold them.

use serde_json::{Value, json};

const KINDS: [&str; 7] =
    ["Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"];
const DEEPEST: usize = 8;
/// PostGIS sets these bits of the type for a height, a measure, and the number of a reference system.
const HAS_HEIGHT: u32 = 0x8000_0000;
const HAS_MEASURE: u32 = 0x4000_0000;
const HAS_SRID: u32 = 0x2000_0000;

struct Parser<'a> {
    rest: &'a [u8],
    is_little_endian: bool,
    srid: Option<u32>,
}

/// The geometry as GeoJSON, without heights, or `None` if these bytes are not one. A reference system becomes its `crs`.
pub fn geojson(bytes: &[u8]) -> Option<Value> {
    let mut parser = Parser { rest: bytes, is_little_endian: true, srid: None };
    let mut geometry = parser.geometry(0)?;
    if let Some(srid) = parser.srid.filter(|&srid| srid != 0) {
        geometry["crs"] = srid.to_string().into();
    }
    Some(geometry)
}

/// Like `geojson`, for bytes in hexadecimal.
pub fn from_hexadecimal(cell: &str) -> Option<Value> {
    let (pairs, []) = cell.strip_prefix("\\x").unwrap_or(cell).as_bytes().as_chunks() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let bytes: Option<Vec<u8>> =
        pairs.iter().map(|&[high, low]| Some((digit(high)? * 16 + digit(low)?) as u8)).collect();
    geojson(&bytes?)
}

impl Parser<'_> {
    /// The next bytes, in big-endian order.
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        if self.is_little_endian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn integer(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_be_bytes)
    }

    fn several(&mut self, mut item: impl FnMut(&mut Self) -> Option<Value>) -> Option<Value> {
        (0..self.integer()?).map(|_| item(self)).collect()
    }

    /// The first two of a position's numbers. An empty point has NaN for them.
    fn position(&mut self, numbers: usize) -> Option<Value> {
        let all: Vec<f64> =
            (0..numbers).map(|_| self.bytes().map(f64::from_be_bytes)).collect::<Option<_>>()?;
        Some(if all[0].is_nan() && all[1].is_nan() { json!([]) } else { json!(all[..2]) })
    }

    fn geometry(&mut self, depth: usize) -> Option<Value> {
        let [order] = self.bytes().filter(|[order]| *order <= 1 && depth < DEEPEST)?;
        self.is_little_endian = order == 1;
        let code = self.integer()?;
        if code & HAS_SRID != 0 {
            self.srid = Some(self.integer()?);
        }
        // ISO adds 1000 to the type for a height, 2000 for a measure, and 3000 for both.
        let (further, kind) = ((code & 0xFFFF) as usize / 1000, (code & 0xFFFF) as usize % 1000);
        let numbers = [2, 3, 3, 4].get(further)? + (code & (HAS_HEIGHT | HAS_MEASURE)).count_ones() as usize;
        let line = |parser: &mut Self| parser.several(|parser| parser.position(numbers));
        let kind = *KINDS.get(kind.checked_sub(1)?)?;
        let coordinates = match kind {
            "Point" => self.position(numbers)?,
            "LineString" => line(self)?,
            "Polygon" => self.several(line)?,
            "GeometryCollection" => {
                return Some(
                    json!({ "type": kind, "geometries": self.several(|parser| parser.geometry(depth + 1))? }),
                );
            }
            _ => self.several(|parser| Some(parser.geometry(depth + 1)?["coordinates"].take()))?,
        };
        Some(json!({ "type": kind, "coordinates": coordinates }))
    }
}
