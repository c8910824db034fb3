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

pub struct Options<'a> {
    pub schemas: &'a [Schema],
    /// Only this label, and with `key` only that key.
    pub label: Option<&'a str>,
    pub key: &'a [String],
    /// Set when GDS runs on another server than the data.
    pub gds: Option<&'a Db>,
}

pub struct Audit<'a> {
    pub db: &'a Db,
    pub gds: Option<&'a Db>,
    pub schemas: &'a [Schema],
    /// Those that have nodes.
    pub labels: BTreeMap<String, Expected>,
    pub is_whole: bool,
    /// An account may be denied the list, and can still have its data checked.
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
        let (mut known, mut labels) = (expected::by_label(schemas), BTreeMap::new());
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

    pub fn is_tenant(&self, property: &str) -> bool {
        self.schemas.iter().any(|schema| schema.tenant_property() == Some(property))
    }

    /// From a template that counts a label's faulty nodes, and with `fix` mends them.
    pub async fn counted(
        &self,
        code: Code,
        label: &str,
        template: &str,
        mut names: serde_json::Value,
        what: &str,
    ) -> Result<Finding> {
        let mut render = |fix: bool| {
            (names["label"], names["fix"]) = (label.into(), fix.into());
            built_in(template, &names)
        };
        let count = self.db.read_one(&render(false)?.query(), "count").await?;
        let message = format!("{label} has {} {what}", text::plural(count, "node"));
        Ok(Finding::new(code, Some(label), count, message).fixed_by(&render(true)?))
    }
}
