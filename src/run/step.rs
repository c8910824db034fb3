//! A job's steps: what each must take and return, and the statement that its template gives.

use std::collections::BTreeMap;

use crate::error::{Error, Result};
use crate::project::cypher::{self, Kind};
use crate::project::{Parameters, Project, Query, Statement, Target, Value};
use crate::text;

/// The step that every regional job starts with.
pub const SELECT: &str = "select";

/// Values that every step may use, and that only a run knows.
const OF_THE_RUN: [(&str, &str); 2] = [("now", "ZONED DATETIME"), ("run_id", "STRING")];

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The file's name without `.cypher`.
    pub name: String,
    /// It runs where GDS is, which need not be where the data is.
    pub on_gds: bool,
    pub writes: bool,
    pub returns: Vec<String>,
    /// The parameters that the job supplies as it runs, with their Cypher types.
    pub inputs: BTreeMap<String, &'static str>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub declaration: Declaration,
    /// Bound to all that is known without data.
    pub query: Query,
    /// The statement's other parameters, with their Cypher types.
    pub placeholders: BTreeMap<String, &'static str>,
}

impl Declaration {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn on_gds(self) -> Self {
        Self { on_gds: true, ..self }
    }

    pub fn writes(self) -> Self {
        Self { writes: true, ..self }
    }

    pub fn returns(self, columns: &[&str]) -> Self {
        Self { returns: columns.iter().map(|&column| column.into()).collect(), ..self }
    }

    pub fn takes(mut self, inputs: &[(&str, &'static str)]) -> Self {
        self.inputs.extend(inputs.iter().map(|&(name, kind)| (name.into(), kind)));
        self
    }

    /// Fills in the template, and checks its parameters and columns.
    pub fn render(&self, project: &Project, target: &Target) -> Result<Step> {
        let file = format!("{}/{}.cypher", target.job, self.name);
        let statement = project.templates.render(&file, target.variables())?;
        let mut known = target.provided();
        let mut inputs = self.clone().takes(&OF_THE_RUN).inputs;
        for (name, value) in target.settings.free() {
            if known.contains_key(&name) || inputs.contains_key(&name) {
                return Err(Error::usage(format!(
                    "`params.{name}` hides the {} job's own `${name}`",
                    target.job
                ))
                .hint("give it another name"));
            }
            known.insert(name, value);
        }
        inputs.retain(|name, _| !known.contains_key(name));
        check_parameters(&statement, &target.job, &known, &inputs)?;
        self.check_columns(&statement)?;
        inputs.retain(|name, _| statement.parameters().contains(name));
        Ok(Step {
            declaration: self.clone(),
            query: statement.query().with_all(&known),
            placeholders: inputs,
        })
    }

    fn check_columns(&self, statement: &Statement) -> Result<()> {
        let code = cypher::code(statement.text());
        let Some(columns) = cypher::columns(&code) else { return Ok(()) };
        let Some(missing) = self.returns.iter().find(|column| !columns.contains(column)) else {
            return Ok(());
        };
        let extra = columns.iter().filter(|column| !self.returns.contains(column)).map(String::as_str);
        let hint = match text::nearest(missing, extra) {
            Some(near) => format!("is `{near}` meant to be `{missing}`?"),
            None => format!("this step returns {}; name each with AS", self.returns.join(", ")),
        };
        let place = code.iter().rfind(|token| token.is("RETURN")).or(code.last());
        let error = Error::usage(format!("the column `{missing}` is not returned")).hint(hint);
        Err(statement.blame(error, place.map_or(0..0, |token| token.span.clone())))
    }
}

fn check_parameters(
    statement: &Statement,
    job: &str,
    known: &Parameters,
    inputs: &BTreeMap<String, &str>,
) -> Result<()> {
    let provided = || known.keys().chain(inputs.keys()).map(String::as_str);
    let Some(name) = statement.parameters().iter().find(|name| !provided().any(|known| known == *name))
    else {
        return Ok(());
    };
    let hint = match text::nearest(name, provided()) {
        Some(near) => format!("did you mean `${near}`?"),
        None => format!("for a value of your own, set `params.{name}` under [jobs.{job}] in gdsrun.toml."),
    };
    let all: Vec<String> = provided().map(|name| format!("${name}")).collect();
    let error = Error::usage(format!("this step uses `${name}`, which the {job} job does not provide"))
        .hint(format!("{hint} It can use {}", all.join(", ")));
    let code = cypher::code(statement.text());
    let token = code.iter().find(|token| token.kind == Kind::Parameter && token.name() == *name);
    Err(statement.blame(error, token.map_or(0..0, |token| token.span.clone())))
}

impl Step {
    /// The query with a value of the right type for each placeholder, for `EXPLAIN`.
    pub fn sample(&self) -> Query {
        self.placeholders.iter().fold(self.query.clone(), |query, (name, &kind)| {
            let value = match kind {
                "STRING" => "".into(),
                "INTEGER" => Value::Integer(0),
                "FLOAT" => 0.0.into(),
                "BOOLEAN" => true.into(),
                "ZONED DATETIME" => Value::DateTime(Default::default()),
                _ => Value::List(Vec::new()),
            };
            query.with(name, value)
        })
    }
}

/// The job's steps for one target.
pub fn render(project: &Project, job: &dyn super::Job, target: &Target) -> Result<Vec<Step>> {
    job.steps(project, target)?.iter().map(|declaration| declaration.render(project, target)).collect()
}
