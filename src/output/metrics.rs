//! Writes metrics in Prometheus's text format, for node_exporter's textfile collector or a Pushgateway.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use itertools::Itertools;

use crate::ingest::load;
use crate::run::report::Report;

/// The labels of a sample, each as its name and its value.
type MetricLabels<'a> = [(&'a str, &'a str)];

/// Gauges that describe one command's last run.
pub struct Metrics {
    /// The command's name, which follows `gdsrun_` in each gauge's name.
    command: &'static str,
    /// The labels that every sample gets, already formatted.
    common: String,
    /// The gauges by their full names.
    gauges: BTreeMap<String, Gauge>,
}

struct Gauge {
    help: &'static str,
    /// The gauge's samples, formatted as one line each.
    samples: String,
}

impl Metrics {
    /// Starts a command's metrics with its exit status and end time. Every sample gets the `common` labels,
    /// so that the files of several processes do not clash.
    pub fn new(command: &'static str, common: &MetricLabels, exit_status: u8) -> Self {
        let mut metrics = Self { command, common: labels(common), gauges: BTreeMap::new() };
        metrics.set("exit_status", "Exit status of the command; 0 means success.", &[], exit_status.into());
        metrics.set(
            "end_timestamp_seconds",
            "Unix time at which the command ended.",
            &[],
            chrono::Utc::now().timestamp() as f64,
        );
        metrics
    }

    /// Adds the gauges of a job's run and of each of its regions.
    pub fn add_run(&mut self, report: &Report) {
        self.add_cost(report.seconds, report.peak_memory_bytes);
        self.set("dry", "1 if the run was a dry run, and otherwise 0.", &[], u8::from(report.dry_run).into());
        for (reason, nodes) in [("outside", report.outside), ("invalid", report.invalid)] {
            if let Some(nodes) = nodes {
                self.set(
                    "stray_nodes",
                    "Nodes that were in no region, by reason.",
                    &[("reason", reason)],
                    nodes as f64,
                );
            }
        }
        for region in &report.regions {
            let own = ("region", region.name.as_str());
            self.set(
                "region_status",
                "Always 1; the status label says how the region ended.",
                &[own, ("status", region.status.name())],
                1.0,
            );
            self.set("region_duration_seconds", "Seconds that the region took.", &[own], region.seconds);
            for (step, seconds) in &region.steps {
                self.set(
                    "step_duration_seconds",
                    "Seconds that the step took in the region.",
                    &[own, ("step", step)],
                    *seconds,
                );
            }
            for (name, value) in &region.figures.all() {
                if let Some(number) = value.as_number().filter(|number| number.is_finite()) {
                    self.set(
                        "region_figure",
                        "A number from the region's report, named by the figure label.",
                        &[own, ("figure", name)],
                        number,
                    );
                }
            }
        }
    }

    /// Adds the gauges of a load.
    pub fn add_load(&mut self, report: &load::Report) {
        self.add_cost(report.seconds, report.peak_memory_bytes);
        for (outcome, rows) in [
            ("created", report.created),
            ("updated", report.updated),
            ("rejected", report.rejected),
            ("skipped", report.skipped),
            ("deleted", report.deleted),
        ] {
            self.set(
                "rows",
                "Input rows, by whether they were created, updated, rejected or skipped, and stored ones that were deleted.",
                &[("outcome", outcome)],
                rows as f64,
            );
        }
    }

    /// Adds the status and duration of one task of a build.
    pub fn add_task(&mut self, task: &MetricLabels, status: &str, seconds: f64) {
        self.set(
            "task_status",
            "Always 1; the status label says how the task ended.",
            &[task, &[("status", status)]].concat(),
            1.0,
        );
        self.set("task_duration_seconds", "Seconds that the task took.", task, seconds);
    }

    /// Takes over the gauges of another command that this process has carried out.
    pub fn absorb(&mut self, other: Self) {
        for (name, Gauge { help, samples }) in other.gauges {
            let gauge = self.gauges.entry(name).or_insert(Gauge { help, samples: String::new() });
            gauge.samples.push_str(&samples);
        }
    }

    /// Adds the command's duration, and its peak memory in bytes if that is known.
    pub fn add_cost(&mut self, seconds: f64, peak_memory: Option<u64>) {
        self.set("duration_seconds", "Seconds that the command took.", &[], seconds);
        if let Some(bytes) = peak_memory {
            self.set("peak_memory_bytes", "Peak memory of the gdsrun process, in bytes.", &[], bytes as f64);
        }
    }

    /// Adds a sample to the gauge `name`, with the labels `own` after the common ones.
    fn set(&mut self, name: &str, help: &'static str, own: &MetricLabels, value: f64) {
        let name = format!("gdsrun_{}_{name}", self.command);
        let sample =
            format!("{name}{{{}}} {value}\n", [self.common.clone(), labels(own)].join(",").trim_matches(','));
        let gauge = self.gauges.entry(name).or_insert(Gauge { help, samples: String::new() });
        gauge.samples.push_str(&sample);
    }
}

fn labels(labels: &MetricLabels) -> String {
    let escaped = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    labels.iter().map(|(name, value)| format!("{name}=\"{}\"", escaped(value))).join(",")
}

impl Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Gauge { help, samples }) in &self.gauges {
            write!(f, "# HELP {name} {help}\n# TYPE {name} gauge\n{samples}")?;
        }
        Ok(())
    }
}
