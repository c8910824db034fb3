//! One thing that `check` found wrong, and how much it matters.

use serde::Serialize;

use crate::error::Error;

/// How much a finding matters. An error fails `check`, and a warning does so only with `--strict`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// One problem in a project, as `check --json` prints it.
#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// The kind of problem, such as `unused-file`. Codes are stable, so that scripts can rely on them.
    pub code: &'static str,
    /// What is wrong. The message begins with the file and line, if they are known.
    pub message: String,
    pub hint: Option<String>,
    /// The same problem as an `Error`, for printing in the terminal.
    #[serde(skip)]
    pub error: Error,
}

impl Finding {
    pub(super) fn error(code: &'static str, error: Error) -> Self {
        Self {
            severity: Severity::Error,
            code,
            message: error.message.clone(),
            hint: error.hint.clone(),
            error,
        }
    }

    pub(super) fn warning(code: &'static str, error: Error) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, error) }
    }
}
