//! Loads an OpenStreetMap file that has no label as the road network: first its nodes, and then its segments.

use std::path::Path;

use super::options::{EndKey, Options, PointColumn, Rename};
use super::pass::{self, Watcher};
use super::report::Report;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::project::Schema;

impl Options {
    /// Whether the load names neither a label nor a relationship type, and so is that of a road network.
    pub fn is_of_roads(&self) -> bool {
        self.name.is_empty()
    }

    /// The options of the network's nodes and of its segments.
    pub fn of_roads(&self, schema: &Schema) -> [Self; 2] {
        let [label, key, location, name] =
            ["road_label", "road_key", "road_location", "road_type"].map(|key| schema.name(key).to_owned());
        let nodes = Self {
            name: label.clone(),
            keys: vec!["id".into()],
            renames: vec![Rename { column: "id".into(), property: Some(key.clone()) }],
            points: vec![PointColumn {
                property: location,
                columns: vec!["lat".into(), "lon".into()],
                order: None,
            }],
            ..self.clone()
        };
        let end = |column: &str| {
            vec![EndKey { label: label.clone(), property: key.clone(), column: column.into() }]
        };
        let ends = Some([end("source"), end("target")]);
        [nodes, Self { name, ends, keys: vec!["osm_way".into()], ..self.clone() }]
    }
}

pub fn is_their_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pbf"))
}

/// Refuses the flags that only a load with a label can use.
pub fn check(options: &Options) -> Result<()> {
    if !is_their_file(&options.path) {
        return Err(Error::usage("nothing says what the rows become").hint(
            "name a --label or a --relationship; only an .osm.pbf file, which gives the roads, needs neither",
        ));
    }
    if !options.named_columns().is_empty() || options.generated_key.is_some() || options.rejects.is_some() {
        return Err(Error::usage("a road network has its own keys and columns").hint(
            "leave out --key, --point, --type, --rename and --rejects; [schema] names its label and type",
        ));
    }
    Ok(())
}

pub async fn run(db: &Db, options: &Options, schema: &Schema, watcher: &dyn Watcher) -> Result<Report> {
    check(options)?;
    let [nodes, segments] = options.of_roads(schema);
    let report = pass::run(db, &nodes, watcher).await?;
    // The segments cannot be tried without their nodes.
    if options.dry_run {
        return Ok(report);
    }
    let of_segments = pass::run(db, &segments, &()).await?;
    let mut report = report.with(&of_segments);
    report.relationship = of_segments.relationship;
    report.properties.extend(of_segments.properties);
    Ok(report)
}
