//! Indexes and uniqueness constraints on nodes, recognised by what they cover and never by name.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Db;
use crate::cypher::Statement;
use crate::cypher::templates::{built_in, runner};
use crate::error::{Error, Result};

/// An index that the database has.
#[derive(Debug, Deserialize)]
pub struct Index {
    pub name: String,
    /// The type of the index: `RANGE`, `POINT` and so on.
    pub kind: String,
    pub label: String,
    pub properties: Vec<String>,
    /// One of `ONLINE`, `POPULATING` and `FAILED`.
    pub state: String,
    /// Whether the index backs a uniqueness or key constraint.
    pub unique: bool,
}

/// An index or constraint that gdsrun wants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Wanted {
    Unique { label: String, properties: Vec<String> },
    Index { label: String, properties: Vec<String>, point: bool },
}

impl Wanted {
    pub fn unique(label: &str, properties: &[impl AsRef<str>]) -> Self {
        Wanted::Unique {
            label: label.into(),
            properties: properties.iter().map(|name| name.as_ref().into()).collect(),
        }
    }

    pub fn range(label: &str, property: &str) -> Self {
        Self::composite(label, &[property])
    }

    /// A range index on several properties, in this order.
    pub fn composite(label: &str, properties: &[&str]) -> Self {
        let properties = properties.iter().map(|&name| name.into()).collect();
        Wanted::Index { label: label.into(), properties, point: false }
    }

    pub fn point(label: &str, property: &str) -> Self {
        Wanted::Index { label: label.into(), properties: vec![property.into()], point: true }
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
            Wanted::Index { label, properties, point } => {
                index.label == *label
                    && index.properties == *properties
                    && index.kind == if *point { "POINT" } else { "RANGE" }
            }
        }
    }

    /// The statement that creates this index or constraint.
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
            Wanted::Index { properties, point: true, .. } => ("a point index", properties.join(", ")),
            Wanted::Index { properties, .. } => ("an index", properties.join(", ")),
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

    /// The indexes and constraints among `wanted` that the database lacks.
    pub async fn lacking(&self, wanted: &[Wanted]) -> Result<Vec<Wanted>> {
        let present = self.indexes().await?;
        Ok(wanted
            .iter()
            .filter(|wanted| !present.iter().any(|index| wanted.is_met_by(index)))
            .cloned()
            .collect())
    }

    /// Returns once the index can be used.
    pub async fn await_online(&self, wanted: &Wanted) -> Result<()> {
        loop {
            match self.indexes().await?.iter().find(|index| wanted.is_met_by(index)) {
                Some(index) if index.state == "ONLINE" => return Ok(()),
                Some(index) if index.state == "FAILED" => {
                    return Err(Error::failed(format!("the index `{}` has failed", index.name))
                        .hint("`gdsrun audit` says why, and how to rebuild it"));
                }
                Some(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                None => {
                    return Err(
                        Error::failed(format!("{wanted} has been dropped meanwhile")).hint("try again")
                    );
                }
            }
        }
    }

    /// The statement that drops a plain index which stands in the way of a constraint.
    pub async fn obstacle(&self, wanted: &Wanted) -> Result<Option<Statement>> {
        let Wanted::Unique { label, properties } = wanted else { return Ok(None) };
        let is_same =
            |index: &Index| index.kind == "RANGE" && index.label == *label && index.properties == *properties;
        let found = self.indexes().await?.into_iter().find(is_same);
        found
            .map(|index| built_in("runner/drop_index", serde_json::json!({ "index": index.name })))
            .transpose()
    }

    /// Creates the indexes and constraints that are lacking, and waits until all are online. If the account
    /// may not create them, the error lists the statements for an administrator.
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
                    let user = &self.endpoint().username;
                    return Err(Error::usage(format!(
                        "`{user}` cannot create constraints or indexes: {}",
                        error.message
                    ))
                    .hint(format!("ask an administrator to run:{script}")));
                }
                outcome => outcome?,
            };
        }
        let present = self.indexes().await?;
        let is_ready =
            |wanted: &Wanted| present.iter().any(|index| wanted.is_met_by(index) && index.state == "ONLINE");
        for index in wanted.iter().filter(|wanted| !is_ready(wanted)) {
            self.await_online(index).await?;
        }
        Ok(())
    }
}
