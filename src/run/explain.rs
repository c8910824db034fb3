//! Has the server `EXPLAIN` a step, so that mistakes are found before anything runs.

use serde_json::json;

use super::step::Step;
use crate::cypher;
use crate::cypher::calls::{self, Call};
use crate::cypher::templates::{built_in, runner};
use crate::db::names::Name;
use crate::db::{Db, Explained};
use crate::error::{Error, Kind, Result};

/// Refuses a step that cannot be planned, writes without being declared to, lacks a column, or gives GDS an
/// unknown configuration key. For an edited step, returns the labels, types and properties that the planner
/// did not find in the database.
pub async fn explain(db: &Db, step: &Step) -> Result<Vec<Name>> {
    let statement = &step.query.statement;
    let explained = db.explain(&step.sample()).await;
    let Explained { writes, unknown } = match explained {
        Ok(explained) => explained,
        Err(error) if is_statement_error(&error) => return Err(Error { kind: Kind::Usage, ..error }),
        Err(error) => return Err(error),
    };
    if writes && step.declaration.is_test {
        let code = cypher::code(statement.text());
        let writing = ["SET", "MERGE", "CREATE", "DELETE", "REMOVE", "CALL"];
        let clause = writing.iter().find_map(|word| code.iter().find(|token| token.is(word)));
        let error =
            Error::usage("this test writes").hint("a test only reads, and returns the rows that are wrong");
        return Err(statement.blame(error, clause.map_or(0..0, |token| token.span.clone())));
    }
    if writes && !step.declaration.writes {
        return Err(Error::usage(format!("{} writes, but is not a writing step", statement.file())).hint(
            "a dry run would write too: move it to a writing step, which is `writes = true` in a job.toml",
        ));
    }
    if !step.is_users {
        return Ok(Vec::new());
    }
    let code = cypher::code(statement.text());
    if cypher::columns(&code).is_none() {
        columns_behind_a_star(db, step).await?;
    }
    for call in calls::gds_calls(&code).iter().filter(|call| call.is_algorithm()) {
        configuration(db, step, call).await?;
    }
    Ok(unknown)
}

fn is_statement_error(error: &Error) -> bool {
    error.code.as_deref().is_some_and(|code| code.starts_with("Neo.ClientError.Statement"))
        || error.has_code("ProcedureNotFound")
}

/// Checks the required columns of a statement whose text does not list them, as with `RETURN *`.
async fn columns_behind_a_star(db: &Db, step: &Step) -> Result<()> {
    let statement = &step.query.statement;
    for column in &step.declaration.returns {
        let probe = built_in("runner/has_column", json!({ "column": column }))?;
        let probe = probe.spliced("statement", statement.text()).query().with_all(&step.sample().parameters);
        if db.explain(&probe).await.is_err_and(|error| error.message.contains("not defined")) {
            return Err(step.declaration.lacks(statement, column, &[]));
        }
    }
    Ok(())
}

/// Checks the keys in a GDS call's configuration map. `EXPLAIN` does not look inside the map, but an estimate
/// does. The estimate's other errors concern the made-up graph that it runs on, and are ignored.
async fn configuration(db: &Db, step: &Step, call: &Call<'_>) -> Result<()> {
    let statement = &step.query.statement;
    let entries = call.configuration();
    if entries.is_empty() {
        return Ok(());
    }
    let Some(map) = call.arguments.get(1) else { return Ok(()) };
    let procedure = call.name.split('.').map(cypher::name).collect::<Vec<_>>().join(".");
    let probe = runner("try_configuration").statement.spliced("procedure", &procedure);
    let probe = probe.spliced("configuration", &statement.text()[calls::span(map)]);
    let Err(error) = db.read(&probe.query().with_all(&step.sample().parameters)).await else { return Ok(()) };
    let Some((_, complaint)) = error.message.split_once("Unexpected configuration key") else {
        return Ok(());
    };
    let complaint = complaint.trim_start_matches(['s', ':', ' ', '\n']);
    let named = entries.iter().find(|(key, _)| complaint.split([' ', ',', '\n']).next() == Some(&key.name()));
    let error = Error::usage(format!("{} has no such configuration key: {}", call.name, complaint.trim()));
    Err(statement.blame(error, named.map_or(calls::span(map), |(key, _)| key.span.clone())))
}
