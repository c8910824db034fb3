//! Checks for keys, tenants and positions that are absent or of the wrong type.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::context::Audit;
use super::finding::{Code, Finding};
use crate::cypher;
use crate::error::Result;
use crate::ingest::label::Label;
use crate::text::{count, plural};

/// How hints describe a fix that takes faulty nodes out of their label without deleting them.
const QUARANTINE: &str = "relabels them GdsrunQuarantine";

/// One type that a property's values have, as types.cypher returns it.
#[derive(Deserialize)]
struct TypeCount {
    name: String,
    /// How many values have this type.
    count: u64,
    /// How many of those could be converted to integers without loss.
    integers: u64,
}

impl Audit<'_> {
    /// The keys that the settings expect of a label, or if there are none, those of its constraints.
    fn keys_of(&self, label: &str) -> Result<Vec<&Vec<String>>> {
        let expected = Vec::from_iter(&self.labels[label].keys);
        if expected.is_empty() { self.constraints(label) } else { Ok(expected) }
    }

    pub(super) async fn null_keys(&self, found: &mut Vec<Finding>) -> Result<()> {
        for label in self.labels.keys() {
            let keys = self.keys_of(label)?;
            let tenant = keys.iter().copied().flatten().find(|part| self.is_tenant(part));
            let own =
                keys.iter().map(|key| key.iter().filter(|part| Some(*part) != tenant).collect::<Vec<_>>());
            let own: Vec<_> = own.filter(|key| !key.is_empty()).collect();
            for (code, keys) in [
                (Code::NullTenant, tenant.map(|tenant| vec![tenant]).into_iter().collect()),
                (Code::NullKey, own),
            ] {
                let Some(first) = keys.first() else { continue };
                let names = first.iter().map(|part| format!("`{part}`")).join(" or ");
                let finding = self
                    .counted(
                        code,
                        label,
                        "audit/keyless",
                        json!({ "keys": keys }),
                        &format!("without {names}"),
                    )
                    .await?;
                found.push(
                    finding
                        .hint(format!("no constraint covers them: give them a value; the fix {QUARANTINE}")),
                );
            }
        }
        Ok(())
    }

    /// Reports each property of a key whose values have several types, and chooses the type to convert them
    /// to.
    pub(super) async fn mixed_types(&self, found: &mut Vec<Finding>) -> Result<()> {
        for name in self.labels.keys() {
            let label = Label::whole(self.db, name);
            let keys = self.keys_of(name)?;
            for property in std::collections::BTreeSet::from_iter(keys.iter().copied().flatten()) {
                let types: Vec<TypeCount> =
                    self.db.read_as(&label.query("audit/types", json!({ "property": property }))?).await?;
                let [commonest, _, ..] = &types[..] else { continue };
                let (code, target) = if !self.is_tenant(property) {
                    (Code::MixedKeyTypes, commonest.name.as_str())
                } else if types.iter().any(|kind| kind.integers < kind.count) {
                    // Every tenant can be text, and none should be lost to the quarantine.
                    (Code::MixedTenantTypes, "STRING")
                } else {
                    (Code::MixedTenantTypes, commonest.name.as_str())
                };
                let others = types.iter().filter(|kind| kind.name != target).map(|kind| kind.count).sum();
                let listed =
                    types.iter().map(|kind| format!("{} {}", count(kind.count), kind.name)).join(", ");
                let mut guards = [&keys[..], &self.constraints(name).unwrap_or_default()].concat();
                guards.retain(|key| key.contains(property));
                guards.dedup();
                let fix = label.query(
                    "audit/convert",
                    json!({ "property": property, "type": target, "keys": guards }),
                )?;
                let message =
                    format!("{name}.{property} has several types, which never equal each other: {listed}");
                let finding = Finding::new(code, Some(name), others, message).hint(format!(
                    "the fix converts {} to {target}; where that would change one or repeat a key, it {QUARANTINE}",
                    plural(others, "value")
                ));
                found.push(finding.fixed_by(&fix.statement.spliced("type", &cypher::string(target))));
            }
        }
        Ok(())
    }

    pub(super) async fn bad_positions(&self, found: &mut Vec<Finding>) -> Result<()> {
        for (label, expected) in &self.labels {
            for location in &expected.locations {
                let what = "whose position is (0, 0) or not geographic";
                let finding = self
                    .counted(
                        Code::BadPosition,
                        label,
                        "audit/positions",
                        json!({ "location": location }),
                        what,
                    )
                    .await?;
                found
                    .push(finding.hint("jobs pass over them; the fix adds _rejected to the property's name"));
            }
        }
        Ok(())
    }
}
