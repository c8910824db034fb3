//! Checks that the nodes which a user's Cypher has found belong to the tenant, before the job uses or changes them.

use super::context::Context;
use super::step::SELECT;
use crate::cypher::templates::built_in;
use crate::cypher::writes::{self, Write};
use crate::cypher::{self, Query, Value};
use crate::db::{Db, Row};
use crate::error::{Error, Result};
use crate::project::Extent;
use crate::results::Kind;
use crate::store::NODES_A_QUERY;
use crate::text;

/// The code that a step names in `// gdsrun: allow(...)` if it is meant to see or change other tenants' nodes.
pub const OTHER_TENANTS_NODES: &str = "other-tenants-nodes";

/// Counts of a set of nodes by the tenant and region that they belong to.
#[derive(Default)]
pub struct Owners {
    found: u64,
    /// How many nodes belong to another tenant.
    others: u64,
    /// One of those other tenants, as an example for the error message.
    other_tenant: Option<Value>,
    without_tenant: u64,
    /// How many nodes have the region property of another region.
    elsewhere: u64,
}

impl Owners {
    async fn add(&mut self, db: &Db, query: &Query) -> Result<()> {
        let take = |row: Row| {
            let nodes: u64 = row.get("nodes")?;
            self.found += nodes;
            match row.value("tenant")? {
                _ if row.get("is_own")? => {}
                Value::Null => self.without_tenant += nodes,
                other => {
                    self.others += nodes;
                    self.other_tenant = Some(other);
                }
            }
            if row.get("is_elsewhere")? {
                self.elsewhere += nodes;
            }
            Ok(())
        };
        db.each(query, take).await
    }

    /// Describes the nodes of other tenants, as in `6,000 nodes of other tenants, such as 'beta'`. Returns
    /// `None` if there are none.
    pub fn of_other_tenants(&self) -> Option<String> {
        let example = self.other_tenant.as_ref()?;
        Some(format!("{} of other tenants, such as {example}", text::plural(self.others, "node")))
    }
}

impl Context {
    fn asking_for_owners(&self, of_graph: bool) -> Result<Query> {
        let mut variables = self.target.runners_variables(self.has_tenants());
        variables.insert("of_graph".into(), of_graph.into());
        Ok(built_in("runner/selection/owners", variables)?.query().with_all(&self.target.provided()))
    }

    /// Finds the owners of a graph's nodes. The graph must have been projected from stored nodes.
    pub async fn owners_of_graph(&self, graph: &str) -> Result<Owners> {
        let mut owners = Owners::default();
        owners.add(&self.gds, &self.asking_for_owners(true)?.with("graph", graph)).await?;
        Ok(owners)
    }

    /// Returns a writing step's query. A step of the user's gets clauses that make it fail, and so roll back, if it
    /// changes a node of another tenant.
    pub fn fenced(&self, step: &str) -> Result<Query> {
        let query = self.query(step);
        let is_allowed =
            [OTHER_TENANTS_NODES, "write-without-tenant"].iter().any(|code| query.statement.allows(code));
        if !self.has_tenants() || !self.is_edited(step) || is_allowed {
            return Ok(query);
        }
        // All tenants share the nodes that can be nearest, whatever their tenant property says.
        let shared = self.shapes().into_iter().find_map(|shape| match shape.kind {
            Kind::Nearest { to, .. } => Some(to.label),
            _ => None,
        });
        let tenant = self.target.tenant.schema.tenant_property();
        let fence = |Write { at, variables }| {
            let names = serde_json::json!({ "variables": variables, "tenant": tenant, "shared": shared });
            Ok((at, built_in("runner/fence", names)?))
        };
        let fences = writes::writes(&cypher::code(query.statement.text())).into_iter().map(fence);
        let statement = query.statement.with_clauses(&fences.collect::<Result<Vec<_>>>()?);
        Ok(Query { statement, ..query }.with("tenant", &self.target.tenant.id))
    }

    /// Refuses nodes that an edited selection should not have returned.
    pub async fn check_selected(&self, nodes: impl Iterator<Item = i64>) -> Result<()> {
        if !self.is_edited(SELECT) {
            return Ok(());
        }
        let nodes = Vec::from_iter(nodes);
        let asking = self.asking_for_owners(false)?;
        let mut owners = Owners::default();
        for chunk in nodes.chunks(NODES_A_QUERY) {
            owners.add(&self.data, &asking.clone().with_list("nodes", chunk.iter().copied())).await?;
        }
        let select = self.query(SELECT).statement;
        let refuse = |what: String, hint: &str| {
            Err(Error::usage(format!("{} returns {what}", select.file())).hint(hint))
        };
        let confine = r#"add {{ in_tenant("d") }} to its WHERE, and return id(d) AS node"#;
        // A writing step of the user's may know the tenant of a node that has no tenant property.
        let writes_as_built_in = !self.steps.iter().any(|step| step.declaration.writes && step.is_users);
        let owns_its_result = !self.shapes().is_empty();
        let is_divided = select.uses("region_values") || select.uses("region");

        if owners.found == 0 && !nodes.is_empty() {
            return refuse("no node's id as `node`".into(), "return id(d) AS node");
        }
        if self.has_tenants()
            && let Some(others) = owners.of_other_tenants()
        {
            return refuse(others, confine);
        }
        if owners.without_tenant > 0 && owns_its_result && writes_as_built_in {
            return refuse(
                format!("{} without a tenant", text::plural(owners.without_tenant, "node")),
                confine,
            );
        }
        // If the selection ignores the region, each region would overwrite what the one before it wrote.
        if matches!(self.target.region.extent, Extent::Values(..))
            && owners.elsewhere > 0
            && !is_divided
            && owns_its_result
        {
            let elsewhere = format!("{} of other regions", text::plural(owners.elsewhere, "node"));
            return refuse(elsewhere, r#"add {{ in_region("d") }} to its WHERE"#);
        }
        Ok(())
    }
}
