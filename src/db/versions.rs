//! The oldest Neo4j and GDS that the built-in Cypher runs on.

use super::Db;
use crate::cypher::templates::runner;
use crate::error::{Error, Result};

const OLDEST_NEO4J: [u32; 2] = [5, 26];
const OLDEST_GDS: [u32; 2] = [2, 13];

impl Db {
    /// Returns Neo4j's version, or an error if it is too old.
    pub async fn require_neo4j(&self) -> Result<String> {
        let version = self.read_one(&runner("version"), "version").await?;
        require("Neo4j", version, OLDEST_NEO4J).map_err(|error| error.within(self.endpoint()))
    }

    /// Whether the server has the GDS plugin, of whatever version.
    pub async fn has_gds(&self) -> Result<bool> {
        Ok(self.gds_version().await?.is_some())
    }

    /// Returns the version of GDS, or an error if the plugin is missing or too old.
    pub async fn require_gds(&self) -> Result<String> {
        let version = self.gds_version().await?.ok_or_else(|| {
            Error::usage(format!("{} has no Graph Data Science plugin", self.endpoint())).hint(
                "install GDS there, or name a server that has it with --gds-uri, which for a cluster's secondary \
                 needs bolt://; on AuraDB Professional turn on the Graph Analytics plugin, since its sessions are not supported",
            )
        })?;
        require("GDS", version, OLDEST_GDS).map_err(|error| error.within(self.endpoint()))
    }

    async fn gds_version(&self) -> Result<Option<String>> {
        plugin_version(self.read_one(&runner("gds_version"), "version").await)
    }
}

/// Reads the answer to `gds.version()`, which is `None` without the plugin. Most servers then do not know the
/// function. AuraDB knows it, as a part of Graph Analytics sessions, and refuses to name a version.
fn plugin_version(answer: Result<String>) -> Result<Option<String>> {
    match answer {
        Ok(version) => Ok(Some(version)),
        Err(error) if error.has_code("SyntaxError") || error.message.contains("versionless") => Ok(None),
        Err(error) => Err(error),
    }
}

fn require(product: &str, version: String, oldest: [u32; 2]) -> Result<String> {
    let numbers: Vec<u32> =
        version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).take(2).collect();
    // A version without numbers is somebody's own build; EXPLAIN will tell whether it serves.
    if numbers.len() == 2 && numbers[..] < oldest[..] {
        let [major, minor] = oldest;
        return Err(Error::usage(format!("{product} {version} is too old"))
            .hint(format!("upgrade to {product} {major}.{minor} or later")));
    }
    Ok(version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aura_db_has_no_plugin() {
        let error = Error {
            code: Some("Neo.ClientError.Procedure.ProcedureCallFailed".into()),
            ..Error::failed("Failed to invoke function `gds.version`: Aura Graph Analytics is versionless.")
        };
        assert_eq!(plugin_version(Err(error)), Ok(None));
    }

    #[test]
    fn a_lost_connection_is_not_taken_for_a_missing_plugin() {
        assert!(plugin_version(Err(Error::later("lost the connection"))).is_err());
    }

    #[test]
    fn versions_compare_by_number() {
        for version in ["2.13.0", "2.26.0", "2026.03.0", "2.13.1+97", "Unknown"] {
            assert!(require("GDS", version.into(), OLDEST_GDS).is_ok(), "{version}");
        }
        let error = require("GDS", "2.6.8".into(), OLDEST_GDS).unwrap_err();
        assert_eq!(error.to_string(), "GDS 2.6.8 is too old\nhint: upgrade to GDS 2.13 or later");
        assert!(require("Neo4j", "5.27-aura".into(), OLDEST_NEO4J).is_ok());
        assert!(require("Neo4j", "4.4.42".into(), OLDEST_NEO4J).is_err());
    }
}
