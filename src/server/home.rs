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

/// Present from the making of a database until its password is first handed out.
const UNFINISHED: &str = "run/first-start";
const STATE: &str = "run/state.json";
const ENV_FILE: &str = "connection.env";

#[derive(Serialize, Deserialize)]
pub struct State {
    pub port: u16,
    pub heap: Size,
    pub page_cache: Size,
    pub neo4j: String,
    pub gds: Option<String>,
    pub ready: bool,
}

impl State {
    pub fn uri(&self) -> String {
        format!("bolt://127.0.0.1:{}", self.port)
    }
}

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

    /// Keeps other starts and stops waiting until the file is dropped.
    pub fn take_turn(&self) -> Result<File> {
        lock(&self.path(".lock"), "Waiting for another `gdsrun server` command")
    }

    /// Replaces a file in one step. Only the user can read it.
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

    pub fn state(&self) -> Result<Option<State>> {
        let path = self.path(STATE);
        let Some(bytes) = if_present(fs::read(&path)).map_err(cannot("read", &path))? else {
            return Ok(None);
        };
        serde_json::from_slice(&bytes).map_err(|cause| {
            Error::file("read", &path, cause)
                .hint("run `gdsrun server stop` and delete that file; no data is lost")
        })
    }

    pub fn save(&self, state: &State) -> Result<()> {
        self.write(STATE, &serde_json::to_string(state).expect("the state has only text keys"))
    }

    pub fn password(&self) -> Result<String> {
        let password = text::read(&self.path("password"), 1 << 20).map_err(|error| {
            error.hint(format!("write the password there again; {ENV_FILE} beside it has a copy"))
        })?;
        Ok(password.trim_end().to_owned())
    }

    /// Makes a password and tells so if there is no database yet, or only the remains of a first start.
    pub fn begin_database(&self) -> Result<bool> {
        let data = self.path("data");
        if self.path(UNFINISHED).exists() {
            // Nobody could log in to it, so it holds nothing, and Neo4j cannot mend a half-made store.
            if_present(fs::remove_dir_all(&data)).map_err(cannot("remove", &data))?;
        } else if data.exists() {
            return self.password().map(|_| false);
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
    pub fn publish(&self, state: State) -> Result<()> {
        self.remove(UNFINISHED)?;
        let (uri, password) = (state.uri(), self.password()?);
        self.write(
            ENV_FILE,
            &format!("NEO4J_URI={uri}\nNEO4J_USERNAME={USERNAME}\nNEO4J_PASSWORD={password}\n"),
        )?;
        self.save(&State { ready: true, ..state })
    }

    /// With links, the class path and the settings need no absolute path, and so no escaping.
    pub fn link_jars(&self, jars: &Path, with_gds: bool) -> Result<()> {
        for (name, wanted) in [("lib", true), ("plugins", with_gds)] {
            self.remove(name)?;
            if wanted {
                symlink(jars.join(name), self.path(name)).map_err(cannot("create", &self.path(name)))?;
            }
        }
        Ok(())
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path(name);
        if_present(fs::remove_file(&path)).map(drop).map_err(cannot("remove", &path))
    }
}
