//! Users' text inside messages.

/// A cell in backticks, on one line and cut short.
pub fn shown(cell: &str) -> String {
    const LONGEST: usize = 60;
    let start: String = cell.chars().take(LONGEST).collect();
    let more = if start.len() < cell.len() { "…" } else { "" };
    format!("`{}{more}`", start.replace(char::is_control, " "))
}

/// One argument of a command that can be pasted into a shell.
pub fn argument(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-=.,/".contains(c)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}
