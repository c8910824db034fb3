//! Writes Airflow DAGs and Kubernetes CronJobs. Users' text enters them only through `quoted`, which escapes
//! it.

use std::path::Path;

use itertools::Itertools;
use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::json;

use crate::text;

const DAG: &str = include_str!("../../templates/schedule/dag.py");
const CRON_JOB: &str = include_str!("../../templates/schedule/cronjob.yaml.j2");

/// The most characters in a DAG's id. Airflow allows more, but raising the limit would change some ids, and a
/// DAG that changes its id loses its history.
const LONGEST_DAG_ID: usize = 52;
/// A pod's host name has at most 63 characters. Kubernetes adds 9 to the CronJob's name for the Job's start
/// time, and up to 7 for the pod's index.
const LONGEST_CRON_JOB_NAME: usize = 47;

/// The start of the two lines that divide the DAG's template. The first begins the part for one job, and the
/// second the part for a build graph.
const PART: &str = "# ==== ";

/// What to run and when, for either scheduler.
#[derive(Serialize)]
pub struct Schedule<'a> {
    /// The job to run, or `None` to run the graph of `[build]`.
    pub job: Option<&'a str>,
    pub cron: &'a str,
    pub parallel: usize,
    /// Flags that every gdsrun command gets, such as `--target`.
    pub options: Vec<String>,
}

/// The tenants of one CronJob, and how many pods share their work.
pub struct Pods {
    pub tenants: Vec<String>,
    pub count: usize,
}

/// One stage of a DAG: the tasks that run `once`, followed by the jobs that run for `each` tenant. A later
/// stage begins where a task has to wait for all tenants.
#[derive(Default)]
pub struct Stage<'a> {
    pub once: Vec<DagTask<'a>>,
    pub each: Vec<DagTask<'a>>,
}

/// A source or job in a DAG, with the names of those that it needs.
pub struct DagTask<'a> {
    pub name: &'a str,
    pub needs: &'a [String],
}

/// Formats a Python list, with `literal` formatting each item.
fn list<T>(items: &[T], literal: impl Fn(&T) -> String) -> String {
    format!("[{}]", items.iter().map(literal).join(", "))
}

/// Returns the Python source of a DAG. An empty `tenants` means all tenants, and `project` is the project's
/// folder on the workers.
pub fn airflow(plan: &Schedule, stages: &[Stage], tenants: &[String], project: &Path) -> String {
    let texts = |texts: &[String]| list(texts, |text| quoted(text));
    let task = |task: &DagTask| {
        let id = label(task.name, LONGEST_DAG_ID);
        format!(r#"{{"name": {}, "id": "{id}", "needs": {}}}"#, quoted(task.name), texts(task.needs))
    };
    let stage = |stage: &Stage| {
        format!(r#"{{"once": {}, "each": {}}}"#, list(&stage.once, task), list(&stage.each, task))
    };
    let settings = [
        ("DAG_ID", quoted(&name(plan.job.unwrap_or("build"), tenants, LONGEST_DAG_ID))),
        ("JOB", quoted(plan.job.unwrap_or_default())),
        ("STAGES", list(stages, stage)),
        ("TENANTS", texts(tenants)),
        ("PROJECT", quoted(&project.to_string_lossy())),
        ("SCHEDULE", quoted(plan.cron)),
        ("PARALLEL", plan.parallel.to_string()),
        ("OPTIONS", texts(&plan.options)),
    ];
    let parts: Vec<_> = DAG.split(PART).collect();
    let template = format!("{}# {}", parts[0], parts[if plan.job.is_some() { 1 } else { 2 }].trim_end());
    let filled = template.lines().map(|line| {
        let set = line.split_once(" = ").and_then(|(left, _)| {
            let (_, value) = settings.iter().find(|(name, _)| left.split(':').next() == Some(name))?;
            Some(format!("{left} = {value}"))
        });
        set.unwrap_or(line.into()) + "\n"
    });
    filled.collect()
}

/// Returns YAML with one CronJob for each element of `all`.
pub fn kubernetes(plan: &Schedule, all: &[Pods], image: &str, secret: &str) -> String {
    let mut templates = Environment::new();
    templates.add_filter("quoted", quoted);
    let cron_job = |pods: &Pods| {
        // Kubernetes expands $(NAME) in arguments, and reads $$ as $.
        let literal = |text: &str| text.replace('$', "$$");
        let mut arguments = plan.job.map_or(vec!["build".into()], |job| vec!["run".into(), literal(job)]);
        arguments.extend(pods.tenants.iter().map(|tenant| format!("--tenant={}", literal(tenant))));
        if plan.job.is_none() && pods.tenants.is_empty() {
            arguments.push("--all-tenants".into());
        }
        arguments.extend(plan.options.iter().map(|option| literal(option)));
        let values = json!({
            "name": name(plan.job.unwrap_or("build"), &pods.tenants, LONGEST_CRON_JOB_NAME), "plan": plan, "pods": pods.count, "is_sharded": plan.job.is_some() || pods.count > 1,
            "arguments": arguments, "image": image, "secret": secret,
        });
        templates.render_str(CRON_JOB, Serde(values)).expect("the embedded template is valid") + "\n"
    };
    all.iter().map(cron_job).join("---\n")
}

/// Returns a string literal that both Python and YAML read as `text`. JSON would not do: it leaves bare some
/// characters that YAML forbids or takes for line breaks, and Python does not join its surrogate pairs.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            '\n' => quoted.push_str("\\n"),
            ' '..='~' => quoted.push(c),
            _ if c.is_alphanumeric() => quoted.push(c),
            '\0'..='\u{ffff}' => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push_str(&format!("\\U{:08x}", u32::from(c))),
        }
    }
    quoted + "\""
}

/// Returns the name of a DAG or CronJob, such as `gdsrun-cluster-acme`.
fn name(job: &str, tenants: &[String], longest: usize) -> String {
    let start = format!("gdsrun-{job}");
    label(&tenants.iter().fold(start, |name, tenant| format!("{name}-{tenant}")), longest)
}

/// Turns `whole` into a DNS label of at most `longest` characters. A label that had to be changed or cut ends
/// in a hash, so that different names stay different.
fn label(whole: &str, longest: usize) -> String {
    const HASH: usize = 8;
    let plain = whole.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    if plain == whole && whole.len() <= longest && !whole.ends_with('-') {
        return plain;
    }
    let start = &plain[..plain.len().min(longest - HASH - 1)];
    format!("{}-{}", start.trim_end_matches('-'), &text::digest(whole)[..HASH])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cron_job_name(tenant: &str) -> String {
        name("cluster", &[tenant.into()], LONGEST_CRON_JOB_NAME)
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn every_tenant_gets_a_valid_name_of_its_own(one in "\\PC{0,70}", other in "[a-zA-Z_-]{0,70}") {
            let names = [cron_job_name(&one), cron_job_name(&other)];
            for name in &names {
                let last_pod = format!("{name}-29000000-99999");
                prop_assert!(last_pod.len() <= 63 && !name.ends_with('-'));
                prop_assert!(name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')));
            }
            prop_assert_eq!(names[0] == names[1], one == other);
        }

        #[test]
        fn a_name_that_fits_does_not_depend_on_the_limit(tenant in "[a-z-]{0,45}|[a-zA-Z_-]{0,45}") {
            let longer = name("cluster", std::slice::from_ref(&tenant), LONGEST_DAG_ID);
            if longer.len() <= LONGEST_CRON_JOB_NAME {
                prop_assert_eq!(cron_job_name(&tenant), longer);
            }
        }
    }

    #[test]
    fn what_yaml_forbids_or_folds_is_escaped() {
        assert_eq!(
            quoted("é\t\r\u{7f}\u{85}\u{9f}\u{2028}\u{2029}\u{feff}\u{ffff}\u{1f69a}\\"),
            r#""é\u0009\u000d\u007f\u0085\u009f\u2028\u2029\ufeff\uffff\U0001f69a\\""#
        );
    }
}
