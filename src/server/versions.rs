//! Which releases of Neo4j and GDS the local server runs.

use crate::error::{Error, Result};

/// The versions of Neo4j and GDS to run.
pub struct Versions {
    pub neo4j: String,
    pub gds: String,
}

impl Versions {
    /// Takes the versions from GDSRUN_NEO4J_VERSION and GDSRUN_GDS_VERSION, or else the defaults.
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

/// Reads a version from an environment variable. It becomes part of a folder's name and of Maven's pom.xml,
/// so only the characters that are usual in versions are accepted.
fn version(variable: &str, default: &str) -> Result<String> {
    let value = std::env::var_os(variable).filter(|value| !value.is_empty());
    let value = value.map_or(default.into(), |value| value.to_string_lossy().into_owned());
    if value.starts_with(|c: char| c.is_ascii_digit())
        && value.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    {
        return Ok(value);
    }
    Err(Error::usage(format!("{variable} is {}, which is not a version", quoted(&value)))
        .hint(format!("write it like {default}")))
}

/// Puts `text` in double quotes, and escapes what would be invisible in a message.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        if c == '\'' {
            quoted.push(c);
        } else {
            quoted.extend(c.escape_debug());
        }
    }
    quoted + "\""
}
