//! The limits that every source keeps to, and the errors for input that cannot be read.

use std::cell::Cell;
use std::fmt::{self, Display};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use crate::error::{Error, Result};
use crate::text;

pub const LARGEST_ROW: usize = 1 << 20;
pub const MOST_COLUMNS: usize = 1_000;
const LINE_BITS: u32 = 40;

/// Where a row stands in a source.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub file: Arc<str>,
    /// The file's index among the parts, or `None` if the source is a single file.
    pub part: Option<usize>,
    pub line: u64,
}

impl Place {
    /// A number that grows from row to row, through all parts. In a single file it is the line.
    pub fn number(&self) -> u64 {
        (self.part.unwrap_or(0) as u64) << LINE_BITS | self.line
    }

    /// Puts a place's `number` in words.
    pub fn describe(number: u64) -> String {
        match (number >> LINE_BITS, text::count(number % (1 << LINE_BITS))) {
            (0, line) => format!("line {line}"),
            (part, line) => format!("line {line} of part {}", part + 1),
        }
    }

    /// Puts the file and the line before `error`.
    pub fn blame(&self, error: Error) -> Error {
        place(error, &self.file, self.line)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}", self.line)?;
        if self.part.is_some() { write!(f, " of {}", self.file) } else { Ok(()) }
    }
}

pub fn too_large() -> Error {
    Error::usage(format!("the row is larger than the limit of {}", text::megabytes(LARGEST_ROW as u64)))
}

pub fn check_width(name: &str, columns: usize) -> Result<()> {
    if columns <= MOST_COLUMNS {
        return Ok(());
    }
    Err(Error::usage(format!("{name} has {columns} columns; the limit is {MOST_COLUMNS}"))
        .hint("split it into files that share the key, and load each"))
}

pub fn not_text(decoded: bool) -> Error {
    Error::usage(format!("this is not {} text", if decoded { "that encoding's" } else { "UTF-8" }))
        .hint("name the encoding, such as --encoding latin1 or --encoding utf-16")
}

pub fn cut_short(cause: impl Display) -> Error {
    Error::usage(format!("cannot read on: {cause}")).hint("is the file cut short or damaged?")
}

/// The error for the file `name`, which is not the sound file of the `kind` that it seems to be.
pub fn damaged(name: &str, kind: &str, cause: impl Display) -> Error {
    Error::usage(format!("{name}: this cannot be read as {kind}: {cause}"))
        .hint("is the file cut short or damaged?")
}

/// Puts the source and a row's line before `error`.
pub fn place(error: Error, name: &str, line: u64) -> Error {
    error.within(format_args!("{name}, line {line}"))
}

/// Runs `read`, whose library may panic on a damaged file, and turns such a panic into an error without printing it.
pub fn guarded<T>(name: &str, kind: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(
            move |panic| if IS_GUARDED.get() { tracing::debug!("{panic}") } else { usual(panic) },
        ));
    });
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(damaged(name, kind, "its structure is not valid")))
}
