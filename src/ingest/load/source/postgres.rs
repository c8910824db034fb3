//! A PostgreSQL query as a source. A cursor copies its rows to a scratch file as JSON Lines, so that the
//! transaction lasts as long as reading takes, and not as long as the load.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use futures_util::TryStreamExt;
use indicatif::ProgressBar;
use tokio_postgres::error::{DbError, ErrorPosition};
use tokio_postgres::types::{Kind as Shape, Type as Theirs};
use tokio_postgres::{Client, Config, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::json_lines::JsonLines;
use super::json_types::{Column, DATE, FLOAT, INTEGER, LOCAL_DATE_TIME, Rule};
use super::{Input, Source, input};
use crate::error::{Error, Kind, Result};
use crate::ingest::load::types::{FURTHER_TYPES, Type};
use crate::text;

const NAME: &str = "the query's result";
const ROWS_A_FETCH: usize = 10_000;
const CONNECT_WITHIN: Duration = Duration::from_secs(8);

pub fn is_url(source: &Path) -> bool {
    ["postgres://", "postgresql://"].iter().any(|scheme| source.to_string_lossy().starts_with(scheme))
}

pub struct Copied {
    input: Input,
    columns: Vec<(String, Column)>,
}

impl Copied {
    pub fn open(mut self) -> Result<Box<dyn Source>> {
        let text = self.input.text().map_err(|cause| self.input.unreadable(cause))?;
        Ok(Box::new(JsonLines::open(self.input, text, self.columns)?))
    }
}

pub async fn copy(url: &str, query: &str, bar: &ProgressBar) -> Result<Copied> {
    let (client, query) = (connect(url).await?, query.trim_end().trim_end_matches(';'));
    let begin = "BEGIN READ ONLY; SET LOCAL TIME ZONE 'UTC'; SET LOCAL extra_float_digits = 3; SET LOCAL cursor_tuple_fraction = 1";
    client.batch_execute(begin).await.map_err(translate)?;
    let described = client.prepare(query).await.map_err(|cause| blame(cause, query))?;
    let columns = Vec::from_iter(
        described.columns().iter().map(|column| (column.name().to_owned(), typed(column.type_()))),
    );

    let declare = format!(
        "DECLARE gdsrun NO SCROLL CURSOR FOR SELECT row_to_json(gdsrun.*) FROM (\n{query}\n) AS gdsrun"
    );
    client.execute(&declare, &[]).await.map_err(translate)?;
    let file = input::scratch_file()?;
    let full = |cause| Error::file("write in", &std::env::temp_dir(), cause).hint("set TMPDIR");
    let (mut out, mut rows) = (BufWriter::new(&file), 0);
    loop {
        let before = rows;
        let fetched =
            client.simple_query_raw(&format!("FETCH {ROWS_A_FETCH} FROM gdsrun")).await.map_err(translate)?;
        let mut fetched = std::pin::pin!(fetched);
        while let Some(message) = fetched.try_next().await.map_err(translate)? {
            if let SimpleQueryMessage::Row(row) = message {
                // A json column keeps the line breaks between its values.
                writeln!(out, "{}", row.get(0).unwrap_or_default().replace('\n', " ")).map_err(full)?;
                rows += 1;
            }
        }
        bar.set_message(format!("read {}", text::plural(rows, "row")));
        if rows - before < ROWS_A_FETCH {
            break;
        }
    }
    out.flush().map_err(full)?;
    drop(out);
    Ok(Copied { input: Input::of_copy(NAME.into(), file), columns })
}

fn typed(theirs: &Theirs) -> Column {
    let scalars = |theirs: &Theirs| match *theirs {
        Theirs::NUMERIC => vec![INTEGER, FLOAT],
        Theirs::INT2 | Theirs::INT4 | Theirs::INT8 => vec![INTEGER],
        Theirs::FLOAT4 | Theirs::FLOAT8 => vec![FLOAT],
        Theirs::BOOL => vec![Type::Boolean],
        Theirs::DATE => vec![DATE],
        Theirs::TIME => vec![Type::LocalTime],
        Theirs::TIMESTAMP => vec![LOCAL_DATE_TIME],
        Theirs::TIMESTAMPTZ => vec![Type::DateTime],
        _ => vec![Type::Text],
    };
    match theirs.kind() {
        Shape::Array(item) => {
            let holds_items = |list: &Type| matches!(list, Type::List(kind) if scalars(item).contains(kind));
            let rule = if *item == Theirs::NUMERIC { Rule::Decimal } else { Rule::Open };
            Column::new(rule, FURTHER_TYPES.into_iter().map(|(_, list)| list).filter(holds_items).collect())
        }
        _ if [Theirs::JSON, Theirs::JSONB].contains(theirs) => Column::new(Rule::Document, Vec::new()),
        _ if *theirs == Theirs::NUMERIC => Column::new(Rule::Decimal, scalars(theirs)),
        _ => Column::new(Rule::Declared, scalars(theirs)),
    }
}

async fn connect(url: &str) -> Result<Client> {
    // The driver knows only `require`, under which it verifies both the certificate and the host.
    let url =
        url.replace("sslmode=verify-full", "sslmode=require").replace("sslmode=verify-ca", "sslmode=require");
    let mut config: Config = url.parse().map_err(|cause| {
        Error::usage(format!("the PostgreSQL URL is unusable: {}", causes(&cause)))
            .hint("write it like postgres://user@host:5432/database?sslmode=require; PGSSLROOTCERT names an authority")
    })?;
    if config.get_password().is_some() {
        return Err(Error::usage("the PostgreSQL URL holds a password, which every user can see with ps")
            .hint("give it as PGPASSWORD"));
    }
    if let Ok(password) = std::env::var("PGPASSWORD") {
        config.password(password);
    }
    let connecting = config.application_name("gdsrun").connect(tls()?);
    let silent = |_| Error::later(format!("PostgreSQL gave no answer within {} s", CONNECT_WITHIN.as_secs()));
    let (client, connection) =
        tokio::time::timeout(CONNECT_WITHIN, connecting).await.map_err(silent)?.map_err(translate)?;
    tokio::spawn(connection);
    Ok(client)
}

fn tls() -> Result<MakeRustlsConnect> {
    let found = match std::env::var_os("PGSSLROOTCERT").filter(|file| file != "system") {
        Some(file) => {
            let found = rustls_native_certs::load_certs_from_paths(Some(file.as_ref()), None);
            found
                .errors
                .first()
                .map_or(Ok(()), |cause| Err(Error::usage(format!("PGSSLROOTCERT: {cause}"))))?;
            found
        }
        None => rustls_native_certs::load_native_certs(),
    };
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    #[allow(deprecated, reason = "it takes ring, the one provider that is compiled in")]
    let builder = rustls::ClientConfig::builder();
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

fn causes(error: &tokio_postgres::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    Vec::from_iter(chain.map(ToString::to_string)).join(": ")
}

fn translate(cause: tokio_postgres::Error) -> Error {
    let message = format!(
        "PostgreSQL: {}",
        cause.as_db_error().map_or_else(|| causes(&cause), |refusal| refusal.message().into())
    );
    match cause.code().map(|code| &code.code()[..2]) {
        Some("28") => Error::usage(message).hint("check the URL's user, and PGPASSWORD"),
        Some("3D" | "42" | "25" | "0A") => Error::usage(message),
        Some("08" | "40" | "53" | "57") => Error::later(message),
        Some(_) => Error::failed(message),
        None if message.contains("TLS") => Error::usage(message).hint(
            "name the authority of its certificate in PGSSLROOTCERT, or do without TLS: ?sslmode=disable",
        ),
        None if message.contains("configuration") => {
            Error::usage(message).hint("the URL needs a host, and the password is PGPASSWORD")
        }
        None => Error::new(Kind::Later, message),
    }
}

/// Points at the place in the query.
fn blame(cause: tokio_postgres::Error, query: &str) -> Error {
    let at = match cause.as_db_error().and_then(DbError::position) {
        Some(&ErrorPosition::Original(number)) => query.char_indices().nth(number.saturating_sub(1) as usize),
        _ => None,
    };
    at.into_iter().fold(translate(cause), |error, (at, _)| error.at("--query", query, at..at))
}
