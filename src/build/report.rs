//! What a build tells about itself. `--json` prints it, so its fields are a promise.

use chrono::{DateTime, Utc};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::error::{Error, Kind, Situation};
use crate::ingest::load;
use crate::output::metrics::Metrics;
use crate::run;
use crate::run::report::{RegionReport, Status};

#[derive(Serialize)]
pub struct Report {
    pub dry_run: bool,
    pub started_at: DateTime<Utc>,
    pub seconds: f64,
    pub peak_memory_bytes: Option<u64>,
    pub exit_status: u8,
    /// In the order of the graph.
    pub tasks: Vec<TaskReport>,
}

pub struct TaskReport {
    pub name: String,
    /// `None` for what runs once.
    pub tenant: Option<String>,
    pub seconds: f64,
    pub outcome: Outcome,
}

pub enum Outcome {
    Loaded(Box<load::Report>),
    /// The source's file is as it was at its last whole load.
    Unchanged,
    /// The job has started on its regions, which may have failed.
    Ran(Box<run::report::Report>),
    Failed(Error),
    Stopped(Error),
    /// The task of this title has not succeeded.
    Skipped(String),
}

impl TaskReport {
    /// The error that ranks highest.
    pub fn error(&self) -> Option<&Error> {
        match &self.outcome {
            Outcome::Failed(error) | Outcome::Stopped(error) => Some(error),
            Outcome::Ran(report) => report
                .regions
                .iter()
                .filter_map(|region| region.error.as_ref())
                .max_by_key(|error| error.kind),
            Outcome::Loaded(_) | Outcome::Unchanged | Outcome::Skipped(_) => None,
        }
    }

    pub fn status(&self) -> &'static str {
        let status = match &self.outcome {
            Outcome::Loaded(_) | Outcome::Unchanged => Status::Done,
            Outcome::Ran(report) if report.regions.iter().all(|region| region.status == Status::Empty) => {
                Status::Empty
            }
            Outcome::Ran(report) => report.status(),
            Outcome::Failed(error) if error.is(Situation::Busy) => Status::Busy,
            Outcome::Failed(_) => Status::Failed,
            Outcome::Stopped(_) => Status::Stopped,
            Outcome::Skipped(_) => return "skipped",
        };
        status.name()
    }

    /// It has found all as the last run left it.
    pub fn is_unchanged(&self) -> bool {
        match &self.outcome {
            Outcome::Ran(report) => {
                !report.regions.is_empty() && report.regions.iter().all(RegionReport::is_unchanged)
            }
            outcome => matches!(outcome, Outcome::Unchanged),
        }
    }

    fn exit_status(&self) -> u8 {
        self.error().map_or(0, |error| error.kind.exit_status())
    }
}

/// The fields of the load's or the run's own report, and those that every task has.
impl Serialize for TaskReport {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut task = match &self.outcome {
            Outcome::Loaded(report) => json!(report),
            Outcome::Ran(report) => json!(report),
            Outcome::Skipped(cause) => json!({ "skipped_after": cause }),
            _ => json!({}),
        };
        for (field, value) in [
            ("name", json!(self.name)),
            ("tenant", json!(self.tenant)),
            ("status", json!(self.status())),
            ("unchanged", json!(self.is_unchanged())),
            ("seconds", json!(self.seconds)),
            ("error", json!(self.error())),
        ] {
            task[field] = value;
        }
        task.serialize(out)
    }
}

impl Report {
    pub(super) fn worst(tasks: &[TaskReport]) -> Option<Kind> {
        tasks.iter().filter_map(|task| Some(task.error()?.kind)).max()
    }

    /// Each task's gauges are those that its own command would write, so that one alert covers both.
    pub fn add_to(&self, metrics: &mut Metrics, share: &str) {
        metrics.add_cost(self.seconds, self.peak_memory_bytes);
        for task in &self.tasks {
            let (name, tenant) = (task.name.as_str(), task.tenant.as_deref().unwrap_or_default());
            metrics.add_task(&[("task", name), ("tenant", tenant)], task.status(), task.seconds);
            match &task.outcome {
                Outcome::Ran(report) => {
                    let labels = [("job_name", name), ("tenant", report.tenant.as_str()), ("share", share)];
                    let mut own = Metrics::new("run", &labels, task.exit_status());
                    own.add_run(report);
                    metrics.absorb(own);
                }
                Outcome::Loaded(report) => {
                    let target =
                        report.label.as_deref().or(report.relationship.as_deref()).unwrap_or_default();
                    let mut own =
                        Metrics::new("load", &[("target", target), ("source", name), ("share", share)], 0);
                    own.add_load(report);
                    metrics.absorb(own);
                }
                _ => {}
            }
        }
    }
}
