//! Runs a job's tests on a region's pending result. A test is a read that must return no row.

use super::context::Context;
use super::job::Work;
use super::step::Step;
use crate::cypher::{Query, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::results::ChangeSet;
use crate::text;

const ROWS_A_BATCH: usize = 10_000;
const ROWS_SHOWN: usize = 5;
const WIDEST_ROW: usize = 200;

/// The rows that a test has returned.
#[derive(Default)]
struct Violations {
    count: u64,
    first: Vec<Value>,
}

/// Runs every test. Fails if a test returns a row, unless that test is marked as a warning.
pub async fn run(context: &Context, work: &dyn Work, set: &ChangeSet) -> Result<()> {
    let figures = Value::Map(context.figures(|figures| figures.all()));
    let mut failures = Vec::new();
    for test in &context.tests {
        context.step("tests");
        let statement = &test.query.statement;
        let name = test.declaration.name.trim_start_matches("tests/");
        let found = find(context, work, set, test, &figures).await?;
        let status = match found.count {
            0 => "passed",
            _ if statement.only_warns() => "warned",
            _ => "failed",
        };
        let shown = found
            .first
            .iter()
            .map(|row| console::truncate_str(&row.to_string(), WIDEST_ROW, "…").into_owned());
        let shown: String = shown.map(|row| format!("\n  {row}")).collect();
        let more = if found.count > ROWS_SHOWN as u64 { "\n  …" } else { "" };
        let rows = text::plural(found.count, "row");
        let message = format!("the test `{name}` in {} returns {rows}:{shown}{more}", statement.file());
        match status {
            "warned" => context.warn(message),
            "failed" => failures.push(message),
            _ => {}
        }
        let outcome = Value::map([
            ("name", name.into()),
            ("status", status.into()),
            ("rows", found.count.into()),
            ("first_rows", Value::List(found.first)),
        ]);
        context.figures(|figures| figures.tests.push(outcome));
    }
    if failures.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!("nothing is written, since {}", failures.join("\nand ")))
        .hint("mend the data, the job or the test; a line `// gdsrun: warn` in a test makes it a warning"))
}

async fn find(
    context: &Context,
    work: &dyn Work,
    set: &ChangeSet,
    test: &Step,
    figures: &Value,
) -> Result<Violations> {
    let query = test.query.clone().with_all(&context.run.parameters).with("figures", figures);
    let mut found = Violations::default();
    if !test.placeholders.contains_key("rows") {
        ask(context, &query, &mut found).await?;
        return Ok(found);
    }
    let mut rows = work.rows(set).peekable();
    loop {
        let batch = query.clone().with_list("rows", rows.by_ref().take(ROWS_A_BATCH));
        ask(context, &batch, &mut found).await?;
        if rows.peek().is_none() {
            return Ok(found);
        }
    }
}

async fn ask(context: &Context, query: &Query, found: &mut Violations) -> Result<()> {
    let take = |row: Row| {
        found.count += 1;
        if found.first.len() < ROWS_SHOWN {
            found.first.push(Value::Map(row.values()?));
        }
        Ok(())
    };
    context.data.each(query, take).await
}
