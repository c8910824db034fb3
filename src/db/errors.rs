//! The driver's and the server's errors, in gdsrun's terms.

use std::fmt::Display;

use super::Endpoint;
use crate::cypher::{self, Statement};
use crate::error::{Error, Kind};

/// The statement that was sent, and how many characters were put before it.
pub type Sent<'a> = (&'a Statement, usize);

/// Turns the driver's error into one with an exit status and a hint. With `sent`, it can point into the
/// statement.
pub fn translate(endpoint: &Endpoint, sent: Option<Sent>, cause: neo4rs::Error) -> Error {
    use neo4rs::Error as Driver;
    match cause {
        Driver::Neo4j(refusal) => {
            let mut error = refused(endpoint, sent, refusal.code(), refusal.message());
            error.code = Some(refusal.code().to_owned());
            error
        }
        Driver::AuthenticationError(reason) => login_failed(endpoint, &reason),
        Driver::ProtocolMismatch(_) | Driver::UnsupportedVersion(..) => {
            Error::usage(format!("{endpoint} does not answer as a Neo4j Bolt port"))
                .hint("Bolt is usually on port 7687; 7474 is HTTP")
        }
        Driver::UrlParseError(_)
        | Driver::InvalidDnsName(_)
        | Driver::UnsupportedScheme(_)
        | Driver::InvalidConfig => Error::usage(format!("cannot use {endpoint}: {cause}"))
            .hint("write the address like bolt://localhost:7687"),
        Driver::IOError { detail } if detail.to_string().contains("certificate") => {
            Error::usage(format!("cannot trust {endpoint}: {detail}"))
                .hint("name the authority that signed its certificate with --ca-cert FILE")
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
        | Driver::ServerUnavailableError(_) => {
            Error::later(format!("lost the connection to {endpoint}: {cause}"))
        }
        other => Error::failed(format!("{endpoint}: {other}")),
    }
}

/// The driver drops the code of a failed login, so only the server's words tell a wrong password from a
/// directory that is down: `AuthProviderTimeout`, `AuthProviderFailed` or `AuthorizationExpired`.
fn login_failed(endpoint: &Endpoint, reason: &str) -> Error {
    const OF_THE_PROVIDER: [&str; 5] =
        ["ldap ", "auth provider", "timed out", "info expired", "info has expired"];
    let user = &endpoint.username;
    if reason.contains("no available threads") {
        return Error::later(format!("{endpoint} is busy: {reason}"))
            .hint("try again, or raise server.bolt.thread_pool_max_size");
    }
    if OF_THE_PROVIDER.iter().any(|words| reason.to_lowercase().contains(words)) {
        return Error::later(format!("{endpoint} could not check the login of `{user}`: {reason}")).hint(
            "try again; if it lasts, look at the server's security.log and at its LDAP or other provider",
        );
    }
    Error::usage(format!("{endpoint} refused the login of `{user}`: {reason}")).hint(
        "check the user name and password: NEO4J_USERNAME and NEO4J_PASSWORD, or GDS_USERNAME and GDS_PASSWORD \
         for --gds-uri. In gdsrun's env file a `$` needs single quotes, but `kubectl --from-env-file` and \
         `docker --env-file` take quotes for part of the value",
    )
}

/// The error for a server to which no connection could be opened.
pub fn unreachable(endpoint: &Endpoint, cause: impl Display) -> Error {
    let tls = if endpoint.is_encrypted() { "has TLS on" } else { "does not require TLS (bolt+s://)" };
    Error::later(format!("cannot reach {endpoint}: {cause}"))
        .hint(format!("check the address, and that the server is running and {tls}; `gdsrun server start` starts a local one"))
}

/// Whether the transaction needed more memory than the server allows, so that a smaller one may pass.
pub fn is_out_of_memory(error: &Error) -> bool {
    ["MemoryPoolOutOfMemoryError", "TransactionMemoryLimit", "TransactionOutOfMemoryError"]
        .iter()
        .any(|code| error.has_code(code))
}

/// Whether the account, or the database's access mode, does not allow the statement.
pub fn is_forbidden(error: &Error) -> bool {
    ["Forbidden", "ForbiddenOnReadOnlyDatabase", "WriteOnReadOnlyAccessDatabase"]
        .iter()
        .any(|code| error.has_code(code))
}

/// Whether a constraint forbids what the statement wrote.
pub fn is_violation(error: &Error) -> bool {
    error.has_code("ConstraintValidationFailed") || error.has_code("IndexEntryConflict")
}

/// Whether the transaction was rolled back for a reason that the same transaction may not meet again.
pub fn is_retryable(error: &Error) -> bool {
    // Two sessions that create one constraint at once make the second fail, even with IF NOT EXISTS.
    [
        "AuthorizationExpired",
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

/// Whether an error's message says that its transaction was terminated. The error's code does not show this:
/// it is that of the reason for terminating, or that of a procedure, which reports the termination as its own
/// failure.
pub fn tells_of_termination(message: &str) -> bool {
    message.contains("TerminatedException") || message.contains("has been terminated")
}

/// Translates an error that the server itself has sent.
fn refused(endpoint: &Endpoint, sent: Option<Sent>, code: &str, message: &str) -> Error {
    let name = code.rsplit('.').next().unwrap_or(code);
    let interrupted = name.starts_with("TransactionTimedOut")
        || ["Terminated", "LockClientStopped", "NotALeader", "TransactionMarkedAsFailed"].contains(&name)
        || tells_of_termination(message);
    // Neo4j classes an expired authorization as the client's error, but a new connection renews it.
    let is_transient = code.starts_with("Neo.TransientError") || name == "AuthorizationExpired";
    let kind = if interrupted || is_transient { Kind::Later } else { Kind::Failed };
    match (name, sent) {
        ("DatabaseNotFound", _) => Error::usage(format!("{endpoint}: {message}"))
            .hint("check NEO4J_DATABASE, or the tenant's `database`"),
        ("CredentialsExpired", _) => {
            Error::usage(format!("the password of `{}` at {endpoint} has expired", endpoint.username))
                .hint("log in with cypher-shell or Neo4j Browser, and set a new one")
        }
        ("NotALeader", _) => Error::new(kind, format!("{endpoint}: {message}")).hint(
            "after an election, try again. If it lasts, name the cluster with neo4j://; but under server-side \
             routing, the Helm chart's default, any member passes for the writer, so name the leader with \
             bolt://. A secondary with GDS goes in --gds-uri, with bolt:// too",
        ),
        (_, None) => Error::new(kind, format!("{endpoint}: {message}")),
        // This is how queries/runner/fence.cypher fails.
        (_, Some((statement, _))) if message.contains("gdsrun: another tenant: ") => {
            let tenant = message.split("gdsrun: another tenant: ").nth(1).and_then(|rest| rest.split('"').next());
            let tenant = tenant.unwrap_or_default();
            Error::usage(format!("{} would change a node of another tenant, `{tenant}`", statement.file())).hint(
                "add {{ in_tenant(\"n\") }} to the WHERE that finds each node n that it changes; if that is meant, add \
                 the line `// gdsrun: allow(other-tenants-nodes)`",
            )
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::Password;

    fn endpoint() -> Endpoint {
        Endpoint::new("localhost", "neo4j".into(), Password::new("secret".into())).unwrap()
    }

    fn login_status(reason: &str) -> u8 {
        translate(&endpoint(), None, neo4rs::Error::AuthenticationError(reason.into())).kind.exit_status()
    }

    #[test]
    fn a_login_is_worth_another_try_only_if_the_server_or_its_provider_failed() {
        for reason in [
            "An auth provider request timed out.",
            "An auth provider request failed.",
            "LDAP response timed out.",
            "LDAP connection refused.",
            "There are no available threads to serve this request at the moment.",
            "The stored authorization info has expired. Please reconnect.",
        ] {
            assert_eq!(login_status(reason), 75, "{reason}");
        }
        assert_eq!(login_status("The client is unauthorized due to authentication failure."), 2);
    }

    #[test]
    fn a_statement_is_worth_another_try_if_its_authorization_was_not_denied() {
        for (code, status) in [
            ("Neo.TransientError.Security.AuthProviderTimeout", 75),
            ("Neo.TransientError.Security.AuthProviderFailed", 75),
            ("Neo.ClientError.Security.AuthorizationExpired", 75),
            ("Neo.ClientError.Security.Forbidden", 1),
        ] {
            assert_eq!(refused(&endpoint(), None, code, "").kind.exit_status(), status, "{code}");
        }
    }

    #[test]
    fn a_member_that_is_not_the_leader_gets_a_hint_on_routing() {
        let error = refused(&endpoint(), None, "Neo.ClientError.Cluster.NotALeader", "No write operations");
        assert_eq!(error.kind, Kind::Later);
        assert!(error.hint.unwrap().contains("server-side routing"));
    }
}
