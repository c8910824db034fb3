//! Tells a file's format from its first bytes. Its name does not count.

use super::archive::{self, Content};
use super::csv::Csv;
use super::faults::LARGEST_ROW;
use super::format::Format;
use super::geopackage::GeoPackage;
use super::input::Input;
use super::json::{self, Json};
use super::osm::Roads;
use super::parquet::Parquet;
use super::shapefile::{self, Shapefile};
use super::table::Table;
use super::workbook::Workbook;
use crate::error::{Error, Result};

const WITH_OGR: &str = "convert it first, for example with `ogr2ogr out.gpkg FILE`";
const UNPACK: &str = "unpack it first; gzip and zip are read as they are";

/// Formats that cannot be read: how they begin, their names, and what to do.
const FOREIGN: [(&[u8], &str, &str); 10] = [
    (b"<?xml", "XML, such as KML, GML or GPX", WITH_OGR),
    (b"<kml", "KML", WITH_OGR),
    (b"<!DOCTYPE html", "a web page", "download the file itself"),
    (b"fgb\x03", "FlatGeobuf", WITH_OGR),
    (b"ARROW1\0", "Arrow, or Feather", "save it as Parquet"),
    (b"Obj\x01", "Avro", "save it as Parquet"),
    (b"\x28\xb5\x2f\xfd", "packed with Zstandard", UNPACK),
    (b"BZh91AY", "packed with bzip2", UNPACK),
    (b"\xfd7zXZ", "packed with xz", UNPACK),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
];

/// Opens one file or pipe. `warns` says whether to name the flags that its format has no use for.
pub fn open(input: Input, format: &Format, warns: bool) -> Result<Box<dyn Table>> {
    let only_with = |kind: &str, flags: &[&str]| {
        if warns {
            format.warn_of_idle_flags(kind, flags);
        }
    };
    let magic = input.start(input.text(None)?, 32)?;
    let input = match &magic[..] {
        [b'P', b'A', b'R', b'1', 0x15, ..] => {
            only_with("Parquet", &[]);
            return Ok(Box::new(Parquet::open(input.unpacked()?)?));
        }
        [_, _, _, _, rest @ ..] if rest.starts_with(b"\n\tOSMHeader") => {
            only_with("OpenStreetMap's PBF", &[]);
            return Ok(Box::new(Roads::open(&input.unpacked()?, format.wanted.segments)?));
        }
        magic if magic.starts_with(b"SQLite format 3\0") => {
            only_with("a GeoPackage", &["--sheet"]);
            return Ok(Box::new(GeoPackage::open(input.unpacked()?, format)?));
        }
        [0, 0, 0x27, 0x0a, ..] => {
            only_with("a Shapefile", &["--encoding"]);
            return Ok(Box::new(Shapefile::open(shapefile::Files::beside(&input)?, format)?));
        }
        // The first is a zip archive, and the second the container of Excel's older format.
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            let input = input.unpacked()?;
            match if magic[0] == b'P' { archive::open(&input, format)? } else { Content::Workbook } {
                Content::Workbook => {
                    only_with("a workbook", &["--skip-rows", "--sheet"]);
                    return Ok(Box::new(Workbook::open(input, format)?));
                }
                Content::Shapefile(files) => {
                    only_with("a Shapefile", &["--encoding", "--sheet"]);
                    return Ok(Box::new(Shapefile::open(*files, format)?));
                }
                Content::Text(only) => only,
            }
        }
        _ => input,
    };

    let start = input.start(input.text(format.encoding)?, 2 * LARGEST_ROW)?;
    let unmarked = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);
    if let Some((_, kind, hint)) = FOREIGN.iter().find(|(magic, ..)| unmarked.starts_with(magic)) {
        return Err(Error::usage(format!("{} is {kind}, which cannot be read", input.name)).hint(*hint));
    }
    if json::begins(&start) {
        only_with("JSON", &["--encoding"]);
        return Ok(Box::new(Json::open(input, &start, format.encoding)?));
    }
    only_with("CSV", &["--skip-rows", "--delimiter", "--quote", "--encoding"]);
    Ok(Box::new(Csv::open(input, &start, format)?))
}
