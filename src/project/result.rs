//! The table `[result]` of a job.toml. The comments on its fields become the reference's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::schema::Schema;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResultTable {
    /// Properties of the nodes. The rows have `node`, and a column for each.
    properties: Option<Vec<String>>,
    /// A relationship type. The rows have `node` and `other`, and any further column becomes a property.
    relationship: Option<String>,
    /// With `relationship`, the label of `other`. Left out, it is the job's.
    to: Option<String>,
    /// With `to`, the property that identifies `other`. Left out, it is "id".
    to_key: Option<String>,
    /// The property that gets a stable id, `REGION-N`. The rows have `node` and `community`.
    community: Option<String>,
    /// With `community`, the label of a node for each, which has `id`, `region` and `size`.
    community_label: Option<String>,
}

/// What a job's rows are stored as.
#[derive(Clone)]
pub enum ResultKind {
    Properties(Vec<String>),
    Relationships { name: String, to: String, to_key: String },
    Communities { property: String, label: Option<String> },
}

impl ResultTable {
    /// `schema` has the job's own label and key.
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
        let second =
            self.relationship.as_ref().map(|_| "other").or(self.community.as_ref().map(|_| "community"));
        let fixed = ["node"].into_iter().chain(second).map(String::from);
        fixed.chain(self.properties.iter().flatten().cloned()).collect()
    }

    /// The key that is wrong, and why.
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
