//! Finds dense clusters of deliveries: mutual nearest neighbours, communities, and write-back.

mod communities;
mod groups;
mod identity;
mod memory;
mod store;
mod work;

use async_trait::async_trait;

use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::config::Schema;
use crate::run::step::Declaration;
use crate::run::{Context, Job, Work, selection};

pub struct Cluster;

#[async_trait]
impl Job for Cluster {
    fn name(&self) -> &str {
        "cluster"
    }

    fn declarations(&self) -> Vec<Declaration> {
        let on_graph = |name| Declaration::new(name).on_gds().takes(&[("graph", "STRING")]);
        let estimate = |name| Declaration::new(name).on_gds().takes(&[("sites", "INTEGER")]).returns(&["bytes"]);
        vec![
            selection::declaration().returns(&["node", "key", "latitude", "longitude", "cluster_id"]),
            estimate("knn_estimate"),
            estimate("louvain_estimate"),
            on_graph("project").takes(&[
                ("latitudes", "LIST<FLOAT>"),
                ("longitudes", "LIST<FLOAT>"),
                ("features", "LIST<LIST<FLOAT>>"),
                ("flat", "BOOLEAN"),
                ("lon_scale", "FLOAT"),
            ]),
            on_graph("knn").returns(&["edges"]),
            on_graph("mutual").takes(&[("mutual_graph", "STRING")]).returns(&["edges"]),
            on_graph("louvain").returns(&["site", "community"]),
            Declaration::new("clusters").writes().takes(&[("clusters", "LIST<MAP>")]),
            Declaration::new("write").writes().returns(&["written"]).takes(&[
                ("nodes", "LIST<INTEGER>"),
                ("keys", "LIST<ANY>"),
                ("cluster_ids", "LIST<STRING>"),
                ("previous", "LIST<STRING>"),
            ]),
        ]
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "edges", "clusters", "largest", "unassigned", "kept", "new", "gone", "moved"]
    }

    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        let key: Vec<&str> = schema.tenant_property().into_iter().chain(["id"]).collect();
        vec![Wanted::unique(&schema.cluster_label, &key)]
    }

    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Clustering::read(context).await?))
    }
}
