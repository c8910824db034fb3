//! The bytes of a file or a pipe, unpacked and decoded, as often as they are needed.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::error::{Error, Result};

pub type Bytes = Box<dyn Read + Send>;

const GZIP: [u8; 2] = [0x1f, 0x8b];

/// A file or a pipe that can be read several times.
#[derive(Clone)]
pub struct Input {
    pub name: String,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    /// A file with its size and its time of change. It is opened for each reading, since a folder may have more parts
    /// than a process may hold open.
    File(PathBuf, (u64, Option<SystemTime>)),
    Stream(Arc<Stream>),
}

/// A pipe, with a nameless copy of all that has come through it.
struct Stream {
    pipe: Mutex<Bytes>,
    copy: File,
}

/// One reading of a stream.
struct StreamReader {
    stream: Arc<Stream>,
    at: u64,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::of_stream("standard input", Box::new(io::stdin()), scratch_file()?));
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| Error::file("read", path, cause))?;
        match stamp(&file) {
            Some(stamp) => Ok(Self { name, origin: Origin::File(path.into(), stamp) }),
            None => Ok(Self::of_stream(&name, Box::new(file), scratch_file()?)),
        }
    }

    /// An input that reads a scratch file.
    pub fn of_copy(name: &str, copy: File) -> Self {
        Self::of_stream(name, Box::new(io::empty()), copy)
    }

    fn of_stream(name: &str, pipe: Bytes, copy: File) -> Self {
        Self { name: name.into(), origin: Origin::Stream(Arc::new(Stream { pipe: pipe.into(), copy })) }
    }

    /// The file's path, or `None` for a stream.
    pub fn path(&self) -> Option<&Path> {
        if let Origin::File(path, _) = &self.origin { Some(path) } else { None }
    }

    pub fn unreadable(&self, cause: io::Error) -> Error {
        Error::file("read", self.name.as_ref(), cause)
    }

    /// Opens all the bytes as a file, at its start.
    pub fn file(&self) -> Result<File> {
        let unreadable = |cause| self.unreadable(cause);
        match &self.origin {
            Origin::File(path, first_seen) => {
                let file = File::open(path).map_err(unreadable)?;
                if stamp(&file) != Some(*first_seen) {
                    return Err(
                        Error::failed(format!("{} changed during the load", self.name)).hint("load it again")
                    );
                }
                Ok(file)
            }
            Origin::Stream(stream) => {
                io::copy(&mut self.bytes()?, &mut io::sink()).map_err(unreadable)?;
                stream.copy.try_clone().and_then(|mut copy| copy.rewind().map(|()| copy)).map_err(unreadable)
            }
        }
    }

    fn bytes(&self) -> Result<Bytes> {
        Ok(match &self.origin {
            Origin::File(..) => Box::new(self.file()?),
            Origin::Stream(stream) => Box::new(StreamReader { stream: stream.clone(), at: 0 }),
        })
    }

    /// The first `length` of `bytes`, or all if there are fewer.
    pub fn start(&self, bytes: impl Read, length: usize) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        bytes.take(length as u64).read_to_end(&mut start).map_err(|cause| self.unreadable(cause))?;
        Ok(start)
    }

    fn is_gzipped(&self) -> Result<bool> {
        Ok(self.start(self.bytes()?, GZIP.len())? == GZIP)
    }

    /// Reads the text from its start, unpacked, and decoded if it has an `encoding`.
    pub fn text(&self, encoding: Option<&'static Encoding>) -> Result<Bytes> {
        let bytes =
            if self.is_gzipped()? { Box::new(MultiGzDecoder::new(self.bytes()?)) } else { self.bytes()? };
        Ok(match encoding {
            None => bytes,
            _ => Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(bytes)),
        })
    }

    /// The input without its gzip, for a format that is not read from start to end.
    pub fn unpacked(self) -> Result<Self> {
        Ok(if self.is_gzipped()? {
            Self::of_stream(&self.name, self.text(None)?, scratch_file()?)
        } else {
            self
        })
    }
}

/// The size and the time of change of a regular file, and `None` for any other.
fn stamp(file: &File) -> Option<(u64, Option<SystemTime>)> {
    file.metadata().ok().filter(|about| about.is_file()).map(|about| (about.len(), about.modified().ok()))
}

/// A file without a name, which goes when it is closed.
pub fn scratch_file() -> Result<File> {
    tempfile::tempfile().map_err(scratch_is_full)
}

/// The error for a scratch file that cannot be made or written.
pub fn scratch_is_full(cause: io::Error) -> Error {
    Error::file("write in", &std::env::temp_dir(), cause).hint("set TMPDIR")
}

impl Read for StreamReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Stream { pipe, copy } = &*self.stream;
        let mut pipe = pipe.lock().unwrap_or_else(PoisonError::into_inner);
        let mut length = copy.read_at(buffer, self.at)?;
        if length == 0 && !buffer.is_empty() {
            length = pipe.read(buffer)?;
            copy.write_all_at(&buffer[..length], self.at).map_err(|cause| {
                let folder = std::env::temp_dir();
                io::Error::other(format!("no copy can be kept in {} (TMPDIR): {cause}", folder.display()))
            })?;
            // A terminal would wait for more after its end.
            if length == 0 {
                *pipe = Box::new(io::empty());
            }
        }
        self.at += length as u64;
        Ok(length)
    }
}
