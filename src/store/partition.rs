//! The nodes whose result one region's run owns.

use serde_json::json;

use super::holdings::SharedHoldings;
use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::db::{Db, Row};
use crate::error::Result;
use crate::project::{Extent, Scheme, Target};
use crate::results::{Kind, Shape, ids};

/// The nodes that belong to one tenant and lie in one region, or in none. For every label, a node's own tenant and its
/// own position or partition property decide that.
#[derive(Clone)]
pub struct Partition {
    pub db: Db,
    pub target: Target,
    has_tenants: bool,
    /// The key of the region's `GdsrunRegion` node.
    pub region_key: String,
    /// Whether this partition stands for the nodes that lie in no region.
    is_unplaced: bool,
    /// This is set in a run of many regions, if this region's last write was complete.
    pub shared_holdings: Option<SharedHoldings>,
    /// Whether the server has the heap to gather a whole stored result, which it then sends faster.
    pub packs_results: bool,
}

/// Where a node lies, as seen from one region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whereabouts {
    Here,
    Elsewhere,
    Nowhere,
}

/// One of the statements in `queries/runner/`, about a shape's nodes in a target. `names` are further Jinja variables.
pub(super) fn query(
    target: &Target,
    has_tenants: bool,
    file: &str,
    shape: &Shape,
    names: serde_json::Value,
) -> Result<Query> {
    let link = shape.link();
    let named_by = if let Kind::Groups { named_by, .. } = shape.kind { named_by } else { None };
    let divided_by =
        if let Scheme::Property(property) = &target.tenant.scheme { Some(property) } else { None };
    let of_the_shape = json!({
        "label": shape.nodes.label,
        "key": shape.nodes.key,
        "properties": shape.properties(),
        "type": link.map(|(name, _)| name),
        "to": link.map(|(_, to)| &to.label),
        "to_key": link.map(|(_, to)| &to.key),
        "named_by": named_by,
        "divided_by": divided_by,
        "is_drawn": matches!(target.tenant.scheme, Scheme::Areas(_)),
    });
    let mut variables = target.runners_variables(has_tenants);
    for more in [of_the_shape, names] {
        if let serde_json::Value::Object(more) = more {
            variables.extend(more);
        }
    }
    let query = built_in(&format!("runner/{file}"), variables)?.query().with_all(&target.provided());
    Ok(query.with("prefix", ids::prefix(&target.region.name)))
}

impl Partition {
    pub fn new(db: Db, target: Target, has_tenants: bool, region_key: String) -> Self {
        Self {
            db,
            target,
            has_tenants,
            region_key,
            is_unplaced: false,
            shared_holdings: None,
            packs_results: false,
        }
    }

    /// One of the statements in `queries/runner/`, about a shape's nodes. `names` are further Jinja variables.
    pub fn query(&self, file: &str, shape: &Shape, names: serde_json::Value) -> Result<Query> {
        query(&self.target, self.has_tenants, file, shape, names)
    }

    /// The property that tells the partition's nodes from other tenants', if there is one.
    pub fn tenant_property(&self) -> Option<&str> {
        self.target.tenant.schema.tenant_property().filter(|_| self.has_tenants)
    }

    /// A copy whose statements do not test the tenant.
    pub fn of_any_tenant(&self) -> Self {
        Self { has_tenants: false, ..self.clone() }
    }

    /// A copy whose statements do not test the region.
    pub fn everywhere(&self) -> Self {
        Self { target: self.target.over(Extent::Everything), ..self.clone() }
    }

    pub fn name(&self) -> &str {
        &self.target.region.name
    }

    pub fn is_retired(&self) -> bool {
        matches!(self.target.region.extent, Extent::Retired)
    }

    /// Whether the tenant has other regions, whose runs may write at the same time.
    pub fn is_one_of_several(&self) -> bool {
        !matches!(self.target.tenant.scheme, Scheme::Whole)
    }

    /// The tenant's nodes that lie in no region; `None` if there can be no such nodes.
    pub fn unplaced(&self) -> Option<Self> {
        let extent = match &self.target.tenant.scheme {
            Scheme::Whole => return None,
            Scheme::Areas(_) => Extent::Everything,
            Scheme::Property(property) => Extent::Unplaced(property.clone()),
        };
        Some(Self { target: self.target.over(extent), is_unplaced: true, ..self.clone() })
    }

    /// Where a node lies, by a row that has its position and its `region` property.
    pub(super) fn locate(&self, row: &Row) -> Result<Whereabouts> {
        let region = match &self.target.tenant.scheme {
            Scheme::Whole if self.is_retired() => return Ok(Whereabouts::Elsewhere),
            Scheme::Whole => return Ok(Whereabouts::Here),
            Scheme::Areas(areas) => {
                row.position()?.and_then(|at| areas.locate(at)).map(|at| areas.names()[at].clone())
            }
            Scheme::Property(_) => match row.value("region")? {
                Value::Null => None,
                Value::Float(number) if number.is_nan() => None,
                value => Some(value.plain()),
            },
        };
        Ok(match region {
            Some(name) if name == self.name() => Whereabouts::Here,
            Some(_) => Whereabouts::Elsewhere,
            None => Whereabouts::Nowhere,
        })
    }

    /// Runs one of the partition's statements, and streams the rows that are about its own nodes.
    ///
    /// Cypher tests only the bounds of a drawn region, so there each row's position is tested here.
    pub(super) async fn each(&self, query: &Query, mut take: impl FnMut(Row) -> Result<()>) -> Result<()> {
        if self.is_retired() {
            return Ok(());
        }
        let take_own = |row: Row| {
            let Scheme::Areas(areas) = &self.target.tenant.scheme else { return take(row) };
            let is_own = match row.position()? {
                Some(position) if self.is_unplaced => areas.locate(position).is_none(),
                Some(position) => self.target.region.holds(position),
                None => self.is_unplaced,
            };
            if is_own { take(row) } else { Ok(()) }
        };
        self.db.each(query, take_own).await
    }
}
