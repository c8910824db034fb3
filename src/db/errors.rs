//! The driver's and the server's errors, in gdsrun's terms.

use std::fmt::Display;

use super::Endpoint;
use crate::error::{Error, Kind};
use crate::project::{Statement, cypher};

/// The statement that was sent, and how many characters were put before it.
pub type Sent<'a> = (&'a Statement, usize);

pub fn translate(endpoint: &Endpoint, sent: Option<Sent>, cause: neo4rs::Error) -> Error {
    use neo4rs::Error as Driver;
    match cause {
        Driver::Neo4j(refusal) => {
            let mut error = refused(endpoint, sent, refusal.code(), refusal.message());
            error.code = Some(refusal.code().to_owned());
            error
        }
        Driver::AuthenticationError(reason) => Error::usage(format!("{endpoint} refused the login of `{}`: {reason}", endpoint.username))
            .hint("check the user name and password: NEO4J_USERNAME and NEO4J_PASSWORD, or GDS_USERNAME and GDS_PASSWORD for --gds-uri; in an env file, a `$` needs single quotes"),
        Driver::ProtocolMismatch(_) | Driver::UnsupportedVersion(..) => {
            Error::usage(format!("{endpoint} does not answer as a Neo4j Bolt port")).hint("Bolt is usually on port 7687; 7474 is HTTP")
        }
        Driver::UrlParseError(_) | Driver::InvalidDnsName(_) | Driver::UnsupportedScheme(_) | Driver::InvalidConfig => {
            Error::usage(format!("cannot use {endpoint}: {cause}")).hint("write the address like bolt://localhost:7687")
        }
        Driver::IOError { detail } if detail.to_string().contains("certificate") => {
            Error::usage(format!("cannot trust {endpoint}: {detail}")).hint("name the authority that signed its certificate with --ca-cert FILE")
        }
        Driver::IOError { detail } if sent.is_none() => unreachable(endpoint, detail),
        Driver::IOError { .. }
        | Driver::ConnectionError
        | Driver::ConnectionClosed(_)
        | Driver::ConnectionTimedOut
        | Driver::IncompleteBoltExchange
        | Driver::RequestIgnoredError
        | Driver::Ignored(_)
        | Driver::RoutingTableError(_)
        | Driver::RoutingTableRefreshFailed(_)
        | Driver::ServerUnavailableError(_) => Error::later(format!("lost the connection to {endpoint}: {cause}")),
        other => Error::failed(format!("{endpoint}: {other}")),
    }
}

pub fn unreachable(endpoint: &Endpoint, cause: impl Display) -> Error {
    let tls = if endpoint.is_encrypted() { "has TLS on" } else { "does not require TLS (bolt+s://)" };
    Error::later(format!("cannot reach {endpoint}: {cause}"))
        .hint(format!("check the address, and that the server is running and {tls}; `gdsrun server start` starts a local one"))
}

pub fn is_passing(error: &Error) -> bool {
    // Two sessions that create one constraint at once make the second fail, even with IF NOT EXISTS.
    [
        "DeadlockDetected",
        "NotALeader",
        "Outdated",
        "LockAcquisitionTimeout",
        "ConstraintsChanged",
        "EquivalentSchemaRuleAlreadyExists",
    ]
    .iter()
    .any(|code| error.has_code(code))
}

/// The code does not tell: it is the reason's, or that of a procedure, which reports this as its own failure.
pub fn tells_of_termination(message: &str) -> bool {
    message.contains("TerminatedException") || message.contains("has been terminated")
}

fn refused(endpoint: &Endpoint, sent: Option<Sent>, code: &str, message: &str) -> Error {
    let name = code.rsplit('.').next().unwrap_or(code);
    let interrupted = name.starts_with("TransactionTimedOut")
        || ["Terminated", "LockClientStopped", "NotALeader", "TransactionMarkedAsFailed"].contains(&name)
        || tells_of_termination(message);
    let kind = if interrupted || code.starts_with("Neo.TransientError") { Kind::Later } else { Kind::Failed };
    match (name, sent) {
        ("DatabaseNotFound", _) => Error::usage(format!("{endpoint}: {message}"))
            .hint("check NEO4J_DATABASE, or the tenant's `database`"),
        ("CredentialsExpired", _) => {
            Error::usage(format!("the password of `{}` at {endpoint} has expired", endpoint.username))
                .hint("log in with cypher-shell or Neo4j Browser, and set a new one")
        }
        (_, None) => Error::new(kind, format!("{endpoint}: {message}")),
        (_, Some((statement, prefix))) => match position(message) {
            Some((reason, offset)) => {
                let text = statement.text();
                let at =
                    text.char_indices().nth(offset.saturating_sub(prefix)).map_or(text.len(), |(at, _)| at);
                let token = cypher::code(text).into_iter().find(|token| token.span.contains(&at));
                statement.blame(Error::new(kind, reason), token.map_or(at..at, |token| at..token.span.end))
            }
            None => Error::new(kind, message.trim()).within(statement.file()),
        },
    }
}

/// Splits `Invalid input (line 1, column 9 (offset: 8))…` into the reason and the offset.
fn position(message: &str) -> Option<(&str, usize)> {
    let (before, after) = message.split_once(" (offset: ")?;
    Some((before.rsplit_once(" (line ")?.0, after.split(')').next()?.parse().ok()?))
}
