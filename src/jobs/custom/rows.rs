//! Makes sure that a batched step reads only columns that the step before it returns.
//!
//! Cypher takes a missing `row.x` for null, so such a step would match nothing, or erase what it should write.

use crate::cypher::fields::{Holds, fields};
use crate::cypher::{self, Statement, Token};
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
    let Some((column, token)) = fields(&code, "rows", Holds::ListOfMaps).into_iter().find(is_missing) else {
        return Ok(());
    };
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
