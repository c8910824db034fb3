//! The one error type: what happened, where, what to do, and the exit status that follows.

use std::fmt::{self, Display};
use std::ops::Range;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an error, which decides the exit status. The variants are ordered by rank: when a command has
/// several errors, the greatest kind decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Trying again may work: the region is busy, the server is unreachable, or others have taken the memory.
    Later,
    /// A query failed, or a check found a problem.
    Failed,
    /// The command line, the settings, a template or an input file is wrong.
    Usage,
    /// The signal with this number stopped the process.
    Signal(u8),
}

impl Kind {
    pub fn exit_status(self) -> u8 {
        match self {
            Kind::Later => 75,
            Kind::Failed => 1,
            Kind::Usage => 2,
            Kind::Signal(number) => 128 + number,
        }
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_u8(self.exit_status())
    }
}

/// The situations that a caller handles in a way of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Situation {
    /// Another run has the region or the memory.
    Busy,
    /// The run no longer holds its region's lease, and so may not write.
    LostLease,
    /// A kept model that the job uses is no longer in the catalog, as after a restart of the server.
    LostModel,
    /// `show` has the rows that it came for, so the later steps need not run.
    Shown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Error {
    #[serde(rename = "exit_status")]
    #[schemars(with = "u8")]
    pub kind: Kind,
    pub message: String,
    /// The line of a file that the error is about, with the place underlined.
    #[serde(skip)]
    pub excerpt: Option<String>,
    pub hint: Option<String>,
    /// Neo4j's status code, when the server refused a statement.
    #[serde(skip)]
    pub code: Option<String>,
    /// This is set if a caller may want to recognise the error and handle it.
    #[serde(skip)]
    pub situation: Option<Situation>,
}

impl Error {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), excerpt: None, hint: None, code: None, situation: None }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Kind::Failed, message)
    }

    pub fn later(message: impl Into<String>) -> Self {
        Self::new(Kind::Later, message)
    }

    /// Makes an error that is worth another try, because another run has the region or the memory.
    pub fn busy(message: impl Into<String>) -> Self {
        Self::later(message).in_situation(Situation::Busy)
    }

    pub fn in_situation(self, situation: Situation) -> Self {
        Self { situation: Some(situation), ..self }
    }

    pub fn is(&self, situation: Situation) -> bool {
        self.situation == Some(situation)
    }

    /// Makes the error for a file that cannot be used. `verb` is "read", "write" or the like.
    pub fn file(verb: &str, path: &Path, cause: impl Display) -> Self {
        Self::usage(format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Adds a line that tells the user what to do.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Puts `context` before the message.
    pub fn within(mut self, context: impl Display) -> Self {
        self.message = format!("{context}: {}", self.message);
        self
    }

    /// Names the file and line of the bytes `span` in `source`, and underlines them.
    pub fn at(mut self, file: &str, source: &str, span: Range<usize>) -> Self {
        const MARGIN: usize = 100;
        let boundary =
            |at: usize| (0..=at.min(source.len())).rfind(|&i| source.is_char_boundary(i)).unwrap_or(0);
        let start = boundary(span.start);
        let line_start = source[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = source[start..].find(['\r', '\n']).map_or(source.len(), |at| start + at);
        let from = boundary(line_start.max(start.saturating_sub(MARGIN)));
        let to = boundary(line_end.min(start + MARGIN));
        let line = source[..start].matches('\n').count() + 1;
        let width = |text: &str| console::measure_text_width(&text.replace('\t', " "));
        let indent = " ".repeat(width(&source[from..start]));
        let marks = "^".repeat(width(&source[start..boundary(span.end.clamp(start, to))]).max(1));
        let gutter = " ".repeat(line.to_string().len());
        let shown = source[from..to].replace('\t', " ");
        self.excerpt = Some(format!(" {line} | {shown}\n {gutter} | {indent}{marks}"));
        self.within(format_args!("{file}:{line}"))
    }

    /// Whether Neo4j's status code ends in `name`, such as `DeadlockDetected`.
    pub fn has_code(&self, name: &str) -> bool {
        self.code.as_deref().is_some_and(|code| code.rsplit('.').next() == Some(name))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(excerpt) = &self.excerpt {
            write!(f, "\n{excerpt}")?;
        }
        if let Some(hint) = &self.hint {
            write!(f, "\nhint: {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_underlines_the_span() {
        let error = Error::usage("unknown").at("a.cypher", "é\r\n  topK: $topk,\r\n", 12..17).hint("try");
        assert_eq!(
            error.to_string(),
            "a.cypher:2: unknown\n 2 |   topK: $topk,\n   |         ^^^^^\nhint: try"
        );
    }

    #[test]
    fn any_span_gives_an_excerpt() {
        let source = "né\n\n東京";
        for start in 0..source.len() + 2 {
            for end in 0..source.len() + 2 {
                assert!(Error::usage("x").at("f", source, start..end).to_string().contains('^'));
            }
        }
    }

    #[test]
    fn outcomes_rank_signal_usage_failure_retry() {
        let mut kinds = [Kind::Failed, Kind::Signal(15), Kind::Later, Kind::Usage];
        kinds.sort();
        assert_eq!(kinds.map(Kind::exit_status), [75, 1, 2, 143]);
    }
}
