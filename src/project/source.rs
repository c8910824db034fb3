//! A table under `[sources]`: the flags of `load`, as keys.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceConfig {
    /// A file, a folder of parts or a pattern, relative to gdsrun.toml. An .osm.pbf file needs no other key, and gives the roads.
    pub path: Option<PathBuf>,
    /// A PostgreSQL URL to read instead of `path`, such as postgres://user@host/database. It may not hold the
    /// password, which is read from PGPASSWORD.
    pub url: Option<String>,
    /// The SELECT to load from `url`.
    pub query: Option<String>,
    /// Load nodes of this label.
    pub label: Option<String>,
    /// Load relationships of this type, between nodes that exist.
    pub relationship: Option<String>,
    /// The node where a relationship starts, as "LABEL.KEY=COLUMN". Give a list for a key of several columns.
    pub from: Option<Texts>,
    /// The node where a relationship ends, written like `from`.
    pub to: Option<Texts>,
    /// The column or columns that identify a node, or tell apart the relationships of one pair.
    pub key: Option<Texts>,
    /// For a source without a `key`: the property that gets a key made from each row's cells.
    pub generate_key: Option<String>,
    /// Load keys that look damaged, such as 4.1E+17 or NULL, as they are written.
    pub trust_keys: bool,
    /// The tenant of every row.
    pub tenant: Option<String>,
    /// The column that names each row's tenant.
    pub tenant_column: Option<String>,
    /// The points to make, each as a property and its columns, such as { location = "lat,lon" }.
    pub point: BTreeMap<String, String>,
    /// The types of columns, such as { zip = "text" }.
    #[serde(rename = "type")]
    pub types: BTreeMap<String, String>,
    /// The property that each named column becomes. An empty name, "", leaves the column out.
    pub rename: BTreeMap<String, String>,
    /// The columns to load. A file without a header gets these names.
    pub columns: Vec<String>,
    /// How many lines to skip at the top of the file.
    pub skip_rows: Option<u64>,
    /// The character between cells, or "tab".
    pub delimiter: Option<String>,
    /// How cells are quoted: "double", "single", "backslash" or "none".
    pub quote: Option<String>,
    /// Cells that count as empty in every column, such as ["-999", "NA"].
    pub null: Option<Texts>,
    /// The file's encoding, such as "latin1".
    pub encoding: Option<String>,
    /// The property that gets the time of the write.
    pub timestamp: Option<String>,
    /// The most rows in one transaction.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub batch_size: Option<usize>,
    /// How many transactions run side by side.
    #[schemars(range(min = 1, max = 16))]
    pub workers: Option<usize>,
    /// How many bad rows to leave out, instead of stopping at the first.
    pub max_rejects: Option<u64>,
    /// The file that the bad rows are written to, relative to gdsrun.toml.
    pub rejects: Option<PathBuf>,
    // A build compares these keys with those of the last load, so one that is not set is left out.
    /// The reference system of the points, such as "EPSG:27700". Left out, it is the one that the file names, or else WGS 84.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crs: Option<String>,
    /// The sheet of a workbook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// The layer of a GeoPackage, or of an archive of Shapefiles.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
    /// Delete the nodes or relationships whose rows the source no longer has.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub delete_missing: bool,
    /// Fail unless the source has a recent row, such as { column = "time", within = "36h" }.
    #[serde(skip_serializing)]
    pub fresh: Option<Freshness>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Freshness {
    /// A column of dates or times.
    pub column: String,
    /// How old its newest value may be, such as "36h".
    pub within: String,
}

/// The values of a flag that may be repeated.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, or a list of text")]
pub enum Texts {
    One(String),
    Several(Vec<String>),
}

impl Texts {
    pub fn all(texts: &Option<Self>) -> &[String] {
        match texts {
            None => &[],
            Some(Texts::One(text)) => std::slice::from_ref(text),
            Some(Texts::Several(texts)) => texts,
        }
    }
}

/// Whether an address has a password, after the user's name or as a parameter.
pub(super) fn holds_password(address: &str) -> bool {
    let account = address.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
    account.is_some_and(|(account, _)| account.contains(':')) || address.to_lowercase().contains("password=")
}
