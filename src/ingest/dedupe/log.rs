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

/// The record of the values that merging discards.
pub struct Log {
    file: Option<LogFile>,
    is_applying: bool,
}

struct LogFile {
    path: PathBuf,
    appending: File,
    /// A second handle to the file, since one that is open for appending cannot overwrite. It is `None` for a
    /// pipe.
    overwriting: Option<File>,
}

/// The byte offset at which a batch's lines start in the file, if that is known.
pub struct LogOffset(Option<u64>);

impl Log {
    pub fn open(options: &Options) -> Result<Self> {
        let open = |path: &PathBuf| LogFile::open(path).map_err(|cause| Error::file("write", path, cause));
        Ok(Self { file: options.log.as_ref().map(open).transpose()?, is_applying: options.apply })
    }

    /// Records merges that are not committed yet. Without a file, it warns of each discarded value, unless
    /// this is a preview.
    pub fn plan(&self, merges: &[Merge]) -> Result<LogOffset> {
        let Some(file) = &self.file else {
            if !self.is_applying {
                return Ok(LogOffset(None));
            }
            for merge in merges {
                for Discarded { property, value, kept, .. } in &merge.discarded {
                    tracing::warn!("{}: discarding {property} = {value}, keeping {kept}", merge.key);
                }
            }
            return Ok(LogOffset(None));
        };
        file.append(&lines(merges, false)).map_err(|cause| Error::file("write", &file.path, cause))
    }

    /// Records that the merges of `offset` are committed. A pipe gets their lines a second time.
    pub fn confirm(&self, offset: LogOffset, merges: &[Merge]) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let lines = lines(merges, true);
        let written = match file.overwriting.as_ref().zip(offset.0) {
            Some((overwriting, start)) => overwriting.write_all_at(lines.as_bytes(), start),
            None => file.append(&lines).map(drop),
        };
        written.map_err(|cause| Error::file("write", &file.path, cause))
    }
}

impl LogFile {
    fn open(path: &PathBuf) -> io::Result<Self> {
        let appending = File::options().append(true).create(true).open(path)?;
        let is_file = appending.metadata()?.is_file();
        let overwriting = if is_file { File::options().write(true).open(path).ok() } else { None };
        Ok(Self { path: path.clone(), appending, overwriting })
    }

    fn append(&self, lines: &str) -> io::Result<LogOffset> {
        let mut file = &self.appending;
        file.write_all(lines.as_bytes())?;
        Ok(LogOffset(file.stream_position().ok().and_then(|end| end.checked_sub(lines.len() as u64))))
    }
}

/// Formats one JSON line for each merge. `true` is one byte shorter than `false`, so an applied line ends in
/// a space, and is exactly as long as the line that it overwrites.
fn lines(merges: &[Merge], applied: bool) -> String {
    let line = |merge: &Merge| {
        let mut line = json!(merge);
        line["applied"] = applied.into();
        line.to_string() + if applied { " \n" } else { "\n" }
    };
    merges.iter().map(line).collect()
}
