//! Progress bars on stderr. They are hidden until the command line shows them.

use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

static BARS: LazyLock<MultiProgress> =
    LazyLock::new(|| MultiProgress::with_draw_target(ProgressDrawTarget::hidden()));

/// The name of a tracing span whose `message` is put before each line that is logged within the span.
pub const TASK: &str = "task";

/// Draws bars from now on, if stderr is a terminal.
pub fn show() {
    BARS.set_draw_target(ProgressDrawTarget::stderr());
}

/// Hides the bars while `print` runs, so that they do not garble its output.
pub fn suspend<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}

/// Adds a spinner that is labelled `prefix`. It disappears when it is dropped.
pub fn spinner(prefix: impl Into<String>) -> ProgressBar {
    let bar =
        BARS.add(ProgressBar::no_length().with_prefix(prefix.into()).with_finish(ProgressFinish::AndClear));
    spin(&bar);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

/// Turns `bar` into a spinner, which shows only its message and the time that has passed.
pub fn spin(bar: &ProgressBar) {
    restyle(bar, "{spinner:.cyan} {prefix:.bold} {wide_msg} {elapsed:.dim}");
}

/// Turns `bar` into a bar that counts from 0 to `total`, and shows the time left.
pub fn count(bar: &ProgressBar, total: u64) {
    bar.set_length(total);
    bar.set_position(0);
    bar.reset_eta();
    restyle(bar, "{spinner:.cyan} {prefix:.bold} [{bar:24.cyan}] {percent:>3}% {wide_msg} {eta:.dim} left");
}

fn restyle(bar: &ProgressBar, template: &str) {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    bar.set_style(style.progress_chars("=> "));
}

/// The target of the log lines that say which step has begun. Only `--log-steps` shows them.
pub const STEPS: &str = "steps";
