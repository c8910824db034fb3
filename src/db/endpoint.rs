//! Where a database is, and who logs in.

use std::fmt::{self, Debug, Display};
use std::path::PathBuf;

use crate::error::{Error, Result};

const SCHEMES: [&str; 6] = ["bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc"];

/// The servers that a command uses.
pub struct Servers {
    pub data: Endpoint,
    /// The GDS server, if that is another server than the data's.
    pub gds: Option<Endpoint>,
}

/// A server's address, the account that logs in, and the database to use.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(super) uri: String,
    pub username: String,
    pub password: Password,
    pub database: Option<String>,
    pub(super) certificate_authority: Option<PathBuf>,
}

/// A password, which `Debug` hides so that it is never printed.
#[derive(Clone)]
pub struct Password(String);

impl Password {
    pub fn new(password: String) -> Self {
        Self(password)
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }
}

impl Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

impl Endpoint {
    pub fn new(uri: &str, username: String, password: Password) -> Result<Self> {
        if uri.contains('@') {
            return Err(Error::usage("the server's URI holds credentials")
                .hint("give them as NEO4J_USERNAME and NEO4J_PASSWORD"));
        }
        let (scheme, address) = uri.trim().split_once("://").unwrap_or(("bolt", uri.trim()));
        let scheme = scheme.to_ascii_lowercase();
        if !SCHEMES.contains(&scheme.as_str()) || address.is_empty() {
            return Err(Error::usage(format!("`{uri}` is not the address of a Bolt server")).hint(format!(
                "write it like bolt://localhost:7687; the schemes are {}",
                SCHEMES.join(", ")
            )));
        }
        let uri = format!("{scheme}://{}", address.trim_end_matches('/'));
        Ok(Self { uri, username, password, database: None, certificate_authority: None })
    }

    /// Trusts the certificates that this PEM file's authority has signed.
    pub fn trusting(mut self, authority: PathBuf) -> Result<Self> {
        if !self.uri.contains("+s://") {
            return Err(Error::usage(format!(
                "a CA certificate is given, but {} would not check it",
                self.uri
            ))
            .hint("use the scheme bolt+s or neo4j+s"));
        }
        std::fs::File::open(&authority).map_err(|cause| Error::file("read", &authority, cause))?;
        self.certificate_authority = Some(authority);
        Ok(self)
    }

    /// The same server, in the given database if there is one.
    pub fn in_database(&self, database: Option<&str>) -> Self {
        Self { database: database.map(String::from).or(self.database.clone()), ..self.clone() }
    }

    /// Whether the scheme is `neo4j`, with which the driver chooses a cluster member for each transaction.
    pub fn is_routed(&self) -> bool {
        self.uri.starts_with("neo4j")
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.uri.split(':').next().is_some_and(|scheme| scheme.contains('+'))
    }

    /// The address as `host:port`, with Bolt's usual port if the URI names none.
    pub fn address(&self) -> String {
        let address = self.uri.split(['/', '?']).nth(2).unwrap_or_default();
        if address.ends_with(']') || !address.contains(':') {
            format!("{address}:7687")
        } else {
            address.to_owned()
        }
    }

    /// The same login without routing, at `address` if one is given.
    pub(super) fn direct(&self, address: Option<&str>) -> Self {
        let scheme = self.uri.split(':').next().unwrap_or_default().replace("neo4j", "bolt");
        Self { uri: format!("{scheme}://{}", address.unwrap_or(&self.address())), ..self.clone() }
    }
}

impl Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.uri)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(uri: &str) -> Result<Endpoint> {
        Endpoint::new(uri, "neo4j".into(), Password::new("secret".into()))
    }

    #[test]
    fn a_direct_connection_keeps_its_encryption() {
        let routed = endpoint("NEO4J+s://db.example/?policy=eu").unwrap();
        assert_eq!(routed.direct(None).to_string(), "bolt+s://db.example:7687");
        assert_eq!(routed.direct(Some("[::1]:1")).to_string(), "bolt+s://[::1]:1");
    }

    #[test]
    fn passwords_are_never_printed() {
        assert!(!format!("{:?}", endpoint("localhost").unwrap()).contains("secret"));
        assert!(!endpoint("bolt://neo4j:secret@localhost").unwrap_err().to_string().contains("secret"));
    }
}
