//! Makes sure that a batched step reads only columns that the step before it returns.
//!
//! Cypher takes a missing `row.x` for null, so such a step would match nothing, or erase what it should write.

use crate::cypher::{self, Statement, Token, TokenKind};
use crate::error::{Error, Result};
use crate::project::manifest::{Manifest, step_name};
use crate::run::step::Step;
use crate::text;

/// The columns of `$rows` in a first step, which takes its rows from the selection.
const SELECTION_COLUMNS: [&str; 4] = ["node", "key", "latitude", "longitude"];

/// Checks every batched step against the text of the step before it. After a `RETURN *` the text does not
/// tell the columns, so those are checked at run time, from the rows themselves.
pub fn check(manifest: &Manifest, steps: &[Step]) -> Result<()> {
    let statement = |at: usize| {
        let name = step_name(&manifest.steps[at].file);
        steps.iter().find(|step| step.declaration.name == name).map(|step| &step.query.statement)
    };
    for at in (0..manifest.steps.len()).filter(|&at| manifest.steps[at].batch.is_some()) {
        let Some(reader) = statement(at) else { continue };
        if at == 0 {
            check_columns(reader, "the selection", &SELECTION_COLUMNS.map(String::from))?;
        } else if let Some(source) = statement(at - 1)
            && let Some(columns) = cypher::columns(&cypher::code(source.text()))
        {
            check_columns(reader, source.file(), &columns)?;
        }
    }
    Ok(())
}

/// Refuses `reader` if it takes a column from `$rows` that is not among the `columns` of `source`.
pub fn check_columns(reader: &Statement, source: &str, columns: &[String]) -> Result<()> {
    let code = cypher::code(reader.text());
    // A column without AS is named after its expression, which `columns` does not list.
    let is_missing =
        |(column, _): &(String, &Token)| !columns.contains(column) && cypher::name(column) == *column;
    let Some((column, token)) = columns_read(&code).into_iter().find(is_missing) else { return Ok(()) };
    let hint = match text::nearest(&column, columns.iter().map(String::as_str)) {
        Some(near) => format!("did you mean `{near}`?"),
        None => {
            "`$rows` are those of the step just before; move this one up, or have that one return the column"
                .into()
        }
    };
    let error =
        Error::usage(format!("this step reads `{column}` from `$rows`, but {source} does not return it"));
    Err(reader.blame(error.hint(hint), token.span.clone()))
}

/// Finds the columns that a statement reads from `$rows`, each with its token. These are the `x` of each
/// `row.x` and `row['x']`, for every variable `row` that `UNWIND $rows AS row` or `row IN $rows` binds.
fn columns_read<'a>(code: &'a [Token<'a>]) -> Vec<(String, &'a Token<'a>)> {
    let is_rows = |token: &Token| token.kind == TokenKind::Parameter && token.name() == "rows";
    let mut variables = Vec::new();
    for three in code.windows(3) {
        if three[0].is("UNWIND") && is_rows(&three[1]) && three[2].is("AS") {
            let after = code.iter().find(|token| token.span.start >= three[2].span.end);
            variables.extend(after.map(Token::name));
        } else if three[1].is("IN") && is_rows(&three[2]) {
            variables.push(three[0].name());
        }
    }
    let mut columns = Vec::new();
    for (at, three) in code.windows(3).enumerate() {
        let is_variable = matches!(three[0].kind, TokenKind::Word | TokenKind::Quoted)
            && (at == 0 || !code[at - 1].is("."));
        if !is_variable || !variables.contains(&three[0].name()) {
            continue;
        }
        if three[1].is(".") {
            columns.push((three[2].name(), &three[2]));
        } else if three[1].is("[")
            && three[2].kind == TokenKind::String
            && code.get(at + 3).is_some_and(|end| end.is("]"))
        {
            columns.push((three[2].text.trim_matches(['\'', '"']).to_owned(), &three[2]));
        }
    }
    columns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_columns_that_a_step_reads_from_its_rows() {
        for (text, expected) in [
            (
                "UNWIND $rows AS r MATCH (d) WHERE id(d) = r.node SET d.r = r['score'], d.x = d.r.y",
                "node score",
            ),
            ("FOREACH (each IN $rows | CREATE (:N {a: each.`a`})) // each.b", "a"),
            ("UNWIND $other AS row RETURN row.a, size($rows)", ""),
        ] {
            let code = cypher::code(text);
            let columns: Vec<_> = columns_read(&code).into_iter().map(|(column, _)| column).collect();
            assert_eq!(columns.join(" "), expected, "{text}");
        }
    }
}
