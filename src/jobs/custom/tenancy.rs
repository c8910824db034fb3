//! Makes sure that a user's job has not computed on other tenants' nodes, before it writes what it found.

use crate::coordination;
use crate::cypher::calls::{self, Call};
use crate::cypher::{self, Parameters, Statement, Token, TokenKind};
use crate::error::{Error, Result};
use crate::project::manifest::{Manifest, step_name};
use crate::run::Context;

/// The code that a projecting step names in `// gdsrun: allow(...)` to turn this check off.
pub const CODE: &str = "other-tenants-nodes";

/// Looks for other tenants' nodes in the graphs that the job computed on. Finding any is an error if the job
/// stores a result or its writes could reach other tenants, and otherwise a warning.
///
/// `graphs` maps each graph parameter to the graph's name in the GDS catalog.
pub async fn check(context: &Context, manifest: &Manifest, graphs: &Parameters) -> Result<()> {
    let statement = |file: &str| context.query(step_name(file)).statement;
    let statements: Vec<_> = manifest.steps.iter().map(|step| statement(&step.file)).collect();
    let projecting: Vec<_> =
        statements.iter().filter(|statement| !projections(statement).is_empty()).collect();
    // A graph of plain numbers has no tenants, and its ids would be mistaken for those of stored nodes.
    let are_stored_nodes =
        projecting.iter().all(|statement| projections(statement).iter().all(|&is_stored| is_stored));
    let is_allowed = projecting.iter().any(|statement| statement.allows(CODE));
    if !context.has_tenants() || !are_stored_nodes || is_allowed {
        return Ok(());
    }
    let Some(projection) = projecting.first() else { return Ok(()) };

    // A graph that was only filtered, and never computed on, may hold anything.
    let computed_on = statements.iter().flat_map(graphs_computed_on).filter_map(|name| graphs.get(&name));
    let prefixes: Vec<_> = computed_on.map(|name| name.plain()).collect();
    for graph in coordination::graphs(&context.gds).await? {
        if !prefixes.iter().any(|prefix| graph.name.starts_with(prefix)) {
            continue;
        }
        let Some(others) = context.owners_of_graph(&graph.name).await?.of_other_tenants() else { continue };
        let error = Error::usage(format!("{} projects {others}", projection.file())).hint(format!(
            "project with MATCH, and add {{{{ in_tenant(\"n\") }}}} for each node n that has a tenant; \
             if the job is meant to see all tenants, add the line `// gdsrun: allow({CODE})`"
        ));
        let writing = manifest.steps.iter().filter(|step| step.writes);
        if !manifest.results.is_empty()
            || writing.map(|step| statement(&step.file)).any(|step| can_reach_other_tenants(&step))
        {
            return Err(error);
        }
        context.warn(error.to_string());
    }
    Ok(())
}

/// Returns, for each projection in a statement, whether its nodes are nodes of the database, as opposed to
/// plain numbers or generated ones.
fn projections(statement: &Statement) -> Vec<bool> {
    let code = cypher::code(statement.text());
    let is_matched = |variable: &Token| {
        let is_end = |token: &Token| [":", ")", "{", "WHERE"].iter().any(|end| token.is(end));
        let is_pattern = |four: &[Token]| {
            let is_function = four[0].kind == TokenKind::Word && !four[0].is("MATCH");
            !is_function && four[1].is("(") && four[2].text == variable.text && is_end(&four[3])
        };
        code.windows(4).any(is_pattern)
    };
    let is_stored = |call: &Call| match call.arguments.get(1) {
        Some([variable]) if !call.is_procedure => is_matched(variable),
        Some([id, _, variable, _]) if id.is("id") => is_matched(variable),
        _ => call.is_procedure && !call.name.to_lowercase().ends_with("generate"),
    };
    let is_projection =
        |call: &&Call| ["project", "generate"].iter().any(|word| call.name.to_lowercase().contains(word));
    calls::gds_calls(&code)
        .iter()
        .filter(|call| call.creates_graph())
        .filter(is_projection)
        .map(is_stored)
        .collect()
}

/// The parameters that name the graphs on which the statement runs an algorithm.
fn graphs_computed_on(statement: &Statement) -> Vec<String> {
    let code = cypher::code(statement.text());
    let algorithms = calls::gds_calls(&code).into_iter().filter(Call::is_algorithm);
    algorithms.filter_map(|call| Some(call.arguments.first()?.first()?.name())).collect()
}

/// Whether a writing step could change another tenant's data. Only a step that uses `$tenant` and does no
/// more than set properties is taken to be safe.
fn can_reach_other_tenants(step: &Statement) -> bool {
    let code = cypher::code(step.text());
    !step.uses("tenant")
        || code.iter().any(|token| token.is("MERGE") || token.is("CREATE"))
        || calls::gds_calls(&code).iter().any(Call::writes_back)
}
