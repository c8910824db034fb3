//! Looks for the reasons why a selection is empty, or far smaller than last time.

use super::context::Context;
use super::step::SELECT;
use super::step::Step;
use crate::cypher::templates::built_in;
use crate::cypher::{self, Query, Token, TokenKind, Value};
use crate::error::Result;
use crate::project::Extent;
use crate::text;

/// A selection of less than this share of the last one is worth a warning.
const FAR_SMALLER: f64 = 0.5;
const TEMPORAL_TYPES: [&str; 5] = ["DATE", "LOCAL DATETIME", "ZONED DATETIME", "LOCAL TIME", "ZONED TIME"];

/// Findings about the region's nodes as they are before the selection's own conditions apply.
#[derive(Default)]
pub struct Diagnosis {
    /// How many nodes the selection could have found.
    candidates: u64,
    pub causes: Vec<String>,
}

/// A property that a statement reads from the selected nodes.
#[derive(Debug, PartialEq)]
struct Condition {
    property: String,
    /// The parameter or string that the property is directly compared with, as written, and its Cypher type.
    compared_with: Option<(String, &'static str)>,
}

impl Context {
    /// Warns if the selection is far smaller than the last one, or is empty although there are nodes to select.
    pub async fn review_selection(&self, points: u64) {
        let is_a_step = self.steps.iter().any(|step| step.declaration.name == SELECT);
        let file =
            if is_a_step { self.query(SELECT).statement.file().to_owned() } else { "the partition".into() };
        let last = self.run.entries.last_run(&self.target.region.name).and_then(|last| last.points);
        let before = last.filter(|&last| (points as f64) < FAR_SMALLER * last as f64);
        let is_suspect = before.is_some() || points == 0 && self.is_edited(SELECT);
        if !is_suspect || matches!(self.target.region.extent, Extent::Retired) {
            return;
        }
        let diagnosis = self.diagnose().await;
        let found = match before {
            Some(last) => {
                format!("{}, and the last run had {}", text::plural(points, "point"), text::count(last))
            }
            None if diagnosis.candidates > 0 => "no point".into(),
            None => return,
        };
        let causes: String = diagnosis.causes.iter().map(|cause| format!("; {cause}")).collect();
        self.warn(format!("{file} gives {found}{causes}"));
    }

    /// Looks for causes by reading all of the region's nodes. If that fails, the diagnosis is empty.
    pub(super) async fn diagnose(&self) -> Diagnosis {
        self.look_for_causes().await.unwrap_or_else(|error| {
            tracing::debug!("cannot look for causes: {error}");
            Diagnosis::default()
        })
    }

    /// Examines the first step that matches the job's nodes, which is the selection if there is one.
    async fn look_for_causes(&self) -> Result<Diagnosis> {
        let has_pattern =
            |step: &&Step| first_labelled_node(&cypher::code(step.query.statement.text())).is_some();
        let mut matching = self
            .steps
            .iter()
            .filter(has_pattern)
            .filter(|step| !step.declaration.returns.iter().any(|column| column == "bytes"));
        let Some(first) = matching.next() else { return Ok(Diagnosis::default()) };
        let select = self.query(&first.declaration.name);
        let code = cypher::code(select.statement.text());
        let Some((variable, label)) = first_labelled_node(&code) else { return Ok(Diagnosis::default()) };
        let mut conditions = conditions(&code, &variable, &select);
        let results = self.run.session.job.results(&self.target.tenant.schema);
        conditions.retain(|condition| !results.contains(&format!("{label}.{}", condition.property)));

        let mut variables = self.target.runners_variables(self.has_tenants());
        variables.insert("label".into(), label.clone().into());
        variables.insert("properties".into(), conditions.iter().map(|used| used.property.as_str()).collect());
        let query =
            |file| Result::<Query>::Ok(built_in(file, &variables)?.query().with_all(&self.target.provided()));
        let rows = self.data.read(&query("runner/selection/candidates")?).await?;
        let Some(row) = rows.first() else { return Ok(Diagnosis::default()) };
        let candidates: u64 = row.get("nodes")?;
        let around =
            if matches!(self.target.region.extent, Extent::Area(..)) { "'s bounds hold" } else { " has" };
        let mut causes =
            vec![format!("the region{around} {}", text::plural(candidates, &format!("`{label}` node")))];
        if candidates == 0 {
            return Ok(Diagnosis { candidates, causes });
        }

        let stored: Vec<String> = self.data.read_one(&query("runner/schema/sample_keys")?, "names").await?;
        let Value::List(held) = row.value("properties")? else { return Ok(Diagnosis { candidates, causes }) };
        for (condition, held) in conditions.iter().zip(&held) {
            if let Value::List(pair) = held
                && let [Value::List(types), greatest] = &pair[..]
            {
                let types = types.iter().map(|name| name.plain().replace(" NOT NULL", ""));
                let types: Vec<_> = types.filter(|name| name != "NULL").collect();
                causes.extend(condition.cause(&types, greatest, &stored));
            }
        }
        if let Some(invalid @ 1..) = self.figures(|figures| figures.invalid) {
            causes.push(format!("{} of those selected lack a usable position", text::count(invalid)));
        }
        Ok(Diagnosis { candidates, causes })
    }
}

impl Condition {
    /// Explains why this condition may match nothing. `types` are the Cypher types that the nodes hold in
    /// this property, `greatest` is its largest value, and `stored` lists the properties that the nodes do
    /// have.
    fn cause(&self, types: &[String], greatest: &Value, stored: &[String]) -> Option<String> {
        let property = &self.property;
        let Some(first) = types.first() else {
            let near = text::nearest(property, stored.iter().map(String::as_str));
            let near = near.map(|near| format!(" (did you mean `{near}`?)")).unwrap_or_default();
            return Some(format!("none of them has `{property}`{near}"));
        };
        let is_number = |name: &str| ["INTEGER", "FLOAT"].contains(&name);
        let is_comparable =
            |wanted: &str| types.iter().any(|name| name == wanted || is_number(name) && is_number(wanted));
        match &self.compared_with {
            Some((other, its_type)) if !is_comparable(its_type) => Some(format!(
                "`{property}` is a {first} and {other} is a {its_type}, and Cypher compares only values of one type"
            )),
            _ if TEMPORAL_TYPES.contains(&first.as_str()) => {
                Some(format!("their latest `{property}` is {greatest}"))
            }
            _ => None,
        }
    }
}

/// The variable and label of the first pattern such as `(d:Delivery`.
fn first_labelled_node(code: &[Token]) -> Option<(String, String)> {
    let pattern = code.windows(4).find(|four| four[0].is("(") && four[2].is(":"))?;
    Some((pattern[1].name(), pattern[3].name()))
}

/// Lists each property of `variable` that the code reads, once.
fn conditions(code: &[Token], variable: &str, query: &Query) -> Vec<Condition> {
    let is_operator = |token: &&Token| ["<", ">", "="].iter().any(|operator| token.is(operator));
    let typed = |token: &Token| match token.kind {
        TokenKind::Parameter => {
            Some((format!("`{}`", token.text), query.parameters.get(&token.name())?.cypher_type()?))
        }
        TokenKind::String => Some((token.text.to_owned(), "STRING")),
        _ => None,
    };
    let operand = |tokens: Vec<&Token>| {
        let operators = tokens.iter().copied().take_while(is_operator).count();
        if operators == 0 {
            return None;
        }
        typed(tokens.get(operators)?)
    };
    let mut found: Vec<Condition> = Vec::new();
    for (at, three) in code.windows(3).enumerate() {
        if three[0].kind == TokenKind::Parameter || three[0].name() != variable || !three[1].is(".") {
            continue;
        }
        let after = operand(code[at + 3..].iter().take(3).collect());
        let compared_with = after.or_else(|| operand(code[..at].iter().rev().take(3).collect()));
        match found.iter_mut().find(|known| known.property == three[2].name()) {
            Some(known) => known.compared_with = known.compared_with.take().or(compared_with),
            None => found.push(Condition { property: three[2].name(), compared_with }),
        }
    }
    found
}
