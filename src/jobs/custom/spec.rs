//! Describes a user's job to the runner, from its job.toml: its abilities, steps, results and constraints.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{rows, tenancy};
use crate::cypher::Query;
use crate::error::{Error, Result};
use crate::project::manifest::{Manifest, Partitioning, step_name};
use crate::project::{Project, ResultTable, Schema, Scheme, Target, Tenant};
use crate::results::{Kind, Shape};
use crate::run::step::{Declaration, SELECT, Step};
use crate::run::{Abilities, Drawing, JobSpec};
use crate::spatial::selection;
use crate::store;

/// The name of the optional step that returns how many bytes the job's graphs will need.
pub const ESTIMATE: &str = "estimate";

/// A job that a user has defined. `manifest` is its parsed job.toml.
pub struct Custom {
    pub name: String,
    pub manifest: Arc<Manifest>,
}

impl Custom {
    /// Finds the job that a `user` names for a parameter under `uses`, and what that job calls the model.
    pub(super) fn trainer(project: &Project, user: &Manifest, parameter: &str) -> Result<(Self, String)> {
        let name = &user.uses[parameter];
        let wrong = |error: Error| user.blame(&["uses", parameter], error);
        let manifest = project.manifest(name).map_err(wrong)?;
        let kept = manifest.as_ref().and_then(|manifest| match &manifest.keep[..] {
            [only] => Some(only.clone()),
            all => all.iter().find(|kept| *kept == parameter).cloned(),
        });
        let Some((manifest, kept)) = manifest.zip(kept) else {
            let error = Error::usage(format!("the job `{name}` keeps no model `{parameter}`"));
            return Err(wrong(
                error.hint(format!("list it under `models` and `keep` in queries/{name}/job.toml")),
            ));
        };
        Ok((Self { name: name.clone(), manifest }, kept))
    }

    /// Refuses results that would overwrite each other, or the label or properties by which the job's nodes are found.
    fn check_results(&self, tenant: &Tenant) -> Result<()> {
        let results = &self.manifest.results;
        let shapes: Vec<_> = results.iter().map(|result| result.shape(&tenant.schema)).collect();
        let mut claims = Vec::new();
        // The property of the members of each label of communities.
        let mut members = HashMap::new();
        for (result, shape) in results.iter().zip(&shapes) {
            let refuse = |key, message: String| {
                let error = Error::usage(message).hint("give the result another name");
                Err(self.manifest.blame(&result.path_of(key), error))
            };
            let key = match shape.kind {
                Kind::Members { .. } => "community",
                Kind::Relationships { .. } => "relationship",
                _ => "properties",
            };
            let mut in_use = tenant.schema.identifying_properties();
            in_use.extend(
                shapes
                    .iter()
                    .filter(|other| other.nodes.label == shape.nodes.label)
                    .map(|other| other.nodes.key.as_str()),
            );
            if let Scheme::Property(property) = &tenant.scheme {
                in_use.push(property);
            }
            if let Some(name) = shape.properties().iter().find(|name| in_use.contains(&name.as_str())) {
                return refuse(
                    key,
                    format!(
                        "`{name}` is the nodes' key, tenant, position or region, which a run would overwrite"
                    ),
                );
            }
            if let Some(claim) = shape.claims().into_iter().find(|claim| claims.contains(claim)) {
                return refuse(key, format!("another of the job's results stores `{claim}` too"));
            }
            claims.extend(shape.claims());
            let Some(label) = result.groups().map(|groups| groups.nodes.label) else { continue };
            if label == tenant.schema.label || shapes.iter().any(|shape| shape.nodes.label == label) {
                let error = Error::usage("communities need another label than the nodes that they hold");
                return Err(self.manifest.blame(&result.path_of("community_label"), error));
            }
            let property = shape.properties();
            if members
                .iter()
                .any(|(known, known_property)| (*known == label) != (*known_property == property))
            {
                return refuse(
                    "community_label",
                    "each `community` needs one `community_label` of its own".into(),
                );
            }
            members.insert(label, property);
        }
        Ok(())
    }

    /// Refuses a job without `label` that selects other nodes than those of `[schema]`. Its tenants and regions would be
    /// looked for on the wrong nodes, so that it might run on none.
    fn check_label(&self, project: &Project, target: &Target) -> Result<()> {
        let label = &target.tenant.schema.label;
        let Some(select) = self.declare_select(&[]).filter(|_| self.manifest.label.is_none()) else {
            return Ok(());
        };
        if self.manifest.has_partitions()
            || select.render(project, target)?.query.statement.find_name(label).is_some()
        {
            return Ok(());
        }
        let error = Error::usage(format!(
            "this job has no `label`, and {} does not select `{label}` nodes",
            select.file
        ));
        Err(self
            .manifest
            .blame(&["select"], error.hint(r#"name the nodes that it selects, as in label = "Customer""#)))
    }

    /// Declares the job's select step as returning `columns`. Returns `None` if the job has no such step.
    fn declare_select(&self, columns: &[&str]) -> Option<Declaration> {
        let file = self.manifest.select.clone()?;
        Some(Declaration { file, ..Declaration::new(SELECT).returns(columns) })
    }
}

impl JobSpec for Custom {
    fn name(&self) -> &str {
        &self.name
    }

    fn abilities(&self) -> Abilities {
        let manifest = &self.manifest;
        Abilities {
            is_regional: manifest.select.is_some() || manifest.has_partitions(),
            is_shared: manifest.shared,
            is_users: true,
            drawing: if manifest.select.is_some() { Drawing::Points } else { Drawing::Nothing },
            can_explain: false,
        }
    }

    fn adapt(&self, mut tenant: Tenant) -> Tenant {
        let Manifest { label, key, partition, .. } = &*self.manifest;
        tenant.schema.label = label.clone().unwrap_or(tenant.schema.label);
        tenant.schema.key = key.clone().unwrap_or(tenant.schema.key);
        tenant.scheme = match partition {
            Some(Partitioning::Property(property)) => Scheme::Property(property.clone()),
            None if self.abilities().is_regional => tenant.scheme,
            _ => Scheme::Whole,
        };
        tenant
    }

    fn declarations(&self) -> Vec<Declaration> {
        let manifest = &*self.manifest;
        let mut inputs = vec![("nodes", "LIST<INTEGER>")];
        if manifest.select.is_some() {
            inputs.push(("lon_scale", "FLOAT"));
        }
        inputs.extend(manifest.uses.keys().map(|name| (name.as_str(), "STRING")));
        let declare = |name, file: &String| Declaration {
            file: file.clone(),
            on_gds: manifest.catalog_entries().next().is_some(),
            tests_region_by_nodes: manifest.has_partitions(),
            ..Declaration::new(name).takes(&inputs)
        };
        let estimate =
            manifest.estimate.iter().map(|file| declare(ESTIMATE, file).on_gds().returns(&["bytes"]));
        let steps = manifest.steps.iter().enumerate().map(|(at, step)| {
            let results = manifest.results.iter().filter(|result| manifest.step_of(result) == Some(at));
            Declaration {
                writes: step.writes,
                returns: results
                    .flat_map(ResultTable::columns)
                    .chain(step.returns.clone())
                    .unique()
                    .collect(),
                ..declare(step_name(&step.file), &step.file)
                    .with_graphs(&manifest.graphs)
                    .with_models(&manifest.pipelines, &manifest.models)
                    .takes(step.batch.map(|_| ("rows", "LIST<MAP>")).as_slice())
            }
        });
        self.declare_select(&["node", "key"]).into_iter().chain(estimate).chain(steps).collect()
    }

    fn steps(&self, project: &Project, target: &Target) -> Result<Vec<Declaration>> {
        self.check_results(&target.tenant)?;
        self.check_label(project, target)?;
        for parameter in self.manifest.uses.keys() {
            Self::trainer(project, &self.manifest, parameter)?;
        }
        let mut steps = self.declarations();
        // Only a position can tell which drawn region a node is in.
        if let (Scheme::Areas(_), Some(select)) =
            (&target.tenant.scheme, self.declare_select(selection::COLUMNS))
        {
            steps[0] = select;
        }
        Ok(steps)
    }

    fn check_steps(&self, target: &Target, steps: &[Step]) -> Result<()> {
        if self.tenant_property(&target.tenant.schema).is_some() {
            steps.iter().try_for_each(tenancy::check_order)?;
        }
        rows::check(&self.manifest, steps)
    }

    fn selection(&self, project: &Project, target: &Target) -> Result<Option<Query>> {
        match self.declare_select(&["node", "key"]) {
            Some(select) => Ok(Some(select.render(project, target)?.query)),
            None if self.manifest.has_partitions() => {
                store::select_nodes(target, self.tenant_property(&target.tenant.schema).is_some()).map(Some)
            }
            None => Ok(None),
        }
    }

    fn shapes(&self, schema: &Schema) -> Vec<Shape> {
        let results = &self.manifest.results;
        let groups = results.iter().filter_map(ResultTable::groups).unique_by(Shape::sheet_name);
        results.iter().map(|result| result.shape(schema)).chain(groups).collect()
    }

    fn columns(&self) -> &[&'static str] {
        match self.manifest.results[..] {
            [] if self.abilities().is_regional => &["points"],
            [] => &[],
            _ => &["points", "rows", "written", "removed"],
        }
    }

    fn trial_columns(&self) -> &[&'static str] {
        if self.manifest.results.is_empty() { self.columns() } else { &["points", "rows"] }
    }
}
