//! One thing that `check` found wrong, and how much it matters.

use serde::Serialize;

use crate::error::Error;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// Stable, for scripts.
    pub code: &'static str,
    /// It begins with the file and line, if there are any.
    pub message: String,
    pub hint: Option<String>,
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
