//! Warns of labels and properties that a step reads but the database has never seen. Cypher treats them as
//! absent, so a misspelt one matches nothing and raises no error.

use std::collections::HashSet;

use super::spec::JobSpec;
use super::step::Step;
use crate::cypher::{self, Token, TokenKind, calls};
use crate::db::Db;
use crate::db::names::{Name, NameKind};
use crate::error::{Error, Result};
use crate::project::Schema;
use crate::text;

/// The code of this warning. A step silences it with the line `// gdsrun: allow(unknown-name)`.
pub const CODE: &str = "unknown-name";

/// The names that these steps will bring into the database when they first write.
pub fn written_names<'a>(steps: impl IntoIterator<Item = &'a Step>) -> HashSet<String> {
    let writing = steps.into_iter().filter(|step| step.declaration.writes);
    let texts: HashSet<&str> = writing.map(|step| step.query.statement.text()).collect();
    texts.into_iter().flat_map(written_by).collect()
}

/// The labels, properties and relationship types that the job declares as its results.
pub fn result_names(job: &dyn JobSpec, schema: &Schema) -> Vec<String> {
    let results = job.results(schema);
    let names = results.iter().flat_map(|result| result.split(['.', ':', '(', ')', '[', ']']));
    names.filter(|&name| name != schema.label).map(String::from).collect()
}

fn written_by(text: &str) -> Vec<String> {
    let code = cypher::code(text);
    let is_write = |token: &Token| ["SET", "MERGE", "CREATE", "REMOVE"].iter().any(|word| token.is(word));
    let mut names = Vec::new();
    for at in code.iter().position(is_write).map_or(code.len(), |first| first + 1)..code.len() {
        let is_before = |symbol| code.get(at + 1).is_some_and(|next| next.is(symbol));
        let is_removed = at >= 3 && code[at - 3].is("REMOVE");
        if code[at - 1].is(":") || is_before(":") || code[at - 1].is(".") && (is_before("=") || is_removed) {
            names.push(code[at].name());
        }
    }
    for call in calls::gds_calls(&code).iter().filter(|call| call.writes_back()) {
        let strings =
            call.arguments.iter().copied().flatten().filter(|token| token.kind == TokenKind::String);
        names.extend(strings.map(|token| token.text.trim_matches(['\'', '"']).to_owned()));
    }
    names
}

/// A name that the database has never seen.
pub struct Unknown {
    pub kind: NameKind,
    /// Whether the database has one that is nearly the same.
    pub is_misspelt: bool,
    pub warning: Error,
}

/// Returns a warning for each name that the planner has `missed`, unless it is `expected` or the database is
/// still empty.
pub async fn warnings(
    db: &Db,
    step: &Step,
    missed: &[Name],
    expected: &HashSet<String>,
) -> Result<Vec<Unknown>> {
    let statement = &step.query.statement;
    let mut warnings: Vec<Unknown> = Vec::new();
    for name in missed.iter().filter(|name| !expected.contains(&name.text) && !statement.allows(CODE)) {
        // The server may have cached the plan before the name existed, so look the name up again.
        let known = db.names(name.kind).await?;
        if known.contains(&name.text) || db.names(NameKind::Label).await?.is_empty() {
            continue;
        }
        let near = text::nearest(&name.text, known.iter().map(String::as_str));
        let question = near.map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
        let hint = format!("{question}if it is yet to come, add the line `// gdsrun: allow({CODE})`");
        let error = Error::usage(format!("the database has never seen the {} `{}`", name.kind, name.text));
        let warning = statement.blame(error.hint(hint), statement.find_name(&name.text).unwrap_or(0..0));
        if !warnings.iter().any(|known| known.warning == warning) {
            warnings.push(Unknown {
                kind: name.kind,
                is_misspelt: near.is_some_and(|near| text::is_a_slip(&name.text, near)),
                warning,
            });
        }
    }
    Ok(warnings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_a_step_stores_count_as_written() {
        let names =
            written_by("MATCH (d:Read) WHERE d.a = 1 SET d.b = d.c MERGE (d)-[:T {e: 1}]->() REMOVE d.f");
        for (name, is_written) in
            [("Read", false), ("a", false), ("c", false), ("b", true), ("T", true), ("e", true), ("f", true)]
        {
            assert_eq!(names.iter().any(|written| written == name), is_written, "{name}");
        }
        assert_eq!(written_by("CALL gds.wcc.write($graph, {writeProperty: 'part'})"), ["part"]);
    }
}
