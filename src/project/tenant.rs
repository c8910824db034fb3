//! A tenant, and the regions that it is divided into.

use std::sync::Arc;

use super::schema::Schema;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::geo::{Areas, Bounds, Position};
use crate::text;

const ONLY_REGION: &str = "all";

/// One owner of data, whose nodes a job handles apart from all others'. A project without tenants has a
/// single one that stands for all nodes.
#[derive(Clone, Debug)]
pub struct Tenant {
    pub name: String,
    /// The value of the tenant property on this tenant's nodes.
    pub id: Value,
    /// Whether `id` is final. If it is not, `id` is the tenant's name as text, and the database may turn out
    /// to store that name as an integer.
    pub id_is_settled: bool,
    /// Whether the tenant has an entry in gdsrun.toml, in which case it exists even without nodes.
    pub declared: bool,
    /// The tenant's own database, if that is not the connection's.
    pub database: Option<String>,
    pub schema: Schema,
    pub scheme: Scheme,
    /// The address of the base map's tiles on its maps, if the project names one.
    pub map_tiles: Option<String>,
}

/// How a tenant's nodes are divided into regions.
#[derive(Clone, Debug)]
pub enum Scheme {
    /// All nodes are in a single region.
    Whole,
    /// The regions are drawn as polygons or boxes.
    Areas(Arc<Areas>),
    /// Each value of this property is a region.
    Property(String),
}

/// A named share of a tenant's nodes. A job runs on each region separately.
#[derive(Clone, Debug)]
pub struct Region {
    pub name: String,
    pub extent: Extent,
}

/// Which of a tenant's nodes belong to a region.
#[derive(Clone, Debug)]
pub enum Extent {
    /// All of the tenant's nodes.
    Everything,
    /// The nodes inside the drawn region that has this index.
    Area(Arc<Areas>, usize),
    /// The nodes whose property has one of the values. There can be several, since `7` and `'7'` are one
    /// region.
    Values(String, Vec<Value>),
    /// The nodes that lack the property, and so lie in no region.
    Unplaced(String),
    /// No nodes. The region no longer exists, and its stored results are to be cleared.
    Retired,
}

impl Scheme {
    /// Lists the regions, or returns `None` if only the database can tell which there are.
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

    /// Returns a fingerprint that differs whenever a node could fall in another region. It is stored, so the
    /// way it is computed must never change.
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

    /// Describes the scheme in a few words, for a message.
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
    /// Returns the single region of a tenant that is not divided.
    pub fn everything() -> Self {
        Self { name: ONLY_REGION.into(), extent: Extent::Everything }
    }

    /// Whether a node that was selected for this region really belongs to it, given its position. Where drawn
    /// regions overlap, the earlier one has the node.
    pub fn holds(&self, position: Position) -> bool {
        match &self.extent {
            Extent::Area(areas, index) => areas.locate(position) == Some(*index),
            Extent::Retired => false,
            _ => true,
        }
    }

    /// Returns the bounding box of a drawn region, and `None` for any other.
    pub fn bounds(&self) -> Option<Bounds> {
        match &self.extent {
            Extent::Area(areas, index) => Some(areas.bounds(*index)),
            _ => None,
        }
    }

    /// Keeps the regions that `names` asks for, in their original order, or all of them if `names` is empty.
    /// An unknown name is an error.
    pub fn choose(regions: Vec<Region>, names: &[String], tenant: &str) -> Result<Vec<Region>> {
        let known = || regions.iter().map(|region| region.name.as_str());
        if let Some(wrong) = names.iter().find(|name| !known().any(|known| known == *name)) {
            return Err(Error::usage(format!("tenant `{tenant}` has no region `{wrong}`"))
                .hint(text::suggest(wrong, known())));
        }
        Ok(regions.into_iter().filter(|region| names.is_empty() || names.contains(&region.name)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digests_of_schemes_are_fixed_since_they_are_stored() {
        let boxes = Areas::from_boxes(vec![("a".to_owned(), [0.0, 0.0, 2.0, 1.0])]).unwrap();
        let schemes = [Scheme::Whole, Scheme::Property("city".into()), Scheme::Areas(Arc::new(boxes))];
        assert_eq!(
            schemes.map(|scheme| scheme.digest()),
            ["5d5766cf2d787016", "f497d46d4de8a913", "0f16c286a3824410"]
        );
    }
}
