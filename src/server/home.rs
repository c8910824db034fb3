//! The server's folder: its database, its password, and what the last start chose.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use base64::Engine;
use serde::{Deserialize, Serialize};

use super::files::{cannot, if_present, lock, user_folder};
use super::settings::Size;
use crate::error::{Error, Result};
use crate::text;

pub const USERNAME: &str = "neo4j";

/// A marker file, which exists from the creation of a database until its password is first handed out.
const UNFINISHED: &str = "run/first-start";
const STATE: &str = "run/state.json";
const ENV_FILE: &str = "connection.env";

/// What the most recent start of the server chose. It is stored in run/state.json.
#[derive(Serialize, Deserialize)]
pub struct LastStart {
    pub port: u16,
    pub heap: Size,
    pub page_cache: Size,
    /// The version of Neo4j.
    pub neo4j: String,
    /// The version of GDS, or `None` if the server runs without it.
    pub gds: Option<String>,
    /// Whether the server has finished starting, and its address and password have been handed out.
    pub ready: bool,
}

impl LastStart {
    pub fn uri(&self) -> String {
        format!("bolt://127.0.0.1:{}", self.port)
    }
}

/// The folder of the user's local server, which is also Neo4j's home folder.
pub struct Home {
    pub folder: PathBuf,
}

impl Home {
    pub fn locate() -> Result<Self> {
        Ok(Self { folder: user_folder("XDG_DATA_HOME", ".local/share")? })
    }

    pub fn create(&self) -> Result<()> {
        for name in ["run", "conf", "logs"] {
            fs::create_dir_all(self.path(name)).map_err(cannot("create", &self.folder))?;
        }
        // Neo4j writes its own files, the password's hash among them, for all to read.
        fs::set_permissions(&self.folder, Permissions::from_mode(0o700))
            .map_err(cannot("protect", &self.folder))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn custom_conf(&self) -> PathBuf {
        self.path("custom.conf")
    }

    pub fn env_file(&self) -> PathBuf {
        self.path(ENV_FILE)
    }

    pub fn log_file(&self) -> PathBuf {
        self.path("logs/console.log")
    }

    /// Takes the lock that keeps other starts and stops waiting, until the returned file is dropped.
    pub fn take_turn(&self) -> Result<File> {
        lock(&self.path(".lock"), "Waiting for another `gdsrun server` command")
    }

    /// Replaces a file atomically. Only the user can read the new file.
    pub fn write(&self, name: &str, content: &str) -> Result<()> {
        let path = self.path(name);
        let replace = || {
            let mut file = tempfile::NamedTempFile::new_in(self.path("run"))?;
            file.write_all(content.as_bytes())?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            Ok(())
        };
        replace().map_err(cannot("write", &path))
    }

    /// Reads what the last start chose, if there has been one.
    pub fn state(&self) -> Result<Option<LastStart>> {
        let path = self.path(STATE);
        let Some(bytes) = if_present(fs::read(&path)).map_err(cannot("read", &path))? else {
            return Ok(None);
        };
        serde_json::from_slice(&bytes).map_err(|cause| {
            Error::file("read", &path, cause)
                .hint("run `gdsrun server stop` and delete that file; no data is lost")
        })
    }

    pub fn save(&self, state: &LastStart) -> Result<()> {
        self.write(STATE, &serde_json::to_string(state).expect("the state has only text keys"))
    }

    pub fn password(&self) -> Result<String> {
        let password = text::read(&self.path("password"), 1 << 20).map_err(|error| {
            error.hint(format!("write the password there again; {ENV_FILE} beside it has a copy"))
        })?;
        Ok(password.trim_end().to_owned())
    }

    /// Prepares a new database if there is none yet, or only the remains of an interrupted first start.
    /// Returns true if so: it has then made a password, which the caller must set in Neo4j.
    pub fn begin_database(&self) -> Result<bool> {
        let data = self.path("data");
        if self.path(UNFINISHED).exists() {
            // Nobody could log in to this database, so it holds nothing. Neo4j cannot repair a half-made
            // store.
            if_present(fs::remove_dir_all(&data)).map_err(cannot("remove", &data))?;
        } else if data.exists() {
            // An existing database is of no use without its password.
            self.password()?;
            return Ok(false);
        }
        self.write(UNFINISHED, "")?;
        let mut secret = [0; 24];
        getrandom::fill(&mut secret)
            .map_err(|cause| Error::failed(format!("cannot make a password: {cause}")))?;
        // Letters, digits and `_` need no quoting anywhere.
        let password = base64::engine::general_purpose::STANDARD.encode(secret).replace(['+', '/'], "_");
        self.write("password", &password)?;
        Ok(true)
    }

    /// Hands out the address and password of a server that has started.
    pub fn publish(&self, state: LastStart) -> Result<()> {
        self.remove(UNFINISHED)?;
        let uri = state.uri();
        let password = self.password()?;
        self.write(
            ENV_FILE,
            &format!("NEO4J_URI={uri}\nNEO4J_USERNAME={USERNAME}\nNEO4J_PASSWORD={password}\n"),
        )?;
        self.save(&LastStart { ready: true, ..state })
    }

    /// Links the cached jars into the server's folder. With links, the class path and the settings need no
    /// absolute path, and so no escaping.
    pub fn link_jars(&self, jars: &Path, with_gds: bool) -> Result<()> {
        for (name, wanted) in [("lib", true), ("plugins", with_gds)] {
            self.remove(name)?;
            if wanted {
                symlink(jars.join(name), self.path(name)).map_err(cannot("create", &self.path(name)))?;
            }
        }
        Ok(())
    }

    /// Deletes a file in the server's folder, if it exists.
    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path(name);
        if_present(fs::remove_file(&path)).map(drop).map_err(cannot("remove", &path))
    }
}
