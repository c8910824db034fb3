//! Where discarded values go: a file of JSON lines that only grows, or else the log.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use super::Options;
use super::merge::{Discarded, Merge};
use crate::error::{Error, Result};

pub struct Log {
    file: Option<(PathBuf, File)>,
    applied: bool,
}

impl Log {
    pub fn open(options: &Options) -> Result<Self> {
        let open = |path: &PathBuf| match File::options().append(true).create(true).open(path) {
            Ok(file) => Ok((path.clone(), file)),
            Err(cause) => Err(Error::file("write", path, cause)),
        };
        Ok(Self { file: options.log.as_ref().map(open).transpose()?, applied: options.apply })
    }

    pub fn write(&self, merges: &[Merge]) -> Result<()> {
        let Some((path, file)) = &self.file else {
            for merge in merges.iter().filter(|_| self.applied) {
                for Discarded { property, value, kept, .. } in &merge.discarded {
                    tracing::warn!("{}: discarded {property} = {value}, kept {kept}", merge.key);
                }
            }
            return Ok(());
        };
        let line = |merge: &Merge| {
            let mut line = json!(merge);
            line["applied"] = self.applied.into();
            line.to_string() + "\n"
        };
        (&*file)
            .write_all(String::from_iter(merges.iter().map(line)).as_bytes())
            .map_err(|cause| Error::file("write", path, cause))
    }
}
