//! The faults that an audit reports, and the Cypher script that fixes them.

use itertools::Itertools;
use serde::Serialize;

use crate::cypher::Statement;
use crate::ingest::duplicates::Example;

/// One fault that a check found.
#[derive(Serialize)]
pub struct Finding {
    pub code: Code,
    /// Either `error` or `warning`.
    pub severity: &'static str,
    pub label: Option<String>,
    /// How many things have the fault, such as nodes or keys. A finding with a count of 0 is not reported.
    pub count: u64,
    pub message: String,
    pub hint: Option<String>,
    /// The Cypher statements that fix the fault, in order. There may be none.
    pub fix: Vec<String>,
    /// The most repeated keys. Only a `duplicates` finding has any.
    pub examples: Vec<Example>,
}

/// The kind of a finding. The variants are in the order in which their fixes should run: indexes come early
/// because the other fixes use them, and a node needs its tenant and key before its other values are fixed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    FailedIndex,
    Duplicates,
    MissingConstraint,
    MissingIndex,
    UnconstrainedLabel,
    NullTenant,
    NullKey,
    MixedTenantTypes,
    MixedKeyTypes,
    BadPosition,
    StrandedGraph,
    UnfinishedWrite,
    SmallPageCache,
    /// The code of a check that a built-in job brings.
    #[serde(untagged)]
    OfAJob(&'static str),
}

impl Code {
    /// Whether the fault is an error and not a warning. The variants up to `MissingConstraint` are.
    pub fn is_error(self) -> bool {
        self <= Code::MissingConstraint
    }

    /// The code as reports spell it, such as `failed-index`.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

impl Finding {
    pub fn new(code: Code, label: Option<&str>, count: u64, message: String) -> Self {
        let severity = if code.is_error() { "error" } else { "warning" };
        let label = label.map(String::from);
        Self { code, severity, label, count, message, hint: None, fix: Vec::new(), examples: Vec::new() }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Appends a statement to the fix, without the comment lines at its top.
    pub fn fixed_by(mut self, statement: &Statement) -> Self {
        let mut lines = statement.text().trim_start().lines().skip_while(|line| line.starts_with("//"));
        self.fix.push(lines.join("\n"));
        self
    }
}

/// Writes the findings' fixes as one script for cypher-shell, with their messages and hints as comments.
pub fn script(findings: &[Finding]) -> String {
    // Neo4j reads \u000a as a line break even in a comment, and simple tools cut at any semicolon.
    let comment = |text: &str| {
        format!("// {}\n", text.replace(|c: char| c.is_control() || c == '\\', " ").replace(';', ","))
    };
    let mut script =
        comment("Read this before you run it. Merge any duplicates first, or their constraint will fail.");
    for Finding { code, message, hint, fix, .. } in findings {
        script += &format!("\n{}", comment(&format!("{}: {message}", code.name())));
        script.extend(hint.iter().map(|hint| comment(hint)));
        script.extend(fix.iter().map(|statement| format!("{statement};\n")));
    }
    script
}
