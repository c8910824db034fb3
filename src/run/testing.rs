//! Runs a job's tests on a region's pending result. A test is a read that must return no row.

use std::collections::BTreeSet;

use super::context::Context;
use super::job::Work;
use super::step::Step;
use crate::cypher::fields::{Holds, fields};
use crate::cypher::{self, Parameters, Query, Statement, Token, TokenKind, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::results::ChangeSet;
use crate::text;

const ROWS_A_BATCH: usize = 10_000;
/// A test that compares or adds up rows gets all of them in one statement, up to this many.
const MOST_ROWS_AT_ONCE: usize = 500_000;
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
    let figures = context.figures(|figures| figures.all());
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
    figures: &Parameters,
) -> Result<Violations> {
    let statement = &test.query.statement;
    // A region without nodes has only some of the figures.
    if !context.figures(|figures| figures.is_empty()) {
        check_fields(statement, "figures", Holds::Map, &figure_names(context, figures))?;
    }
    let query =
        test.query.clone().with_all(&context.run.parameters).with("figures", Value::Map(figures.clone()));
    let mut found = Violations::default();
    if !test.placeholders.contains_key("rows") {
        ask(context, &query, &mut found).await?;
        return Ok(found);
    }

    let is_by_row = judges_each_row_alone(statement);
    let mut columns = BTreeSet::new();
    let mut rows = work.rows(set).peekable();
    loop {
        let batch: Vec<_> =
            rows.by_ref().take(if is_by_row { ROWS_A_BATCH } else { MOST_ROWS_AT_ONCE }).collect();
        let is_last = rows.peek().is_none();
        if !is_by_row && !is_last {
            let most = text::count(MOST_ROWS_AT_ONCE);
            return Err(Error::usage(format!("{} needs all `$rows` at once, and there are more than {most}", statement.file()))
                .hint("take totals from `$figures`; a test that begins with UNWIND $rows and neither aggregates nor sorts takes any number"));
        }
        for row in &batch {
            if let Value::Map(row) = row {
                columns
                    .extend(row.keys().filter(|name| !columns.contains(*name)).cloned().collect::<Vec<_>>());
            }
        }
        ask(context, &query.clone().with_list("rows", batch), &mut found).await?;
        if is_last {
            break;
        }
    }
    if !columns.is_empty() {
        // One of several results may have no row tonight.
        if set.of_members().count() > 1 {
            columns.extend(set.of_members().flat_map(|delta| delta.shape.properties()));
        }
        check_fields(statement, "rows", Holds::ListOfMaps, &columns)?;
    }
    Ok(found)
}

/// The figures that the region has, and those that it has on other nights.
fn figure_names(context: &Context, figures: &Parameters) -> BTreeSet<String> {
    let job = &context.run.session.job;
    let mut names: BTreeSet<_> =
        figures.keys().cloned().chain(job.columns().iter().map(|&name| name.into())).collect();
    // A user's step gives figures only when it returns exactly one row.
    let reporting =
        context.steps().iter().filter(|step| step.declaration.returns.is_empty() && !step.declaration.writes);
    for step in reporting.filter(|_| job.abilities().is_users) {
        names.extend(cypher::columns(&cypher::code(step.query.statement.text())).into_iter().flatten());
    }
    names
}

/// Refuses a test that reads a field which `$parameter` does not have. That would be null, and so never wrong.
fn check_fields(
    statement: &Statement,
    parameter: &str,
    holds: Holds,
    known: &BTreeSet<String>,
) -> Result<()> {
    let code = cypher::code(statement.text());
    let Some((name, token)) =
        fields(&code, parameter, holds).into_iter().find(|(name, _)| !known.contains(name))
    else {
        return Ok(());
    };
    let error = Error::usage(format!("`${parameter}` has no `{name}`, so this test could never fail"))
        .hint(text::suggest(&name, known.iter().map(String::as_str)));
    Err(statement.blame(error, token.span.clone()))
}

/// Whether a test finds the same in batches of `$rows` as in all of them.
fn judges_each_row_alone(statement: &Statement) -> bool {
    const ACROSS_ROWS: [&str; 7] = ["DISTINCT", "ORDER", "SKIP", "OFFSET", "LIMIT", "UNION", "agg"];
    const AGGREGATES: [&str; 10] = [
        "avg",
        "collect",
        "count",
        "max",
        "min",
        "percentileCont",
        "percentileDisc",
        "stDev",
        "stDevP",
        "sum",
    ];
    let code = cypher::code(statement.text());
    let is_rows = |token: &Token| token.kind == TokenKind::Parameter && token.name() == "rows";
    let is_any = |token: &Token, words: &[&str]| words.iter().any(|word| token.is(word));
    let Some(start) = code.iter().position(is_rows) else { return true };
    let is_unwound = start > 0
        && code[start - 1].is("UNWIND")
        && code.get(start + 1).is_some_and(|next| next.is("AS"))
        && code[..start].iter().map(Token::nesting).sum::<i32>() == 0;
    let rest = &code[start + 1..];
    is_unwound
        && !rest.iter().any(|token| is_rows(token) || is_any(token, &ACROSS_ROWS))
        && !rest.windows(2).any(|two| is_any(&two[0], &AGGREGATES) && two[1].is("("))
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
