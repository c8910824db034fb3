//! Rows that cannot be loaded: counted, written to a file, and tolerated up to a limit.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::options::Options;
use crate::error::{Error, Result};
use crate::formats::{Place, parts};
use crate::text::{self, escape_formula};

/// How many rejects are shown as warnings.
const LOGGED: u64 = 5;

/// The rows that one pass has rejected. The survey and all lanes add to it.
pub struct Rejects {
    count: AtomicU64,
    most: u64,
    file: Option<(PathBuf, Mutex<csv::Writer<File>>)>,
}

impl Rejects {
    pub fn new(options: &Options) -> Result<Self> {
        let mut rejects = Self { count: 0.into(), most: options.max_rejects, file: None };
        if let Some(path) = &options.rejects {
            if path.exists()
                && parts::list(&options.path)?
                    .iter()
                    .any(|part| part.canonicalize().ok() == path.canonicalize().ok())
            {
                return Err(Error::usage("--rejects would overwrite the source")
                    .hint("name another file, outside the source's folder"));
            }
            let file = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_path(path);
            rejects.file =
                Some((path.clone(), Mutex::new(file.map_err(|cause| Error::file("write", path, cause))?)));
            rejects.write(["line", "reason", "row"])?;
        }
        Ok(rejects)
    }

    pub fn count(&self) -> u64 {
        self.count.load(Ordering::Relaxed)
    }

    /// How many more rows may be rejected.
    pub fn left(&self) -> u64 {
        self.most.saturating_sub(self.count())
    }

    /// Records a rejected row. Fails if that is one more than `--max-rejects` allows.
    pub fn add(&self, place: &Place, reason: Error, row: &str) -> Result<()> {
        let why = if place.part.is_some() {
            format!("{}: {}", place.file, reason.message)
        } else {
            reason.message.clone()
        };
        self.write([&place.line.to_string(), &escape_formula(&why), &escape_formula(row)])?;
        let before = self.count.fetch_add(1, Ordering::Relaxed);
        let error = place.blame(reason);
        if before >= self.most {
            let more = match self.most {
                0 => "--max-rejects N --rejects FILE loads the other rows".into(),
                most => format!(
                    "that is more than the {} that --max-rejects allows",
                    text::plural(most, "reject")
                ),
            };
            let hint = error.hint.iter().chain([&more]).cloned().join("\n      ");
            return Err(error.hint(hint));
        }
        if before < LOGGED {
            tracing::warn!("rejected {}", error.message);
        }
        Ok(())
    }

    fn write(&self, record: [&str; 3]) -> Result<()> {
        let Some((path, file)) = &self.file else { return Ok(()) };
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.write_record(record).map_err(|cause| Error::file("write", path, cause))?;
        file.flush().map_err(|cause| Error::file("write", path, cause))
    }
}
