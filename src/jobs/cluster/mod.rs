//! Finds dense clusters of deliveries: mutual nearest neighbours, communities, shapes, and write-back.

mod communities;
pub mod export;
mod groups;
mod labels;
mod memory;
mod shapes;
mod stored;
mod work;
mod write;

use async_trait::async_trait;

use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::project::config::Schema;
use crate::project::settings::{ClusterSettings, Neighbours};
use crate::project::{Project, Target};
use crate::run::step::Declaration;
use crate::run::{Context, Job, Work, selection};

pub const NAME: &str = "cluster";

/// The steps that `pairs` stands for.
const NEIGHBOURS_BY_GDS: [&str; 3] = ["project", "knn", "mutual"];

pub struct Cluster;

#[async_trait]
impl Job for Cluster {
    fn name(&self) -> &str {
        NAME
    }

    fn declarations(&self) -> Vec<Declaration> {
        let on_graph = |name| Declaration::new(name).on_gds().with_graphs(&["graph"]);
        let estimate =
            |name| Declaration::new(name).on_gds().takes(&[("sites", "INTEGER")]).returns(&["bytes"]);
        vec![
            selection::declaration().returns(&["node", "key", "latitude", "longitude", "cluster_id"]),
            estimate("knn_estimate"),
            estimate("louvain_estimate"),
            estimate("leiden_estimate"),
            on_graph("project").takes(&[
                ("latitudes", "LIST<FLOAT>"),
                ("longitudes", "LIST<FLOAT>"),
                ("features", "LIST<LIST<FLOAT>>"),
                ("hints", "LIST<LIST<INTEGER>>"),
                ("flat", "BOOLEAN"),
                ("lon_scale", "FLOAT"),
            ]),
            on_graph("knn").returns(&["edges"]),
            on_graph("mutual").with_graphs(&["mutual_graph"]).returns(&["edges"]),
            on_graph("pairs").takes(&[("partners", "LIST<LIST<INTEGER>>")]),
            on_graph("louvain").returns(&["site", "community"]),
            on_graph("leiden").returns(&["site", "community"]),
            Declaration::new("clusters").writes().takes(&[("clusters", "LIST<MAP>")]),
            Declaration::new("write").writes().returns(&["written"]).takes(&[
                ("nodes", "LIST<INTEGER>"),
                ("keys", "LIST<ANY>"),
                ("cluster_ids", "LIST<STRING>"),
                ("previous", "LIST<STRING>"),
            ]),
        ]
    }

    fn steps(&self, project: &Project, target: &Target) -> Result<Vec<Declaration>> {
        let settings: ClusterSettings = target.settings.typed()?;
        let exact = settings.neighbours == Neighbours::Exact;
        for step in NEIGHBOURS_BY_GDS.iter().filter(|_| exact) {
            let file = format!("{NAME}/{step}.cypher");
            if project.copy(&file)?.edited {
                return Err(Error::usage(format!("`neighbours = \"exact\"` would skip queries/{file}, which you have edited"))
                    .hint("set `neighbours = \"gds\"`, or undo the edit; a `features` column in select.cypher works with both"));
            }
        }
        let is_taken = |step: &Declaration| match step.name.trim_end_matches("_estimate") {
            name if NEIGHBOURS_BY_GDS.contains(&name) => !exact,
            "pairs" => exact,
            name @ ("louvain" | "leiden") => name == settings.algorithm.step(),
            _ => true,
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
        vec![format!("{}.{}", schema.label, schema.cluster_id), schema.cluster_label.clone()]
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "edges", "clusters", "largest", "unassigned", "kept", "new", "gone", "moved"]
    }

    fn trial_columns(&self) -> &[&'static str] {
        &["points", "edges", "communities", "clusters", "largest", "unassigned"]
    }

    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        let key: Vec<&str> = schema.tenant_property().into_iter().chain(["id"]).collect();
        vec![Wanted::unique(&schema.cluster_label, &key)]
    }

    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Clustering::read(context).await?))
    }
}
