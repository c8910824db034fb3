//! File operations that the server's folder and the download cache share.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use tracing::info;

use crate::error::{Error, Result};

/// Returns gdsrun's folder under the XDG base folder that `variable` names, or else under `in_home` in the
/// home folder. A relative path in the variable is ignored, as the XDG specification requires.
pub fn user_folder(variable: &str, in_home: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = named.or_else(|| Some(std::env::home_dir()?.join(in_home)));
    let base = base.ok_or_else(|| Error::usage("there is no home folder").hint(format!("set {variable}")))?;
    Ok(base.join("gdsrun"))
}

/// Locks `path`, and logs the message `waiting` if it has to wait. The lock lasts until every process that
/// has the returned file has closed it or ended.
pub fn lock(path: &Path, waiting: &str) -> Result<File> {
    let open = || {
        let file = File::options().read(true).append(true).create(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                info!("{waiting}");
                file.lock()?;
            }
            outcome => outcome?,
        }
        Ok(file)
    };
    open().map_err(cannot("lock", path))
}

/// Turns the error "not found" into `None`.
pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Returns a function for `map_err`, which turns an I/O error into "cannot VERB PATH: CAUSE".
pub fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| Error::file(verb, path, cause)
}
