//! Which releases of Neo4j and GDS the local server runs.

use crate::error::{Error, Result};

pub struct Versions {
    pub neo4j: String,
    pub gds: String,
}

impl Versions {
    pub fn from_environment() -> Result<Self> {
        Ok(Self {
            neo4j: version("GDSRUN_NEO4J_VERSION", "5.26.30")?,
            gds: version("GDSRUN_GDS_VERSION", "2.13.9")?,
        })
    }

    /// Whether Neo4j is one of the releases after 5, which are numbered by year.
    pub fn calendar(&self) -> bool {
        self.neo4j.starts_with("20")
    }
}

/// A version becomes part of a folder's name and of the POM, so only its usual characters pass.
fn version(variable: &str, default: &str) -> Result<String> {
    let value = std::env::var_os(variable).filter(|value| !value.is_empty());
    let value = value.map_or(default.into(), |value| value.to_string_lossy().into_owned());
    if value.starts_with(|c: char| c.is_ascii_digit())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    {
        return Ok(value);
    }
    Err(Error::usage(format!("{variable} is {value:?}, which is not a version"))
        .hint(format!("write it like {default}")))
}
