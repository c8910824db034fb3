//! Writes log lines to stderr, as plain text or as JSON.

use std::fmt;
use std::io::{self, Write};

use console::style;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields};
use tracing_subscriber::registry::LookupSpan;

use crate::error::Error;
use crate::progress;

/// The values of `--log-format`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// Installs the process's logger, which shows gdsrun's own events of `level` or higher.
pub fn start(format: LogFormat, level: Level, with_steps: bool) {
    let of_steps = if with_steps { "info" } else { "off" };
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("gdsrun={level},{}={of_steps}", progress::STEPS)))
        .with_writer(|| AboveBars);
    match format {
        LogFormat::Text => logs.event_format(Plain).init(),
        LogFormat::Json => logs.json().flatten_event(true).with_span_list(false).with_target(false).init(),
    }
}

pub fn error(error: &Error) {
    tracing::error!("{error}");
}

/// A writer to stderr that hides the progress bars while it writes, so that log lines appear above them.
struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A closed stderr must not stop a run from cleaning up.
        let _ = progress::suspend(|| io::stderr().write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Formats an event as its message, without time or module. `error:` or `warning:` and the title of the
/// build's task come first where they apply.
struct Plain;

impl<S, N> FormatEvent<S, N> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        match *event.metadata().level() {
            Level::ERROR => write!(out, "{} ", style("error:").for_stderr().red().bold())?,
            Level::WARN => write!(out, "{} ", style("warning:").for_stderr().yellow().bold())?,
            _ => {}
        }
        for span in context.event_scope().into_iter().flatten().filter(|span| span.name() == progress::TASK) {
            if let Some(title) = span.extensions().get::<FormattedFields<N>>() {
                write!(out, "{title}: ")?;
            }
        }
        context.format_fields(out.by_ref(), event)?;
        writeln!(out)
    }
}
