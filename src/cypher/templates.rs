//! Turns the files in `queries/` into statements. A user's file wins over a built-in one, unless it is
//! an unedited copy of a built-in one that has changed since.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, ValueKind};
use minijinja::{AutoEscape, Environment, ErrorKind, OutputSpanKind, UndefinedBehavior};
use serde::Serialize;

use super::lexer::{self, TokenKind};
use super::stamp;
use super::statement::{Origin, Query, Statement};
use super::value::float_text;
use crate::error::{Error, Result};
use crate::{nesting, text};

/// The repository's `queries/` folder, embedded in the binary.
static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/queries");

/// The folders of `queries/` that hold the runner's own Cypher, which no project can override.
pub const RESERVED: [&str; 4] = ["runner", "load", "dedupe", "audit"];

/// The folder of `queries/` with the editable steps that several built-in jobs share.
pub const SHARED: &str = "spatial";

/// This line is put before every template, so that templates need not import the macros themselves.
const PRELUDE: &str = r#"{% from "runner/macros.cypher" import in_tenant, in_region, position %}"#;
const MACROS: &str = "runner/macros.cypher";

const LARGEST_FILE: u64 = 1 << 20;
const MOST_INSTRUCTIONS: u64 = 200_000;
const DEEPEST_NESTING: usize = 200;
/// The stack size of the thread that renders a user's template. It is enough for the deepest value that a
/// template can build in `MOST_INSTRUCTIONS`, even in a debug build. The memory is only reserved, so a
/// template costs no more than it uses.
const STACK_BYTES: usize = 512 << 20;

/// Renders one of the runner's own statements, such as `runner/graphs`, with `context` as its Jinja
/// variables.
pub fn built_in(name: &str, context: impl Serialize) -> Result<Statement> {
    static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| Templates::new(None));
    TEMPLATES.render(&format!("{name}.cypher"), context)
}

/// Renders a statement of `queries/runner/` that has no Jinja variables.
pub fn runner(name: &str) -> Query {
    built_in(&format!("runner/{name}"), ()).expect("a built-in template without variables renders").query()
}

/// A Jinja environment for Cypher. Its `{{ }}` prints only numbers, booleans and quoted names, so that no
/// value can inject Cypher.
pub struct Templates {
    environment: Environment<'static>,
    /// Whether templates may come from a project's folder. A user's template may nest as deeply as the limits
    /// allow, so it needs a large stack.
    has_folder: bool,
}

impl Templates {
    /// Makes an environment that looks first in `folder`, the project's `queries/`, and then among the
    /// built-in templates.
    pub fn new(folder: Option<PathBuf>) -> Self {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        environment.set_syntax(syntax.expect("the default delimiters are valid"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_debug(true);
        environment.set_fuel(Some(MOST_INSTRUCTIONS));
        environment.set_recursion_limit(DEEPEST_NESTING);
        environment.set_auto_escape_callback(|_| AutoEscape::Custom("cypher".into()));
        environment.set_formatter(|out, _, value| match value.kind() {
            ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
            ValueKind::Bool => Ok(write!(out, "{}", value.is_true())?),
            kind if kind == ValueKind::Number || value.is_safe() => Ok(write!(out, "{value}")?),
            _ => Err(refusal("`{{ }}` prints only names and numbers; write `| name` after a name, and use a $parameter for a value")),
        });
        for unescaping in ["safe", "escape", "e", "tojson"] {
            environment.remove_filter(unescaping);
        }
        environment.add_filter("name", |name: minijinja::Value| match name.as_str() {
            Some(name) if !name.is_empty() && !name.contains('\0') => {
                Ok(minijinja::Value::from_safe_string(lexer::name(name)))
            }
            None if name.is_undefined() => Err(ErrorKind::UndefinedError.into()),
            _ => Err(refusal(format!("{} cannot be a name in Cypher", jinja_literal(&name)))),
        });
        let has_folder = folder.is_some();
        environment.set_loader(move |name| {
            let source = source(folder.as_deref(), name).map_err(|error| refusal(error.to_string()))?;
            if let Some(source) = &source {
                nesting::check_jinja(&format!("queries/{name}"), source)
                    .map_err(|error| refusal("").with_source(error))?;
            }
            Ok(source.map(|source| {
                if name == MACROS { source } else { format!("{PRELUDE}{}", keep_first_line(source)) }
            }))
        });
        Self { environment, has_folder }
    }

    /// Adds a template that has no file.
    pub fn with(mut self, name: &str, source: &str) -> Result<Self> {
        nesting::check_jinja(name, source)?;
        let source = format!("{PRELUDE}{}", keep_first_line(source.into()));
        let added = self.environment.add_template_owned(name.to_owned(), source);
        added.map_err(|error| explain(name, &error, &minijinja::Value::UNDEFINED))?;
        Ok(self)
    }

    /// Renders the template `name`, such as `cluster/select.cypher`, with `context` as its Jinja variables.
    pub fn render(&self, name: &str, context: impl Serialize) -> Result<Statement> {
        let context = minijinja::Value::from(Serde(context));
        if !self.has_folder {
            return self.render_here(name, &context);
        }
        // Jinja recurses, and the caller's thread may have little stack.
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let rendering =
                thread.spawn_scoped(scope, || self.render_here(name, &context)).map_err(|cause| {
                    Error::failed(format!("cannot start a thread for queries/{name}: {cause}"))
                })?;
            rendering.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// Renders on the current thread, and records where each piece of the output came from.
    fn render_here(&self, name: &str, context: &minijinja::Value) -> Result<Statement> {
        let file = format!("queries/{name}");
        let rendered = self
            .environment
            .get_template(name)
            .and_then(|template| template.render_with_spans(context.clone()));
        let (mut text, spans) = rendered.map_err(|error| explain(&file, &error, context))?;
        if text.len() as u64 > LARGEST_FILE {
            return Err(Error::usage(format!(
                "{file} renders to more than {}",
                text::megabytes(LARGEST_FILE)
            )));
        }

        let mut sources: HashMap<String, Arc<str>> = HashMap::new();
        let mut origins = Vec::new();
        for span in &spans {
            let template = self
                .environment
                .get_template(span.name())
                .map_err(|error| explain(&file, &error, context))?;
            let (source, shift) = as_written(template.source());
            let range = span.source_range();
            let verbatim = span.kind() == OutputSpanKind::Raw;
            // White space that Jinja trimmed lies inside the source's range, but not in the output.
            let trimmed = if verbatim {
                template.source()[range.clone()].find(&text[span.output_range()]).unwrap_or(0)
            } else {
                0
            };
            origins.push(Origin {
                output: span.output_range(),
                file: format!("queries/{}", span.name()),
                source: sources.entry(span.name().to_owned()).or_insert_with(|| source.into()).clone(),
                span: (range.start + trimmed).saturating_sub(shift)..range.end.saturating_sub(shift),
                verbatim,
            });
        }

        let printed: Vec<_> =
            origins.iter().filter(|origin| !origin.verbatim).map(|origin| origin.output.clone()).collect();
        let last_semicolons = lexer::code(&text).into_iter().rev().take_while(|token| token.is(";"));
        for span in last_semicolons.map(|token| token.span).collect::<Vec<_>>() {
            text.replace_range(span, " ");
        }
        text.truncate(text.trim_end().len());
        let statement = Statement::new(file, text, origins);
        check_shape(&statement, &printed)?;
        Ok(statement)
    }
}

/// Refuses text that is not exactly one statement. Also refuses a name printed by `{{ }}` that could close a
/// string or comment around it; `printed` holds the ranges of bytes that `{{ }}` produced.
fn check_shape(statement: &Statement, printed: &[std::ops::Range<usize>]) -> Result<()> {
    let tokens = lexer::tokens(statement.text());
    if tokens.iter().all(|token| token.kind == TokenKind::Comment) {
        return Err(Error::usage(format!("{} holds no statement", statement.file()))
            .hint("write one, or delete the file"));
    }
    if let Some(semicolon) = tokens.iter().find(|token| token.is(";")) {
        let error = Error::usage("a second statement follows this `;`")
            .hint("a file holds one statement; join them with WITH");
        return Err(statement.blame(error, semicolon.span.clone()));
    }
    for span in printed {
        let around = tokens[..tokens.partition_point(|token| token.span.start < span.start)].last();
        let enclosed = around.is_some_and(|token| {
            token.span.end > span.start
                && matches!(token.kind, TokenKind::String | TokenKind::Comment | TokenKind::Quoted)
        });
        if enclosed && statement.text().get(span.clone()).is_none_or(|text| text.contains('`')) {
            let error = Error::usage(
                "this name needs backticks, so it cannot stand inside a string, a comment or other backticks",
            );
            return Err(statement.blame(error.hint("use a $parameter for text"), span.clone()));
        }
    }
    Ok(())
}

/// A built-in template.
pub struct Original {
    /// Its path within `queries/`.
    pub name: &'static str,
    pub text: &'static str,
}

/// Finds the built-in template that `name` stands for. A name in a built-in job's folder, such as
/// `cluster/knn.cypher`, may stand for a template in the `SHARED` folder.
pub fn original(name: &str) -> Option<Original> {
    let shared = || {
        let (folder, file) = name.split_once('/')?;
        BUILT_IN.get_dir(folder)?;
        BUILT_IN.get_file(format!("{SHARED}/{file}"))
    };
    let file = BUILT_IN.get_file(name).or_else(shared)?;
    Some(Original { name: file.path().to_str()?, text: file.contents_utf8()? })
}

/// Returns the text to render for the template `name`, or `None` if there is no such template.
fn source(folder: Option<&Path>, name: &str) -> Result<Option<String>> {
    let own = folder.map(|folder| own_source(folder, name)).transpose()?.flatten();
    let Some(Original { text: built_in, .. }) = original(name) else { return Ok(own) };
    let is_stale = |own: &str| stamp::is_unedited(own) && stamp::compare(own, built_in).outdated;
    Ok(Some(own.filter(|own| !is_stale(own)).unwrap_or_else(|| built_in.into())))
}

/// Returns the text of the file `name` in a project's `queries/` folder, if it has one that can be a template.
pub fn own_source(folder: &Path, name: &str) -> Result<Option<String>> {
    let outside = || Error::usage(format!("`{name}` lies outside the project's queries/ folder"));
    if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(outside());
    }
    let path = folder.join(name);
    if RESERVED.iter().any(|reserved| Path::new(name).starts_with(reserved)) || !path.exists() {
        return Ok(None);
    }
    let real = |path: &Path| path.canonicalize().map_err(|cause| Error::file("read", path, cause));
    let target = real(&path)?;
    if !target.starts_with(real(folder)?) && !target.starts_with(real(&folder.join(".."))?) {
        return Err(outside());
    }
    text::read(&path, LARGEST_FILE).map(Some)
}

/// Jinja drops a line break that directly follows the prelude. This adds one for it to drop, so that the
/// template does not lose one of its own.
fn keep_first_line(source: String) -> String {
    format!("\n{source}")
}

/// Returns a template's text without the prelude, and the number of bytes that were removed.
fn as_written(source: &str) -> (&str, usize) {
    source.strip_prefix(PRELUDE).map_or((source, 0), |rest| (&rest[1..], PRELUDE.len() + 1))
}

/// Writes a template's value for an error message, in the Python-like notation that Jinja uses.
fn jinja_literal(value: &minijinja::Value) -> String {
    if value.is_number() && !value.is_integer() {
        return f64::try_from(value.clone()).map_or_else(|_| value.to_string(), float_text);
    }
    let Some(text) = value.as_str() else { return value.to_string() };
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut literal = String::from(quote);
    for c in text.chars() {
        match c {
            '\\' | '\n' | '\r' | '\t' => literal.extend(c.escape_default()),
            c if c == quote => literal.extend(['\\', c]),
            c if c.is_control() => literal.push_str(&format!("\\x{:02x}", c as u32)),
            c => literal.push(c),
        }
    }
    literal.push(quote);
    literal
}

/// Makes an error that a filter, the formatter or the loader can hand to Jinja.
fn refusal(message: impl Into<String>) -> minijinja::Error {
    minijinja::Error::new(ErrorKind::InvalidOperation, message.into())
}

/// Turns Jinja's error into one that points at the user's line, and has a hint where one is known.
fn explain(file: &str, outer: &minijinja::Error, context: &minijinja::Value) -> Error {
    let chain =
        || std::iter::successors(Some(outer), |error| std::error::Error::source(*error)?.downcast_ref());
    let cause = chain().last().unwrap_or(outer);
    if let Some(own) = std::error::Error::source(cause).and_then(|source| source.downcast_ref::<Error>()) {
        return own.clone();
    }
    let placed =
        chain().filter(|error| error.name() != Some(MACROS) && error.template_source().is_some()).last();
    let place = placed.and_then(|error| {
        let (source, shift) = as_written(error.template_source()?);
        let span =
            error.range().filter(|span| span.start >= shift).map(|span| span.start - shift..span.end - shift);
        let line_start = || {
            source.split_inclusive('\n').take(error.line().unwrap_or(0).saturating_sub(2)).map(str::len).sum()
        };
        Some((
            format!("queries/{}", error.name()?),
            source,
            span.unwrap_or_else(|| line_start()..line_start()),
        ))
    });
    let detail = cause.detail().unwrap_or_default();
    let error = match cause.kind() {
        ErrorKind::UndefinedError => {
            let written =
                place.as_ref().and_then(|(_, source, span)| source.get(span.clone())).unwrap_or_default();
            undefined(detail.split('`').nth(1).unwrap_or(written), context)
        }
        ErrorKind::OutOfFuel => {
            Error::usage(format!("the template takes more than {} steps", text::count(MOST_INSTRUCTIONS)))
                .hint("loop in Cypher, with UNWIND")
        }
        ErrorKind::SyntaxError if detail.contains("recursion limit") => {
            Error::usage("brackets or blocks nest too deeply")
                .hint("name the inner parts with {% set %} or a macro")
        }
        _ if detail.contains("recursion limit") => Error::usage("includes or macros nest too deeply")
            .hint("look for a file that includes itself, directly or not"),
        ErrorKind::TemplateNotFound => {
            Error::usage(detail).hint("paths start in the project's queries/ folder")
        }
        ErrorKind::InvalidOperation if !detail.is_empty() => Error::usage(detail),
        kind if detail.is_empty() => Error::usage(kind.to_string()),
        kind => Error::usage(format!("{kind}: {detail}")),
    };
    match place {
        Some((file, source, span)) => error.at(&file, source, span),
        None => error.within(file),
    }
}

/// Makes the error for an undefined variable, with the nearest name in `context` as a hint.
fn undefined(name: &str, context: &minijinja::Value) -> Error {
    let keys = |map: &minijinja::Value| -> Vec<String> {
        if map.kind() != ValueKind::Map {
            return Vec::new();
        }
        map.try_iter().into_iter().flatten().map(|key| key.to_string()).collect()
    };
    let mut known = keys(context);
    for outer in known.clone() {
        let inner = context.get_attr(&outer).map(|map| keys(&map)).unwrap_or_default();
        known.extend(inner.iter().map(|key| format!("{outer}.{key}")));
    }
    Error::usage(format!("`{name}` is not defined"))
        .hint(text::suggest(name, known.iter().map(String::as_str)))
}
