//! What a command asks of a run.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, FixedOffset, Utc};

use super::shard::Shard;
use crate::cypher::{Parameters, Value};
use crate::project::Override;
use crate::results::picture::Detail;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Read and estimate.
    Plan,
    /// Compute too, but compare with nothing that is stored.
    Trial,
    /// All but the write.
    Dry,
    #[default]
    Write,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub mode: Mode,
    /// Empty for all.
    pub regions: Vec<String>,
    pub shard: Option<Shard>,
    pub sets: Vec<Override>,
    pub parallel: Option<usize>,
    /// How long a region queues for its lease, and for memory.
    pub wait: Duration,
    pub as_of: Option<DateTime<FixedOffset>>,
    pub repartition: bool,
    /// Write even what the removal guard, or a setting that fits no stored node, speaks against.
    pub force: bool,
    /// How much of its result each region keeps for the caller.
    pub detail: Detail,
    /// Each row is to say what its node held before, and why it has no result.
    pub explain: bool,
    /// With a trial, the step whose rows to keep in place of the result.
    pub show: Option<Show>,
}

#[derive(Clone, Debug)]
pub struct Show {
    /// `None` is the last step that reads.
    pub step: Option<String>,
    /// How many of its rows each region keeps.
    pub limit: usize,
}

impl Request {
    /// How many regions run at once.
    pub fn side_by_side(&self) -> usize {
        self.parallel.unwrap_or_else(|| rayon::current_num_threads().clamp(2, 4))
    }

    /// `$now` and `$run_id`.
    pub fn parameters(&self, run_id: &str) -> Parameters {
        Parameters::from([("now".into(), Value::DateTime(self.now())), ("run_id".into(), run_id.into())])
    }

    /// Without `--as-of`, all runs of one process see the time at which the first began.
    pub fn now(&self) -> DateTime<FixedOffset> {
        static FIRST_START: LazyLock<DateTime<Utc>> = LazyLock::new(Utc::now);
        self.as_of.unwrap_or_else(|| FIRST_START.fixed_offset())
    }
}
