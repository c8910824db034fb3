//! What a build asks of a source's rows before any is written: that they are fresh, and that they pass its tests.

use std::sync::Arc;

use chrono::{DateTime, FixedOffset, TimeDelta, Utc};
use futures_util::TryStreamExt;

use crate::cypher::fields::Holds;
use crate::cypher::{Parameters, Statement, Value};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::formats::names::same_name;
use crate::ingest::load::{BATCH_SIZE, Extent, Reader};
use crate::project::Project;
use crate::run::testing::{self, Exam, Verdict};
use crate::run::tests_in;
use crate::text::{self, shown};

pub struct Inspection {
    /// A column of times, and how old its newest may be.
    fresh: Option<(String, TimeDelta)>,
    /// Each test's name and statement.
    tests: Vec<(String, Statement)>,
    /// The id of the tenant of all rows, or null.
    tenant: Value,
}

impl Inspection {
    /// Reads and checks the settings and the tests of the source `name`.
    pub fn of(project: &Project, name: &str) -> Result<Self> {
        let source = &project.config.sources[name];
        let mut fresh = None;
        if let Some(own) = &source.fresh {
            let within = humantime::parse_duration(&own.within)
                .ok()
                .and_then(|within| TimeDelta::from_std(within).ok());
            let wrong = || {
                Error::usage(format!("{} is not a length of time", shown(&own.within)))
                    .hint("write it like \"36h\" or \"2 days\"")
            };
            fresh = Some((
                own.column.clone(),
                within.ok_or_else(|| project.blame(&["sources", name, "fresh", "within"], wrong()))?,
            ));
        }
        let mut tests = Vec::new();
        for test in tests_in(project, name) {
            tests.push((
                test.name.trim_start_matches("tests/").to_owned(),
                test.render_for_source(project, name)?,
            ));
        }
        let tenant = source.tenant.as_deref().map(|name| project.tenant(Some(name))).transpose()?;
        Ok(Self { fresh, tests, tenant: tenant.map(|tenant| tenant.id).into() })
    }

    /// Whether there is nothing to ask. Otherwise even an unchanged source is read, since time has passed.
    pub fn is_empty(&self) -> bool {
        self.fresh.is_none() && self.tests.is_empty()
    }

    /// Returns each test's outcome, or fails if the rows are stale or a test fails.
    pub async fn run(&self, db: &Db, reader: &Arc<Reader>, now: DateTime<FixedOffset>) -> Result<Vec<Value>> {
        if let Some((column, within)) = &self.fresh {
            check_freshness(reader, column, *within, now.to_utc())
                .await
                .map_err(|error| error.within(&reader.name))?;
        }
        let names: Vec<_> = reader.mapping.properties().into_iter().map(|property| property.name).collect();
        let figures = Parameters::from([
            ("rows".into(), reader.all_rows.into()),
            ("repeated".into(), reader.repeated.into()),
        ]);
        let (mut outcomes, mut failures) = (Vec::new(), Vec::new());
        for (name, statement) in &self.tests {
            testing::check_fields(statement, "figures", Holds::Map, &figures.keys().cloned().collect())?;
            let query = statement
                .query()
                .with("figures", Value::Map(figures.clone()))
                .with("now", Value::DateTime(now));
            let mut exam = Exam::new(db, query.with("tenant", &self.tenant));
            let mut batches = exam.takes_rows().then(|| reader.batches(Extent::All, BATCH_SIZE));
            while let Some(batches) = &mut batches
                && let Some(rows) = batches.try_next().await?
            {
                for row in rows {
                    exam.see(Value::Map(names.iter().cloned().zip(row.values).collect())).await?;
                }
            }
            let Verdict { outcome, complaint } = exam.finish(name, Vec::new()).await?;
            match complaint {
                Some((message, true)) => failures.push(message),
                Some((message, false)) => tracing::warn!("{message}"),
                None => {}
            }
            outcomes.push(outcome);
        }
        testing::refuse(&failures).map(|()| outcomes)
    }
}

async fn check_freshness(
    reader: &Arc<Reader>,
    column: &str,
    within: TimeDelta,
    now: DateTime<Utc>,
) -> Result<()> {
    let properties = reader.mapping.properties();
    let Some(field) = properties
        .iter()
        .position(|property| same_name(&property.name, column) || same_name(&property.column, column))
    else {
        return Err(Error::usage(format!("`fresh` names the column {}, which is not loaded", shown(column)))
            .hint(text::suggest(column, properties.iter().map(|property| property.name.as_str()))));
    };
    let (mut newest, mut is_any_ahead) = (None, false);
    let mut batches = reader.batches(Extent::All, BATCH_SIZE);
    while let Some(rows) = batches.try_next().await? {
        for row in rows.iter().filter(|row| row.values[field] != Value::Null) {
            let Some(time) = instant(&row.values[field]) else {
                return Err(Error::usage(format!(
                    "`fresh` needs dates or times, and {} is {}",
                    shown(column),
                    properties[field].kind
                ))
                .hint("correct its cells, or set its type under `type`"));
            };
            // One slip of a year must not make a feed fresh for ever. The two days allow for zones, and for a whole day.
            let is_ahead = time - now - TimeDelta::days(2) > within;
            is_any_ahead |= is_ahead;
            newest = newest.max(Some(time).filter(|_| !is_ahead));
        }
    }
    let found = match newest {
        Some(newest) if now - newest <= within => return Ok(()),
        Some(newest) => format!("its newest {} is {}", shown(column), newest.format("%F %R UTC")),
        None => format!("no row has a {}", shown(column)),
    };
    let within = humantime::format_duration(within.to_std().unwrap_or_default());
    let ahead = if is_any_ahead { "; times that lie far ahead do not count" } else { "" };
    Err(Error::failed(format!(
        "nothing is loaded, since it is stale: {found}, and `fresh` wants one within {within} of {}{ahead}",
        now.format("%F %R UTC")
    ))
    .hint("has the export stopped? For an earlier night, pass --as-of"))
}

/// The instant of a time. One without a zone is taken to be in UTC, and a date stands for its end.
fn instant(value: &Value) -> Option<DateTime<Utc>> {
    match value {
        Value::DateTime(time) => Some(time.to_utc()),
        Value::LocalDateTime(time) => Some(time.and_utc()),
        Value::Date(date) => Some(date.and_hms_opt(23, 59, 59)?.and_utc()),
        Value::Opaque(zoned) => match zoned.fields[..] {
            [Value::Text(ref kind), Value::Integer(seconds), ..] if kind == "zoned" => {
                DateTime::from_timestamp(seconds, 0)
            }
            _ => None,
        },
        _ => None,
    }
}
