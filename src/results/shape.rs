//! The kinds of result, and where in the graph each is stored.

use serde_json::json;

use crate::cypher::{Parameters, Value};

/// Where and how one result of a job is stored.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The nodes that hold the result.
    pub nodes: Nodes,
    pub kind: Kind,
    /// The job's editable step that stores it. Without one, the runner's own statement does.
    pub step: Option<WriteStep>,
}

/// A label, and the property that identifies its nodes within a tenant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nodes {
    pub label: String,
    pub key: String,
}

#[derive(Clone, Copy, Debug)]
pub struct WriteStep {
    pub name: &'static str,
    /// The parameters in which the step takes a batch's values, besides `$nodes` and `$keys`.
    pub parameters: &'static [&'static str],
}

/// What a result stores. Each kind says what its values are.
#[derive(Clone, Debug)]
pub enum Kind {
    /// Properties of each node. A value is the list of them.
    Properties(Vec<String>),
    /// The id of each node's group. A value is that id, or null for a node that was considered and is in no group.
    Members { property: String },
    /// A node for each group, whose key is the group's id. A value is the map of its properties.
    Groups {
        /// The properties that the job's step gets.
        given: &'static [&'static str],
        /// The properties that the runner sets after that step.
        added: &'static [&'static str],
        /// A node with this property is the region's, although its id is a name and not `REGION-N`.
        named_by: Option<&'static str>,
    },
    /// At most one relationship for each pair of nodes, named by both keys. A value is the map of its properties.
    Relationships { name: String, to: Nodes },
    /// A `stamp` on each node, and at most one relationship from it. A value is the key of the other end with the
    /// distance in metres and, on a segment, the foot and the key of its further end. It is null for
    /// a stamped node without a relationship.
    Nearest { stamp: String, name: String, to: Nodes },
}

const GROUPS: &str = "groups";

impl Nodes {
    pub fn new(label: &str, key: &str) -> Self {
        Self { label: label.into(), key: key.into() }
    }
}

impl Shape {
    /// A result that the runner's own statement stores.
    pub fn new(nodes: Nodes, kind: Kind) -> Self {
        Self { nodes, kind, step: None }
    }

    /// A shape that stores nothing, by which only the ids and keys of `nodes` are read.
    pub fn bare(nodes: &Nodes) -> Self {
        Self::new(nodes.clone(), Kind::Properties(Vec::new()))
    }

    pub fn written_by(self, name: &'static str, parameters: &'static [&'static str]) -> Self {
        Self { step: Some(WriteStep { name, parameters }), ..self }
    }

    pub fn is_groups(&self) -> bool {
        matches!(self.kind, Kind::Groups { .. })
    }

    /// The properties that the result sets on its nodes.
    pub fn properties(&self) -> Vec<String> {
        match &self.kind {
            Kind::Properties(names) => names.clone(),
            Kind::Members { property } | Kind::Nearest { stamp: property, .. } => vec![property.clone()],
            Kind::Groups { given, added, .. } => {
                given.iter().chain(*added).map(|&name| name.into()).collect()
            }
            Kind::Relationships { .. } => Vec::new(),
        }
    }

    /// One of the result's values, by the names of its properties.
    pub fn fields(&self, value: Value) -> Parameters {
        let values = match self.kind {
            Kind::Relationships { .. } | Kind::Groups { .. } => return value.into_entries(),
            Kind::Members { .. } | Kind::Nearest { .. } => vec![value],
            Kind::Properties(_) => value.into_items(),
        };
        self.properties().into_iter().zip(values.into_iter().chain(std::iter::repeat(Value::Null))).collect()
    }

    /// The type of the result's relationships, and the nodes that they lead to.
    pub fn link(&self) -> Option<(&str, &Nodes)> {
        match &self.kind {
            Kind::Relationships { name, to } | Kind::Nearest { name, to, .. } => Some((name, to)),
            _ => None,
        }
    }

    /// What the result claims, so that no other may store it, such as `Customer.rank`. Ledgers store this text.
    pub fn claims(&self) -> Vec<String> {
        let label = &self.nodes.label;
        match &self.kind {
            Kind::Groups { .. } => vec![label.clone()],
            Kind::Relationships { name, to } => vec![format!("(:{label})-[:{name}]->(:{})", to.label)],
            _ => self.properties().iter().map(|property| format!("{label}.{property}")).collect(),
        }
    }

    /// The result's name for people.
    pub fn title(&self) -> String {
        match &self.kind {
            Kind::Nearest { name, to, .. } => format!("(:{})-[:{name}]->(:{})", self.nodes.label, to.label),
            _ => self.claims().join(", "),
        }
    }

    /// The result's name in the history. It changes with anything that gives its keys or values another meaning.
    pub fn sheet_name(&self) -> String {
        if self.is_groups() {
            return json!([GROUPS, self.nodes.label]).to_string();
        }
        let link = self.link().map(|(name, to)| [name, &to.label, &to.key]);
        json!(["nodes", self.nodes.label, self.nodes.key, self.properties(), link]).to_string()
    }

    /// Whether the result with this name in the history is groups, whose keys are ids and not users' keys.
    pub fn names_groups(sheet_name: &str) -> bool {
        sheet_name.starts_with(&format!("[\"{GROUPS}\""))
    }
}
