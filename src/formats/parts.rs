//! The files of a source: one file, all files below a folder, or those that a pattern matches.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use super::shapefile;
use crate::error::{Error, Result};
use crate::text;

const MOST_PARTS: usize = 100_000;

/// Whether `path` stands for several files. A file that exists is never taken for a pattern.
pub fn are_several(path: &Path) -> bool {
    path.is_dir() || !path.exists() && path.to_string_lossy().contains(['*', '?', '['])
}

/// Whether the source will be there to be read again, as a pipe will not.
pub fn are_lasting(path: &Path) -> bool {
    path.is_file() || are_several(path)
}

/// Lists the files in the order in which they are read: by their paths, where `9` comes before `10`.
pub fn list(path: &Path) -> Result<Vec<PathBuf>> {
    if !are_several(path) {
        return Ok(vec![path.into()]);
    }
    let unreadable = |cause: &dyn std::error::Error| Error::file("read", path, cause);
    let roots = if path.is_dir() {
        vec![path.to_owned()]
    } else {
        // The folders that exist are taken as they are, whatever signs their names have.
        let fixed = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new(""));
        let rest = path.strip_prefix(fixed).unwrap_or(path);
        let pattern = Path::new(&glob::Pattern::escape(&fixed.to_string_lossy())).join(rest);
        let matches = glob::glob(&pattern.to_string_lossy()).map_err(|cause| unreadable(&cause))?;
        let mut matches: Vec<_> = matches.try_collect().map_err(|cause| unreadable(&cause))?;
        check_is_plain(fixed)?;
        matches.retain(|found| !found.strip_prefix(fixed).unwrap_or(found).iter().any(is_hidden));
        matches
    };

    let mut files = Vec::new();
    for root in roots {
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
            let entry = entry.map_err(|cause| unreadable(&cause))?;
            let about = entry.metadata().map_err(|cause| unreadable(&cause))?;
            if about.is_dir() {
                check_is_plain(entry.path())?;
            } else if about.len() > 0 && !shapefile::is_companion(entry.path()) {
                files.push(entry.into_path());
            }
            if files.len() > MOST_PARTS {
                return Err(Error::usage(format!(
                    "{} has more than the limit of {} files",
                    path.display(),
                    text::count(MOST_PARTS)
                ))
                .hint("name some of them with a pattern"));
            }
        }
    }
    if files.is_empty() {
        return Err(Error::usage(format!("{} has no file", path.display()))
            .hint("empty files, and names that begin with `.` or `_`, are passed over"));
    }
    files.sort_by_cached_key(|file| (natural_order(file), file.clone()));
    files.dedup();
    Ok(files)
}

/// Whether a name is one of those under which Spark and others keep what is not data, such as `_SUCCESS`.
fn is_hidden(name: &std::ffi::OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || name.starts_with('_') && !name.contains('=')
}

/// Refuses a folder whose files are not all of its rows, or are more than its rows.
fn check_is_plain(folder: &Path) -> Result<()> {
    let name = folder.display();
    if folder.join("_temporary").is_dir() {
        return Err(Error::later(format!("{name} has a folder `_temporary`, so it is still being written"))
            .hint("load it when that job has ended; if it has died, write the folder again"));
    }
    let is_iceberg = folder.join("metadata").is_dir() && folder.join("data").is_dir();
    if folder.join("_delta_log").is_dir() || folder.join(".hoodie").is_dir() || is_iceberg {
        return Err(Error::usage(format!(
            "{name} is a Delta, Hudi or Iceberg table, whose files hold deleted rows too"
        ))
        .hint("export the table as plain Parquet"));
    }
    Ok(())
}

/// The path with every number padded to one length.
fn natural_order(path: &Path) -> String {
    let path = path.to_string_lossy();
    let runs = path.chars().chunk_by(char::is_ascii_digit);
    let padded = |(is_number, run): (bool, String)| if is_number { format!("{run:0>20}") } else { run };
    runs.into_iter().map(|(is_number, run)| padded((is_number, run.collect()))).collect()
}

/// The columns that a part's folders give it, as `day=2026-03-01` does. A value of `None` is null.
pub(super) fn partition(file: &Path) -> Vec<(String, Option<String>)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let of_folder = |folder: &std::ffi::OsStr| {
        let (name, value) = folder.to_str()?.split_once('=').filter(|(name, _)| !name.is_empty())?;
        let is_null = ["", "__HIVE_DEFAULT_PARTITION__"].contains(&value);
        Some((decoded(name), (!is_null).then(|| decoded(value))))
    };
    file.parent().into_iter().flatten().filter_map(of_folder).collect()
}

/// A digest of a file's bytes, and for a Shapefile of its companions' too.
pub fn fingerprint(file: &Path) -> Result<String> {
    let mut digest = String::new();
    let mut buffer = Vec::new();
    for path in [file.to_owned()].into_iter().chain(shapefile::companions(file)) {
        let unreadable = |cause| Error::file("read", &path, cause);
        let file = File::open(&path).map_err(unreadable)?;
        while (&file).take(1 << 20).read_to_end(&mut buffer).map_err(unreadable)? > 0 {
            digest = text::digest(digest + &text::digest(&buffer));
            buffer.clear();
        }
    }
    Ok(digest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_and_a_pattern_give_the_parts_in_the_order_of_their_numbers() {
        let folder = tempfile::Builder::new().prefix("lake[1]").tempdir().unwrap();
        for name in
            ["day=10/a.csv", "day=9/a.csv", "day=9/.a.csv.crc", "_SUCCESS", "_spare/a.csv", "day=9/b.csv"]
        {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, if name.ends_with("b.csv") { "" } else { "id" }).unwrap();
        }
        let expected = ["day=9/a.csv", "day=10/a.csv"].map(|name| folder.path().join(name));
        for pattern in ["", "*/*.csv", "day=*", "**/a.csv"] {
            assert_eq!(list(&folder.path().join(pattern)).unwrap(), expected, "{pattern}");
        }
        std::fs::create_dir(folder.path().join("_delta_log")).unwrap();
        assert!(list(folder.path()).unwrap_err().message.contains("Delta"));
    }

    #[test]
    fn folders_give_columns() {
        let found = partition(Path::new("lake/at=08%3A00/city=__HIVE_DEFAULT_PARTITION__/a=b.csv"));
        assert_eq!(found, [("at".into(), Some("08:00".into())), ("city".into(), None)]);
    }
}
