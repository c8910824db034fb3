//! One rendered Cypher statement, which remembers where each piece of it was written.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::{self, Token, TokenKind};
use super::value::{Parameters, Value};
use crate::error::Error;

/// The names of the columns that a statement returns.
pub type Columns = &'static [&'static str];

/// The text of one Cypher statement after Jinja, without values for its parameters. It is cheap to clone.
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

/// The place in a template that produced one piece of a statement's text.
#[derive(Debug)]
pub struct Origin {
    /// The piece's range of bytes in the statement.
    pub output: Range<usize>,
    pub file: String,
    /// The whole text of the template.
    pub source: Arc<str>,
    /// The range of bytes in `source` that produced the piece.
    pub span: Range<usize>,
    /// Whether the piece was copied as written, rather than printed by `{{ }}`.
    pub verbatim: bool,
}

impl Statement {
    pub(super) fn new(file: String, text: String, origins: Vec<Origin>) -> Self {
        let mut parameters: Vec<String> = lexer::code(&text)
            .iter()
            .filter(|token| token.kind == TokenKind::Parameter)
            .map(|token| token.name())
            .collect();
        parameters.sort();
        parameters.dedup();
        Self(Arc::new(Rendered { file, text, parameters, origins, packed_columns: None }))
    }

    /// Returns the template's path, such as `queries/cluster/select.cypher`.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Returns the sorted names of the parameters that the statement uses.
    pub fn parameters(&self) -> &[String] {
        &self.0.parameters
    }

    /// Returns the rows' columns if each record holds several rows; see [`Query::packed`].
    pub fn packed_columns(&self) -> Option<Columns> {
        self.0.packed_columns
    }

    /// Whether the statement mentions `$parameter`.
    pub fn uses(&self, parameter: &str) -> bool {
        self.parameters().iter().any(|used| used == parameter)
    }

    /// Finds the first place where the statement's code has `name` as a label, property or variable.
    pub fn find_name(&self, name: &str) -> Option<Range<usize>> {
        let is_it =
            |token: &Token| matches!(token.kind, TokenKind::Word | TokenKind::Quoted) && token.name() == name;
        lexer::code(self.text()).into_iter().find(is_it).map(|token| token.span)
    }

    /// Whether the statement has a comment such as `// gdsrun: allow(knn-metric)` that names `code`.
    pub fn allows(&self, code: &str) -> bool {
        allowed_codes(self.text()).iter().any(|allowed| allowed == code)
    }

    /// Whether the statement has the comment `// gdsrun: warn`, which makes a job's test warn instead of
    /// fail.
    pub fn only_warns(&self) -> bool {
        let is_it = |token: &Token| {
            let squeezed = token.text.replace(char::is_whitespace, "").to_lowercase();
            token.kind == TokenKind::Comment && squeezed.starts_with("//gdsrun:warn")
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

    /// Returns a copy with `cypher` in place of the first use of `$parameter`, for example to ask the server
    /// about that Cypher. Errors in the copy cannot point at a line of the template.
    pub fn spliced(&self, parameter: &str, cypher: &str) -> Self {
        let mut text = self.text().to_owned();
        let code = lexer::code(self.text());
        if let Some(token) =
            code.iter().find(|token| token.kind == TokenKind::Parameter && token.name() == parameter)
        {
            text.replace_range(token.span.clone(), cypher);
        }
        Self::new(self.file().into(), text, Vec::new())
    }

    /// Returns a copy with a clause put in at each of these places, which must be in order.
    pub fn with_clauses(&self, clauses: &[(usize, Self)]) -> Self {
        let mut text = self.text().to_owned();
        for (at, clause) in clauses.iter().rev() {
            text.insert_str(*at, &format!("\n{}\n", clause.text()));
        }
        Self::new(self.file().into(), text, Vec::new())
    }

    /// Returns a copy that is marked as holding several rows of these `columns` in each record.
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

    /// Starts a query that has no parameters bound yet.
    pub fn query(&self) -> Query {
        Query { statement: self.clone(), parameters: Parameters::new() }
    }
}

/// Returns the codes of the findings that `text` silences with `// gdsrun: allow(CODE, ...)` comments.
pub fn allowed_codes(text: &str) -> Vec<String> {
    let mut codes = Vec::new();
    for comment in lexer::tokens(text).iter().filter(|token| token.kind == TokenKind::Comment) {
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
    /// Whether both have the same text and the same parameters.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.statement.text() == other.statement.text() && self.parameters == other.parameters
    }

    /// Binds `$name`, if the statement uses it.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        if self.statement.uses(name) {
            self.parameters.insert(name.to_owned(), value.into());
        }
        self
    }

    /// Binds `$name` to a list. The list is built only if the statement uses it.
    pub fn with_list<T: Into<Value>>(self, name: &str, items: impl IntoIterator<Item = T>) -> Self {
        if self.statement.uses(name) { self.with(name, Value::from_iter(items)) } else { self }
    }

    /// Binds each of `parameters` that the statement uses.
    pub fn with_all(self, parameters: &Parameters) -> Self {
        parameters.iter().fold(self, |query, (name, value)| query.with(name, value))
    }
}
