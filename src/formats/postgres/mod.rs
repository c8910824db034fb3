//! A PostgreSQL query as a source. A cursor copies its rows to a scratch file as JSON Lines, so that the
//! transaction lasts as long as reading takes, and not as long as the load.

mod connect;
mod errors;
mod password_file;
mod settings;

use std::io::{BufWriter, Write};

use futures_util::TryStreamExt;
use indicatif::ProgressBar;
use itertools::Itertools;
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::{Kind as PgKind, Type as PgType};

use self::connect::connect;
use self::errors::{blame, translate};
use super::cell::Cell;
use super::dataset::Dataset;
use super::format::Format;
use super::input::{self, Input};
use super::names::same_name;
use super::table::{Column, Record, Table, Take};
use super::values::types::{DATE, FLOAT, INTEGER, LOCAL_DATE_TIME, Type};
use super::{faults, json};
use crate::error::Result;
use crate::text;

const NAME: &str = "the query's result";
const ROWS_A_FETCH: usize = 10_000;

/// A query's rows in a scratch file.
struct CopiedQuery {
    input: Input,
    columns: Vec<Column>,
    /// Whether each column is of JSON, in which a string keeps its quotes.
    are_documents: Vec<bool>,
}

impl Table for CopiedQuery {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn read(&self, take: Take) -> Result<()> {
        json::each_line(NAME, self.input.text(None)?, false, &mut |line, row| {
            let members = json::members(row).map_err(|error| faults::place(error, NAME, line))?;
            let cells =
                members.iter().zip(&self.are_documents).map(|((_, value), is_document)| match value.get() {
                    json if *is_document && json != "null" => Cell::Json(json.into()),
                    json => Cell::of_json(json),
                });
            take(Record::new(line, cells.collect()))
        })
    }
}

/// Runs `query` in a read-only transaction, and copies its rows to a scratch file.
pub async fn copy(url: &str, query: &str, format: &Format, bar: &ProgressBar) -> Result<Dataset> {
    format.warn_of_idle_flags("a query", &[]);
    let client = connect(url).await?;
    let query = query.trim_end().trim_end_matches(';');
    let begin = "BEGIN READ ONLY; SET LOCAL TIME ZONE 'UTC'; SET LOCAL extra_float_digits = 3; SET LOCAL cursor_tuple_fraction = 1";
    client.batch_execute(begin).await.map_err(translate)?;
    let described = client.prepare(query).await.map_err(|cause| blame(cause, query))?;
    let columns = described.columns().iter().map(|column| typed(column.name(), column.type_())).collect();
    let are_documents = described
        .columns()
        .iter()
        .map(|column| [PgType::JSON, PgType::JSONB].contains(column.type_()))
        .collect();

    let query = with_positions(query, described.columns(), &format.wanted.positions);
    let declare = format!(
        "DECLARE gdsrun NO SCROLL CURSOR FOR SELECT row_to_json(gdsrun.*) FROM (\n{query}\n) AS gdsrun"
    );
    client.execute(&declare, &[]).await.map_err(translate)?;
    let file = input::scratch_file()?;
    let mut out = BufWriter::new(&file);
    let mut rows = 0;
    loop {
        let before = rows;
        let fetched =
            client.simple_query_raw(&format!("FETCH {ROWS_A_FETCH} FROM gdsrun")).await.map_err(translate)?;
        let mut fetched = std::pin::pin!(fetched);
        while let Some(message) = fetched.try_next().await.map_err(translate)? {
            if let SimpleQueryMessage::Row(row) = message {
                // A json column keeps the line breaks between its values.
                writeln!(out, "{}", row.get(0).unwrap_or_default().replace('\n', " "))
                    .map_err(input::scratch_is_full)?;
                rows += 1;
            }
        }
        bar.set_message(format!("read {}", text::plural(rows, "row")));
        if rows - before < ROWS_A_FETCH {
            break;
        }
    }
    out.flush().map_err(input::scratch_is_full)?;
    drop(out);
    let copied = CopiedQuery { input: Input::of_copy(NAME, file), columns, are_documents };
    Dataset::of_table(NAME, None, Box::new(copied), format)
}

/// A PostgreSQL `point` is written `(longitude,latitude)`, which `--point` would read the other way round.
/// This wraps the query so that such a column comes as `POINT (longitude latitude)`, which has one meaning.
fn with_positions(query: &str, columns: &[tokio_postgres::Column], wanted: &[String]) -> String {
    let names: Vec<_> = columns.iter().map(|column| column.name()).collect();
    let is_wanted =
        |at: usize| wanted.iter().any(|name| same_name(name, names[at]) || *name == format!("#{}", at + 1));
    let positions: Vec<_> =
        (0..names.len()).filter(|&at| *columns[at].type_() == PgType::POINT && is_wanted(at)).collect();
    if positions.is_empty() {
        return query.into();
    }
    let mut selected = names.iter().enumerate().map(|(at, name)| {
        let value = if positions.contains(&at) {
            format!("'POINT (' || c{at}[0] || ' ' || c{at}[1] || ')'")
        } else {
            format!("c{at}")
        };
        format!("{value} AS \"{}\"", name.replace('"', "\"\""))
    });
    let aliases = (0..names.len()).map(|at| format!("c{at}")).join(", ");
    format!("SELECT {} FROM (\n{query}\n) AS given ({aliases})", selected.join(", "))
}

/// The column for one of this PostgreSQL type. The cells decide whether a `numeric` is an integer, a float or text.
fn typed(name: &str, theirs: &PgType) -> Column {
    let (item, is_list) =
        if let PgKind::Array(item) = theirs.kind() { (item, true) } else { (theirs, false) };
    let kind = match *item {
        PgType::NUMERIC => return Column { is_decimal: true, ..Column::named(name) },
        PgType::INT2 | PgType::INT4 | PgType::INT8 => INTEGER,
        PgType::FLOAT4 | PgType::FLOAT8 => FLOAT,
        PgType::BOOL => Type::Boolean,
        PgType::DATE => DATE,
        PgType::TIME => Type::LocalTime,
        PgType::TIMESTAMP => LOCAL_DATE_TIME,
        PgType::TIMESTAMPTZ => Type::DateTime,
        _ => Type::Text,
    };
    Column::declared(name, if is_list { kind.list() } else { Some(kind) })
}
