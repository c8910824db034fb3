//! Describes a user's job to the runner, from its job.toml: its abilities, steps, results and constraints.

use std::sync::Arc;

use super::rows;
use crate::cypher::Query;
use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::project::manifest::{Manifest, Partitioning, step_name};
use crate::project::{Project, ResultKind, Schema, Scheme, Target, Tenant};
use crate::results::{self, communities};
use crate::run::step::{Declaration, SELECT, Step};
use crate::run::{Abilities, JobSpec};
use crate::spatial::selection;

/// The name of the optional step that returns how many bytes the job's graphs will need.
pub const ESTIMATE: &str = "estimate";

/// A job that a user has defined. `manifest` is its parsed job.toml.
pub struct Custom {
    pub name: String,
    pub manifest: Arc<Manifest>,
}

impl Custom {
    /// The kind of result that the job stores, or `None` if it has no `[result]`.
    fn kind(&self, schema: &Schema) -> Option<ResultKind> {
        self.manifest.result.as_ref().map(|result| result.kind(schema))
    }

    /// Refuses a result that would overwrite the label or properties by which the job's nodes are found.
    fn check_result(&self, tenant: &Tenant) -> Result<()> {
        let mut in_use = tenant.schema.identifying_properties();
        if let Scheme::Property(property) = &tenant.scheme {
            in_use.push(property);
        }
        let (key, written) = match self.kind(&tenant.schema) {
            Some(ResultKind::Communities { label: Some(label), .. }) if label == tenant.schema.label => {
                let error = Error::usage("communities need another label than the nodes that they hold");
                return Err(self.manifest.blame(&["result", "community_label"], error));
            }
            Some(ResultKind::Communities { property, .. }) => ("community", vec![property]),
            Some(ResultKind::Properties(names)) => ("properties", names),
            Some(ResultKind::Relationships { .. }) | None => return Ok(()),
        };
        match written.iter().find(|name| in_use.contains(&name.as_str())) {
            Some(name) => {
                let error = Error::usage(format!(
                    "`{name}` is the nodes' key, tenant, position or region, which a run would overwrite"
                ));
                Err(self.manifest.blame(&["result", key], error.hint("give the result another name")))
            }
            None => Ok(()),
        }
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
            has_one_label: manifest.label.is_some() || manifest.has_partitions(),
            owns_its_result: manifest.result.is_some(),
            needs_known_names: manifest.result.is_some(),
            projects_from_the_store: true,
            shows_figures_of_steps: true,
            has_map: manifest.select.is_some(),
            ..Abilities::default()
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
        let mut inputs = Vec::new();
        if self.abilities().is_regional {
            inputs.push(("nodes", "LIST<INTEGER>"));
        }
        if manifest.select.is_some() {
            inputs.push(("lon_scale", "FLOAT"));
        }
        let declare = |name, file: &String| Declaration {
            file: file.clone(),
            on_gds: !manifest.graphs.is_empty(),
            tests_region_by_nodes: manifest.has_partitions(),
            ..Declaration::new(name).takes(&inputs)
        };
        let estimate =
            manifest.estimate.iter().map(|file| declare(ESTIMATE, file).on_gds().returns(&["bytes"]));
        let steps = manifest.steps.iter().enumerate().map(|(at, step)| {
            // The last reading step must return the result's columns.
            let result =
                if manifest.last_reading_step() == Some(at) { manifest.result.as_ref() } else { None };
            Declaration {
                writes: step.writes,
                returns: result
                    .into_iter()
                    .flat_map(|result| result.columns())
                    .chain(step.returns.clone())
                    .collect(),
                ..declare(step_name(&step.file), &step.file)
                    .with_graphs(&manifest.graphs)
                    .takes(step.batch.map(|_| ("rows", "LIST<MAP>")).as_slice())
            }
        });
        self.declare_select(&["node", "key"]).into_iter().chain(estimate).chain(steps).collect()
    }

    fn steps(&self, _: &Project, target: &Target) -> Result<Vec<Declaration>> {
        self.check_result(&target.tenant)?;
        let mut steps = self.declarations();
        // Only a position can tell which drawn region a node is in.
        if let (Scheme::Areas(_), Some(select)) =
            (&target.tenant.scheme, self.declare_select(selection::COLUMNS))
        {
            steps[0] = select;
        }
        Ok(steps)
    }

    fn check_steps(&self, steps: &[Step]) -> Result<()> {
        rows::check(&self.manifest, steps)
    }

    fn selection(&self, project: &Project, target: &Target) -> Result<Option<Query>> {
        match self.declare_select(&["node", "key"]) {
            Some(select) => Ok(Some(select.render(project, target)?.query)),
            None if self.manifest.has_partitions() => {
                results::select_nodes(target, self.tenant_property(&target.tenant.schema).is_some()).map(Some)
            }
            None => Ok(None),
        }
    }

    fn results(&self, schema: &Schema) -> Vec<String> {
        let of_nodes = |property: &String| format!("{}.{property}", schema.label);
        match self.kind(schema) {
            Some(ResultKind::Properties(names)) => names.iter().map(of_nodes).collect(),
            Some(ResultKind::Communities { property, label }) => {
                [of_nodes(&property)].into_iter().chain(label).collect()
            }
            Some(ResultKind::Relationships { name, to, .. }) => {
                vec![format!("(:{})-[:{name}]->(:{to})", schema.label)]
            }
            None => Vec::new(),
        }
    }

    fn columns(&self) -> &[&'static str] {
        match &self.manifest.result {
            Some(_) => &["points", "rows", "written", "removed"],
            None if self.abilities().is_regional => &["points"],
            None => &[],
        }
    }

    fn trial_columns(&self) -> &[&'static str] {
        if self.manifest.result.is_some() { &["points", "rows"] } else { self.columns() }
    }

    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        match self.kind(schema) {
            Some(ResultKind::Communities { label: Some(label), .. }) => {
                vec![communities::constraint(&label, self.tenant_property(schema))]
            }
            _ => Vec::new(),
        }
    }
}
