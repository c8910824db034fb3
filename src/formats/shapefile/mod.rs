//! A Shapefile: shapes in a .shp file, their `attributes` in a .dbf file, and their reference system in a .prj file.

mod attributes;

use std::io::BufReader;
use std::path::{Path, PathBuf};

use ::geo::{Area, Intersects, LineString, Polygon};
use encoding_rs::Encoding;
use serde_json::{Value, json};
use shapefile::record::traits::HasXY;
use shapefile::{PolygonRing, Shape, ShapeReader};

use self::attributes::Attributes;
use super::cell::Cell;
use super::faults;
use super::format::Format;
use super::input::Input;
use super::table::{Column, Record, Table, Take};
use crate::error::{Error, Result};

const KIND: &str = "a Shapefile";
/// The endings of the files that belong to a .shp file. The first four are read.
const COMPANIONS: [&str; 10] = ["dbf", "shx", "prj", "cpg", "qix", "sbn", "sbx", "qmd", "qpj", "shp.xml"];

/// The files of one Shapefile.
pub struct Files {
    shapes: Input,
    index: Option<Input>,
    table: Input,
    system: Option<String>,
    code_page: Option<String>,
}

pub struct Shapefile {
    files: Files,
    encoding: Option<&'static Encoding>,
    columns: Vec<Column>,
}

/// The file beside `path` that has another ending, in small letters or in capitals.
fn sibling(path: &Path, ending: &str) -> Option<PathBuf> {
    [ending.to_owned(), ending.to_uppercase()]
        .map(|ending| path.with_extension(ending))
        .into_iter()
        .find(|path| path.is_file())
}

/// The files that are read with `path`, if it is a .shp file.
pub fn companions(path: &Path) -> impl Iterator<Item = PathBuf> {
    let is_shapes = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("shp"));
    COMPANIONS[..4].iter().filter(move |_| is_shapes).filter_map(|ending| sibling(path, ending))
}

pub fn is_companion(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    COMPANIONS.iter().any(|ending| name.strip_suffix(ending).is_some_and(|stem| stem.ends_with('.')))
}

impl Files {
    pub fn beside(shapes: &Input) -> Result<Self> {
        Self::gather(&shapes.name, |ending| {
            shapes.path().and_then(|path| sibling(path, ending)).map(|path| Input::open(&path)).transpose()
        })
    }

    /// `find` gives the file with an ending, if there is one.
    pub fn gather(name: &str, mut find: impl FnMut(&str) -> Result<Option<Input>>) -> Result<Self> {
        let mut text_of = |ending| -> Result<Option<String>> {
            let Some(input) = find(ending)? else { return Ok(None) };
            let text =
                String::from_utf8_lossy(&input.start(input.text(None)?, 1 << 16)?).replace('\u{feff}', "");
            Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty()))
        };
        let (system, code_page) = (text_of("prj")?, text_of("cpg")?);
        let (Some(shapes), Some(table)) = (find("shp")?, find("dbf")?) else {
            return Err(Error::usage(format!(
                "{name} is a part of a Shapefile, which needs both its .shp and its .dbf file"
            ))
            .hint("name the .shp file with the others beside it, or a zip archive of them all"));
        };
        Ok(Self { shapes, index: find("shx")?, table, system, code_page })
    }
}

impl Shapefile {
    pub fn open(files: Files, format: &Format) -> Result<Self> {
        let encoding = match (format.encoding, &files.code_page) {
            (None, Some(page)) => Some(encoding_of(page).ok_or_else(|| {
                Error::usage(format!(
                    "{}: its .cpg file names the unknown encoding {}",
                    files.shapes.name,
                    crate::text::shown(page)
                ))
                .hint("name the encoding, such as --encoding latin1")
            })?),
            (given, _) => given,
        };
        let mut columns = Attributes::open(&files.table, encoding)?.columns;
        columns.push(Column::geometry(files.system.clone()));
        Ok(Self { files, encoding, columns })
    }
}

/// Reads a code page as ArcGIS and GDAL name it: `UTF-8`, `1252`, `ANSI 1251` or `88591`.
fn encoding_of(page: &str) -> Option<&'static Encoding> {
    let number = page.trim_start_matches("ANSI ").trim_start_matches("CP");
    let page = if number == "65001" { "utf-8" } else { page };
    [page.to_owned(), format!("windows-{number}"), format!("iso{number}"), format!("ms{number}")]
        .iter()
        .find_map(|label| Encoding::for_label(label.as_bytes()))
}

/// A shape as GeoJSON, without heights.
fn geojson(shape: &Shape) -> Option<Value> {
    fn position(point: &impl HasXY) -> [f64; 2] {
        [point.x(), point.y()]
    }
    fn positions(points: &[impl HasXY]) -> Vec<[f64; 2]> {
        points.iter().map(position).collect()
    }
    fn lines(parts: &[Vec<impl HasXY>]) -> (&'static str, Value) {
        ("MultiLineString", parts.iter().map(|part| json!(positions(part))).collect())
    }
    fn polygons(rings: &[PolygonRing<impl HasXY>]) -> (&'static str, Value) {
        let is_outer = |ring: &PolygonRing<_>| matches!(ring, PolygonRing::Outer(_));
        (
            "MultiPolygon",
            json!(nested(rings.iter().map(|ring| (is_outer(ring), positions(ring.points()))).collect())),
        )
    }
    let (kind, coordinates) = match shape {
        Shape::NullShape | Shape::Multipatch(_) => return None,
        Shape::Point(point) => ("Point", json!(position(point))),
        Shape::PointM(point) => ("Point", json!(position(point))),
        Shape::PointZ(point) => ("Point", json!(position(point))),
        Shape::Multipoint(all) => ("MultiPoint", json!(positions(all.points()))),
        Shape::MultipointM(all) => ("MultiPoint", json!(positions(all.points()))),
        Shape::MultipointZ(all) => ("MultiPoint", json!(positions(all.points()))),
        Shape::Polyline(line) => lines(line.parts()),
        Shape::PolylineM(line) => lines(line.parts()),
        Shape::PolylineZ(line) => lines(line.parts()),
        Shape::Polygon(polygon) => polygons(polygon.rings()),
        Shape::PolygonM(polygon) => polygons(polygon.rings()),
        Shape::PolygonZ(polygon) => polygons(polygon.rings()),
    };
    Some(json!({ "type": kind, "coordinates": coordinates }))
}

/// Sorts rings, each of which is an outer one or not, into polygons. They may come in any order, so a hole goes to the
/// smallest outer ring that holds it. One that lies in none was only drawn the wrong way round.
fn nested(rings: Vec<(bool, Vec<[f64; 2]>)>) -> Vec<Vec<Vec<[f64; 2]>>> {
    let (outer, holes): (Vec<_>, Vec<_>) = rings.into_iter().partition(|(is_outer, _)| *is_outer);
    let area = |ring: &[[f64; 2]]| Polygon::new(LineString::from(ring.to_vec()), Vec::new());
    let areas: Vec<_> =
        outer.iter().map(|(_, ring)| area(ring)).map(|area| (area.unsigned_area(), area)).collect();
    let mut polygons: Vec<_> = outer.into_iter().map(|(_, ring)| vec![ring]).collect();
    for (_, hole) in holes {
        let size = area(&hole).unsigned_area();
        let holds = |&index: &usize| {
            areas[index].0 > size
                && hole.iter().take(3).all(|&corner| areas[index].1.intersects(&::geo::Coord::from(corner)))
        };
        match (0..areas.len()).filter(holds).min_by(|&one, &other| areas[one].0.total_cmp(&areas[other].0)) {
            Some(index) => polygons[index].push(hole),
            None => polygons.push(vec![hole]),
        }
    }
    polygons
}

impl Table for Shapefile {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn read(&self, take: Take) -> Result<()> {
        let Files { shapes, index, table, .. } = &self.files;
        let damaged = |cause: &dyn std::fmt::Display| faults::damaged(&shapes.name, KIND, cause);
        faults::guarded(&shapes.name, KIND, || {
            let mut attributes = Attributes::open(table, self.encoding)?;
            let file = BufReader::new(shapes.file()?);
            let reader = match index {
                Some(index) => ShapeReader::with_shx(file, BufReader::new(index.file()?)),
                None => ShapeReader::new(file),
            };
            let mut line = 0;
            for shape in reader.map_err(|cause| damaged(&cause))?.iter_shapes() {
                line += 1;
                let shape = shape.map_err(|cause| damaged(&format_args!("shape {line}: {cause}")))?;
                if attributes
                    .advance()
                    .map_err(|cause| faults::place(faults::cut_short(cause), &table.name, line))?
                {
                    let mut cells =
                        attributes.cells().map_err(|error| faults::place(error, &table.name, line))?;
                    cells.push(
                        geojson(&shape).map_or(Cell::Empty, |shape| Cell::Json(shape.to_string().into())),
                    );
                    take(Record::new(line, cells))?;
                }
            }
            if line != attributes.rows {
                return Err(damaged(&format_args!(
                    "it has {line} shapes, and its table {} rows",
                    attributes.rows
                )));
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_goes_to_the_smallest_ring_around_it() {
        let square = |from: f64, to: f64| vec![[from, from], [from, to], [to, to], [to, from], [from, from]];
        let [land, lake, island, pond, apart] =
            [(0.0, 9.0), (1.0, 8.0), (2.0, 7.0), (3.0, 6.0), (20.0, 21.0)].map(|(from, to)| square(from, to));
        let rings = [(false, &pond), (true, &land), (true, &island), (false, &lake), (false, &apart)];
        let found = nested(rings.map(|(is_outer, ring)| (is_outer, ring.clone())).into());
        assert_eq!(found, [vec![land, lake], vec![island, pond], vec![apart]]);
    }
}
