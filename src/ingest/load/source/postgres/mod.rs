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
use super::input::{self, Input};
use super::interface::Source;
use super::json_lines::JsonLines;
use super::json_types::{DATE, FLOAT, INTEGER, JsonColumn, LOCAL_DATE_TIME, TypingRule};
use crate::error::Result;
use crate::ingest::load::Options;
use crate::ingest::load::columns::SourceColumns;
use crate::ingest::load::types::{FURTHER_TYPES, Type};
use crate::text;

const NAME: &str = "the query's result";
const ROWS_A_FETCH: usize = 10_000;

/// A query's rows in a scratch file, with the names and types of their columns.
pub struct CopiedQuery {
    input: Input,
    columns: Vec<(String, JsonColumn)>,
}

impl CopiedQuery {
    pub fn open(mut self, options: &Options) -> Result<Box<dyn Source>> {
        let text = self.input.text().map_err(|cause| self.input.unreadable(cause))?;
        Ok(Box::new(JsonLines::open(self.input, text, self.columns, options)?))
    }
}

/// Runs `query` in a read-only transaction, and copies its rows to a scratch file.
pub async fn copy(options: &Options, query: &str, bar: &ProgressBar) -> Result<CopiedQuery> {
    let client = connect(&options.path.to_string_lossy()).await?;
    let query = query.trim_end().trim_end_matches(';');
    let begin = "BEGIN READ ONLY; SET LOCAL TIME ZONE 'UTC'; SET LOCAL extra_float_digits = 3; SET LOCAL cursor_tuple_fraction = 1";
    client.batch_execute(begin).await.map_err(translate)?;
    let described = client.prepare(query).await.map_err(|cause| blame(cause, query))?;
    let columns: Vec<_> =
        described.columns().iter().map(|column| (column.name().to_owned(), typed(column.type_()))).collect();

    let query = with_positions(query, described.columns(), options)?;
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
    Ok(CopiedQuery { input: Input::of_copy(NAME.into(), file), columns })
}

/// A PostgreSQL `point` is written `(longitude,latitude)`, which `--point` would read the other way round.
/// This wraps the query so that such a column comes as `POINT (longitude latitude)`, which has one meaning.
fn with_positions(query: &str, columns: &[tokio_postgres::Column], options: &Options) -> Result<String> {
    let names: Vec<_> = columns.iter().map(|column| column.name().to_owned()).collect();
    let named = SourceColumns::new(&names, &options.renames)?;
    let mut positions = Vec::new();
    for point in &options.points {
        if let [name] = &point.columns[..] {
            positions.push(named.find("--point", name)?);
        }
    }
    positions.retain(|&at| *columns[at].type_() == PgType::POINT);
    if positions.is_empty() {
        return Ok(query.into());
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
    Ok(format!("SELECT {} FROM (\n{query}\n) AS given ({aliases})", selected.join(", ")))
}

/// The types that a column of this PostgreSQL type may get.
fn typed(theirs: &PgType) -> JsonColumn {
    let scalars = |theirs: &PgType| match *theirs {
        PgType::NUMERIC => vec![INTEGER, FLOAT],
        PgType::INT2 | PgType::INT4 | PgType::INT8 => vec![INTEGER],
        PgType::FLOAT4 | PgType::FLOAT8 => vec![FLOAT],
        PgType::BOOL => vec![Type::Boolean],
        PgType::DATE => vec![DATE],
        PgType::TIME => vec![Type::LocalTime],
        PgType::TIMESTAMP => vec![LOCAL_DATE_TIME],
        PgType::TIMESTAMPTZ => vec![Type::DateTime],
        _ => vec![Type::Text],
    };
    match theirs.kind() {
        PgKind::Array(item) => {
            let holds_items = |list: &Type| matches!(list, Type::List(kind) if scalars(item).contains(kind));
            let rule = if *item == PgType::NUMERIC { TypingRule::Decimal } else { TypingRule::Open };
            JsonColumn::new(
                rule,
                FURTHER_TYPES.into_iter().map(|(_, list)| list).filter(holds_items).collect(),
            )
        }
        _ if [PgType::JSON, PgType::JSONB].contains(theirs) => {
            JsonColumn::new(TypingRule::Document, Vec::new())
        }
        _ if *theirs == PgType::NUMERIC => JsonColumn::new(TypingRule::Decimal, scalars(theirs)),
        _ => JsonColumn::new(TypingRule::Declared, scalars(theirs)),
    }
}
