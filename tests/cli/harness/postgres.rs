//! A real PostgreSQL on loopback, with a password, and TLS under a private authority.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use super::{Output, certify, until};

pub struct Postgres {
    pub url: String,
    pub port: u16,
    folder: PathBuf,
    watchdog: Child,
}

/// Debian keeps the server's programs off the PATH.
fn programs() -> PathBuf {
    let debian = fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path).chain(debian).find(|folder| folder.join("initdb").exists());
    found.expect("these tests need PostgreSQL's initdb: install it, or run .ci/run")
}

impl Postgres {
    pub const PASSWORD: &str = "secret word";

    /// The server of this test run, which the watchdog stops when the tests end.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> = LazyLock::new(Postgres::start);
        &SHARED
    }

    pub fn start() -> Self {
        Self::start_with_ssl("on")
    }

    pub fn without_tls() -> Self {
        Self::start_with_ssl("off")
    }

    fn start_with_ssl(ssl: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("gdsrun-test-").tempdir().unwrap().keep();
        certify(&folder);
        fs::write(folder.join("password"), Self::PASSWORD).unwrap();
        fs::set_permissions(folder.join("private.key"), fs::Permissions::from_mode(0o600)).unwrap();
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let script = r#"trap '' HUP INT TERM
            "$0/initdb" -D data -U tester -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync &&
            "$0/pg_ctl" -D data -l log -w start -o "-p $1 -h 127.0.0.1 -k . -F -c ssl=$2 \
                -c ssl_cert_file=../public.crt -c ssl_key_file=../private.key"
            touch tried; read -r _; "$0/pg_ctl" -D data -m immediate stop; rm -rf "$PWD""#;
        let mut command = Command::new("sh");
        command.args(["-c", script]).arg(programs()).args([&port.to_string(), ssl]).current_dir(&folder);
        // PostgreSQL refuses to run as root.
        if rustix::process::geteuid().is_root() {
            const NOBODY: u32 = 65_534;
            Output::of(Command::new("chown").args(["-R", &NOBODY.to_string()]).arg(&folder)).exits(0);
            command.uid(NOBODY).gid(NOBODY);
        }
        let watchdog = command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        until(120, || folder.join("tried").exists());
        Self { url: format!("postgres://tester@localhost:{port}/postgres"), port, folder, watchdog }
    }

    /// The certificate of its authority.
    pub fn authority(&self) -> PathBuf {
        self.folder.join("ca.pem")
    }

    /// The folder of its Unix socket.
    pub fn sockets(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// Gives a command the password and the authority.
    pub fn admit<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("PGPASSWORD", Self::PASSWORD).env("PGSSLROOTCERT", self.authority())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // `wait` closes the pipe first.
        let _ = self.watchdog.wait();
    }
}
