//! Definitions for schedulers. Every value enters them as JSON, which Python and YAML both read as text.

use std::path::Path;

use minijinja::Environment;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::json;

use crate::text;

const DAG: &str = include_str!("../../templates/schedule/dag.py");
const CRON_JOB: &str = include_str!("../../templates/schedule/cronjob.yaml.j2");

#[derive(Serialize)]
pub struct Plan<'a> {
    pub job: &'a str,
    pub cron: &'a str,
    pub parallel: usize,
}

/// One tenant's CronJob.
pub struct Pods {
    pub tenant: Option<String>,
    pub count: usize,
}

/// No `tenants` means all.
pub fn airflow(plan: &Plan, tenants: &[String], project: &Path) -> String {
    let settings = [
        ("DAG_ID", json!(name(plan.job, tenants))),
        ("JOB", json!(plan.job)),
        ("TENANTS", json!(tenants)),
        ("PROJECT", json!(project.to_string_lossy())),
        ("SCHEDULE", json!(plan.cron)),
        ("PARALLEL", json!(plan.parallel)),
    ];
    let filled = DAG.lines().map(|line| {
        let set = line.split_once(" = ").and_then(|(left, _)| {
            let (_, value) = settings.iter().find(|(name, _)| left.split(':').next() == Some(name))?;
            Some(format!("{left} = {value}"))
        });
        set.unwrap_or(line.into()) + "\n"
    });
    filled.collect()
}

pub fn kubernetes(plan: &Plan, all: &[Pods], image: &str, secret: &str) -> String {
    let cron_job = |pods: &Pods| {
        // Kubernetes expands $(NAME) in arguments, and reads $$ as $.
        let literal = |text: &str| text.replace('$', "$$");
        let mut arguments = vec!["run".into(), literal(plan.job)];
        arguments.extend(pods.tenant.iter().map(|tenant| format!("--tenant={}", literal(tenant))));
        let values = json!({
            "name": name(plan.job, pods.tenant.as_slice()), "plan": plan, "pods": pods.count,
            "arguments": arguments, "image": image, "secret": secret,
        });
        Environment::new().render_str(CRON_JOB, Serde(values)).expect("the embedded template is valid") + "\n"
    };
    Vec::from_iter(all.iter().map(cron_job)).join("---\n")
}

/// Fits a CronJob's name, which is the stricter: a DNS label of at most 52 characters.
fn name(job: &str, tenants: &[String]) -> String {
    let whole = tenants.iter().fold(format!("gdsrun-{job}"), |name, tenant| format!("{name}-{tenant}"));
    let plain = whole.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    if plain == whole && whole.len() <= 52 && !whole.ends_with('-') {
        return whole;
    }
    format!("{}-{}", plain[..plain.len().min(43)].trim_end_matches('-'), &text::digest(&whole)[..8])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn every_tenant_gets_a_valid_name_of_its_own(one in "\\PC{0,70}", other in "[a-zA-Z_-]{0,70}") {
            let names = [&one, &other].map(|tenant| name("cluster", std::slice::from_ref(tenant)));
            for name in &names {
                prop_assert!(name.len() <= 52 && !name.ends_with('-'));
                prop_assert!(name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')));
            }
            prop_assert_eq!(names[0] == names[1], one == other);
        }
    }
}
