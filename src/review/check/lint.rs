//! Finds Cypher that would run without an error, but do harm or give wrong results.

use super::finding::Finding;
use super::learning;
use crate::cypher::calls::{self, Call};
use crate::cypher::{self, Token, TokenKind, allowed_codes};
use crate::error::{Error, Result};
use crate::project::Target;
use crate::run::step::Step;
use crate::run::{Job, OTHER_TENANTS_NODES, unknown};
use crate::text;

/// Words in the names that people give to a position.
const POSITIONS: [&str; 13] = [
    "coord",
    "coords",
    "coordinate",
    "coordinates",
    "location",
    "position",
    "latlon",
    "lonlat",
    "latlng",
    "lnglat",
    "point",
    "geopoint",
    "xy",
];
/// The findings that a line `// gdsrun: allow(CODE)` can silence in its step.
const ALLOWABLE: [&str; 8] = [
    learning::SEED,
    learning::CONTEXT,
    "write-without-tenant",
    "graph-name",
    "knn-metric",
    "outdated-copy",
    unknown::CODE,
    OTHER_TENANTS_NODES,
];

/// Checks the steps that the user has written or edited, for writes that ignore the tenant, for fixed graph
/// names, and for kNN on coordinates with the wrong metric.
pub fn lint(job: &dyn Job, target: &Target, steps: &[Step]) -> Vec<Finding> {
    let has_tenants = job.tenant_property(&target.tenant.schema).is_some();
    let mut findings = learning::lint(steps);
    for step in steps.iter().filter(|step| step.is_users) {
        let statement = &step.query.statement;
        let code = cypher::code(statement.text());
        for wrong in allowed_codes(statement.text()).iter().filter(|code| !ALLOWABLE.contains(&code.as_str()))
        {
            let error = Error::usage(format!("`{wrong}` is no finding that a step can allow"))
                .hint(text::suggest(wrong, ALLOWABLE));
            findings.push(Finding::warning("allow", error.within(statement.file())));
        }
        let mut found = |code, error, place: &[Token]| {
            if !statement.allows(code) {
                findings.push(Finding::error(code, statement.blame(error, calls::span(place))));
            }
        };
        if step.declaration.writes && has_tenants && !statement.uses("tenant") {
            let is_write = |token: &Token| {
                ["SET", "MERGE", "CREATE", "DELETE", "REMOVE"].iter().any(|word| token.is(word))
            };
            let clause = code.iter().position(is_write);
            let writes_back = calls::gds_calls(&code).iter().any(Call::writes_back);
            if clause.is_some() || !writes_back || !projects_only_the_tenant(steps) {
                let error =
                    Error::usage("this step writes without `$tenant`, so it may find another tenant's nodes")
                        .hint(
                            r#"add {{ in_tenant("n") }} to the WHERE that finds each node n that it changes"#,
                        );
                found("write-without-tenant", error, &code[clause.unwrap_or(0)..][..1]);
            }
        }
        for call in calls::gds_calls(&code) {
            if let Some(name) =
                call.arguments.first().filter(|name| call.is_algorithm() && name[0].kind == TokenKind::String)
            {
                found("graph-name", step.declaration.unscoped_graph(), name);
            }
            if let Some(place) = by_angle(&call, job.abilities().has_outlines()) {
                let error = Error::usage("kNN compares these coordinates by angle, which ignores distance")
                    .hint("name the metric, as in nodeProperties: {coord: 'EUCLIDEAN'}");
                found("knn-metric", error, place);
            }
        }
    }
    findings
}

/// Whether every projection mentions the tenant or the selection.
fn projects_only_the_tenant(steps: &[Step]) -> bool {
    steps.iter().map(|step| &step.query.statement).all(|statement| {
        let projects = calls::gds_calls(&cypher::code(statement.text())).iter().any(Call::projects);
        !projects || ["tenant", "nodes", "rows"].iter().any(|name| statement.uses(name))
    })
}

/// Logs what `lint` has found before a run, and refuses what would give a wrong result. A write without the tenant is
/// left to the run, which sees whose nodes it changes.
pub fn heed(findings: Vec<Finding>) -> Result<()> {
    for finding in findings {
        if ["graph-name", "knn-metric", learning::SEED, learning::CONTEXT].contains(&finding.code) {
            let advice = finding.hint.unwrap_or_default();
            let hint =
                format!("{advice}; if this is meant, add the line `// gdsrun: allow({})`", finding.code);
            return Err(finding.error.hint(hint));
        }
        tracing::warn!("{}", finding.error);
    }
    Ok(())
}

/// Whether one of the words in a name such as `homeLocation` or `geo_point` says that it is a position.
fn is_position(name: &str) -> bool {
    let mut spaced = String::new();
    for (before, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if letter.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    let words: Vec<_> = spaced.split(|letter: char| !letter.is_alphabetic()).collect();
    words.iter().any(|word| POSITIONS.contains(word)) || POSITIONS.contains(&words.concat().as_str())
}

/// Returns the tokens of `nodeProperties` if `call` is a kNN that compares coordinates by a metric other than
/// the Euclidean one.
fn by_angle<'a>(call: &Call<'a>, always_on_coordinates: bool) -> Option<&'a [Token<'a>]> {
    let is_properties = |(key, _): &(&Token, _)| key.name().eq_ignore_ascii_case("nodeProperties");
    let (_, value) = call.configuration().into_iter().find(is_properties)?;
    let word = |token: &Token| token.text.trim_matches(['\'', '"', '`']).to_lowercase();
    let is_euclidean = |token: &Token| token.kind == TokenKind::Parameter || word(token) == "euclidean";
    let is_wrong = |at: usize| {
        let has_metric =
            matches!(&value[at + 1..], [colon, metric, ..] if colon.is(":") && is_euclidean(metric));
        value[at].kind != TokenKind::Parameter && !has_metric && is_position(value[at].text)
    };
    let wrong = (0..value.len()).any(is_wrong) || always_on_coordinates && !value.iter().any(is_euclidean);
    (wrong && call.name.to_lowercase().contains(".knn.") && call.is_algorithm()).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_coordinates_need_the_euclidean_metric() {
        for (properties, is_wrong) in [
            ("{coord: 'EUCLIDEAN'}", false),
            ("[{`coord`: \"euclidean\"}, 'age']", false),
            ("['embedding']", false),
            ("$properties", false),
            ("['allocation', 'appointments', 'proxy', 'composition']", false),
            ("'homeLocation'", true),
            ("'lat_lon'", true),
            ("'coord'", true),
            ("['coord'] /* EUCLIDEAN */", true),
            ("{location: 'COSINE', age: 'EUCLIDEAN'}", true),
        ] {
            let text = format!("CALL gds.knn.stream($graph, {{nodeProperties: {properties}}})");
            let code = cypher::code(&text);
            assert_eq!(by_angle(&calls::gds_calls(&code)[0], false).is_some(), is_wrong, "{properties}");
        }
    }
}
