//! The parts of a project that are no job's: its sources, its graph and its targets.

use serde_json::json;

use crate::build::Graph;
use crate::cypher::{self, Value};
use crate::error::Result;
use crate::project::Project;

#[derive(Default, PartialEq, Eq)]
pub struct Overview {
    /// One for each setting, such as `sources.deliveries.label = "Delivery"`.
    pub lines: Vec<String>,
    /// `None` without a `[build]`.
    pub mermaid: Option<String>,
}

impl Overview {
    pub fn of(project: &Project) -> Result<Self> {
        let (graph, mut lines) = (Graph::of(project)?, Vec::new());
        let mut add = |path: &[&str], value: serde_json::Value| {
            let path = Vec::from_iter(path.iter().map(|key| cypher::name(key).escape_debug().to_string()));
            lines.push(format!("{} = {value}", path.join(".")));
        };
        for (name, source) in &project.config.sources {
            for (key, value) in json!(source).as_object().into_iter().flatten() {
                if ![json!(null), json!([]), json!({})].contains(value) {
                    add(&["sources", name, key], value.clone());
                }
            }
        }
        for (name, needs) in &project.config.build {
            add(&["build", name], json!(needs));
        }
        for (name, target) in &project.config.targets {
            target.env_file.iter().for_each(|file| add(&["targets", name, "env_file"], json!(file)));
            for (job, layer) in target.jobs.iter().flatten() {
                layer.iter().for_each(|(key, value)| {
                    add(&["targets", name, "jobs", job, key], json!(Value::from(value)))
                });
            }
        }
        Ok(Self { lines, mermaid: (!graph.nodes.is_empty()).then(|| graph.mermaid()) })
    }

    /// The graph as a block that GitHub draws.
    pub fn drawing(&self) -> String {
        self.mermaid.as_ref().map(|graph| format!("```mermaid\n{graph}\n```\n")).unwrap_or_default()
    }

    /// Indented, the lines are text whatever they hold.
    pub fn markdown(&self) -> String {
        format!(
            "{}\n{}",
            self.drawing(),
            String::from_iter(self.lines.iter().map(|line| format!("    {line}\n")))
        )
    }
}
