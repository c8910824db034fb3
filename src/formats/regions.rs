//! Reads regions from a file of polygons: GeoJSON, or any other format that has a column of geometries.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::cell::Cell;
use super::dataset::Dataset;
use super::format::Format;
use super::input::Input;
use super::wkb;
use crate::error::{Error, Result};
use crate::geo::Areas;
use crate::text;

const LARGEST_FILE: u64 = 256 << 20;

/// What gdsrun.toml says about a file of regions.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RegionFile {
    /// The file as gdsrun.toml names it.
    pub file: std::path::PathBuf,
    /// The property that names each region.
    pub name: String,
    pub layer: Option<String>,
    pub crs: Option<String>,
}

pub fn read(root: &Path, RegionFile { file, name, layer, crs }: &RegionFile) -> Result<Areas> {
    let (path, shown) = (root.join(file), file.display().to_string());
    let input = Input::open(&path)?;
    let start = input.start(input.file()?, 64)?;
    // GeoJSON is read whole, since a region may be larger than a row, and so that an error can show its line.
    if !start.contains(&0) && !start.starts_with(b"<") {
        return Areas::from_geojson(&shown, &text::read(&path, LARGEST_FILE)?, name, crs.as_deref());
    }

    let dataset = Dataset::open(&path, &Format { sheet: layer.clone(), ..Format::default() })?;
    let Some(shapes) =
        dataset.columns.iter().position(|column| column.system.is_some() || column.name == "geometry")
    else {
        return Err(Error::usage(format!("{shown} has no geometries")).hint(
            "regions are polygons in GeoJSON, a Shapefile, a GeoPackage or GeoParquet; save GeoJSON as UTF-8",
        ));
    };
    let (mut features, mut size) = (Vec::new(), 0);
    dataset.read(
        |_| true,
        |row| {
            row.fault.clone().map_or(Ok(()), |fault| Err(row.place.blame(fault)))?;
            size += row.cells.iter().map(|cell| cell.size() as u64).sum::<u64>();
            if size > LARGEST_FILE {
                return Err(Error::usage(format!(
                    "{shown} is larger than the limit of {}",
                    text::megabytes(LARGEST_FILE)
                ))
                .hint("simplify its polygons"));
            }
            let value = |cell: &Cell| {
                serde_json::from_str::<Value>(&cell.to_json()).unwrap_or_else(|_| cell.plain().into())
            };
            let mut cells: Vec<_> = dataset.names().into_iter().zip(row.cells.iter().map(value)).collect();
            let (_, geometry) = cells.remove(shapes);
            let geometry = geometry.as_str().and_then(wkb::from_hexadecimal).unwrap_or(geometry);
            features.push(json!({ "properties": Map::from_iter(cells), "geometry": geometry }));
            Ok(())
        },
    )?;
    let collection = Map::from_iter([
        ("features".into(), features.into()),
        ("crs".into(), json!(dataset.columns[shapes].system)),
    ]);
    Areas::from_features(&shown, &collection.into(), name, crs.as_deref())
}
