//! Makes sure that a user's job does not compute on other tenants' nodes, by looking at the nodes of its graphs.

use crate::coordination;
use crate::cypher::calls::{self, Call};
use crate::cypher::{self, Parameters, Statement, TokenKind};
use crate::error::{Error, Result};
use crate::run::step::Step;
use crate::run::{Context, OTHER_TENANTS_NODES};

/// Refuses a step that could use a graph and leave nothing to look at, because it also writes or drops that graph.
pub fn check_order(step: &Step) -> Result<()> {
    let statement = &step.query.statement;
    let code = cypher::code(statement.text());
    let calls = calls::gds_calls(&code);
    let Some(projection) = calls.iter().find(|call| call.projects()).filter(|_| can_see_tenants(statement))
    else {
        return Ok(());
    };
    if !step.declaration.writes
        && !calls.iter().any(|call| call.drops_graph() && call.span.start > projection.span.start)
    {
        return Ok(());
    }
    let error = Error::usage(
        "this step projects a graph and also writes or drops, so nobody can check whose nodes it has",
    )
    .hint("give the projection a step of its own");
    Err(statement.blame(error, projection.span.clone()))
}

/// Looks for other tenants' nodes in the job's graphs, if `statement` has just made one.
///
/// `graphs` maps each graph parameter to the graph's name in the GDS catalog.
pub async fn check(context: &Context, statement: &Statement, graphs: &Parameters) -> Result<()> {
    let code = cypher::code(statement.text());
    let calls = calls::gds_calls(&code);
    // A graph that is made from another has the nodes of one of the job's projections.
    let has_stored_nodes = if calls.iter().any(Call::projects) {
        can_see_tenants(statement)
    } else {
        calls.iter().any(Call::creates_graph)
            && context.steps().iter().any(|step| can_see_tenants(&step.query.statement))
    };
    if !context.has_tenants() || !has_stored_nodes {
        return Ok(());
    }
    let is_used = |name: &str| context.steps().iter().any(|step| computes_on(&step.query.statement, name));
    let used: Vec<_> = graphs
        .iter()
        .filter(|(name, _)| statement.uses(name) && is_used(name))
        .map(|(_, graph)| graph.plain())
        .collect();
    for graph in coordination::graphs(&context.gds).await? {
        if used.iter().any(|prefix| graph.name.starts_with(prefix))
            && let Some(others) = context.owners_of_graph(&graph.name).await?.of_other_tenants()
        {
            return Err(Error::usage(format!("{} projects {others}", statement.file())).hint(format!(
                "project with MATCH, and add {{{{ in_tenant(\"n\") }}}} for each node n that has a tenant; if the job \
                 is meant to see all tenants, or its graph's nodes are numbers of your own, add the line \
                 `// gdsrun: allow({OTHER_TENANTS_NODES})`"
            )));
        }
    }
    Ok(())
}

/// Whether a statement projects a graph that may hold stored nodes, and is not allowed all tenants' nodes. A graph that
/// is made from nothing but constants has plain numbers, which would be mistaken for the ids of stored nodes.
fn can_see_tenants(statement: &Statement) -> bool {
    let code = cypher::code(statement.text());
    let calls = calls::gds_calls(&code);
    let reads = statement.uses("rows")
        || code.iter().any(|token| ["MATCH", "CALL", "|"].iter().any(|word| token.is(word)));
    reads && calls.iter().any(Call::projects) && !statement.allows(OTHER_TENANTS_NODES)
}

/// Whether a statement does more with a graph than to make it, filter it into another, or drop it.
fn computes_on(statement: &Statement, parameter: &str) -> bool {
    let code = cypher::code(statement.text());
    let count = |tokens: &[cypher::Token]| {
        tokens.iter().filter(|token| token.kind == TokenKind::Parameter && token.name() == parameter).count()
    };
    let calls = calls::gds_calls(&code);
    let handling = calls.iter().filter(|call| call.creates_graph() || call.drops_graph());
    count(&code)
        > handling.flat_map(|call| call.arguments.iter().take(2)).map(|argument| count(argument)).sum()
}
