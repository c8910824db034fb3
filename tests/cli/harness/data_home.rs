use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

const BINARY: &str = env!("CARGO_BIN_EXE_gdsrun");

/// A test's server needs no bytecode verifier, and more than the usual room for compiled code.
const QUICK_JAVA: &str = "-XX:ReservedCodeCacheSize=400m -XX:-UseCodeCacheFlushing \
                          -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote";

/// A scratch folder with an XDG_DATA_HOME in it. When it is dropped, or the tests end in any way,
/// a watchdog sees its pipe close, stops the server that was started there, and removes the folder.
pub struct DataHome {
    pub scratch: PathBuf,
    /// Whether its server works for long enough to repay the optimising compiler.
    pub is_long_lived: bool,
    watchdog: Child,
}

impl DataHome {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("gdsrun-test-").tempdir().unwrap().keep();
        let scratch = scratch.canonicalize().unwrap();
        std::fs::create_dir(scratch.join("data")).unwrap();
        let watchdog = Command::new("sh")
            .args(["-c", r#"trap '' HUP INT TERM; read -r _; "$0" server stop; rm -rf "$1""#, BINARY])
            .arg(&scratch)
            .env("XDG_DATA_HOME", scratch.join("data"))
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { scratch, is_long_lived: false, watchdog }
    }

    /// Where `gdsrun server` keeps its files.
    pub fn server_folder(&self) -> PathBuf {
        self.scratch.join("data/gdsrun")
    }

    /// Prepares a call of the binary that cannot see the developer's own servers and settings.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            // The versions stay, so that the tests can be tried on other releases.
            if ["NEO4J_", "GDS_", "GDSRUN_", "PG", "CLICOLOR"].iter().any(|prefix| text.starts_with(prefix))
                && !text.ends_with("_VERSION")
            {
                command.env_remove(&name);
            }
        }
        command.args(arguments).env("XDG_DATA_HOME", self.scratch.join("data")).current_dir(&self.scratch);
        // A benchmark, which is a release build, measures the server as users have it.
        let options =
            format!("{QUICK_JAVA} -XX:TieredStopAtLevel={}", if self.is_long_lived { 4 } else { 1 });
        command.envs(cfg!(debug_assertions).then_some(("JAVA_TOOL_OPTIONS", options)));
        command
    }
}

impl Drop for DataHome {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.watchdog.wait();
    }
}
