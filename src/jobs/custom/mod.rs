//! A user's own job: the steps that its `job.toml` lists.

mod rows;
mod tenancy;
mod work;

use std::sync::Arc;

use async_trait::async_trait;

pub use self::tenancy::CODE as OTHER_TENANTS_NODES;
use crate::error::Result;
use crate::project::config::Schema;
use crate::project::manifest::{Manifest, step_name};
use crate::run::step::{Declaration, Step};
use crate::run::{Context, Job, Work, selection};

const ESTIMATE: &str = "estimate";

pub struct Custom {
    pub name: String,
    pub manifest: Arc<Manifest>,
}

#[async_trait]
impl Job for Custom {
    fn name(&self) -> &str {
        &self.name
    }

    fn is_built_in(&self) -> bool {
        false
    }

    fn is_shared(&self) -> bool {
        self.manifest.shared
    }

    fn declarations(&self) -> Vec<Declaration> {
        let Manifest { select, estimate, graphs, steps, .. } = &*self.manifest;
        let of_region: &[_] =
            if select.is_some() { &[("nodes", "LIST<INTEGER>"), ("lon_scale", "FLOAT")] } else { &[] };
        let declare = |name, file: &String| Declaration {
            file: file.clone(),
            on_gds: !graphs.is_empty(),
            ..Declaration::new(name).takes(of_region)
        };
        let select = select.iter().map(|file| Declaration { file: file.clone(), ..selection::declaration() });
        let estimate = estimate.iter().map(|file| declare(ESTIMATE, file).on_gds().returns(&["bytes"]));
        let steps = steps.iter().map(|step| Declaration {
            writes: step.writes,
            returns: step.returns.clone(),
            ..declare(step_name(&step.file), &step.file)
                .with_graphs(graphs)
                .takes(step.batch.map(|_| ("rows", "LIST<MAP>")).as_slice())
        });
        select.chain(estimate).chain(steps).collect()
    }

    fn check_steps(&self, steps: &[Step]) -> Result<()> {
        rows::check(&self.manifest, steps)
    }

    /// What its steps write cannot be told, so its nodes stand for that.
    fn results(&self, schema: &Schema) -> Vec<String> {
        vec![if self.manifest.shared { self.name.clone() } else { schema.label.clone() }]
    }

    fn clears_retired_regions(&self) -> bool {
        !self.manifest.steps.iter().any(|step| step.writes)
    }

    fn searched_label<'a>(&self, _: &'a Schema) -> Option<&'a str> {
        None
    }

    fn columns(&self) -> &[&'static str] {
        &[]
    }

    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Steps::read(context, self.manifest.clone()).await?))
    }
}
