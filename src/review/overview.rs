//! Describes the parts of a project that belong to no job: its sources, its build graph and its targets.

use serde_json::json;

use crate::build::BuildGraph;
use crate::cypher::{self, Value};
use crate::error::Result;
use crate::project::Project;

/// The sources, build graph and targets of a project, as text that can be printed and compared.
#[derive(Default, PartialEq, Eq)]
pub struct Overview {
    /// One line for each setting, such as `sources.deliveries.label = "Delivery"`.
    pub lines: Vec<String>,
    /// The build graph as a Mermaid flowchart, or `None` if the project has no `[build]`.
    pub mermaid: Option<String>,
}

impl Overview {
    pub fn of(project: &Project) -> Result<Self> {
        let graph = BuildGraph::of(project)?;
        let mut lines = Vec::new();
        let mut add = |path: &[&str], value: serde_json::Value| {
            let path: Vec<_> = path.iter().map(|key| cypher::name(key).escape_debug().to_string()).collect();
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
            if let Some(file) = &target.env_file {
                add(&["targets", name, "env_file"], json!(file));
            }
            for (job, layer) in target.jobs.iter().flatten() {
                for (key, value) in layer.iter() {
                    add(&["targets", name, "jobs", job, key], json!(Value::from(value)));
                }
            }
        }
        Ok(Self { lines, mermaid: (!graph.nodes.is_empty()).then(|| graph.mermaid()) })
    }

    /// Returns the graph as a Markdown block that GitHub draws, or an empty string if there is no graph.
    pub fn drawing(&self) -> String {
        self.mermaid.as_ref().map(|graph| format!("```mermaid\n{graph}\n```\n")).unwrap_or_default()
    }

    /// Returns the graph and the settings as Markdown. The settings are indented as a code block, so that
    /// nothing in them is read as markup.
    pub fn markdown(&self) -> String {
        format!(
            "{}\n{}",
            self.drawing(),
            self.lines.iter().map(|line| format!("    {line}\n")).collect::<String>()
        )
    }
}
