//! Figures in Prometheus's text format, for node_exporter's textfile collector or a Pushgateway.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::ingest::load;
use crate::run::report::Report;

type Labels<'a> = [(&'a str, &'a str)];

/// Gauges that describe one command's last run.
pub struct Metrics {
    /// What the gauges' names begin with, after `gdsrun_`.
    command: &'static str,
    common: String,
    /// By name, the help text and the samples.
    gauges: BTreeMap<String, (&'static str, String)>,
}

impl Metrics {
    /// Every sample gets the `common` labels, so that the files of several processes do not clash.
    pub fn new(command: &'static str, common: &Labels, exit_status: u8) -> Self {
        let mut metrics = Self { command, common: labels(common), gauges: BTreeMap::new() };
        metrics.set("exit_status", "The process's exit status.", &[], exit_status.into());
        metrics.set("end_timestamp_seconds", "When it ended.", &[], chrono::Utc::now().timestamp() as f64);
        metrics
    }

    pub fn add_run(&mut self, report: &Report) {
        self.add_cost(report.seconds, report.peak_memory_bytes);
        self.set("dry", "1 if it was a dry run.", &[], u8::from(report.dry_run).into());
        for (reason, nodes) in [("outside", report.outside), ("invalid", report.invalid)] {
            nodes.inspect(|&nodes| {
                self.set("stray_nodes", "Nodes that no region took.", &[("reason", reason)], nodes as f64)
            });
        }
        for region in &report.regions {
            let own = ("region", region.name.as_str());
            self.set(
                "region_status",
                "1 for the region's status.",
                &[own, ("status", region.status.name())],
                1.0,
            );
            self.set("region_duration_seconds", "The region's time.", &[own], region.seconds);
            for (step, seconds) in &region.steps {
                self.set("step_duration_seconds", "A step's time.", &[own, ("step", step)], *seconds);
            }
            for (name, value) in &region.figures.all() {
                if let Some(number) = value.as_number().filter(|number| number.is_finite()) {
                    self.set(
                        "region_figure",
                        "A number of the region's report.",
                        &[own, ("figure", name)],
                        number,
                    );
                }
            }
        }
    }

    pub fn add_load(&mut self, report: &load::Report) {
        self.add_cost(report.seconds, report.peak_memory_bytes);
        for (outcome, rows) in [
            ("created", report.created),
            ("updated", report.updated),
            ("rejected", report.rejected),
            ("skipped", report.skipped),
        ] {
            self.set("rows", "Rows by what became of them.", &[("outcome", outcome)], rows as f64);
        }
    }

    pub fn add_task(&mut self, task: &Labels, status: &str, seconds: f64) {
        self.set(
            "task_status",
            "1 for the status that the task ended with.",
            &[task, &[("status", status)]].concat(),
            1.0,
        );
        self.set("task_duration_seconds", "Seconds that the task took.", task, seconds);
    }

    /// Takes over the gauges of another command that this process has carried out.
    pub fn absorb(&mut self, other: Self) {
        for (name, (help, samples)) in other.gauges {
            self.gauges.entry(name).or_insert((help, String::new())).1.push_str(&samples);
        }
    }

    pub fn add_cost(&mut self, seconds: f64, peak_memory: Option<u64>) {
        self.set("duration_seconds", "Its time.", &[], seconds);
        peak_memory
            .inspect(|&bytes| self.set("peak_memory_bytes", "The process's peak memory.", &[], bytes as f64));
    }

    fn set(&mut self, name: &str, help: &'static str, own: &Labels, value: f64) {
        let name = format!("gdsrun_{}_{name}", self.command);
        let sample =
            format!("{name}{{{}}} {value}\n", [self.common.clone(), labels(own)].join(",").trim_matches(','));
        let (_, samples) = self.gauges.entry(name).or_insert((help, String::new()));
        samples.push_str(&sample);
    }
}

fn labels(labels: &Labels) -> String {
    let escaped = |value: &str| value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    Vec::from_iter(labels.iter().map(|(name, value)| format!("{name}=\"{}\"", escaped(value)))).join(",")
}

impl Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.gauges.iter().try_for_each(|(name, (help, samples))| {
            write!(f, "# HELP {name} {help}\n# TYPE {name} gauge\n{samples}")
        })
    }
}
