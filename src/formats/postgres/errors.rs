//! PostgreSQL's errors, in gdsrun's terms.

use itertools::Itertools;
use tokio_postgres::error::{DbError, ErrorPosition};

use crate::error::{Error, Kind};

/// The error's message, followed by those of all its causes.
pub fn causes(error: &tokio_postgres::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).join(": ")
}

/// Turns the driver's error into one with an exit status, chiefly by the class of its SQLSTATE.
pub fn translate(cause: tokio_postgres::Error) -> Error {
    let message = format!(
        "PostgreSQL: {}",
        cause.as_db_error().map_or_else(|| causes(&cause), |refusal| refusal.message().into())
    );
    match cause.code().map(|code| &code.code()[..2]) {
        Some("28") => {
            Error::usage(message).hint("check the user, and the password in PGPASSWORD or ~/.pgpass")
        }
        Some("3D" | "42" | "25" | "0A") => Error::usage(message),
        Some("08" | "40" | "53" | "57") => Error::later(message),
        Some(_) => Error::failed(message),
        None if message.contains("does not support TLS") => {
            Error::usage(message).hint("turn on `ssl` in the server, or do without TLS: ?sslmode=disable")
        }
        None if message.contains("TLS") => Error::usage(message).hint(
            "name the authority of its certificate in PGSSLROOTCERT, or do without TLS: ?sslmode=disable",
        ),
        None if message.contains("configuration") => Error::usage(message)
            .hint("check the hosts and ports; a password goes in PGPASSWORD or ~/.pgpass"),
        None => Error::new(Kind::Later, message),
    }
}

/// Like `translate`, but also points at the place in `query` that the server names.
pub fn blame(cause: tokio_postgres::Error, query: &str) -> Error {
    let at = match cause.as_db_error().and_then(DbError::position) {
        Some(&ErrorPosition::Original(number)) => query.char_indices().nth(number.saturating_sub(1) as usize),
        _ => None,
    };
    let error = translate(cause);
    match at {
        Some((at, _)) => error.at("--query", query, at..at),
        None => error,
    }
}
