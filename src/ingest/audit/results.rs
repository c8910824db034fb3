//! Checks for what runs have left half done, and for a server whose page cache is too small.

use bytesize::ByteSize;
use serde_json::json;

use super::context::Audit;
use super::finding::{Code, Finding};
use crate::coordination::{self, activity, record};
use crate::cypher;
use crate::cypher::templates::{built_in, runner};
use crate::error::{Error, Result};
use crate::project::catalog::AuditCheck;
use crate::text::megabytes;

impl Audit<'_> {
    /// Runs one of the checks that a built-in job brings for its own result.
    pub(super) async fn of_a_job(&self, check: &AuditCheck, found: &mut Vec<Finding>) -> Result<()> {
        for schema in self.schemas.iter().filter(|schema| self.labels.contains_key(schema.name(check.label)))
        {
            let label = schema.name(check.label);
            let fault = schema.fill_in(check.fault);
            let finding =
                self.counted(Code::OfAJob(check.code), label, check.template, json!(schema), &fault).await?;
            found.push(finding.hint(check.hint));
        }
        Ok(())
    }

    /// Reports the GDS graphs whose run is no longer alive.
    pub(super) async fn stranded_graphs(&self, found: &mut Vec<Finding>) -> Result<()> {
        let gds = self.gds.unwrap_or(self.db);
        // The graphs are listed before the transactions. A run shows its presence before it projects, so a
        // run that starts in between is not taken for dead.
        let graphs = if gds.has_gds().await? { coordination::graphs(gds).await? } else { Vec::new() };
        let dead = coordination::dead_runs(&graphs, &activity::transactions(gds).await?);
        for graph in graphs.iter().filter(|graph| graph.owner().is_some_and(|owner| dead.contains(owner.run)))
        {
            let drop = runner("drop_graph").statement.spliced("database", &cypher::string(&graph.database));
            let finding = Finding::new(
                Code::StrandedGraph,
                None,
                1,
                format!("a dead run has left the graph {}", graph.name),
            )
            .hint("`gdsrun clean` drops it");
            // The script runs on the data's server, so it cannot drop a graph on a separate GDS server.
            found.push(match self.gds {
                Some(_) => finding,
                None => finding.fixed_by(&drop.spliced("graph", &cypher::string(&graph.name))),
            });
        }
        Ok(())
    }

    pub(super) async fn unfinished_writes(&self, found: &mut Vec<Finding>) -> Result<()> {
        for write in record::unfinished(self.db).await? {
            let accept =
                built_in("audit/accept_write", ())?.spliced("run_id", &cypher::string(&write.run_id));
            let message = format!("run {} did not finish writing the region {}", write.run_id, write.region);
            let finding = Finding::new(Code::UnfinishedWrite, None, 1, message).hint(format!(
                "`{}` mends it; the fix only accepts it as it stands until then",
                write.command()
            ));
            found.push(finding.fixed_by(&accept.spliced("region", &cypher::string(&write.region))));
        }
        Ok(())
    }

    /// Reports a page cache that is smaller than half of the store's estimated size.
    pub(super) async fn page_cache(&self, found: &mut Vec<Finding>) -> Result<()> {
        let settings = self.db.read(&built_in("audit/page_cache", ())?.query()).await?;
        let size = settings.first().and_then(|row| row.get::<String>("value").ok()?.parse::<ByteSize>().ok());
        let cache =
            size.ok_or_else(|| Error::usage("the server does not show its page cache's size"))?.as_u64();
        let store: u64 = self.db.read_one(&built_in("audit/store_size", ())?.query(), "bytes").await?;
        if cache < store / 2 {
            let message =
                format!("the page cache has {}, and the store about {}", megabytes(cache), megabytes(store));
            found.push(
                Finding::new(Code::SmallPageCache, None, 1, message)
                    .hint("raise server.memory.pagecache.size"),
            );
        }
        Ok(())
    }
}
