//! The dependency graph that `[build]` in gdsrun.toml describes: the sources and jobs, and what each needs.

use std::collections::{BTreeMap, BTreeSet};

use super::inspection::Inspection;
use crate::error::{Error, Result};
use crate::ingest::load::Options;
use crate::project::{FILE, Project};
use crate::{jobs, text};

/// The most sources and jobs in a graph. Each node lists all its ancestors, so the cost grows with the square
/// of this number.
const MOST_NODES: usize = 1_000;

/// What a node of the graph does, which also decides how often it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// A file or query that is loaded once.
    Source,
    /// A job whose data belongs to no tenant, so that it runs once.
    SharedJob,
    /// A job that runs once for each tenant.
    Job,
}

/// A source or job in the graph.
#[derive(Clone, Debug)]
pub struct BuildNode {
    pub name: String,
    pub kind: NodeKind,
    /// The names of the nodes that this one needs directly, as gdsrun.toml lists them.
    pub needs: Vec<String>,
    /// The names of all nodes that this one needs, directly or through others. They include nodes that
    /// [`BuildGraph::select`] has left out.
    pub ancestors: BTreeSet<String>,
}

/// The sources and jobs of a build, ordered so that each node comes after those that it needs.
#[derive(Clone, Debug, Default)]
pub struct BuildGraph {
    pub nodes: Vec<BuildNode>,
}

/// The jobs whose kept models `job` uses.
pub fn trainers(project: &Project, job: &str) -> BTreeSet<String> {
    project
        .manifest(job)
        .ok()
        .flatten()
        .map(|manifest| manifest.uses.values().cloned().collect())
        .unwrap_or_default()
}

impl NodeKind {
    /// Returns whether such a node runs once in a build, rather than once for each tenant.
    pub fn runs_once(self) -> bool {
        self != NodeKind::Job
    }
}

impl BuildGraph {
    /// Reads the project's graph, and checks every name and every source. A name that appears only among
    /// another node's needs becomes a node that needs nothing.
    pub fn of(project: &Project) -> Result<Self> {
        let listed = &project.config.build;
        let mut kinds = BTreeMap::new();
        for (name, needs) in listed {
            kinds.insert(name.as_str(), kind(project, name, &["build", name])?);
            for (at, need) in needs.iter().enumerate() {
                kinds.insert(need, kind(project, need, &["build", name, &at.to_string()])?);
            }
        }
        if kinds.len() > MOST_NODES {
            let error =
                Error::usage(format!("[build] names more than {} sources and jobs", text::count(MOST_NODES)));
            return Err(project.blame(&["build"], error.hint("divide the project")));
        }
        for name in project.config.sources.keys() {
            Options::of_source(project, name)?;
            Inspection::of(project, name)?;
        }
        let node = |(&name, &kind): (&&str, &NodeKind)| {
            let mut needs = listed.get(name).cloned().unwrap_or_default();
            // A job needs those whose models it uses, whether it lists them or not.
            for trainer in trainers(project, name) {
                if kinds.contains_key(trainer.as_str()) && !needs.contains(&trainer) {
                    needs.push(trainer);
                }
            }
            BuildNode { name: name.into(), kind, needs, ancestors: BTreeSet::new() }
        };
        Self::in_order(kinds.iter().map(node).collect()).map_err(|cycle| {
            let error = Error::usage(format!("[build] has a cycle: `{}`", cycle.join("` needs `")));
            project.blame(&["build", &cycle[0]], error.hint("take one of these needs out"))
        })
    }

    /// Returns a graph of a single job, which `gdsrun run` uses for several tenants.
    pub fn of_one_job(project: &Project, name: &str) -> Result<Self> {
        let kind = if jobs::find(project, name)?.abilities().is_shared {
            NodeKind::SharedJob
        } else {
            NodeKind::Job
        };
        Ok(Self {
            nodes: vec![BuildNode { name: name.into(), kind, needs: Vec::new(), ancestors: BTreeSet::new() }],
        })
    }

    /// Sorts the nodes by their needs, and fills in their ancestors. If the needs form a cycle, the error
    /// lists its names, with the first one repeated at the end.
    fn in_order(mut waiting: Vec<BuildNode>) -> Result<Self, Vec<String>> {
        let mut graph = Self::default();
        let mut places = BTreeMap::<String, usize>::new();
        while !waiting.is_empty() {
            let Some(at) =
                waiting.iter().position(|node| node.needs.iter().all(|need| places.contains_key(need)))
            else {
                return Err(cycle(&waiting));
            };
            let mut node = waiting.remove(at);
            for need in &node.needs {
                node.ancestors.extend(graph.nodes[places[need]].ancestors.iter().chain([need]).cloned());
            }
            places.insert(node.name.clone(), graph.nodes.len());
            graph.nodes.push(node);
        }
        Ok(graph)
    }

    /// Returns the part of the graph that `selectors` name, or all of it if there are none. `+NAME` adds all
    /// that NAME needs, and `NAME+` all that needs NAME.
    pub fn select(&self, selectors: &[String]) -> Result<Self> {
        if self.nodes.is_empty() {
            return Err(Error::usage(format!("{FILE} has no [build], so there is nothing to build"))
                .hint("list each source and job with what it needs:\n  [build]\n  cluster = []"));
        }
        let mut chosen = BTreeSet::new();
        for selector in selectors {
            let name = if self.find(selector).is_some() { selector } else { selector.trim_matches('+') };
            let node = self.find(name).ok_or_else(|| {
                let known = self.nodes.iter().map(|node| node.name.as_str());
                Error::usage(format!("[build] in {FILE} has no `{name}`")).hint(text::suggest(name, known))
            })?;
            chosen.insert(&node.name);
            if name != selector && selector.starts_with('+') {
                chosen.extend(&node.ancestors);
            }
            if name != selector && selector.ends_with('+') {
                chosen.extend(
                    self.nodes.iter().filter(|other| other.ancestors.contains(name)).map(|other| &other.name),
                );
            }
        }
        let nodes = self.nodes.iter().filter(|node| selectors.is_empty() || chosen.contains(&node.name));
        Ok(Self { nodes: nodes.cloned().collect() })
    }

    /// Leaves out the sources that belong to none of `tenants`, unless that list is empty. A node that needed
    /// such a source needs what the source needed.
    pub fn for_tenants(mut self, project: &Project, tenants: &[String]) -> Self {
        let is_of_another = |node: &BuildNode| {
            let owner = project.config.sources.get(&node.name).and_then(|source| source.tenant.as_ref());
            owner.is_some_and(|owner| !tenants.is_empty() && !tenants.contains(owner))
        };
        while let Some(at) = self.nodes.iter().position(is_of_another) {
            let source = self.nodes.remove(at);
            for node in self.nodes.iter_mut().filter(|node| node.needs.contains(&source.name)) {
                node.needs.retain(|need| *need != source.name && !source.needs.contains(need));
                node.needs.extend_from_slice(&source.needs);
            }
        }
        self
    }

    pub fn find(&self, name: &str) -> Option<&BuildNode> {
        self.nodes.iter().find(|node| node.name == name)
    }

    /// Lists the nodes that are jobs, whether shared or not.
    pub fn jobs(&self) -> impl Iterator<Item = &BuildNode> {
        self.nodes.iter().filter(|node| node.kind != NodeKind::Source)
    }

    /// Returns whether `node` has to wait for a job that runs for each tenant.
    pub fn follows_tenants(&self, node: &BuildNode) -> bool {
        self.nodes.iter().any(|other| other.kind == NodeKind::Job && node.ancestors.contains(&other.name))
    }

    /// Divides the nodes into stages, each of which starts when the one before it has ended. The sources come
    /// first, with all that they need, since any job may read them. If a job's tenants are looked up in the
    /// data, as `finds_tenants` says, it also comes after the stages of all that it needs.
    pub fn stages(&self, finds_tenants: bool) -> Vec<Vec<&BuildNode>> {
        let sources: Vec<_> = self
            .nodes
            .iter()
            .filter(|node| node.kind == NodeKind::Source && !self.follows_tenants(node))
            .collect();
        let mut stages: Vec<Vec<&BuildNode>> = vec![Vec::new(), Vec::new()];
        for node in &self.nodes {
            let is_early = sources
                .iter()
                .any(|source| source.name == node.name || source.ancestors.contains(&node.name));
            let waits = usize::from(finds_tenants && node.kind == NodeKind::Job);
            let last_needed = stages
                .iter()
                .rposition(|stage| stage.iter().any(|other| node.ancestors.contains(&other.name)));
            let stage = if is_early { 0 } else { last_needed.map_or(1, |stage| (stage + waits).max(1)) };
            stages.resize(stages.len().max(stage + 1), Vec::new());
            stages[stage].push(node);
        }
        stages
    }

    /// Draws the graph as a Mermaid flowchart. Sources are cylinders, and shared jobs have double sides.
    pub fn mermaid(&self) -> String {
        // Each character that could be markup becomes one of Mermaid's entities.
        let plain = |c: char| {
            if c.is_alphanumeric() || " -.".contains(c) {
                c.to_string()
            } else {
                format!("#{};", u32::from(c))
            }
        };
        let id = |name: &str| format!("n{}", &text::digest(name)[..8]);
        let mut lines = vec!["flowchart LR".to_owned()];
        for node in &self.nodes {
            let id_of_node = id(&node.name);
            let label: String = node.name.chars().map(plain).collect();
            lines.push(match node.kind {
                NodeKind::Source => format!("  {id_of_node}[(\"{label}\")]"),
                NodeKind::SharedJob => format!("  {id_of_node}[[\"{label}\"]]"),
                NodeKind::Job => format!("  {id_of_node}[\"{label}\"]"),
            });
            lines.extend(node.needs.iter().map(|need| format!("  {} --> {id_of_node}", id(need))));
        }
        lines.join("\n")
    }
}

/// Finds out whether `name` is a source or a job. `place` is the key in gdsrun.toml that an error points to.
fn kind(project: &Project, name: &str, place: &[&str]) -> Result<NodeKind> {
    let is_a_job = project.jobs().any(|job| job == name);
    if project.config.sources.contains_key(name) {
        if is_a_job {
            let error = Error::usage(format!("`{name}` is both a source and a job"))
                .hint("rename the source, here and in [build]");
            return Err(project.blame(&["sources", name], error));
        }
        return Ok(NodeKind::Source);
    }
    if !is_a_job {
        let known = project.config.sources.keys().map(String::as_str).chain(project.jobs());
        let error =
            Error::usage(format!("there is no source or job `{name}`")).hint(text::suggest(name, known));
        return Err(project.blame(place, error));
    }
    Ok(if jobs::find(project, name)?.abilities().is_shared { NodeKind::SharedJob } else { NodeKind::Job })
}

/// Finds a cycle among `waiting`. Each of these nodes needs another of them, so following the needs must lead
/// back to a node that has been visited.
fn cycle(waiting: &[BuildNode]) -> Vec<String> {
    let mut path = Vec::new();
    let mut next = waiting.first();
    while let Some(node) = next {
        if let Some(start) = path.iter().position(|name| *name == node.name) {
            path.push(node.name.clone());
            return path.split_off(start);
        }
        path.push(node.name.clone());
        next = waiting.iter().find(|other| node.needs.contains(&other.name));
    }
    path
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn graph(needs: &[Vec<usize>]) -> Result<BuildGraph, Vec<String>> {
        let node = |(at, needs): (usize, &Vec<usize>)| BuildNode {
            name: at.to_string(),
            kind: NodeKind::Job,
            needs: needs.iter().map(usize::to_string).collect(),
            ancestors: BTreeSet::new(),
        };
        BuildGraph::in_order(needs.iter().enumerate().map(node).collect())
    }

    #[test]
    fn a_plus_adds_what_lies_above_or_below() {
        let diamond = graph(&[vec![], vec![0], vec![0], vec![1, 2], vec![]]).unwrap();
        let selected = |selectors: &str| {
            let selectors: Vec<_> = selectors.split_whitespace().map(String::from).collect();
            diamond.select(&selectors).unwrap().nodes.into_iter().map(|node| node.name).collect::<String>()
        };
        assert_eq!(
            ["", "1", "+1", "1+", "+1+", "4 +3"].map(selected),
            ["01234", "1", "01", "13", "013", "01234"]
        );
    }

    #[test]
    fn a_name_stays_text_in_mermaid() {
        let node = BuildNode {
            name: "a\"]\n<b>".into(),
            kind: NodeKind::Job,
            needs: Vec::new(),
            ancestors: BTreeSet::new(),
        };
        assert!(BuildGraph { nodes: vec![node] }.mermaid().ends_with("[\"a#34;#93;#10;#60;b#62;\"]"));
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn there_is_an_order_or_a_true_cycle(needs in prop::collection::vec(prop::collection::vec(0..6usize, 0..2), 6)) {
            match graph(&needs) {
                Ok(graph) => for (at, node) in graph.nodes.iter().enumerate() {
                    for need in node.needs.iter().chain(&node.ancestors) {
                        let earlier = graph.nodes[..at].iter().find(|other| other.name == *need).unwrap();
                        prop_assert!(node.ancestors.contains(need) && earlier.ancestors.is_subset(&node.ancestors));
                    }
                },
                Err(cycle) => {
                    let cycle: Vec<_> = cycle.iter().map(|name| name.parse::<usize>().unwrap()).collect();
                    prop_assert!(cycle.len() > 1 && cycle.first() == cycle.last());
                    prop_assert!(cycle.windows(2).all(|two| needs[two[0]].contains(&two[1])));
                }
            }
        }
    }
}
