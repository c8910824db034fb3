//! Starts, watches and stops the Java process.
//!
//! The process's stdin is a locked file, so the lock is held exactly as long as the process lives. The stored
//! process id is trusted only while that lock is held, and so never after another program could have got the
//! id.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Pid, Signal, kill_process, setsid};
use tracing::warn;

use super::files::{cannot, if_present};
use super::home::Home;
use super::settings::Size;
use super::tools::{Java, printed};
use super::versions::Versions;
use crate::error::{Error, Result};
use crate::progress;

const ALIVE: &str = "run/alive.lock";
const PID: &str = "run/pid";
const START_LIMIT: Duration = Duration::from_secs(600);
const STOP_LIMIT: Duration = Duration::from_secs(120);

/// The JDK packages that need `--add-opens`. Neo4j uses reflection on the first three, and GDS on the rest,
/// to measure a graph's `sizeInBytes`.
const OPENED_PACKAGES: [&str; 8] = [
    "java.nio",
    "java.io",
    "sun.nio.ch",
    "java.lang",
    "java.util",
    "java.util.concurrent",
    "java.util.concurrent.atomic",
    "java.util.concurrent.locks",
];

/// Whether the server's process exists, which is so while its lock file is locked.
pub fn is_alive(home: &Home) -> Result<bool> {
    let path = home.path(ALIVE);
    let file = if_present(File::open(&path)).map_err(cannot("read", &path))?;
    match file.map(|file| file.try_lock_shared()) {
        Some(Err(TryLockError::WouldBlock)) => Ok(true),
        Some(Err(TryLockError::Error(cause))) => Err(Error::file("lock", &path, cause)),
        Some(Ok(())) | None => Ok(false),
    }
}

/// Returns the id of the server's process, if that is alive and has written its id.
pub fn pid(home: &Home) -> Result<Option<Pid>> {
    if !is_alive(home)? {
        return Ok(None);
    }
    let path = home.path(PID);
    let text = if_present(fs::read_to_string(&path)).map_err(cannot("read", &path))?;
    Ok(text.and_then(|text| text.trim().parse().ok()).filter(|&number| number > 1).and_then(Pid::from_raw))
}

/// Gives a new database its password, with Neo4j's admin tool. `turn` is the lock from [`Home::take_turn`].
pub fn set_password(home: &Home, java: &Java, turn: &File) -> Result<()> {
    // The arguments go in a file, since `ps` would show the password to everyone.
    const ARGUMENTS: &str = "run/arguments";
    let password = home.password()?;
    home.write(ARGUMENTS, &format!("org.neo4j.cli.AdminTool dbms set-initial-password {password}\n"))?;
    // Should the tool outlive this process, it keeps the lock, and the next start waits for it.
    let turn = turn.try_clone().map_err(cannot("lock", &home.folder))?;
    let output = Command::new(&java.program)
        .args(["-XX:TieredStopAtLevel=1", "-cp", "lib/*", &format!("@{ARGUMENTS}")])
        .current_dir(&home.folder)
        .env("NEO4J_HOME", &home.folder)
        .env("NEO4J_CONF", home.path("conf"))
        .stdin(turn)
        .output();
    home.remove(ARGUMENTS)?;
    let output = output.map_err(cannot("run", &java.program))?;
    if output.status.success() {
        return Ok(());
    }
    let log = printed(&output).replace(&password, "***");
    fs::write(home.log_file(), log).map_err(cannot("write", &home.log_file()))?;
    Err(failure(home, "Neo4j could not set its password"))
}

/// Starts Neo4j in the background, and does not wait for it to be ready.
pub fn spawn(home: &Home, java: &Java, versions: &Versions, heap: Size) -> Result<()> {
    let main_class = if versions.calendar() { "Neo4jCommunity" } else { "CommunityEntryPoint" };
    home.remove(PID)?;
    let run = || {
        let log = File::create(home.log_file())?;
        let alive = File::create(home.path(ALIVE))?;
        alive.lock()?;
        let mut command = Command::new("/bin/sh");
        // The process writes its own id, so there is no moment at which killing gdsrun would lose it.
        command
            .args(["-c", &format!("echo $$ > {PID} && exec \"$@\""), "sh"])
            .arg(&java.program)
            .args(["-cp", "plugins/*:lib/*", &format!("-Xmx{heap}"), "-XX:+UseG1GC", "-Dfile.encoding=UTF-8"])
            .args(OPENED_PACKAGES.map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")))
            .arg(format!("org.neo4j.server.{main_class}"))
            .arg("--home-dir")
            .arg(&home.folder)
            .arg("--config-dir")
            .arg(home.path("conf"))
            .arg("--console-mode")
            .current_dir(&home.folder)
            .stdin(alive)
            .stdout(log.try_clone()?)
            .stderr(log);
        detach(&mut command)?;
        command.spawn()
    };
    let mut child = run().map_err(cannot("start Neo4j in", &home.folder))?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Makes the child leave the caller's terminal, and keeps it from inheriting any pipe or lock beyond the
/// three standard streams.
fn detach(command: &mut Command) -> io::Result<()> {
    let open = fs::read_dir("/dev/fd")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let inherited: Vec<RawFd> = open.filter(|&descriptor| descriptor > 2).collect();
    // SAFETY: the closure makes only system calls, in a child of one thread that is about to exec.
    // A descriptor that has closed since it was listed gives an error, which is ignored.
    unsafe {
        command.pre_exec(move || {
            for &descriptor in &inherited {
                let _ = fcntl_setfd(BorrowedFd::borrow_raw(descriptor), FdFlags::CLOEXEC);
            }
            Ok(setsid().map(drop)?)
        });
    }
    Ok(())
}

/// Blocks until the log says that Neo4j has started. Fails if the process ends first, or after 10 minutes.
pub fn wait_until_ready(home: &Home) -> Result<()> {
    let _spinner = progress::spinner("Starting Neo4j");
    let started = || log(home).lines().any(|line| line.ends_with(" Started."));
    if !wait(START_LIMIT, || Ok(started() || !is_alive(home)?))? {
        let hint = format!("start again to wait longer, or stop it; see {}", home.log_file().display());
        return Err(Error::later("Neo4j is still starting after 10 minutes").hint(hint));
    }
    if is_alive(home)? { Ok(()) } else { Err(failure(home, "Neo4j did not start")) }
}

/// Ends the server with SIGTERM, or after 2 minutes with SIGKILL. Returns whether one was running.
pub fn stop(home: &Home) -> Result<bool> {
    if !is_alive(home)? {
        return Ok(false);
    }
    let _spinner = progress::spinner("Stopping Neo4j");
    // A process that was spawned a moment ago has yet to write its id.
    wait(Duration::from_secs(5), || Ok(pid(home)?.is_some() || !is_alive(home)?))?;
    for signal in [Signal::TERM, Signal::KILL] {
        match pid(home)?.map(|pid| kill_process(pid, signal)) {
            Some(Ok(()) | Err(Errno::SRCH)) => {}
            Some(Err(cause)) => return Err(Error::failed(format!("cannot stop Neo4j: {cause}"))),
            None => break,
        }
        if signal == Signal::KILL {
            warn!("Neo4j was killed after 2 minutes; it will recover its data when it next starts");
        }
        wait(STOP_LIMIT, || Ok(!is_alive(home)?))?;
    }
    if is_alive(home)? {
        let hint = format!("end the process that holds {} open", home.path(ALIVE).display());
        return Err(Error::failed("Neo4j is still running").hint(hint));
    }
    home.remove(PID)?;
    Ok(true)
}

/// Whether the log says that another program had taken the server's port.
pub fn lost_its_port(home: &Home) -> bool {
    log(home).contains("already in use")
}

/// An error that quotes the deepest cause in the log, or else its last line.
pub fn failure(home: &Home, what: &str) -> Error {
    let log = log(home);
    let lines =
        || log.lines().rev().filter(|line| !line.is_empty() && !line.starts_with(char::is_whitespace));
    let cause = (lines().find_map(|line| line.strip_prefix("Caused by: ")))
        .or_else(|| lines().find(|line| line.contains("Exception") || line.contains("ERROR")))
        .or_else(|| lines().next())
        .unwrap_or("it gave no reason");
    let custom = home.custom_conf();
    let settings = if custom.exists() { format!("check {}; ", custom.display()) } else { String::new() };
    Error::failed(format!("{what}: {cause}")).hint(format!("{settings}see {}", home.log_file().display()))
}

fn log(home: &Home) -> String {
    String::from_utf8_lossy(&fs::read(home.log_file()).unwrap_or_default()).into_owned()
}

/// Polls `done`, and returns whether it became true within `limit`.
fn wait(limit: Duration, done: impl Fn() -> Result<bool>) -> Result<bool> {
    let begun = Instant::now();
    while !done()? {
        if begun.elapsed() > limit {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(true)
}
