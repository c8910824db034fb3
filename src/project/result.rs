//! The table `[result]` of a job.toml. The comments on its fields become the reference's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::schema::Schema;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultTable {
    /// The node properties to store. The rows have the column `node`, and a column for each property.
    properties: Option<Vec<String>>,
    /// The type of the relationships to store. The rows have `node` and `other`, and any further column
    /// becomes a property.
    relationship: Option<String>,
    /// With `relationship`, the label of the `other` nodes. Left out, it is the job's label.
    to: Option<String>,
    /// With `to`, the property that identifies `other`. Left out, it is "id".
    to_key: Option<String>,
    /// The property that stores each community's stable id, `REGION-N`. The rows have `node` and `community`.
    community: Option<String>,
    /// With `community`, the label of a node to store for each community, with its `id`, `region` and `size`.
    community_label: Option<String>,
}

/// What a job's rows are stored as.
#[derive(Clone)]
pub enum ResultKind {
    /// These properties on each node.
    Properties(Vec<String>),
    /// Relationships of the type `name`, to nodes that have the label `to` and are identified by `to_key`.
    Relationships { name: String, to: String, to_key: String },
    /// A stable community id in `property`, and a node for each community if there is a `label`.
    Communities { property: String, label: Option<String> },
}

impl ResultTable {
    /// Returns what the table asks to store, with its defaults filled in. `schema` must have the job's own
    /// label and key.
    pub fn kind(&self, schema: &Schema) -> ResultKind {
        if let Some(name) = &self.relationship {
            let to = self.to.as_ref().unwrap_or(&schema.label).clone();
            let usual_key = if to == schema.label { &schema.key } else { "id" };
            let to_key = self.to_key.as_deref().unwrap_or(usual_key).into();
            return ResultKind::Relationships { name: name.clone(), to, to_key };
        }
        match &self.community {
            Some(property) => {
                ResultKind::Communities { property: property.clone(), label: self.community_label.clone() }
            }
            None => ResultKind::Properties(self.properties.clone().unwrap_or_default()),
        }
    }

    /// The columns that the last reading step must return.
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
            Some(("", "[result] takes exactly one of `properties`, `relationship` and `community`"))
        } else if self.relationship.is_none() && (self.to.is_some() || self.to_key.is_some()) {
            Some((if self.to.is_some() { "to" } else { "to_key" }, "this goes only with `relationship`"))
        } else if self.community.is_none() && self.community_label.is_some() {
            Some(("community_label", "this goes only with `community`"))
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
