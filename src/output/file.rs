//! Files that appear whole or not at all.

use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

/// Fails now if `write` would fail later for want of a folder or a permission.
pub fn check(path: &Path) -> Result<()> {
    let checked = match path.metadata() {
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(()),
        _ => beside(path).map(drop),
    };
    checked.map_err(|cause| Error::file("write", path, cause.kind()))
}

/// Has `fill` write to a temporary file beside `path`, and then renames that to `path`.
pub fn write(path: &Path, fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<()> {
    let buffered = |file: &std::fs::File| -> io::Result<()> {
        let mut out = BufWriter::new(file);
        fill(&mut out)?;
        out.flush()
    };
    let attempt = || {
        // A device or a pipe, such as /dev/stdout, must not be replaced; nor must a link.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return buffered(&std::fs::File::create(path)?);
        }
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let draft = beside(&path)?;
        buffered(draft.as_file())?;
        draft.persist(path).map(drop).map_err(io::Error::from)
    };
    attempt().map_err(|cause| Error::file("write", path, cause))
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write(path, |out| out.write_all(text.as_bytes()))
}

/// Removes a file whose content is out of date, or empties it if its folder forbids that. If both fail,
/// nothing more can be done.
pub fn discard(path: &Path) {
    if let Ok(path) = path.canonicalize()
        && path.is_file()
        && std::fs::remove_file(&path).is_err()
    {
        let _ = std::fs::File::create(&path);
    }
}

/// Creates a hidden temporary file in the folder of `path`.
fn beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".gdsrun-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)
}

/// Like `write_text`, but first creates the folders that are missing.
pub fn write_with_folders(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).map_err(|cause| Error::file("create", folder, cause))?;
    write_text(path, text)
}

/// The files in `folder` and below it, relative to it and sorted, without hidden ones.
pub fn all_below(folder: &Path) -> Vec<PathBuf> {
    let is_visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible).flatten();
    let files = entries.filter(|entry| entry.path().is_file());
    files.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.into())).collect()
}
