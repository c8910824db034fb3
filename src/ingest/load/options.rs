//! What to load, and how.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Serialize;

use crate::formats::values::position::AxisOrder;
use crate::formats::values::types::Type;
use crate::formats::{Format, Wanted};
use crate::ingest::TenantFilter;
use crate::ingest::compare::Configured;

pub const BATCH_SIZE: usize = 10_000;

/// The options of one load, from the flags of `gdsrun load` or from a table under `[sources]`.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The file, folder or pattern to read, or `-` for standard input. With a `query`, this is a PostgreSQL URL instead.
    pub path: PathBuf,
    pub query: Option<String>,
    pub format: Format,
    /// The nodes' label, or the relationships' type.
    pub name: String,
    /// The keys of the relationships' start nodes and end nodes, or `None` if nodes are loaded.
    pub ends: Option<[Vec<EndKey>; 2]>,
    pub keys: Vec<String>,
    /// The property that gets a key made from the row's cells, for a source that has no key of its own.
    pub generated_key: Option<String>,
    /// Whether keys that look damaged are loaded all the same.
    pub trust_keys: bool,
    pub tenant: Option<TenantFilter>,
    pub tenant_column: Option<TenantColumn>,
    /// The project's schema settings. Without them, the flags are taken on trust and not compared with what
    /// is stored.
    pub configured: Option<Configured>,
    pub points: Vec<PointColumn>,
    /// The reference system of the points, if it is not the one that the source names.
    pub crs: Option<String>,
    pub types: Vec<TypedColumn>,
    pub renames: Vec<Rename>,
    /// The property that gets the time of the write.
    pub timestamp: Option<String>,
    /// The most rows in a transaction.
    pub batch_size: usize,
    pub workers: Option<usize>,
    pub dry_run: bool,
    /// Whether to start from the top even if there is a checkpoint.
    pub restart: bool,
    pub max_rejects: u64,
    pub rejects: Option<PathBuf>,
    /// What an earlier load has written of the same parts.
    pub earlier: Earlier,
    /// This is set if what the source no longer has is to be deleted.
    pub mirror: Option<Mirror>,
}

/// The parts of a source that an earlier load with the same options has written, and that have not changed since.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    pub unchanged: BTreeSet<PathBuf>,
    /// Whether these are all the parts that it had.
    pub are_all: bool,
    /// Whether some key stood in several of its rows.
    pub had_repeats: bool,
}

/// What the guard on deletions needs to know.
#[derive(Clone, Debug, Default)]
pub struct Mirror {
    pub force: bool,
    /// For each tenant, how many keys the last loads had, newest first.
    pub sizes: BTreeMap<String, Vec<u64>>,
}

impl Earlier {
    /// Which of the `files` must be written, so that the outcome is that of loading them all. Where keys repeat, the last row
    /// wins, so a part can be left out only if it and all before it stand as they did.
    pub(super) fn to_write<'a>(
        &self,
        files: impl Iterator<Item = Option<&'a Path>>,
        has_repeats: bool,
    ) -> Vec<bool> {
        let order_counts = has_repeats || self.had_repeats;
        let mut is_disturbed = !self.are_all;
        let must_be_written = |file: Option<&Path>| {
            let is_new = file.is_none_or(|file| !self.unchanged.contains(file));
            is_disturbed |= is_new;
            is_new || order_counts && is_disturbed
        };
        files.map(must_be_written).collect()
    }
}

impl Options {
    /// How many lanes write side by side. Relationships get fewer by default, since each further lane cuts a
    /// round of them into many more, smaller batches.
    pub(super) fn lanes(&self) -> usize {
        self.workers.unwrap_or(if self.ends.is_some() { 2 } else { 4 })
    }

    /// Whether some schema keeps the tenant in the property `name`.
    pub(super) fn is_tenant_property(&self, name: &str) -> bool {
        self.configured.as_ref().is_some_and(|configured| configured.has_tenant_in(&[name]))
    }

    /// The columns that find a relationship's ends.
    pub(super) fn end_columns(&self) -> Vec<&str> {
        self.ends.iter().flatten().flatten().map(|key| key.column.as_str()).collect()
    }

    /// The columns that find a relationship's ends, followed by the key columns.
    pub(super) fn key_columns(&self) -> Vec<&str> {
        [self.end_columns(), self.own_keys()].concat()
    }

    /// Every column that a flag names.
    pub(super) fn named_columns(&self) -> Vec<&str> {
        let mut names = self.key_columns();
        names.extend(self.points.iter().flat_map(|point| &point.columns).map(String::as_str));
        names.extend(self.types.iter().map(|typed| typed.column.as_str()));
        names.extend(self.renames.iter().map(|rename| rename.column.as_str()));
        names.extend(self.tenant_column.iter().map(|tenants| tenants.column.as_str()));
        names
    }

    /// The Jinja variables that `stored_keys.cypher` takes for nodes and relationships alike.
    pub(super) fn mirrored_names(&self, deletes: bool) -> serde_json::Value {
        let tenants = self.configured.as_ref().map(Configured::tenant_properties).unwrap_or_default();
        serde_json::json!({ "keys": self.own_keys(), "tenant_properties": tenants, "deletes": deletes })
    }

    /// How to read the source, and what to look for in it.
    pub(super) fn reading(&self) -> Format {
        let in_the_source = |name: &str| {
            let renamed = self.renames.iter().find(|rename| rename.property.as_deref() == Some(name));
            renamed.map_or(name, |rename| &rename.column).to_owned()
        };
        let of_points = self.points.iter().flat_map(|point| &point.columns).map(String::as_str).collect();
        let header = Some(self.key_columns()).filter(|keys| !keys.is_empty()).unwrap_or(of_points);
        let whole_positions = self.points.iter().filter(|point| point.columns.len() == 1);
        let wanted = Wanted {
            header: header.into_iter().map(in_the_source).collect(),
            positions: whole_positions.map(|point| in_the_source(&point.columns[0])).collect(),
            named: self
                .named_columns()
                .into_iter()
                .map(String::from)
                .chain(self.format.columns.clone())
                .collect(),
            generated_key: self.generated_key.clone(),
            segments: self.ends.is_some(),
        };
        Format { wanted, ..self.format.clone() }
    }

    /// The keys that come from columns, each once. The tenant's property is a key in any case.
    pub(super) fn own_keys(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for key in &self.keys {
            if self.tenant.as_ref().is_none_or(|tenant| tenant.property != *key)
                && !keys.contains(&key.trim())
            {
                keys.push(key.trim());
            }
        }
        keys
    }
}

/// The column that names each row's tenant, and the tenants whose rows are to be loaded.
#[derive(Clone, Debug, Serialize)]
pub struct TenantColumn {
    pub column: String,
    /// The property that holds a node's tenant.
    pub property: String,
    /// The tenants to load, or `None` for all.
    pub only: Option<BTreeSet<String>>,
    pub except: BTreeSet<String>,
    /// Whether the rows are those of one tenant that is stored apart from the others.
    #[serde(skip)]
    pub is_apart: bool,
}

impl TenantColumn {
    pub(super) fn takes(&self, tenant: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(tenant)) && !self.except.contains(tenant)
    }
}

/// The value of `--point`: `location=lat,lon`, or `location=column` for a position in one cell.
#[derive(Clone, Debug)]
pub struct PointColumn {
    pub property: String,
    pub columns: Vec<String>,
    /// Which number comes first in one cell, if the flag ends in `:latlon` or `:lonlat`.
    pub order: Option<AxisOrder>,
}

impl FromStr for PointColumn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (property, columns) = text.split_once('=').unwrap_or_default();
        let (columns, order) = match columns.rsplit_once(':') {
            Some((column, "latlon")) => (column, Some(AxisOrder::LatitudeFirst)),
            Some((column, "lonlat")) => (column, Some(AxisOrder::LongitudeFirst)),
            _ => (columns, None),
        };
        let columns: Vec<String> = columns.split(',').map(|name| name.trim().into()).collect();
        let most_columns = if order.is_some() { 1 } else { 2 };
        if property.trim().is_empty() || columns.len() > most_columns || columns.iter().any(String::is_empty)
        {
            return Err("write PROPERTY=LATITUDE,LONGITUDE or PROPERTY=COLUMN, like location=lat,lon".into());
        }
        Ok(Self { property: property.trim().into(), columns, order })
    }
}

/// The value of `--type`: `column=type`.
#[derive(Clone, Debug)]
pub struct TypedColumn {
    pub column: String,
    pub kind: Type,
    /// Whether the user has chosen the type, and not the file's header.
    pub is_chosen: bool,
    /// What is put after a time that names no zone.
    pub zone: Option<String>,
}

impl FromStr for TypedColumn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, kind) = text.rsplit_once('=').ok_or("write COLUMN=TYPE, like zip=text")?;
        Ok(Self { column: column.trim().into(), kind: kind.trim().parse()?, is_chosen: true, zone: None })
    }
}

/// The value of `--rename`: `column=property`, or `column=` to leave the column out.
#[derive(Clone, Debug)]
pub struct Rename {
    pub column: String,
    pub property: Option<String>,
}

impl FromStr for Rename {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, property) =
            text.rsplit_once('=').ok_or("write COLUMN=PROPERTY, or COLUMN= to leave it out")?;
        let property = Some(property.trim().to_owned()).filter(|name| !name.is_empty());
        Ok(Self { column: column.trim().into(), property })
    }
}

/// The value of `--from` or `--to`: `Label.key=column`.
#[derive(Clone, Debug)]
pub struct EndKey {
    pub label: String,
    pub property: String,
    pub column: String,
}

impl FromStr for EndKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str = "write LABEL.KEY=COLUMN, like Customer.id=customer_id";
        let (node, column) = text.split_once('=').ok_or(USAGE)?;
        let (label, property) = node.split_once('.').ok_or(USAGE)?;
        if [label, property, column].iter().any(|part| part.trim().is_empty()) {
            return Err(USAGE);
        }
        Ok(Self {
            label: label.trim().into(),
            property: property.trim().into(),
            column: column.trim().into(),
        })
    }
}
