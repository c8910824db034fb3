//! A tenant, and the regions that it is divided into.

use std::sync::Arc;

use super::schema::Schema;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::geo::{Areas, Bounds, Position};
use crate::text;

const ONLY_REGION: &str = "all";

#[derive(Clone, Debug)]
pub struct Tenant {
    pub name: String,
    /// The tenant property's value. Unless `id_is_settled`, it may be the name as an integer instead.
    pub id: Value,
    pub id_is_settled: bool,
    /// It has an entry in gdsrun.toml, so it exists even without nodes.
    pub declared: bool,
    pub database: Option<String>,
    pub schema: Schema,
    pub scheme: Scheme,
}

#[derive(Clone, Debug)]
pub enum Scheme {
    Whole,
    Areas(Arc<Areas>),
    Property(String),
}

#[derive(Clone, Debug)]
pub struct Region {
    pub name: String,
    pub extent: Extent,
}

#[derive(Clone, Debug)]
pub enum Extent {
    Everything,
    Area(Arc<Areas>, usize),
    /// Nodes whose property has one of the values. `7` and `'7'` are one region.
    Values(String, Vec<Value>),
    /// Nodes without the property.
    Unplaced(String),
    /// A region of the past, whose results are to be cleared.
    Retired,
}

impl Scheme {
    /// `None` if only the data can tell.
    pub fn regions(&self) -> Option<Vec<Region>> {
        match self {
            Scheme::Whole => Some(vec![Region::everything()]),
            Scheme::Areas(areas) => {
                let region = |(index, name): (usize, &String)| Region {
                    name: name.clone(),
                    extent: Extent::Area(areas.clone(), index),
                };
                Some(areas.names().iter().enumerate().map(region).collect())
            }
            Scheme::Property(_) => None,
        }
    }

    /// Differs whenever a node could fall in another region. It is stored, so it must never change.
    pub fn digest(&self) -> String {
        text::digest(match self {
            Scheme::Whole => "whole".into(),
            Scheme::Areas(areas) => {
                let shapes = areas.names().iter().enumerate().map(|(at, name)| (name, areas.digest(at)));
                serde_json::json!(shapes.collect::<Vec<_>>()).to_string()
            }
            Scheme::Property(property) => format!("property {property}"),
        })
    }

    pub fn describe(&self) -> String {
        match self {
            Scheme::Whole => format!("the one region `{ONLY_REGION}`"),
            Scheme::Areas(areas) => {
                let names = areas.names();
                let more = if names.len() > 3 { ", …" } else { "" };
                let first = names[..names.len().min(3)].join(", ");
                format!("{} ({first}{more})", text::plural(names.len(), "drawn region"))
            }
            Scheme::Property(property) => format!("regions by the property `{property}`"),
        }
    }
}

impl Region {
    pub fn everything() -> Self {
        Self { name: ONLY_REGION.into(), extent: Extent::Everything }
    }

    /// Whether a selected node at this position is the region's, and not an earlier region's.
    pub fn holds(&self, position: Position) -> bool {
        match &self.extent {
            Extent::Area(areas, index) => areas.locate(position) == Some(*index),
            Extent::Retired => false,
            _ => true,
        }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        match &self.extent {
            Extent::Area(areas, index) => Some(areas.bounds(*index)),
            _ => None,
        }
    }

    /// Those of `regions` that `names` asks for, in their own order; all of them if it is empty.
    pub fn choose(regions: Vec<Region>, names: &[String], tenant: &str) -> Result<Vec<Region>> {
        let known = || regions.iter().map(|region| region.name.as_str());
        if let Some(wrong) = names.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(Error::usage(format!("tenant `{tenant}` has no region `{wrong}`"))
                .hint(text::suggest(wrong, known())));
        }
        Ok(regions.into_iter().filter(|region| names.is_empty() || names.contains(&region.name)).collect())
    }
}
