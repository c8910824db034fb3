//! The line up to which a file has been loaded, so that the same command can go on from there.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::lanes::Lanes;
use super::options::Options;
use super::report::Property;
use super::target::LoadTarget;
use crate::coordination::ledger::{self, FORMAT};
use crate::cypher::templates::built_in;
use crate::cypher::{Parameters, Query};
use crate::db::indexes::Wanted;
use crate::db::{self, Db};
use crate::error::Result;
use crate::formats::{Format, Place};
use crate::text;

const SAVE_EVERY: Duration = Duration::from_millis(500);

/// The `GdsrunCheckpoint` node of one load.
pub struct Checkpoint<'a> {
    db: &'a Db,
    target: &'a dyn LoadTarget,
    parameters: Parameters,
}

#[derive(Deserialize)]
struct CheckpointRow {
    format: Option<i64>,
    line: Option<u64>,
    /// How many nodes or relationships the target had when the checkpoint was saved.
    total: Option<u64>,
}

/// Returns one text that stands for a file's bytes, by their `fingerprint`, and for everything that decides
/// what its rows become.
pub fn meaning(fingerprint: &str, write: &Query, properties: &[Property], options: &Options) -> String {
    let Format { columns, skip_rows, delimiter, encoding, quoting, nulls, sheet, wanted: _ } =
        &options.format;
    let renames: Vec<_> = options.renames.iter().map(|rename| (&rename.column, &rename.property)).collect();
    let axis_orders: Vec<_> = options.points.iter().map(|point| point.order).collect();
    let meaning = json!({
        "file": fingerprint,
        "format": [columns, skip_rows, delimiter, encoding.map(|encoding| encoding.name()), quoting, nulls, sheet, options.crs],
        "statement": write.statement.text(),
        "parameters": write.parameters,
        "properties": properties,
        "renames": renames,
        "axis_orders": axis_orders,
        "tenants": options.tenant_column,
    });
    meaning.to_string()
}

impl<'a> Checkpoint<'a> {
    /// A load resumes only from a checkpoint of the same [`meaning`]. The two names are stored beside it.
    pub async fn new(
        db: &'a Db,
        target: &'a dyn LoadTarget,
        source_name: &str,
        target_name: &str,
        meaning: &str,
    ) -> Result<Self> {
        db.ensure(&[Wanted::unique("GdsrunCheckpoint", &["key"])]).await?;
        let parameters = [
            ("key", text::digest(meaning).into()),
            ("format", FORMAT.into()),
            ("source", source_name.into()),
            ("target", target_name.into()),
        ];
        Ok(Self { db, target, parameters: parameters.map(|(name, value)| (name.into(), value)).into() })
    }

    /// The line after which the load goes on, or 0 if it must begin at the top.
    pub async fn line(&self) -> Result<u64> {
        let query = built_in("load/checkpoint", ())?.query().with_all(&self.parameters);
        let Some(CheckpointRow { format: Some(format), line: Some(line), total: Some(total) }) =
            self.db.read_as(&query).await?.pop()
        else {
            return Ok(0);
        };
        ledger::check_format(format)?;
        if self.target.total().await? < total {
            tracing::warn!(
                "some of what an unfinished load wrote has been deleted since; starting from the top"
            );
            return Ok(0);
        }
        tracing::info!("Resuming after {}; --restart starts from the top", Place::describe(line));
        Ok(line)
    }

    /// Saves the lanes' progress while `work` goes on.
    pub async fn follow(&self, lanes: &Lanes, work: impl Future<Output = Result<()>>) -> Result<()> {
        let save = built_in("load/checkpoint_save", ())?.query().with_all(&self.parameters);
        let mut saved = lanes.line();
        let mut work = std::pin::pin!(work);
        loop {
            if let Ok(outcome) = tokio::time::timeout(SAVE_EVERY, &mut work).await {
                return outcome;
            }
            if lanes.line() > saved {
                saved = lanes.line();
                match self
                    .db
                    .write(&save.clone().with("line", saved).with("total", self.target.total().await?))
                    .await
                {
                    Err(error) if error.has_code("EntityNotFound") || db::is_out_of_memory(&error) => {}
                    outcome => drop(outcome?),
                }
            }
        }
    }

    pub async fn delete(&self) -> Result<()> {
        match self.db.write(&built_in("load/checkpoint_delete", ())?.query().with_all(&self.parameters)).await
        {
            // Another load of the same file has just ended.
            Err(error) if error.has_code("EntityNotFound") => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}
