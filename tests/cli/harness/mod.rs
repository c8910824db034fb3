//! The tests share these helpers, which start servers, make scratch projects and read the binary's output.

mod application;
mod data_home;
mod deliveries;
mod kinds;
pub mod labelled;
mod loader;
mod output;
mod pipeline;
mod postgres;
mod project;
mod proxy;
mod server;
mod shop;
mod streets;
mod tls;
pub mod window;

use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

pub use self::kinds::{KINDS, Trial};
pub use self::loader::Loader;
pub use application::Locks;
pub use deliveries::{BERLIN, Place, disc, offset, town};
pub use output::Output;
pub use pipeline::Pipeline;
pub use postgres::Postgres;
pub use project::Project;
pub use proxy::Proxy;
pub use rustix::process::Signal;
pub use server::Server;
pub use shop::Shop;
pub use streets::grid_of_streets;
pub use tls::certify;

/// A name for a tenant or a label that no other test has, and that is no other's prefix.
pub fn unique(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}{:04}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Waits for `condition`, and panics after `seconds`.
#[track_caller]
pub fn until(seconds: u64, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(seconds);
    while !condition() {
        assert!(Instant::now() < deadline, "still waiting after {seconds} s");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
pub fn signal(child: &Child, signal: Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

/// Starts a command whose output `Output::after` collects.
pub fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}
