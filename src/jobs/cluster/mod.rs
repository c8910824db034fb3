//! The cluster job, which finds dense clusters of deliveries.
//!
//! `work` drives a region. `labels` has GDS find communities among mutual nearest neighbours, which `shapes`
//! cuts and merges into clusters. `groups` numbers and describes those clusters, and `reasons` says why a
//! delivery is in none.

mod groups;
mod labels;
mod reasons;
mod settings;
mod shapes;
mod work;

use std::sync::Arc;

use async_trait::async_trait;

pub use self::settings::NAME;
use self::settings::{CLUSTER_ID, CLUSTER_LABEL, ClusterSettings, SELECTED_COLUMNS};
use crate::cypher::{self, Token};
use crate::error::{Error, Result};
use crate::project::catalog::Definition;
use crate::project::{Project, Schema, Target};
use crate::publish::Pace;
use crate::results::{Kind, Nodes, Shape};
use crate::run::step::{Declaration, Step};
use crate::run::{Abilities, Context, Drawing, Export, Exported, Job, JobSpec, Work};
use crate::spatial::{self, communities, newcomers, selection};

/// The properties that say where a cluster has come from.
const ORIGINS: &[&str] = &["first_seen", "previous_size", "parents"];

struct ClusterJob;

pub fn job() -> (Definition, Arc<dyn Job>) {
    (settings::definition(), Arc::new(ClusterJob))
}

impl JobSpec for ClusterJob {
    fn name(&self) -> &str {
        NAME
    }

    fn abilities(&self) -> Abilities {
        Abilities { can_explain: true, ..Abilities::drawing(Drawing::Outlines) }
    }

    fn declarations(&self) -> Vec<Declaration> {
        let writing = [
            Declaration::new("clusters").writes().takes(&[("clusters", "LIST<MAP>")]),
            Declaration::new("write").writes().returns(&["written"]).takes(&[
                ("nodes", "LIST<INTEGER>"),
                ("keys", "LIST<ANY>"),
                ("cluster_ids", "LIST<STRING>"),
            ]),
        ];
        [selection::declaration(SELECTED_COLUMNS)]
            .into_iter()
            .chain(communities::declarations())
            .chain(writing)
            .collect()
    }

    fn steps(&self, project: &Project, target: &Target) -> Result<Vec<Declaration>> {
        let settings: ClusterSettings = target.settings.typed()?;
        settings.method().check_edits(project, NAME)?;
        Ok(self.declarations().into_iter().filter(|step| settings.method().takes(step)).collect())
    }

    fn acts_on(&self, setting: &str, target: &Target) -> bool {
        let own = target.settings.own();
        match setting {
            "sample_rate" | "delta_threshold" | "random_joins" | "seed" => false,
            "detail" => own["merge"] == true.into(),
            _ => own.contains_key(setting),
        }
    }

    fn shapes(&self, schema: &Schema) -> Vec<Shape> {
        let members = Kind::Members { property: schema.name(CLUSTER_ID).into() };
        let groups = Kind::Groups { given: &["size", "centroid", "outline"], added: ORIGINS, named_by: None };
        vec![
            Shape::new(Nodes::new(&schema.label, &schema.key), members).written_by("write", &["cluster_ids"]),
            Shape::new(Nodes::new(schema.name(CLUSTER_LABEL), "id"), groups)
                .written_by("clusters", &["clusters"]),
        ]
    }

    fn pace(&self, target: &Target) -> Result<Pace> {
        Ok(Pace { batch_size: target.settings.typed::<ClusterSettings>()?.batch_size, ..Pace::default() })
    }

    fn check_steps(&self, _: &Target, steps: &[Step]) -> Result<()> {
        let edited = steps.iter().find(|step| step.declaration.name == "clusters" && step.is_users);
        let Some(statement) = edited.map(|step| &step.query.statement) else { return Ok(()) };
        let code = cypher::code(statement.text());
        let is_set = |three: &&[Token]| {
            three[0].is(".") && ORIGINS[1..].contains(&&*three[1].name()) && three[2].is("=")
        };
        let Some(found) = code.windows(3).find(is_set) else { return Ok(()) };
        let error = Error::usage(format!(
            "gdsrun sets `{}` after this step, and would overwrite yours",
            found[1].name()
        ));
        Err(statement.blame(error.hint("give your property another name"), found[1].span.clone()))
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "edges", "clusters", "largest", "unassigned", "kept", "new", "gone", "moved"]
    }

    fn trial_columns(&self) -> &[&'static str] {
        &["points", "edges", "communities", "clusters", "largest", "unassigned"]
    }
}

#[async_trait]
impl Job for ClusterJob {
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        if context.is_new_only() {
            newcomers::read(context, SELECTED_COLUMNS).await
        } else {
            work::read(context).await
        }
    }

    async fn export(&self, export: &Export<'_>) -> Result<Exported> {
        spatial::export::pictures(export, SELECTED_COLUMNS).await
    }
}
