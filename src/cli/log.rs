//! Log lines on stderr, for people or as JSON.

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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn start(format: Format, level: Level) {
    let logs = tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(format!("gdsrun={level}")))
        .with_writer(|| AboveBars);
    match format {
        Format::Text => logs.event_format(Plain).init(),
        Format::Json => logs.json().flatten_event(true).with_span_list(false).with_target(false).init(),
    }
}

pub fn error(error: &Error) {
    tracing::error!("{error}");
}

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

/// The message alone, after `error:` or `warning:` where that applies.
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
