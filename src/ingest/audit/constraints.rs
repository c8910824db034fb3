//! Checks for constraints and indexes that are missing or broken, and for the duplicates that got in
//! meanwhile.

use serde::Deserialize;
use serde_json::json;

use super::context::Audit;
use super::finding::{Code, Finding};
use crate::cypher::templates::built_in;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::ingest::duplicates;
use crate::ingest::label::Label;
use crate::project::Location;
use crate::text::{count, plural};

/// The property that the fix adds as a key to a label that has none.
const NEW_KEY: &str = "uid";

/// An index in the state FAILED, as failed_indexes.cypher returns it.
#[derive(Deserialize)]
struct FailedIndexRow {
    name: String,
    labels: Vec<String>,
    reason: String,
    statement: String,
}

impl Audit<'_> {
    /// The keys of the label's online constraints.
    pub(super) fn constraints(&self, label: &str) -> Result<Vec<&Vec<String>>> {
        let online = self
            .indexes
            .as_ref()
            .map_err(Clone::clone)?
            .iter()
            .filter(|index| index.unique && index.state == "ONLINE");
        Ok(online.filter(|index| index.label == label).map(|index| &index.properties).collect())
    }

    /// Whether a constraint keeps `key` unique. A constraint on only a part of the key does so too.
    fn is_guarded(&self, label: &str, key: &[String]) -> Result<bool> {
        Ok(self.constraints(label)?.iter().any(|parts| parts.iter().all(|part| key.contains(part))))
    }

    /// Every expected key, with its label.
    fn keys(&self) -> impl Iterator<Item = (&String, &Vec<String>)> {
        self.labels.iter().flat_map(|(label, expected)| expected.keys.iter().map(move |key| (label, key)))
    }

    /// Adds to a finding's fix the statement that creates `wanted`, after one that drops any index in its
    /// way.
    async fn fixed_by_creating(&self, finding: Finding, wanted: &Wanted) -> Result<Finding> {
        let statements = self.db.obstacle(wanted).await?.into_iter().chain([wanted.statement()?]);
        Ok(statements.fold(finding, |finding, statement| finding.fixed_by(&statement)))
    }

    pub(super) async fn missing_constraints(&self, found: &mut Vec<Finding>) -> Result<()> {
        for (label, key) in self.keys() {
            if !self.is_guarded(label, key)? {
                let wanted = Wanted::unique(label, key);
                let message = format!("{wanted} is missing, so duplicates can get in");
                found.push(
                    self.fixed_by_creating(
                        Finding::new(Code::MissingConstraint, Some(label), 1, message),
                        &wanted,
                    )
                    .await?,
                );
            }
        }
        Ok(())
    }

    pub(super) async fn duplicates(&self, found: &mut Vec<Finding>) -> Result<()> {
        for (label, key) in self.keys().filter(|(label, key)| self.is_guarded(label, key) != Ok(true)) {
            let groups = duplicates::find(&Label::whole(self.db, label), key).await?;
            let nodes: usize = groups.iter().map(|group| group.nodes.len()).sum();
            let message = format!(
                "{} {label} nodes share {} of ({})",
                count(nodes),
                plural(groups.len(), "value"),
                key.join(", ")
            );
            let finding = Finding::new(Code::Duplicates, Some(label), groups.len() as u64, message)
                .hint(format!("merge them with `{} --apply`", duplicates::command(label, key)));
            found.push(Finding { examples: duplicates::examples(&groups), ..finding });
        }
        Ok(())
    }

    /// Reports the labels that have neither an expected key nor a uniqueness constraint, and proposes a key
    /// for each.
    pub(super) async fn unconstrained_labels(&self, found: &mut Vec<Finding>) -> Result<()> {
        let mut guarded: Vec<_> = self.keys().map(|(label, _)| label).collect();
        guarded.extend(
            self.indexes
                .as_ref()
                .map_err(Clone::clone)?
                .iter()
                .filter(|index| index.unique)
                .map(|index| &index.label),
        );
        for name in self.labels.keys().filter(|label| !guarded.contains(label)) {
            let label = Label::whole(self.db, name);
            let query =
                label.query("audit/unguarded", json!({}))?.with_list("guarded", guarded.iter().copied());
            let rows = self.db.read(&query).await?;
            let Some(row) = rows.first() else { continue };
            let nodes = row.get("count")?;
            let message = format!("{name} has no uniqueness constraint, and {}", plural(nodes, "node"));
            let finding = Finding::new(Code::UnconstrainedLabel, Some(name), nodes, message);
            let (finding, key) = match self.likely_key(&label, &row.get::<Vec<String>>("properties")?).await?
            {
                Some(key) => (finding.hint(format!("({}) is unique so far", key.join(", "))), key),
                None => {
                    let numbering = label.query("audit/new_key", json!({ "property": NEW_KEY }))?.statement;
                    (
                        finding
                            .hint("no property looks like a key, so the fix adds one")
                            .fixed_by(&numbering),
                        vec![NEW_KEY.into()],
                    )
                }
            };
            found.push(self.fixed_by_creating(finding, &Wanted::unique(name, &key)).await?);
        }
        Ok(())
    }

    /// Looks for a property that is named like a key and is unique so far, together with the tenant if there
    /// is one.
    async fn likely_key(&self, label: &Label<'_>, properties: &[String]) -> Result<Option<Vec<String>>> {
        let tenant = properties.iter().find(|name| self.is_tenant(name));
        let is_likely = |name: &&String| {
            ["id", "key", "code", "email"].iter().any(|end| name.to_lowercase().ends_with(end))
        };
        for name in properties.iter().filter(is_likely).filter(|name| Some(*name) != tenant).take(5) {
            let key: Vec<_> = tenant.into_iter().chain([name]).cloned().collect();
            if self.db.read_one(&label.query("audit/is_key", json!({ "key": key }))?, "unique").await? {
                return Ok(Some(key));
            }
        }
        Ok(None)
    }

    pub(super) async fn missing_indexes(&self, found: &mut Vec<Finding>) -> Result<()> {
        // Clusters, which have no location, are found by their key.
        for (label, expected) in self.labels.iter().filter(|(_, expected)| !expected.locations.is_empty()) {
            let by_place = expected.locations.iter().filter_map(|location| match location {
                Location::Point(property) => Some(Wanted::point(label, property)),
                Location::Numbers { .. } => None,
            });
            let wanted: Vec<_> =
                expected.tenants.iter().map(|tenant| Wanted::range(label, tenant)).chain(by_place).collect();
            for index in self.db.lacking(&wanted).await? {
                let message = format!("{index} is missing, so a run reads every such node");
                found.push(
                    Finding::new(Code::MissingIndex, Some(label), 1, message).fixed_by(&index.statement()?),
                );
            }
        }
        Ok(())
    }

    pub(super) async fn failed_indexes(&self, found: &mut Vec<Finding>) -> Result<()> {
        for FailedIndexRow { name, labels, reason, statement } in
            self.db.read_as(&built_in("audit/failed_indexes", ())?.query()).await?
        {
            if self.is_whole || labels.iter().any(|label| self.labels.contains_key(label)) {
                let reason: String = reason.lines().next().unwrap_or_default().chars().take(300).collect();
                let message = format!("the index `{name}` has failed: {reason}");
                let finding = Finding::new(Code::FailedIndex, labels.first().map(String::as_str), 1, message)
                    .hint(format!("the fix drops it; when the cause is gone, run: {statement}"));
                found.push(finding.fixed_by(&built_in("runner/drop_index", json!({ "index": name }))?));
            }
        }
        Ok(())
    }
}
