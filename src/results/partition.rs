//! The nodes whose result one region's run owns.

use serde_json::json;

use super::holdings::SharedHoldings;
use crate::cypher::Query;
use crate::cypher::templates::built_in;
use crate::db::{Db, Row};
use crate::error::Result;
use crate::project::{Extent, Scheme, Target};

/// The nodes of the job's label that belong to one tenant and lie in one region, or in none.
#[derive(Clone)]
pub struct Partition {
    pub db: Db,
    pub target: Target,
    has_tenants: bool,
    /// The key of the region's `GdsrunRegion` node.
    pub(super) region_key: String,
    /// Whether this partition stands for the nodes that lie in no region.
    is_unplaced: bool,
    /// This is set in a run of many regions, if this region's last write was complete.
    pub shared_holdings: Option<SharedHoldings>,
}

/// One of the statements in `queries/runner/results/`, for a target. `names` are further Jinja variables.
pub fn query(target: &Target, has_tenants: bool, file: &str, names: serde_json::Value) -> Result<Query> {
    let mut variables = target.runners_variables(has_tenants);
    variables.insert("is_drawn".into(), json!(matches!(target.tenant.scheme, Scheme::Areas(_))));
    if let serde_json::Value::Object(names) = names {
        variables.extend(names);
    }
    Ok(built_in(&format!("runner/results/{file}"), variables)?.query().with_all(&target.provided()))
}

impl Partition {
    pub fn new(db: Db, target: Target, has_tenants: bool, region_key: String) -> Self {
        Self { db, target, has_tenants, region_key, is_unplaced: false, shared_holdings: None }
    }

    pub(super) fn query(&self, file: &str, names: serde_json::Value) -> Result<Query> {
        query(&self.target, self.has_tenants, file, names)
    }

    pub(super) fn name(&self) -> &str {
        &self.target.region.name
    }

    pub(super) fn is_retired(&self) -> bool {
        matches!(self.target.region.extent, Extent::Retired)
    }

    /// Whether the tenant has other regions, whose runs may write at the same time.
    pub(super) fn is_one_of_several(&self) -> bool {
        !matches!(self.target.tenant.scheme, Scheme::Whole)
    }

    /// The tenant's nodes that lie in no region; `None` if there can be no such nodes.
    pub(super) fn unplaced(&self) -> Option<Self> {
        let extent = match &self.target.tenant.scheme {
            Scheme::Whole => return None,
            Scheme::Areas(_) => Extent::Everything,
            Scheme::Property(property) => Extent::Unplaced(property.clone()),
        };
        Some(Self { target: self.target.over(extent), is_unplaced: true, ..self.clone() })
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
