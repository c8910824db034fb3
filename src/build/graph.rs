//! What `[build]` says: which sources and jobs there are, and what each needs.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, Result};
use crate::ingest::load::Options;
use crate::project::{FILE, Project};
use crate::{jobs, text};

/// Each node knows all that lies above it, so the cost grows with the square of this.
const MOST_NODES: usize = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Source,
    /// A job whose data belongs to no tenant.
    SharedJob,
    Job,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub kind: Kind,
    /// As gdsrun.toml lists them.
    pub needs: Vec<String>,
    /// All that it needs, directly or through others, whether selected or not.
    pub above: BTreeSet<String>,
}

/// Each node stands after those that it needs.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
}

impl Kind {
    pub fn runs_once(self) -> bool {
        self != Kind::Job
    }
}

impl Graph {
    /// Checks every name and every source. A name that only stands among another's needs has no needs itself.
    pub fn of(project: &Project) -> Result<Self> {
        let (mut kinds, listed) = (BTreeMap::new(), &project.config.build);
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
        project.config.sources.keys().try_for_each(|name| Options::of_source(project, name).map(drop))?;
        let node = |(name, kind): (&str, Kind)| Node {
            name: name.into(),
            kind,
            needs: listed.get(name).cloned().unwrap_or_default(),
            above: BTreeSet::new(),
        };
        Self::in_order(kinds.into_iter().map(node).collect()).map_err(|cycle| {
            let error = Error::usage(format!("[build] has a cycle: `{}`", cycle.join("` needs `")));
            project.blame(&["build", &cycle[0]], error.hint("take one of these needs out"))
        })
    }

    /// The graph of `run` for several tenants.
    pub fn of_one_job(project: &Project, name: &str) -> Result<Self> {
        let kind = if jobs::find(project, name)?.abilities().is_shared { Kind::SharedJob } else { Kind::Job };
        Ok(Self { nodes: vec![Node { name: name.into(), kind, needs: Vec::new(), above: BTreeSet::new() }] })
    }

    /// The error is a cycle, which ends with the name that it begins with.
    fn in_order(mut waiting: Vec<Node>) -> Result<Self, Vec<String>> {
        let (mut graph, mut places) = (Self::default(), BTreeMap::<String, usize>::new());
        while !waiting.is_empty() {
            let Some(at) =
                waiting.iter().position(|node| node.needs.iter().all(|need| places.contains_key(need)))
            else {
                return Err(cycle(&waiting));
            };
            let mut node = waiting.remove(at);
            for need in &node.needs {
                node.above.extend(graph.nodes[places[need]].above.iter().chain([need]).cloned());
            }
            places.insert(node.name.clone(), graph.nodes.len());
            graph.nodes.push(node);
        }
        Ok(graph)
    }

    /// The nodes that `selectors` name; all if there is none. `+NAME` adds what it needs, and `NAME+` what needs it.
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
                chosen.extend(&node.above);
            }
            if name != selector && selector.ends_with('+') {
                chosen.extend(
                    self.nodes.iter().filter(|other| other.above.contains(name)).map(|other| &other.name),
                );
            }
        }
        let nodes = self.nodes.iter().filter(|node| selectors.is_empty() || chosen.contains(&node.name));
        Ok(Self { nodes: nodes.cloned().collect() })
    }

    pub fn find(&self, name: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.name == name)
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.kind != Kind::Source)
    }

    /// Whether a node has to wait for some job that runs for each tenant.
    pub fn follows_tenants(&self, node: &Node) -> bool {
        self.nodes.iter().any(|other| other.kind == Kind::Job && node.above.contains(&other.name))
    }

    /// A flowchart in Mermaid. Sources are cylinders, and shared jobs have double sides.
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
            let (id_of_node, label) = (id(&node.name), String::from_iter(node.name.chars().map(plain)));
            lines.push(match node.kind {
                Kind::Source => format!("  {id_of_node}[(\"{label}\")]"),
                Kind::SharedJob => format!("  {id_of_node}[[\"{label}\"]]"),
                Kind::Job => format!("  {id_of_node}[\"{label}\"]"),
            });
            lines.extend(node.needs.iter().map(|need| format!("  {} --> {id_of_node}", id(need))));
        }
        lines.join("\n")
    }
}

/// A source wins over a built-in job of its name, so that a new built-in job breaks no project.
fn kind(project: &Project, name: &str, place: &[&str]) -> Result<Kind> {
    if project.config.sources.contains_key(name) {
        if matches!(project.manifest(name), Ok(Some(_))) {
            let error =
                Error::usage(format!("`{name}` is both a source and a job")).hint("rename the source");
            return Err(project.blame(&["sources", name], error));
        }
        return Ok(Kind::Source);
    }
    if !project.jobs().any(|job| job == name) {
        let known = project.config.sources.keys().map(String::as_str).chain(project.jobs());
        let error =
            Error::usage(format!("there is no source or job `{name}`")).hint(text::suggest(name, known));
        return Err(project.blame(place, error));
    }
    Ok(if jobs::find(project, name)?.abilities().is_shared { Kind::SharedJob } else { Kind::Job })
}

/// Each of `waiting` needs another of them, so following the needs must come round.
fn cycle(waiting: &[Node]) -> Vec<String> {
    let (mut path, mut next) = (Vec::new(), waiting.first());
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

    fn graph(needs: &[Vec<usize>]) -> Result<Graph, Vec<String>> {
        let node = |(at, needs): (usize, &Vec<usize>)| Node {
            name: at.to_string(),
            kind: Kind::Job,
            needs: needs.iter().map(usize::to_string).collect(),
            above: BTreeSet::new(),
        };
        Graph::in_order(needs.iter().enumerate().map(node).collect())
    }

    #[test]
    fn a_plus_adds_what_lies_above_or_below() {
        let diamond = graph(&[vec![], vec![0], vec![0], vec![1, 2], vec![]]).unwrap();
        let selected = |selectors: &str| {
            let selectors = Vec::from_iter(selectors.split_whitespace().map(String::from));
            String::from_iter(diamond.select(&selectors).unwrap().nodes.into_iter().map(|node| node.name))
        };
        assert_eq!(
            ["", "1", "+1", "1+", "+1+", "4 +3"].map(selected),
            ["01234", "1", "01", "13", "013", "01234"]
        );
    }

    #[test]
    fn a_name_stays_text_in_mermaid() {
        let node =
            Node { name: "a\"]\n<b>".into(), kind: Kind::Job, needs: Vec::new(), above: BTreeSet::new() };
        assert!(Graph { nodes: vec![node] }.mermaid().ends_with("[\"a#34;#93;#10;#60;b#62;\"]"));
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn there_is_an_order_or_a_true_cycle(needs in prop::collection::vec(prop::collection::vec(0..6usize, 0..2), 6)) {
            match graph(&needs) {
                Ok(graph) => for (at, node) in graph.nodes.iter().enumerate() {
                    for need in node.needs.iter().chain(&node.above) {
                        let earlier = graph.nodes[..at].iter().find(|other| other.name == *need).unwrap();
                        prop_assert!(node.above.contains(need) && earlier.above.is_subset(&node.above));
                    }
                },
                Err(cycle) => {
                    let cycle = Vec::from_iter(cycle.iter().map(|name| name.parse::<usize>().unwrap()));
                    prop_assert!(cycle.len() > 1 && cycle.first() == cycle.last());
                    prop_assert!(cycle.windows(2).all(|two| needs[two[0]].contains(&two[1])));
                }
            }
        }
    }
}
