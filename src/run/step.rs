//! A job's steps: what each must take and return, and the statement that its template gives.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::cypher::calls;
use crate::cypher::templates::Templates;
use crate::cypher::{self, Parameters, Query, Statement, Token, TokenKind, Value};
use crate::error::{Error, Result};
use crate::project::Extent;
use crate::project::reserved;
use crate::project::{Project, RenderedStep, Target};
use crate::text;

/// The step that every regional job starts with.
pub const SELECT: &str = "select";

/// What a job expects of one step: its file, where it runs, and what it takes and returns.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    pub name: String,
    /// The template's path within the job's folder.
    pub file: String,
    /// The step runs on the GDS server, which need not be where the data is.
    pub on_gds: bool,
    pub writes: bool,
    /// The step is a test, which must return no row.
    pub is_test: bool,
    /// The columns that the step must return.
    pub returns: Vec<String>,
    /// The parameters that the job supplies as it runs, with their Cypher types.
    pub inputs: BTreeMap<String, &'static str>,
    /// The inputs that name a graph of the region's scope.
    pub graphs: Vec<String>,
    /// The inputs that name one of its pipelines or models.
    pub models: Vec<String>,
    /// The template's text, for a statement that has no file.
    pub source: Option<String>,
    /// In a drawn region, `in_region` tests whether a node is among `$nodes`, and not only the region's bounds.
    pub tests_region_by_nodes: bool,
}

/// A step whose template has been rendered for one region.
#[derive(Clone, Debug)]
pub struct Step {
    pub declaration: Declaration,
    /// The statement, bound to every parameter that is known without reading data.
    pub query: Query,
    /// The statement's other parameters, with their Cypher types.
    pub placeholders: BTreeMap<String, &'static str>,
    /// Whether the file is the user's, and neither a built-in one nor an unedited copy.
    pub is_users: bool,
}

impl Declaration {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), file: format!("{name}.cypher"), ..Self::default() }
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

    pub fn with_graphs(self, parameters: &[impl AsRef<str>]) -> Self {
        let mut declaration =
            self.takes(&parameters.iter().map(|name| (name.as_ref(), "STRING")).collect::<Vec<_>>());
        declaration.graphs.extend(parameters.iter().map(|name| name.as_ref().into()));
        declaration
    }

    pub fn with_models(mut self, pipelines: &[String], models: &[String]) -> Self {
        self.models = [pipelines, models].concat();
        self.inputs.extend(self.models.iter().map(|name| (name.clone(), "STRING")));
        self
    }

    /// The path within `queries/` of the job's own file for this step. See also [`Project::template`].
    pub fn path(&self, job: &str) -> String {
        format!("{job}/{}", self.file)
    }

    /// Fills in the template, and checks its parameters and columns.
    pub fn render(&self, project: &Project, target: &Target) -> Result<Step> {
        let file = self.path(&target.job);
        let mut variables = target.variables();
        let namesakes = target.namesakes_of_the_schema();
        if self.tests_region_by_nodes && matches!(target.region.extent, Extent::Area(..)) {
            variables.insert("selection".into(), "nodes".into());
        }
        let key = serde_json::json!([file, self.source, self.returns, variables, namesakes]).to_string();
        let RenderedStep { statement, is_users } = project.remembered(key, || {
            if let Some(source) = &self.source {
                let statement = Templates::new(Some(project.queries()))
                    .with(&self.file, source)?
                    .render(&self.file, &variables)?;
                self.check_graphs(&statement)?;
                self.check_changes_nothing(&statement)?;
                return Ok(RenderedStep { statement, is_users: true });
            }
            let file = project.template(&file)?;
            let is_users = project.copy(&file)?.edited;
            let statement = project.templates.render(&file, &variables)?;
            if is_users {
                check_namesakes(project, &file, &statement, &variables, &namesakes)?;
            }
            self.check_columns(&statement)?;
            self.check_graphs(&statement)?;
            self.check_can_fail(&statement)?;
            if self.is_test {
                self.check_changes_nothing(&statement)?;
            }
            Ok(RenderedStep { statement, is_users })
        })?;
        let mut known = target.provided();
        let mut inputs = self.clone().takes(&reserved::OF_THE_RUN).inputs;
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
        inputs.retain(|name, _| statement.parameters().contains(name));
        Ok(Step {
            declaration: self.clone(),
            query: statement.query().with_all(&known),
            placeholders: inputs,
            is_users,
        })
    }

    /// Fills in the template of a test of the `source`, which gets `$rows`, `$figures`, `$now` and `$tenant`.
    pub fn render_for_source(&self, project: &Project, source: &str) -> Result<Statement> {
        let config = &project.config.sources[source];
        let tenant = project
            .schema(config.tenant.as_deref())?
            .tenant_property()
            .filter(|_| config.tenant.is_some())
            .map(String::from);
        let variables = serde_json::json!({ "label": config.label, "relationship": config.relationship, "tenant": tenant });
        let statement = project.templates.render(&self.path(source), variables)?;
        self.check_can_fail(&statement)?;
        self.check_changes_nothing(&statement)?;
        let inputs = self.clone().takes(&[("now", "ZONED DATETIME"), ("tenant", "STRING")]).inputs;
        match statement.parameters().iter().find(|name| !inputs.contains_key(*name)) {
            None => Ok(statement),
            Some(name) => {
                Err(Error::usage(format!("{}: a source's test has no `${name}`", statement.file()))
                    .hint("it can use $rows, $figures, $now and $tenant"))
            }
        }
    }

    fn check_columns(&self, statement: &Statement) -> Result<()> {
        let code = cypher::code(statement.text());
        let Some(columns) = cypher::columns(&code) else { return Ok(()) };
        let Some(missing) = self.returns.iter().find(|column| !columns.contains(column)) else {
            return Ok(());
        };
        Err(self.lacks(statement, missing, &columns))
    }

    fn check_can_fail(&self, statement: &Statement) -> Result<()> {
        let code = cypher::code(statement.text());
        if !self.is_test || code.iter().any(|token| token.is("RETURN") || token.is("YIELD")) {
            return Ok(());
        }
        let error = Error::usage("this test has no RETURN, so it could never fail")
            .hint("a test only reads, and returns the rows that are wrong");
        Err(statement.blame(error, code.last().map_or(0..0, |token| token.span.clone())))
    }

    /// Builds the error for a statement that returns `columns` but not `missing`.
    pub(super) fn lacks(&self, statement: &Statement, missing: &str, columns: &[String]) -> Error {
        let extra = columns.iter().filter(|column| !self.returns.contains(column)).map(String::as_str);
        let hint = match text::nearest(missing, extra) {
            Some(near) => format!("is `{near}` meant to be `{missing}`?"),
            None => format!("this step returns {}; name each with AS", self.returns.join(", ")),
        };
        let code = cypher::code(statement.text());
        let place = code.iter().rfind(|token| token.is("RETURN")).or(code.last());
        let error = Error::usage(format!("the column `{missing}` is not returned")).hint(hint);
        statement.blame(error, place.map_or(0..0, |token| token.span.clone()))
    }

    /// Refuses to create a graph, a pipeline or a model whose name does not begin with one of the scope's, since it would
    /// never be dropped.
    fn check_graphs(&self, statement: &Statement) -> Result<()> {
        let code = cypher::code(statement.text());
        for call in calls::gds_calls(&code) {
            let first = call.arguments.first().copied();
            let (name, error) = match call.trains() {
                Some(_) => (call.setting(1, "modelName"), unscoped("model")),
                None if call.builds_pipeline() => (first, unscoped("pipeline")),
                None if call.creates_graph() && first.is_some() => (first, self.unscoped_graph()),
                None => continue,
            };
            if !name.is_some_and(|name| self.is_own(&code, name)) {
                return Err(statement.blame(error, name.map_or(call.span.clone(), calls::span)));
            }
        }
        Ok(())
    }

    /// Whether an `argument` in the step's `code` begins with one of the scope's names.
    fn is_own(&self, code: &[Token], argument: &[Token]) -> bool {
        let is_scoped = |token: &Token| {
            token.kind == TokenKind::Parameter
                && self.graphs.iter().chain(&self.models).any(|name| *name == token.name())
        };
        let is_alias =
            |three: &[Token]| is_scoped(&three[0]) && three[1].is("AS") && three[2].text == argument[0].text;
        is_scoped(&argument[0]) || code.windows(3).any(is_alias)
    }

    /// Refuses a call that changes another's model, pipeline or graph. `EXPLAIN` takes those for reads.
    pub(super) fn check_changes_nothing(&self, statement: &Statement) -> Result<()> {
        let code = cypher::code(statement.text());
        let calls = calls::gds_calls(&code);
        let Some(call) = calls.iter().find(|call| call.changes_the_server(|graph| self.is_own(&code, graph)))
        else {
            return Ok(());
        };
        let error = Error::usage(format!("{} changes what the server holds, which only a real run's steps may do", call.name))
            .hint("move it to a step with `writes = true`, which a dry run leaves out; or run the job without --dry-run");
        Err(statement.blame(error, call.span.clone()))
    }

    pub fn unscoped_graph(&self) -> Error {
        let hint = match self.graphs.first() {
            Some(name) => format!("use ${name}; a further graph may be called ${name} + '-more'"),
            None => "this step has no graph; a job.toml declares one with graphs = [\"graph\"]".into(),
        };
        Error::usage("this graph's name is not the run's, so other runs share it and none drops it")
            .hint(hint)
    }
}

/// The error for a pipeline or model of a fixed name.
fn unscoped(kind: &str) -> Error {
    let keep = if kind == "model" { " as `modelName`; `keep` has it outlive the run" } else { "" };
    Error::usage(format!("this {kind}'s name is not the run's, so other runs share it and none drops it"))
        .hint(format!("add {kind}s = [\"{kind}\"] to the job.toml, and use ${kind}{keep}"))
}

/// Refuses a template whose `statement` would differ if one of the user's `namesakes` stood for the key of
/// `[schema]` that has its name.
fn check_namesakes(
    project: &Project,
    file: &str,
    statement: &Statement,
    variables: &serde_json::Map<String, serde_json::Value>,
    namesakes: &Parameters,
) -> Result<()> {
    for (name, value) in namesakes {
        let mut variables = variables.clone();
        variables.insert(name.clone(), serde_json::json!(value));
        if !project.templates.render(file, &variables).is_ok_and(|other| other.text() == statement.text()) {
            let error = Error::usage(format!("`{name}` is both a key of [schema] and a setting of yours"));
            return Err(error.within(statement.file()).hint("give your setting another name"));
        }
    }
    Ok(())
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
        _ if name == "previous" => {
            "delete that condition; gdsrun makes the test itself, before this step.".into()
        }
        Some(near) => format!("did you mean `${near}`?"),
        None => format!("for a value of your own, set `params.{name}` under [jobs.{job}] in gdsrun.toml."),
    };
    let all = provided().map(|name| format!("${name}")).join(", ");
    let error = Error::usage(format!("this step uses `${name}`, which the {job} job does not provide"))
        .hint(format!("{hint} It can use {all}"));
    let code = cypher::code(statement.text());
    let token = code.iter().find(|token| token.kind == TokenKind::Parameter && token.name() == *name);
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
                "MAP" => Value::Map(Parameters::new()),
                "ZONED DATETIME" => Value::DateTime(Default::default()),
                _ => Value::List(Vec::new()),
            };
            query.with(name, value)
        })
    }
}

/// A digest of the steps' Cypher, which changes whenever their text does.
pub fn fingerprint(steps: &[Step]) -> String {
    text::digest(steps.iter().map(|step| step.query.statement.text()).join(";\n"))
}
