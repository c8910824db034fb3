//! Cypher that runs, and does harm or gives wrong results.

use super::Finding;
use crate::error::Error;
use crate::project::Target;
use crate::project::calls::{self, Call};
use crate::project::cypher::{self, Kind, Token};
use crate::run::Job;
use crate::run::step::Step;

/// Parts of the names that people give to a position.
const POSITIONS: [&str; 8] = ["coord", "location", "position", "latlon", "lonlat", "latlng", "point", "xy"];

pub fn lint(job: &dyn Job, target: &Target, steps: &[Step]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for step in steps.iter().filter(|step| step.is_users) {
        let statement = &step.query.statement;
        let code = cypher::code(statement.text());
        let mut found = |code, error, place: &[Token]| {
            findings.push(Finding::error(code, statement.blame(error, calls::span(place))));
        };
        let has_tenants = target.tenant.schema.tenant_property().is_some() && !job.is_shared();
        if step.declaration.writes && has_tenants && !statement.uses("tenant") {
            let error =
                Error::usage("this step writes without `$tenant`, so it may change another tenant's nodes")
                    .hint(r#"add {{ in_tenant("n") }} to its WHERE, for each node n that it changes"#);
            let is_write = |token: &Token| {
                ["SET", "MERGE", "CREATE", "DELETE", "REMOVE"].iter().any(|word| token.is(word))
            };
            found("write-without-tenant", error, &code[code.iter().position(is_write).unwrap_or(0)..][..1]);
        }
        for call in calls::gds_calls(&code) {
            if let Some(name) =
                call.arguments.first().filter(|name| call.is_algorithm() && name[0].kind == Kind::String)
            {
                found("graph-name", step.declaration.unscoped_graph(), name);
            }
            if let Some(place) = by_angle(&call, job.is_built_in()) {
                let error = Error::usage("kNN compares these coordinates by angle, which ignores distance")
                    .hint("name the metric, as in nodeProperties: {coord: 'EUCLIDEAN'}");
                found("knn-metric", error, place);
            }
        }
    }
    findings
}

/// The place where a kNN takes coordinates with another metric than the Euclidean one.
fn by_angle<'a>(call: &Call<'a>, always_on_coordinates: bool) -> Option<&'a [Token<'a>]> {
    let is_properties = |(key, _): &(&Token, _)| key.name().eq_ignore_ascii_case("nodeProperties");
    let (_, value) = call.configuration().into_iter().find(is_properties)?;
    let word = |token: &Token| token.text.trim_matches(['\'', '"', '`']).to_lowercase();
    let is_euclidean = |token: &Token| token.kind == Kind::Parameter || word(token) == "euclidean";
    let is_wrong = |at: usize| {
        let has_metric =
            matches!(&value[at + 1..], [colon, metric, ..] if colon.is(":") && is_euclidean(metric));
        value[at].kind != Kind::Parameter
            && !has_metric
            && POSITIONS.iter().any(|part| word(&value[at]).contains(part))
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
