//! Where discarded values go: a file of JSON lines, or else stderr.
//!
//! A group's line is added before its transaction commits, with `applied: false`, so that no value is gone without a
//! trace. After the commit the same line is overwritten with `applied: true`.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use serde_json::json;

use super::merge::{Discarded, Merge};
use super::options::Options;
use crate::error::{Error, Result};

pub struct Log {
    file: Option<LogFile>,
    is_applying: bool,
}

struct LogFile {
    path: PathBuf,
    appending: File,
    /// A file that is open for appending cannot be overwritten, so this opens it again. A pipe has none.
    overwriting: Option<File>,
}

/// Where in the file a batch's lines start.
pub struct Entry(Option<u64>);

impl Log {
    pub fn open(options: &Options) -> Result<Self> {
        let open = |path: &PathBuf| LogFile::open(path).map_err(|cause| Error::file("write", path, cause));
        Ok(Self { file: options.log.as_ref().map(open).transpose()?, is_applying: options.apply })
    }

    /// Records merges that are not committed.
    pub fn plan(&self, merges: &[Merge]) -> Result<Entry> {
        let Some(file) = &self.file else {
            for merge in merges.iter().filter(|_| self.is_applying) {
                for Discarded { property, value, kept, .. } in &merge.discarded {
                    tracing::warn!("{}: discarding {property} = {value}, keeping {kept}", merge.key);
                }
            }
            return Ok(Entry(None));
        };
        file.append(&lines(merges, false)).map_err(|cause| Error::file("write", &file.path, cause))
    }

    /// Records that the merges of `entry` are committed. A pipe gets their lines a second time.
    pub fn confirm(&self, entry: Entry, merges: &[Merge]) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let lines = lines(merges, true);
        let written = match file.overwriting.as_ref().zip(entry.0) {
            Some((overwriting, start)) => overwriting.write_all_at(lines.as_bytes(), start),
            None => file.append(&lines).map(drop),
        };
        written.map_err(|cause| Error::file("write", &file.path, cause))
    }
}

impl LogFile {
    fn open(path: &PathBuf) -> io::Result<Self> {
        let appending = File::options().append(true).create(true).open(path)?;
        let overwriting =
            appending.metadata()?.is_file().then(|| File::options().write(true).open(path).ok());
        Ok(Self { path: path.clone(), appending, overwriting: overwriting.flatten() })
    }

    fn append(&self, lines: &str) -> io::Result<Entry> {
        let mut file = &self.appending;
        file.write_all(lines.as_bytes())?;
        Ok(Entry(file.stream_position().ok().and_then(|end| end.checked_sub(lines.len() as u64))))
    }
}

/// `true` is one byte shorter than `false`, so a space at the end keeps each line's length.
fn lines(merges: &[Merge], applied: bool) -> String {
    let line = |merge: &Merge| {
        let mut line = json!(merge);
        line["applied"] = applied.into();
        line.to_string() + if applied { " \n" } else { "\n" }
    };
    merges.iter().map(line).collect()
}
