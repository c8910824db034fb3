//! Finds Java and Maven, and says how to install them.

use std::path::PathBuf;
use std::process::{Command, Output};

use tracing::warn;

use super::settings::Size;
use super::versions::Versions;
use crate::error::{Error, Result};

/// An installed Java that is recent enough for the chosen Neo4j.
pub struct Java {
    pub program: PathBuf,
    /// The heap that Java would choose: a quarter of the machine's memory, or of the container's.
    pub usual_heap: Size,
}

impl Java {
    /// Finds Java through JAVA_HOME, or else on the PATH, and checks its version.
    pub fn find(versions: &Versions) -> Result<Self> {
        let (oldest, newest) = if versions.calendar() { (21, 25) } else { (17, 21) };
        let home = std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
        // The path must be absolute, since the server runs in another folder.
        let home = home.and_then(|home| std::path::absolute(home).ok());
        let program = home.as_ref().map_or("java".into(), |home| home.join("bin/java"));
        let refuse = |found: String| {
            let neo4j = &versions.neo4j;
            let program = program.display();
            let source = if home.is_some() { " (from JAVA_HOME)" } else { "" };
            Error::usage(format!(
                "Neo4j {neo4j} needs Java {oldest} or later, but `{program}`{source} {found}"
            ))
            .hint(format!(
                "install it with `sudo apt install openjdk-{oldest}-jdk-headless` (or default-jdk-headless) \
                     or `brew install openjdk@21`, and point JAVA_HOME at it if it is not on the PATH"
            ))
        };
        let report =
            ask(Command::new(&program).args(["-XX:+PrintFlagsFinal", "-version"])).map_err(refuse)?;
        let major = java_major(&report).ok_or_else(|| refuse("names no version".into()))?;
        if major < oldest {
            return Err(refuse(format!("is Java {major}")));
        } else if major > newest {
            warn!(
                "Neo4j {} supports Java {oldest} and {newest}, not {major}; JAVA_HOME picks another",
                versions.neo4j
            );
        }
        let heap =
            report.lines().find_map(|line| line.split_once(" MaxHeapSize ")?.1.split_whitespace().nth(1));
        let megabytes = heap.and_then(|bytes| u32::try_from(bytes.parse::<u64>().ok()? >> 20).ok());
        Ok(Self { program, usual_heap: Size { megabytes: megabytes.unwrap_or(1024).max(512) } })
    }
}

/// Fails unless Maven 3.6 or later is on the PATH.
pub fn check_maven() -> Result<()> {
    let refuse = |found: String| {
        Error::usage(format!("downloading Neo4j needs Maven 3.6 or later, but `mvn` {found}"))
            .hint("install it with `sudo apt install maven` or `brew install maven`")
    };
    let report = ask(Command::new("mvn").args(["--batch-mode", "--version"])).map_err(refuse)?;
    match version_after("Apache Maven ", &report) {
        Some(version) if version >= (3, 6) => Ok(()),
        Some((major, minor)) => Err(refuse(format!("is Maven {major}.{minor}"))),
        None => Err(refuse("names no version".into())),
    }
}

/// Returns what a program printed to stderr, followed by what it printed to stdout.
pub fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[output.stderr.as_slice(), &output.stdout].concat()).trim().to_owned()
}

/// Runs `command` and returns what it printed. The error ends a sentence about the program, such as "was not
/// found".
fn ask(command: &mut Command) -> Result<String, String> {
    match command.output() {
        Ok(output) if output.status.success() => Ok(printed(&output)),
        Ok(output) => {
            let report = printed(&output);
            // Java first repeats the options that it found in the environment.
            let cause = report.lines().find(|line| !line.contains("Picked up "));
            Err(format!("failed: {}", cause.unwrap_or("it gave no reason")))
        }
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Err("was not found".into()),
        Err(cause) => Err(format!("cannot be run: {cause}")),
    }
}

fn java_major(report: &str) -> Option<u32> {
    // Java 8 calls itself 1.8.
    version_after(" version \"", report).map(|(major, minor)| if major == 1 { minor } else { major })
}

/// Reads the major and minor version that follow `marker` in `report`.
fn version_after(marker: &str, report: &str) -> Option<(u32, u32)> {
    let mut numbers = report.split_once(marker)?.1.split(|c: char| !c.is_ascii_digit()).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_of_version() {
        assert_eq!(java_major("openjdk version \"17.0.15\" 2025-04-15"), Some(17));
        assert_eq!(java_major("Picked up JAVA_TOOL_OPTIONS: -Xss1m\njava version \"1.8.0_402\""), Some(8));
        assert_eq!(java_major("openjdk version \"21-ea\""), Some(21));
        assert_eq!(java_major("no runtime"), None);
        assert_eq!(version_after("Apache Maven ", "\u{1b}[1mApache Maven 3.10.1\u{1b}[m"), Some((3, 10)));
    }
}
