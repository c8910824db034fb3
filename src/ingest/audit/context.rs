//! What an audit looks at. The other files add their checks to `Audit` as methods.

use std::collections::BTreeMap;

use super::finding::{Code, Finding};
use crate::cypher::templates::built_in;
use crate::db::Db;
use crate::db::indexes::Index;
use crate::error::{Error, Result};
use crate::ingest::expected::{self, Expected};
use crate::project::Schema;
use crate::text;

/// What to audit.
pub struct Options<'a> {
    pub schemas: &'a [Schema],
    /// Limits the audit to this label.
    pub label: Option<&'a str>,
    /// If it is not empty, this key is checked in place of those that the settings expect.
    pub key: &'a [String],
    /// Set when GDS runs on another server than the data.
    pub gds: Option<&'a Db>,
}

/// The state that all checks share.
pub struct Audit<'a> {
    pub db: &'a Db,
    pub gds: Option<&'a Db>,
    pub schemas: &'a [Schema],
    /// The audited labels that have nodes, each with what the settings expect of it.
    pub labels: BTreeMap<String, Expected>,
    /// Whether the whole database is audited, and not just one label.
    pub is_whole: bool,
    /// The database's indexes, or the error from listing them. An account that is denied the list can still
    /// have its data checked.
    pub indexes: Result<Vec<Index>>,
}

impl<'a> Audit<'a> {
    pub async fn new(db: &'a Db, Options { schemas, label, key, gds }: Options<'a>) -> Result<Self> {
        let rows = db.read(&built_in("audit/labels", ())?.query()).await?;
        let names: Vec<String> = rows.iter().map(|row| row.get("label")).collect::<Result<_>>()?;
        if let Some(label) = label.filter(|label| !names.iter().any(|name| name == label)) {
            return Err(Error::usage(format!("no node has the label `{label}`"))
                .hint(text::suggest(label, names.iter().map(String::as_str))));
        }
        let mut known = expected::by_label(schemas);
        let mut labels = BTreeMap::new();
        for name in names.into_iter().filter(|name| label.is_none_or(|label| label == name)) {
            let mut expected = known.remove(&name).unwrap_or_default();
            if !key.is_empty() {
                expected.keys = [key.to_vec()].into();
            }
            if db.count(&name).await? > 0 {
                labels.insert(name, expected);
            }
        }
        Ok(Self { db, gds, schemas, labels, is_whole: label.is_none(), indexes: db.indexes().await })
    }

    /// Whether any schema keeps the tenant in this property.
    pub fn is_tenant(&self, property: &str) -> bool {
        self.schemas.iter().any(|schema| schema.tenant_property() == Some(property))
    }

    /// Makes a finding from a template that counts a label's faulty nodes. The same template, rendered with
    /// `fix` set, becomes the fix. `what` ends the message "LABEL has N nodes ...".
    pub async fn counted(
        &self,
        code: Code,
        label: &str,
        template: &str,
        mut names: serde_json::Value,
        what: &str,
    ) -> Result<Finding> {
        let mut render = |fix: bool| {
            names["label"] = label.into();
            names["fix"] = fix.into();
            built_in(template, &names)
        };
        let count = self.db.read_one(&render(false)?.query(), "count").await?;
        let message = format!("{label} has {} {what}", text::plural(count, "node"));
        Ok(Finding::new(code, Some(label), count, message).fixed_by(&render(true)?))
    }
}
