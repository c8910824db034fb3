//! A fault, and the script that mends them all.

use serde::Serialize;

use crate::cypher::Statement;
use crate::ingest::duplicates::Example;

#[derive(Serialize)]
pub struct Finding {
    pub code: Code,
    /// `error` or `warning`.
    pub severity: &'static str,
    pub label: Option<String>,
    pub count: u64,
    pub message: String,
    pub hint: Option<String>,
    /// Cypher statements.
    pub fix: Vec<String>,
    /// The most repeated keys, for `duplicates`.
    pub examples: Vec<Example>,
}

/// In the order of their fixes: indexes serve the rest, and a node needs its tenant and key before all else.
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
    #[serde(untagged)]
    OfAJob(&'static str),
}

impl Code {
    pub fn is_error(self) -> bool {
        self <= Code::MissingConstraint
    }

    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

impl Finding {
    pub fn new(code: Code, label: Option<&str>, count: u64, message: String) -> Self {
        let (severity, label) = (if code.is_error() { "error" } else { "warning" }, label.map(String::from));
        Self { code, severity, label, count, message, hint: None, fix: Vec::new(), examples: Vec::new() }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn fixed_by(mut self, statement: &Statement) -> Self {
        let lines = statement.text().trim_start().lines().skip_while(|line| line.starts_with("//"));
        self.fix.push(Vec::from_iter(lines).join("\n"));
        self
    }
}

/// For cypher-shell.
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
