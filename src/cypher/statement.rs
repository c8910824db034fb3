//! One rendered Cypher statement, which remembers where each piece of it was written.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::{self, Kind, Token};
use super::value::{Parameters, Value};
use crate::error::Error;

pub type Columns = &'static [&'static str];

#[derive(Clone, Debug)]
pub struct Statement(Arc<Rendered>);

#[derive(Debug)]
struct Rendered {
    file: String,
    text: String,
    parameters: Vec<String>,
    origins: Vec<Origin>,
    packed_columns: Option<Columns>,
}

/// The place in a template that gave a piece of the text.
#[derive(Debug)]
pub struct Origin {
    pub output: Range<usize>,
    pub file: String,
    pub source: Arc<str>,
    pub span: Range<usize>,
    /// Copied as written, not printed by `{{ }}`.
    pub verbatim: bool,
}

impl Statement {
    pub(super) fn new(file: String, text: String, origins: Vec<Origin>) -> Self {
        let mut parameters: Vec<String> = lexer::code(&text)
            .iter()
            .filter(|token| token.kind == Kind::Parameter)
            .map(|token| token.name())
            .collect();
        parameters.sort();
        parameters.dedup();
        Self(Arc::new(Rendered { file, text, parameters, origins, packed_columns: None }))
    }

    /// Such as `queries/cluster/knn.cypher`.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The names of the parameters that it uses, sorted.
    pub fn parameters(&self) -> &[String] {
        &self.0.parameters
    }

    /// Set if each record holds several rows: see `Query::packed`.
    pub fn packed_columns(&self) -> Option<Columns> {
        self.0.packed_columns
    }

    pub fn uses(&self, parameter: &str) -> bool {
        self.parameters().iter().any(|used| used == parameter)
    }

    /// Where its code first spells `name`, as a label, property or variable.
    pub fn find_name(&self, name: &str) -> Option<Range<usize>> {
        let is_it = |token: &Token| matches!(token.kind, Kind::Word | Kind::Quoted) && token.name() == name;
        lexer::code(self.text()).into_iter().find(is_it).map(|token| token.span)
    }

    /// Whether it has a line such as `// gdsrun: allow(knn-metric)` that names `code`.
    pub fn allows(&self, code: &str) -> bool {
        allowed_codes(self.text()).iter().any(|allowed| allowed == code)
    }

    /// Whether it has the line `// gdsrun: warn`.
    pub fn only_warns(&self) -> bool {
        let is_it = |token: &Token| {
            let squeezed = token.text.replace(char::is_whitespace, "").to_lowercase();
            token.kind == Kind::Comment && squeezed.starts_with("//gdsrun:warn")
        };
        lexer::tokens(self.text()).iter().any(is_it)
    }

    /// Points `error` at the template text behind the bytes `span` of this statement.
    pub fn blame(&self, error: Error, span: Range<usize>) -> Error {
        let Some(origin) = self.0.origins.iter().rfind(|origin| origin.output.start <= span.start) else {
            return error.within(self.file());
        };
        let start = origin.span.start + (span.start - origin.output.start);
        let span = if origin.verbatim { start..start + span.len() } else { origin.span.clone() };
        error.at(&origin.file, &origin.source, span)
    }

    /// This statement with Cypher in the place of a parameter, for asking the server about that Cypher.
    pub fn spliced(&self, parameter: &str, cypher: &str) -> Self {
        let mut text = self.text().to_owned();
        let code = lexer::code(self.text());
        if let Some(token) =
            code.iter().find(|token| token.kind == Kind::Parameter && token.name() == parameter)
        {
            text.replace_range(token.span.clone(), cypher);
        }
        Self::new(self.file().into(), text, Vec::new())
    }

    /// This statement, where each record holds several rows of these `columns`.
    pub(super) fn with_packed_columns(&self, file: String, columns: Columns) -> Self {
        let (text, parameters) = (self.text().into(), self.parameters().into());
        Self(Arc::new(Rendered {
            file,
            text,
            parameters,
            origins: Vec::new(),
            packed_columns: Some(columns),
        }))
    }

    pub fn query(&self) -> Query {
        Query { statement: self.clone(), parameters: Parameters::new() }
    }
}

/// The findings that the lines `// gdsrun: allow(CODE, ...)` of `text` silence.
pub fn allowed_codes(text: &str) -> Vec<String> {
    let mut codes = Vec::new();
    for comment in lexer::tokens(text).iter().filter(|token| token.kind == Kind::Comment) {
        let squeezed = comment.text.replace(char::is_whitespace, "").to_lowercase();
        if let Some((list, _)) =
            squeezed.strip_prefix("//gdsrun:allow(").and_then(|rest| rest.split_once(')'))
        {
            codes.extend(list.split(',').map(String::from));
        }
    }
    codes
}

/// A statement with values for its parameters.
#[derive(Clone, Debug)]
pub struct Query {
    pub statement: Statement,
    pub parameters: Parameters,
}

impl Query {
    /// Binds `$name`, if the statement uses it.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        if self.statement.uses(name) {
            self.parameters.insert(name.to_owned(), value.into());
        }
        self
    }

    pub fn with_list<T: Into<Value>>(self, name: &str, items: impl IntoIterator<Item = T>) -> Self {
        if self.statement.uses(name) { self.with(name, Value::from_iter(items)) } else { self }
    }

    pub fn with_all(self, parameters: &Parameters) -> Self {
        parameters.iter().fold(self, |query, (name, value)| query.with(name, value))
    }
}
