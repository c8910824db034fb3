//! What a command asks of a run.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, FixedOffset, Utc};

use super::shard::Shard;
use crate::cypher::{Parameters, Value};
use crate::history::When;
use crate::project::Override;
use crate::results::picture::Detail;

/// How far a run goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Reads the region and estimates the memory.
    Plan,
    /// Also computes the result, but does not compare it with the stored one.
    Trial,
    /// Does everything except the write.
    Dry,
    #[default]
    Write,
}

/// The options of one run, as a command gives them.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub mode: Mode,
    /// The regions to run. An empty list means all of them.
    pub regions: Vec<String>,
    pub shard: Option<Shard>,
    pub sets: Vec<Override>,
    pub parallel: Option<usize>,
    /// How long a region queues for its lease, and for memory.
    pub wait: Duration,
    pub as_of: Option<DateTime<FixedOffset>>,
    pub repartition: bool,
    /// Write even if a guard objects, or a setting fits no stored node.
    pub force: bool,
    /// Compute even if the inputs are the last run's.
    pub recompute: bool,
    /// How much of its result each region keeps for the caller.
    pub detail: Detail,
    /// Each row is to say what its node held before, and why it has no result.
    pub explain: bool,
    /// With a trial, the step whose rows to keep in place of the result.
    pub show: Option<Show>,
    /// The result is to be compared with another run's, so no test judges it.
    pub is_compared: bool,
    /// Only give nodes without a result one from what is stored.
    pub is_new_only: bool,
    /// Put back the result of this time, and compute none.
    pub restore: Option<When>,
}

/// Asks a run for the rows of one step, as `gdsrun show` does.
#[derive(Clone, Debug)]
pub struct Show {
    /// The step's name. `None` means the last step that reads.
    pub step: Option<String>,
    /// How many of its rows each region keeps.
    pub limit: usize,
}

impl Request {
    /// The figures that every region reports, if they are not the job's usual ones.
    pub fn columns(&self) -> Option<&'static [&'static str]> {
        match self {
            Self { restore: Some(_), .. } => Some(&["restored_run", "results", "written", "removed", "gone"]),
            Self { is_new_only: true, .. } => Some(&["points", "added", "waiting"]),
            _ => None,
        }
    }

    /// How many regions run at once. The default is one more than the cores, since a small region spends much of
    /// its time waiting for the server's answers.
    pub fn side_by_side(&self) -> usize {
        self.parallel.unwrap_or_else(|| (rayon::current_num_threads() + 1).min(4))
    }

    /// Returns the run's own parameters, `$now` and `$run_id`.
    pub fn parameters(&self, run_id: &str) -> Parameters {
        Parameters::from([("now".into(), Value::DateTime(self.now())), ("run_id".into(), run_id.into())])
    }

    /// The time that steps see as `$now`. Without `--as-of`, all runs of one process see the time at which
    /// the first began.
    pub fn now(&self) -> DateTime<FixedOffset> {
        static FIRST_START: LazyLock<DateTime<Utc>> = LazyLock::new(Utc::now);
        self.as_of.unwrap_or_else(|| FIRST_START.fixed_offset())
    }
}
