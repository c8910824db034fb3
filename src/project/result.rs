//! A table `[result]` or `[[result]]` of a job.toml. The comments on its fields become the reference's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::schema::Schema;
use crate::results::{Kind, Nodes, Shape};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultTable {
    /// The file of the step whose rows are stored. Left out, it is the last step that reads. Results that name the same
    /// step share its rows: each takes those about nodes of its label.
    pub step: Option<String>,
    /// The label of the nodes that the result belongs to. Left out, it is the job's.
    label: Option<String>,
    /// The property that identifies those nodes. Left out, it is the job's key for the job's label, and "id" for another.
    key: Option<String>,
    /// The node properties to store. The rows have the column `node`, and a column for each property.
    properties: Option<Vec<String>>,
    /// The type of the relationships to store. The rows have `node` and `other`, and any further column
    /// becomes a property.
    relationship: Option<String>,
    /// With `relationship`, the label of the `other` nodes. Left out, it is the result's own.
    to: Option<String>,
    /// With `to`, the property that identifies `other`. Left out, it is "id".
    to_key: Option<String>,
    /// The property that stores each community's stable id, `REGION-N`. The rows have `node` and `community`.
    /// Results on several labels that name the same property share their communities.
    community: Option<String>,
    /// With `community`, the label of a node to store for each community, with its `id`, `region` and `size`.
    community_label: Option<String>,
    /// With `community`, how long a change must persist before the stored communities follow it, from 0 to 3. With 1 that
    /// is about twelve days, or less if many nodes are new. Left out, every run decides afresh.
    pub inertia: Option<f64>,
    /// Where the table stands in job.toml.
    #[serde(skip)]
    pub(super) path: Vec<String>,
}

impl ResultTable {
    /// Returns where the table's rows are stored, with its defaults filled in. `schema` must have the job's own label
    /// and key.
    pub fn shape(&self, schema: &Schema) -> Shape {
        let nodes = |label: &Option<String>, key: &Option<String>, usual: &Nodes| {
            let label = label.as_ref().unwrap_or(&usual.label);
            let known = [(&usual.label, &usual.key), (&schema.label, &schema.key)];
            let known_key = known.into_iter().find(|(known, _)| *known == label).map(|(_, key)| key);
            Nodes::new(label, key.as_ref().or(known_key).map_or("id", String::as_str))
        };
        let own = nodes(&self.label, &self.key, &Nodes::new(&schema.label, &schema.key));
        let kind = match (&self.relationship, &self.community) {
            (Some(name), _) => {
                Kind::Relationships { name: name.clone(), to: nodes(&self.to, &self.to_key, &own) }
            }
            (None, Some(property)) => Kind::Members { property: property.clone() },
            (None, None) => Kind::Properties(self.properties.clone().unwrap_or_default()),
        };
        Shape::new(own, kind)
    }

    /// Returns where the communities' own nodes are stored, if they have any.
    pub fn groups(&self) -> Option<Shape> {
        let kind = Kind::Groups { given: &["size"], added: &[], named_by: None };
        Some(Shape::new(Nodes::new(self.community_label.as_ref()?, "id"), kind))
    }

    /// The path in job.toml of one of the table's keys.
    pub fn path_of<'a>(&'a self, key: &'a str) -> Vec<&'a str> {
        self.path.iter().map(String::as_str).chain([key]).collect()
    }

    /// The columns that the result's step must return.
    pub fn columns(&self) -> Vec<String> {
        let mut columns = vec![String::from("node")];
        if self.relationship.is_some() {
            columns.push("other".into());
        } else if self.community.is_some() {
            columns.push("community".into());
        }
        columns.extend(self.properties.iter().flatten().cloned());
        columns
    }

    /// Returns the first key that is wrong, and the reason. An empty key stands for the whole table.
    pub(super) fn flaw(&self) -> Option<(&'static str, &'static str)> {
        let kinds = [self.properties.is_some(), self.relationship.is_some(), self.community.is_some()];
        let properties = self.properties.as_deref().unwrap_or_default();
        if kinds.iter().filter(|&&is_set| is_set).count() != 1 {
            Some((
                "",
                "[result] takes exactly one of `properties`, `relationship` and `community`; write [[result]] for each of several",
            ))
        } else if self.relationship.is_none() && (self.to.is_some() || self.to_key.is_some()) {
            Some((if self.to.is_some() { "to" } else { "to_key" }, "this goes only with `relationship`"))
        } else if self.community.is_none() && self.community_label.is_some() {
            Some(("community_label", "this goes only with `community`"))
        } else if self
            .inertia
            .is_some_and(|inertia| self.community.is_none() || !(0.0..=3.0).contains(&inertia))
        {
            Some(("inertia", "this goes only with `community`, and lies from 0 to 3"))
        } else if self.properties.is_some() && properties.is_empty() {
            Some(("properties", "name at least one property"))
        } else if properties
            .iter()
            .enumerate()
            .any(|(at, name)| name == "node" || properties[..at].contains(name))
        {
            Some(("properties", "each property needs a column of its own, and `node` is taken"))
        } else {
            None
        }
    }
}
