//! Runs a job's tests on a region's pending result, and a source's on its rows. A test is a read that must return no row.

use std::collections::BTreeSet;

use super::context::Context;
use super::job::Work;
use crate::cypher::fields::{Holds, fields};
use crate::cypher::{self, Parameters, Query, Statement, Token, TokenKind, Value};
use crate::db::{Db, Row};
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

/// What a test has come to.
pub struct Verdict {
    /// The test's entry in the report.
    pub outcome: Value,
    /// What to say, if it has returned rows, and whether that fails the test or only warns.
    pub complaint: Option<(String, bool)>,
}

/// Runs every test. Fails if a test returns a row, unless that test is marked as a warning.
pub async fn run(context: &Context, work: &dyn Work, set: &ChangeSet) -> Result<()> {
    let figures = context.figures(|figures| figures.all());
    let mut failures = Vec::new();
    for test in &context.tests {
        context.step("tests");
        let statement = &test.query.statement;
        // A region without nodes has only some of the figures.
        if !context.figures(|figures| figures.is_empty()) {
            check_fields(statement, "figures", Holds::Map, &figure_names(context, &figures))?;
        }
        let query =
            test.query.clone().with_all(&context.run.parameters).with("figures", Value::Map(figures.clone()));
        let mut exam = Exam::new(&context.data, query);
        if exam.takes_rows() {
            for row in work.rows(set) {
                exam.see(row).await?;
            }
        }
        // One of several results may have no row tonight.
        let of_others = set
            .of_members()
            .filter(|_| set.of_members().count() > 1)
            .flat_map(|delta| delta.shape.properties());
        let of_others = of_others.collect();
        let Verdict { outcome, complaint } =
            exam.finish(test.declaration.name.trim_start_matches("tests/"), of_others).await?;
        match complaint {
            Some((message, true)) => failures.push(message),
            Some((message, false)) => context.warn(message),
            None => {}
        }
        context.figures(|figures| figures.tests.push(outcome));
    }
    refuse(&failures)
}

/// Fails if any test has failed.
pub fn refuse(failures: &[String]) -> Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    Err(Error::failed(format!("nothing is written, since {}", failures.join("\nand ")))
        .hint("mend the data or the test; a line `// gdsrun: warn` in a test makes it a warning"))
}

/// One test under way, which is given its rows one by one.
pub struct Exam<'a> {
    db: &'a Db,
    query: Query,
    is_by_row: bool,
    batch: Vec<Value>,
    /// The fields that the rows have had.
    columns: BTreeSet<String>,
    found: Violations,
}

impl<'a> Exam<'a> {
    pub fn new(db: &'a Db, query: Query) -> Self {
        let is_by_row = judges_each_row_alone(&query.statement);
        Self {
            db,
            query,
            is_by_row,
            batch: Vec::new(),
            columns: BTreeSet::new(),
            found: Violations::default(),
        }
    }

    pub fn takes_rows(&self) -> bool {
        self.query.statement.parameters().iter().any(|name| name == "rows")
    }

    pub async fn see(&mut self, row: Value) -> Result<()> {
        if self.is_by_row && self.batch.len() == ROWS_A_BATCH {
            self.ask().await?;
        } else if self.batch.len() == MOST_ROWS_AT_ONCE {
            let most = text::count(MOST_ROWS_AT_ONCE);
            return Err(Error::usage(format!("{} needs all `$rows` at once, and there are more than {most}", self.query.statement.file()))
                .hint("take totals from `$figures`; a test that begins with UNWIND $rows and neither aggregates nor sorts takes any number"));
        }
        if let Value::Map(row) = &row
            && row.keys().any(|name| !self.columns.contains(name))
        {
            self.columns.extend(row.keys().cloned());
        }
        self.batch.push(row);
        Ok(())
    }

    async fn ask(&mut self) -> Result<()> {
        let query = self.query.clone().with_list("rows", std::mem::take(&mut self.batch));
        let take = |row: Row| {
            self.found.count += 1;
            if self.found.first.len() < ROWS_SHOWN {
                self.found.first.push(Value::Map(row.values()?));
            }
            Ok(())
        };
        self.db.each(&query, take).await
    }

    /// Ends the test called `name`. `further` are fields that rows may have, though none has had them.
    pub async fn finish(mut self, name: &str, further: Vec<String>) -> Result<Verdict> {
        self.ask().await?;
        let (statement, found) = (&self.query.statement, self.found);
        if !self.columns.is_empty() {
            self.columns.extend(further);
            check_fields(statement, "rows", Holds::ListOfMaps, &self.columns)?;
        }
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
        let complaint = (found.count > 0).then_some((message, status == "failed"));
        let outcome = [
            ("name", name.into()),
            ("status", status.into()),
            ("rows", found.count.into()),
            ("first_rows", Value::List(found.first)),
        ];
        Ok(Verdict { outcome: Value::map(outcome), complaint })
    }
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
pub fn check_fields(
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
