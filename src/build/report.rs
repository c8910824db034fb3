//! The report of a build. `--json` prints it, so its fields are a public interface.

use chrono::{DateTime, Utc};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::error::{Error, Kind, Situation};
use crate::ingest::load;
use crate::output::metrics::Metrics;
use crate::run;
use crate::run::report::{RegionReport, Status};

/// The outcome of a whole build.
#[derive(Serialize)]
pub struct BuildReport {
    pub dry_run: bool,
    pub started_at: DateTime<Utc>,
    pub seconds: f64,
    pub peak_memory_bytes: Option<u64>,
    pub exit_status: u8,
    /// The report of each task, in the order of the graph.
    pub tasks: Vec<TaskReport>,
}

/// The outcome of one source, or of one job for one tenant.
pub struct TaskReport {
    pub name: String,
    /// The tenant, or `None` for a source, a shared job, or a job that has found no tenant.
    pub tenant: Option<String>,
    pub seconds: f64,
    pub outcome: TaskOutcome,
}

/// How a task ended.
pub enum TaskOutcome {
    /// The source was loaded.
    Loaded(Box<load::Report>),
    /// The source was not loaded, because its file is unchanged since its last complete load.
    Unchanged,
    /// The job ran. Some or all of its regions may have failed.
    Ran(Box<run::report::Report>),
    /// The load failed, or the job failed before it reached its regions.
    Failed(Error),
    /// A signal or the time-out stopped the task.
    Stopped(Error),
    /// The task did not start, because a task that it needs did not succeed. The text is that task's title.
    Skipped(String),
}

impl TaskReport {
    /// Returns the task's error. If several regions failed, it is the one whose kind ranks highest.
    pub fn error(&self) -> Option<&Error> {
        match &self.outcome {
            TaskOutcome::Failed(error) | TaskOutcome::Stopped(error) => Some(error),
            TaskOutcome::Ran(report) => report
                .regions
                .iter()
                .filter_map(|region| region.error.as_ref())
                .max_by_key(|error| error.kind),
            TaskOutcome::Loaded(_) | TaskOutcome::Unchanged | TaskOutcome::Skipped(_) => None,
        }
    }

    /// Returns the status as the table, the JSON and the metrics show it.
    pub fn status(&self) -> &'static str {
        let status = match &self.outcome {
            TaskOutcome::Loaded(_) | TaskOutcome::Unchanged => Status::Done,
            TaskOutcome::Ran(_) if self.is_empty() => Status::Empty,
            TaskOutcome::Ran(report) => report.status(),
            TaskOutcome::Failed(error) if error.is(Situation::Busy) => Status::Busy,
            TaskOutcome::Failed(_) => Status::Failed,
            TaskOutcome::Stopped(_) => Status::Stopped,
            TaskOutcome::Skipped(_) => return "skipped",
        };
        status.name()
    }

    /// Returns whether the task is a job that found no nodes in any region.
    pub(super) fn is_empty(&self) -> bool {
        matches!(&self.outcome, TaskOutcome::Ran(report) if report.regions.iter().all(|region| region.status == Status::Empty))
    }

    /// Returns whether the task found nothing to do, because nothing has changed since its last run.
    pub fn is_unchanged(&self) -> bool {
        match &self.outcome {
            TaskOutcome::Ran(report) => {
                !report.regions.is_empty() && report.regions.iter().all(RegionReport::is_unchanged)
            }
            outcome => matches!(outcome, TaskOutcome::Unchanged),
        }
    }

    fn exit_status(&self) -> u8 {
        self.error().map_or(0, |error| error.kind.exit_status())
    }
}

/// A task is serialized as the report of its load or run, plus the fields that every task has.
impl Serialize for TaskReport {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut task = match &self.outcome {
            TaskOutcome::Loaded(report) => json!(report),
            TaskOutcome::Ran(report) => json!(report),
            TaskOutcome::Skipped(cause) => json!({ "skipped_after": cause }),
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

impl BuildReport {
    /// Returns the highest-ranking kind of error among the tasks.
    pub(super) fn worst(tasks: &[TaskReport]) -> Option<Kind> {
        tasks.iter().filter_map(|task| Some(task.error()?.kind)).max()
    }

    /// Adds the build's gauges to `metrics`. Each task also gets the gauges that `gdsrun run` or `gdsrun
    /// load` would write, so that one alert covers both ways of running it.
    pub fn add_to(&self, metrics: &mut Metrics, share: &str) {
        metrics.add_cost(self.seconds, self.peak_memory_bytes);
        for task in &self.tasks {
            let (name, tenant) = (task.name.as_str(), task.tenant.as_deref().unwrap_or_default());
            metrics.add_task(&[("task", name), ("tenant", tenant)], task.status(), task.seconds);
            match &task.outcome {
                TaskOutcome::Ran(report) => {
                    let labels = [("job_name", name), ("tenant", report.tenant.as_str()), ("share", share)];
                    let mut own = Metrics::new("run", &labels, task.exit_status());
                    own.add_run(report);
                    metrics.absorb(own);
                }
                TaskOutcome::Loaded(report) => {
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
