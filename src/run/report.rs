//! The report of a run. `--json` prints it, so programs rely on its fields.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::clock::Clock;
pub use super::clock::seconds;
use super::figures::Figures;
use super::spec::JobSpec;
use crate::cypher::Parameters;
use crate::error::Error;
use crate::results::{Output, Table};

type Object = serde_json::Map<String, serde_json::Value>;

#[derive(Serialize, JsonSchema)]
pub struct Report {
    pub run_id: String,
    pub job: String,
    pub tenant: String,
    /// Nothing was written.
    pub dry_run: bool,
    #[schemars(with = "String")]
    pub started_at: DateTime<Utc>,
    pub seconds: f64,
    /// The most memory that the gdsrun process has used. It is known only on Linux.
    pub peak_memory_bytes: Option<u64>,
    /// The process's exit status.
    pub exit_status: u8,
    /// Selected nodes that lie in no region. Null under --region and --shard, where only `gdsrun regions` can tell.
    pub outside: Option<u64>,
    /// Selected nodes whose position is missing, not geographic, or (0, 0). Null if unknown, like `outside`.
    pub invalid: Option<u64>,
    pub regions: Vec<RegionReport>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Done,
    Empty,
    Busy,
    Failed,
    Stopped,
}

#[derive(Serialize, JsonSchema)]
pub struct RegionReport {
    pub name: String,
    pub status: Status,
    /// The job's counts, such as `points` and `clusters`; null where the run did not get that far.
    #[serde(flatten)]
    #[schemars(with = "Object")]
    pub figures: Figures,
    pub seconds: f64,
    /// Seconds by step, in order.
    #[serde(serialize_with = "in_order")]
    #[schemars(with = "std::collections::BTreeMap<String, f64>")]
    pub steps: Vec<(String, f64)>,
    /// The job's settings after all layers.
    #[schemars(with = "Object")]
    pub settings: Parameters,
    /// A fingerprint of the rendered Cypher.
    pub cypher_hash: String,
    pub warnings: Vec<String>,
    pub error: Option<Error>,
    #[serde(skip)]
    pub output: Output,
}

fn in_order<S: Serializer>(steps: &[(String, f64)], out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(steps.iter().map(|(name, seconds)| (name, seconds)))
}

impl Report {
    /// Returns the regions' reports as the run record stores them. Hundreds of records are kept, so a long
    /// list of changes is cut short.
    pub(super) fn for_the_record(&self) -> serde_json::Value {
        const MOST_CHANGES: usize = 10;
        let of_region = |region: &RegionReport| {
            let mut json = serde_json::json!(region);
            if region.output.picture.changes.len() > MOST_CHANGES {
                json["changes"] = serde_json::json!(region.output.picture.changes[..MOST_CHANGES]);
            }
            json
        };
        self.regions.iter().map(of_region).collect()
    }

    /// The status of the region that decided the exit status.
    pub fn status(&self) -> Status {
        let failed =
            self.regions.iter().filter_map(|region| Some((region.error.as_ref()?.kind, region.status)));
        failed.max_by_key(|(kind, _)| *kind).map_or(Status::Done, |(_, status)| status)
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Done => "done",
            Status::Empty => "empty",
            Status::Busy => "busy",
            Status::Failed => "failed",
            Status::Stopped => "stopped",
        }
    }
}

impl RegionReport {
    /// No figure may have one of these names.
    pub const FIELDS: [&str; 9] =
        ["name", "status", "points", "seconds", "steps", "settings", "cypher_hash", "warnings", "error"];

    /// Whether the job has found its inputs as the last run did, and so has computed nothing.
    pub fn is_unchanged(&self) -> bool {
        self.figures.of_the_job.get("unchanged") == Some(&true.into())
    }

    /// Returns the columns of a job's table: the `declared` ones and, if the job shows them, all other
    /// figures that its steps returned.
    pub fn columns<'a>(
        regions: impl Iterator<Item = &'a Self>,
        declared: &[&'a str],
        job: &dyn JobSpec,
    ) -> Vec<&'a str> {
        let mut columns = declared.to_vec();
        if !job.abilities().is_users {
            return columns;
        }
        for name in regions.flat_map(|region| region.figures.of_the_job.keys()) {
            if !columns.contains(&name.as_str()) {
                columns.push(name);
            }
        }
        columns
    }
}

/// What a region's task records as it goes. The notes outlive the task, so a failed region has a report too.
#[derive(Default)]
pub(super) struct Notes {
    pub figures: Figures,
    /// The rows of the step that `show` asks for, once it has begun.
    pub shown: Option<Table>,
    pub warnings: Vec<String>,
    pub clock: Clock,
}
