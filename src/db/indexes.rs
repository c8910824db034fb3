//! Indexes and uniqueness constraints on nodes, recognised by what they cover and never by name.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Db;
use crate::error::Result;
use crate::project::Statement;
use crate::project::templates::{built_in, runner};

/// An index that the database has.
#[derive(Debug, Deserialize)]
pub struct Index {
    pub name: String,
    /// `RANGE`, `POINT` and so on.
    pub kind: String,
    pub label: String,
    pub properties: Vec<String>,
    /// `ONLINE`, `POPULATING` or `FAILED`.
    pub state: String,
    /// It backs a uniqueness or key constraint.
    pub unique: bool,
}

/// An index or constraint that gdsrun wants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Wanted {
    Unique { label: String, properties: Vec<String> },
    Index { label: String, property: String, point: bool },
}

impl Wanted {
    pub fn unique(label: &str, properties: &[impl AsRef<str>]) -> Self {
        Wanted::Unique {
            label: label.into(),
            properties: properties.iter().map(|name| name.as_ref().into()).collect(),
        }
    }

    pub fn range(label: &str, property: &str) -> Self {
        Wanted::Index { label: label.into(), property: property.into(), point: false }
    }

    pub fn point(label: &str, property: &str) -> Self {
        Wanted::Index { label: label.into(), property: property.into(), point: true }
    }

    pub fn label(&self) -> &str {
        let (Wanted::Unique { label, .. } | Wanted::Index { label, .. }) = self;
        label
    }

    pub fn is_met_by(&self, index: &Index) -> bool {
        match self {
            Wanted::Unique { label, properties } => {
                index.unique
                    && index.label == *label
                    && index.properties.len() == properties.len()
                    && properties.iter().all(|property| index.properties.contains(property))
            }
            Wanted::Index { label, property, point } => {
                index.label == *label
                    && index.properties == [property.as_str()]
                    && index.kind == if *point { "POINT" } else { "RANGE" }
            }
        }
    }

    /// The statement that creates it.
    pub fn statement(&self) -> Result<Statement> {
        built_in(
            if matches!(self, Wanted::Unique { .. }) {
                "runner/create_constraint"
            } else {
                "runner/create_index"
            },
            self,
        )
    }
}

impl Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, properties) = match self {
            Wanted::Unique { properties, .. } => ("a uniqueness constraint", properties.join(", ")),
            Wanted::Index { property, point: true, .. } => ("a point index", property.clone()),
            Wanted::Index { property, .. } => ("an index", property.clone()),
        };
        write!(f, "{kind} on {}({properties})", self.label())
    }
}

impl Db {
    /// The number of nodes that have the label.
    pub async fn count(&self, label: &str) -> Result<u64> {
        self.read_one(&built_in("runner/count", serde_json::json!({ "label": label }))?.query(), "nodes")
            .await
    }

    pub async fn indexes(&self) -> Result<Vec<Index>> {
        super::retrying(|| async { self.read_as(&runner("indexes")).await }).await
    }

    /// Those of `wanted` that the database lacks.
    pub async fn lacking(&self, wanted: &[Wanted]) -> Result<Vec<Wanted>> {
        let present = self.indexes().await?;
        Ok(wanted
            .iter()
            .filter(|wanted| !present.iter().any(|index| wanted.is_met_by(index)))
            .cloned()
            .collect())
    }

    /// Creates what is lacking. An account that may not is given the statements for an administrator.
    pub async fn ensure(&self, wanted: &[Wanted]) -> Result<()> {
        let statements: Vec<Statement> =
            self.lacking(wanted).await?.iter().map(Wanted::statement).collect::<Result<_>>()?;
        for (done, statement) in statements.iter().enumerate() {
            match self.write(&statement.query()).await {
                Err(error) if super::is_forbidden(&error) => {
                    let script: String = statements[done..]
                        .iter()
                        .map(|statement| format!("\n  {};", statement.text()))
                        .collect();
                    let user = &self.endpoint.username;
                    return Err(crate::error::Error::usage(format!(
                        "`{user}` cannot create constraints or indexes: {}",
                        error.message
                    ))
                    .hint(format!("ask an administrator to run:{script}")));
                }
                outcome => outcome?,
            };
        }
        Ok(())
    }
}
