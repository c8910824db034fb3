//! File operations that the server's folder and the download cache share.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use tracing::info;

use crate::error::{Error, Result};

/// gdsrun's folder under an XDG base folder, whose specification says to ignore a relative path.
pub fn user_folder(variable: &str, in_home: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = named.or_else(|| Some(std::env::home_dir()?.join(in_home)));
    let base = base.ok_or_else(|| Error::usage("there is no home folder").hint(format!("set {variable}")))?;
    Ok(base.join("gdsrun"))
}

/// Locks `path` until every process that has the file has closed it or ended.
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

pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// For `map_err` on a file operation.
pub fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| Error::file(verb, path, cause)
}
