//! Finds the variables through which a statement's clauses change the graph.

use super::lexer::{Token, TokenKind};

const CLAUSES: [&str; 19] = [
    "CALL", "CREATE", "DELETE", "DETACH", "FINISH", "FOREACH", "INSERT", "LOAD", "MATCH", "MERGE",
    "NODETACH", "ON", "OPTIONAL", "REMOVE", "RETURN", "SET", "UNION", "UNWIND", "WITH",
];

/// What one clause changes.
#[derive(Debug, PartialEq)]
pub struct Write {
    /// The place in the statement's text at which another clause can look at the variables. That is before a clause
    /// that changes or deletes them, and after one whose pattern may bind them first.
    pub at: usize,
    pub variables: Vec<String>,
}

/// Lists the writing clauses of `code`, which must hold no comment tokens.
pub fn writes(code: &[Token]) -> Vec<Write> {
    let mut writes = Vec::new();
    for start in (0..code.len()).filter(|&at| is_clause(code, at)) {
        let is = |words: &[&str]| words.iter().any(|word| code[start].is(word));
        let follows = |back: usize, word: &str| start >= back && code[start - back].is(word);
        let mut end = end_of_clause(code, start);
        let body = &code[start + 1..end];
        let (at, variables) = if is(&["CREATE", "INSERT", "MERGE"]) && !follows(1, "ON") {
            // ON MATCH SET and ON CREATE SET belong to their MERGE.
            while code.get(end).is_some_and(|token| token.is("ON")) && end + 2 < code.len() {
                end = end_of_clause(code, end + 2);
            }
            (code[end - 1].span.end, in_patterns(body))
        } else if is(&["SET", "REMOVE", "DELETE"]) && !follows(2, "ON") {
            let first = start - usize::from(follows(1, "DETACH") || follows(1, "NODETACH"));
            (code[first].span.start, of_items(body))
        } else {
            continue;
        };
        if !variables.is_empty() {
            writes.push(Write { at, variables });
        }
    }
    writes.sort_by_key(|write| write.at);
    writes
}

/// Whether a keyword begins a clause here, and is not a name, as in `n.set`, `{delete: 1}` or `STARTS WITH`.
fn is_clause(code: &[Token], at: usize) -> bool {
    let is_name = at > 0
        && [".", ":", ",", "(", "=", "AS", "STARTS", "ENDS"].iter().any(|before| code[at - 1].is(before))
        || code.get(at + 1).is_some_and(|next| [":", ".", "=", ",", ")"].iter().any(|after| next.is(after)));
    !is_name && CLAUSES.iter().any(|word| code[at].is(word))
}

/// The place of the next clause, or of the bracket that closes around this one.
fn end_of_clause(code: &[Token], start: usize) -> usize {
    let mut depth = 0;
    let ends = |&at: &usize| {
        depth += code[at].nesting();
        depth < 0 || depth == 0 && (is_clause(code, at) || code[at].is(";"))
    };
    (start + 1..code.len()).find(ends).unwrap_or(code.len())
}

/// The tokens that lie in no bracket, and the opening brackets among them, by their places.
fn outermost(tokens: &[Token]) -> Vec<usize> {
    let mut depth = 0;
    let is_outermost = |&at: &usize| {
        depth += tokens[at].nesting();
        depth - tokens[at].nesting() == 0
    };
    (0..tokens.len()).filter(is_outermost).collect()
}

fn is_variable(token: &Token) -> bool {
    token.kind == TokenKind::Quoted || token.kind == TokenKind::Word && !token.is("CASE") && !token.is("IS")
}

/// The variable that each item begins with, as in `a.x = 1, b:Label`.
fn of_items(body: &[Token]) -> Vec<String> {
    let commas = outermost(body).into_iter().filter(|&at| body[at].is(","));
    let starts = [0].into_iter().chain(commas.map(|comma| comma + 1));
    let is_function = |at: usize| body.get(at + 1).is_some_and(|next| next.is("("));
    let variables = starts.filter(|&at| body.get(at).is_some_and(is_variable) && !is_function(at));
    distinct(variables.map(|at| body[at].name()))
}

/// The variable of each node, as in `(a)-[:KNOWS]->(b:Label)`.
fn in_patterns(body: &[Token]) -> Vec<String> {
    let nodes = outermost(body).into_iter().filter(|&at| body[at].is("("));
    distinct(nodes.filter_map(|at| body.get(at + 1)).filter(|token| is_variable(token)).map(Token::name))
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    itertools::Itertools::unique(names).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cypher::code;

    /// The statement with each write's variables in angle brackets at its place.
    fn marked(text: &str) -> String {
        let mut marked = text.to_owned();
        for Write { at, variables } in writes(&code(text)).into_iter().rev() {
            marked.insert_str(at, &format!("«{}»", variables.join(" ")));
        }
        marked
    }

    #[test]
    fn each_clause_that_writes_is_found_with_its_variables() {
        for expected in [
            "MATCH (a), (b) «a b»SET a.x = f(b, c), b:L, a += {set: 1, y: 2} RETURN a.delete",
            "MATCH (a)-[r]->() «r a»DETACH DELETE r, a",
            "MERGE (a:L {id: f(b)})-[:T]->(`c d`) ON CREATE SET a.x = 1 ON MATCH SET a.y = 2«a c d» «a»REMOVE a.z",
            "FOREACH (n IN list | «n»SET n.x = n.y STARTS WITH 'a') CALL (m) { CREATE (m)-[:T]->(:L)«m» } RETURN 1",
            "MATCH (n:Set) WHERE n.create = 'SET n.x' RETURN n AS remove // DELETE n",
        ] {
            let parts = expected.split(['«', '»']).step_by(2);
            assert_eq!(marked(&parts.collect::<String>()), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn any_text_gives_places_within_it(text in "(SET |MERGE |ON |DETACH |DELETE |a|[(),.{} ]){0,12}") {
            prop_assert!(writes(&code(&text)).iter().all(|write| write.at <= text.len()));
        }
    }
}
