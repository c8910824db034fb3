//! The local Neo4j behind `gdsrun server`: downloaded once, then started and stopped for one user.
//!
//! [`start`] ties the parts together. `versions` chooses the releases, `tools` finds Java and Maven, and
//! `download` fills a cache with the jars. `home` is the server's folder, `settings` writes the neo4j.conf in
//! it, and `process` starts, watches and stops Java.

mod download;
mod files;
mod home;
mod process;
mod settings;
mod tools;
mod versions;

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use tracing::{info, warn};

use crate::error::{Error, Result};
use crate::progress;
use home::{Home, LastStart, USERNAME};
pub use settings::Size;
use tools::Java;
use versions::Versions;

const USUAL_PORT: u16 = 7687;

/// What the user asks of `gdsrun server start`. Anything left out is chosen automatically.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The Bolt port, where 0 means any free port.
    pub port: Option<u16>,
    pub heap: Option<Size>,
    pub page_cache: Option<Size>,
    pub no_gds: bool,
}

/// A server that accepts connections. It has no `Debug`, which would print the password.
pub struct Running {
    pub uri: String,
    pub username: String,
    pub password: String,
    pub pid: i32,
    pub neo4j_version: String,
    pub gds_version: Option<String>,
    pub heap: Size,
    pub page_cache: Size,
    pub folder: PathBuf,
    pub env_file: PathBuf,
    pub log_file: PathBuf,
}

/// Describes the local server, if it is up. This reads a few small files, and changes nothing.
pub fn running() -> Result<Option<Running>> {
    // A container's user may have no home folder, and so no local server.
    Home::locate().map_or(Ok(None), |home| describe(&home))
}

/// Starts the server unless it is up, and blocks until it accepts connections.
pub fn start(options: &Options) -> Result<Running> {
    let versions = Versions::from_environment()?;
    let home = Home::locate()?;
    home.create()?;
    let turn = home.take_turn()?;
    if !process::is_alive(&home)? {
        launch(&home, options, &versions, &turn)?;
    } else if let Some(state) = home.state()? {
        if differs(&state, options, &versions) {
            warn!(
                "the local server is running with other options; `gdsrun server stop` first to change them"
            );
        }
        if !state.ready {
            // An earlier start was interrupted, and its server carried on.
            process::wait_until_ready(&home)?;
            home.publish(state)?;
        }
    }
    describe(&home)?.ok_or_else(|| process::failure(&home, "Neo4j stopped as soon as it had started"))
}

/// Stops the server, and blocks until it has ended. Returns whether one was running.
pub fn stop() -> Result<bool> {
    let home = Home::locate()?;
    if !home.folder.exists() {
        return Ok(false);
    }
    let _turn = home.take_turn()?;
    process::stop(&home)
}

/// Starts a new server. `turn` is the lock that keeps other `gdsrun server` commands waiting.
fn launch(home: &Home, options: &Options, versions: &Versions, turn: &File) -> Result<()> {
    let custom = settings::custom(&home.custom_conf())?;
    let last_port = home.state()?.map(|state| state.port);
    choose_port(options.port, last_port)?;
    let java = Java::find(versions)?;
    home.link_jars(&download::jars(versions)?, !options.no_gds)?;

    let mut ports_lost = 0;
    loop {
        let state = LastStart {
            port: choose_port(options.port, last_port)?,
            heap: options.heap.unwrap_or(java.usual_heap.min(Size::gigabytes(4))),
            page_cache: options.page_cache.unwrap_or(java.usual_heap.half().min(Size::gigabytes(2))),
            neo4j: versions.neo4j.clone(),
            gds: (!options.no_gds).then(|| versions.gds.clone()),
            ready: false,
        };
        info!("Starting Neo4j {} on port {}", state.neo4j, state.port);
        home.save(&state)?;
        home.write("conf/neo4j.conf", &settings::render(state.port, state.page_cache, &custom))?;
        if home.begin_database()? {
            let _spinner = progress::spinner("Setting the password");
            process::set_password(home, &java, turn)?;
        }
        process::spawn(home, &java, versions, state.heap)?;
        match process::wait_until_ready(home) {
            Ok(()) => return home.publish(state),
            // Java takes seconds to bind the port, in which another program may take it.
            Err(_) if ports_lost < 3 && process::lost_its_port(home) => ports_lost += 1,
            Err(error) => return Err(error),
        }
    }
}

fn describe(home: &Home) -> Result<Option<Running>> {
    let Some(pid) = process::pid(home)? else { return Ok(None) };
    let Some(state) = home.state()?.filter(|state| state.ready) else { return Ok(None) };
    Ok(Some(Running {
        uri: state.uri(),
        username: USERNAME.into(),
        password: home.password()?,
        pid: pid.as_raw_nonzero().get(),
        neo4j_version: state.neo4j,
        gds_version: state.gds,
        heap: state.heap,
        page_cache: state.page_cache,
        folder: home.folder.clone(),
        env_file: home.env_file(),
        log_file: home.log_file(),
    }))
}

/// Whether the running server was started with other options or versions than are asked for now.
fn differs(state: &LastStart, options: &Options, versions: &Versions) -> bool {
    options.port.is_some_and(|port| port != 0 && port != state.port)
        || options.heap.is_some_and(|heap| heap != state.heap)
        || options.page_cache.is_some_and(|size| size != state.page_cache)
        || versions.neo4j != state.neo4j
        || (!options.no_gds).then_some(&versions.gds) != state.gds.as_ref()
}

/// Returns the port that was `asked` for, if it is free. If none was, it prefers the `last` start's port,
/// then 7687, then any free one. Asking for 0 does the same, but skips 7687.
fn choose_port(asked: Option<u16>, last: Option<u16>) -> Result<u16> {
    let probe = |port| Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, port))?.local_addr()?.port());
    let (preferred, fallback) = match asked {
        None => ([last, Some(USUAL_PORT)], 0),
        Some(0) => ([last, None], 0),
        Some(port) => ([None, None], port),
    };
    let free = preferred.into_iter().flatten().find_map(|port| probe(port).ok());
    free.map_or_else(|| probe(fallback), Ok).map_err(|cause: std::io::Error| {
        Error::usage(format!("cannot listen on port {fallback}: {cause}"))
            .hint("choose another with --port, or leave it out to get a free one")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taken_port_is_left_unless_it_was_asked_for() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let taken = listener.local_addr().unwrap().port();
        assert_ne!(choose_port(Some(0), Some(taken)).unwrap(), taken);
        assert!(choose_port(Some(taken), None).unwrap_err().message.contains(&taken.to_string()));
    }
}
