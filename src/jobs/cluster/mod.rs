//! The cluster job, which finds dense clusters of deliveries.
//!
//! `work` drives a region. `labels` has GDS find communities among mutual nearest neighbours, which `shapes`
//! cuts and merges into clusters. `groups` numbers and describes those clusters, and `reasons` says why a
//! delivery is in none. `export` reads the stored clusters back.

mod export;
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
use crate::coordination::ledger::Entries;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::catalog::Definition;
use crate::project::{Project, Region, Schema, Target};
use crate::results::picture::Detail;
use crate::run::step::Declaration;
use crate::run::{Abilities, Context, Exported, Job, JobSpec, Session, Work};
use crate::spatial::{self, communities, selection};

struct ClusterJob;

pub fn job() -> (Definition, Arc<dyn Job>) {
    (settings::definition(), Arc::new(ClusterJob))
}

impl JobSpec for ClusterJob {
    fn name(&self) -> &str {
        NAME
    }

    fn abilities(&self) -> Abilities {
        Abilities { knn_is_on_positions: true, has_outlines: true, can_explain: true, ..Abilities::default() }
    }

    fn declarations(&self) -> Vec<Declaration> {
        let writing = [
            Declaration::new("clusters").writes().takes(&[("clusters", "LIST<MAP>")]),
            Declaration::new("write").writes().returns(&["written"]).takes(&[
                ("nodes", "LIST<INTEGER>"),
                ("keys", "LIST<ANY>"),
                ("cluster_ids", "LIST<STRING>"),
                ("previous", "LIST<STRING>"),
            ]),
        ];
        [selection::declaration(SELECTED_COLUMNS)]
            .into_iter()
            .chain(communities::seeded_declarations())
            .chain(communities::declarations())
            .chain(writing)
            .collect()
    }

    fn steps(&self, project: &Project, target: &Target) -> Result<Vec<Declaration>> {
        let settings: ClusterSettings = target.settings.typed()?;
        settings.method().check_edits(project, NAME)?;
        let is_taken = |step: &Declaration| {
            if communities::SEEDED.contains(&step.name.as_str()) {
                !settings.merge && settings.inertia > 0.0
            } else {
                settings.method().takes(step)
            }
        };
        Ok(self.declarations().into_iter().filter(is_taken).collect())
    }

    fn acts_on(&self, setting: &str, target: &Target) -> bool {
        let own = target.settings.own();
        match setting {
            "sample_rate" | "delta_threshold" | "random_joins" | "seed" => false,
            "detail" => own["merge"] == true.into(),
            _ => own.contains_key(setting),
        }
    }

    fn results(&self, schema: &Schema) -> Vec<String> {
        vec![format!("{}.{}", schema.label, schema.name(CLUSTER_ID)), schema.name(CLUSTER_LABEL).into()]
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "edges", "clusters", "largest", "unassigned", "kept", "new", "gone", "moved"]
    }

    fn trial_columns(&self) -> &[&'static str] {
        &["points", "edges", "communities", "clusters", "largest", "unassigned"]
    }

    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        vec![crate::results::communities::constraint(schema.name(CLUSTER_LABEL), schema.tenant_property())]
    }
}

#[async_trait]
impl Job for ClusterJob {
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Clustering::read(context).await?))
    }

    async fn export(
        &self,
        session: &Session,
        regions: &[Region],
        entries: &Entries,
        detail: Detail,
    ) -> Result<Exported> {
        spatial::export::pictures(session, regions, entries, detail, export::stored(session).await?).await
    }
}
