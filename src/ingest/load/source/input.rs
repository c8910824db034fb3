//! The bytes of a file or a pipe, unpacked and decoded, as often as they are needed.

use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::error::{Error, Result};
use crate::text;

pub type Bytes = Box<dyn Read + Send>;

const GZIP: [u8; 2] = [0x1f, 0x8b];

/// A file or a pipe that can be read several times. A pipe is copied to a scratch file as it is first read.
pub struct Input {
    pub name: String,
    /// Whether the bytes come from a pipe or a query, and so will not be there for a later load to resume.
    is_stream: bool,
    /// The file itself, or a nameless copy of what has come through the pipe.
    file: Arc<File>,
    unread_pipe: Option<Bytes>,
    encoding: Option<&'static Encoding>,
}

impl Input {
    pub fn open(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        let unreadable = |cause| Error::file("read", path, cause);
        let (name, pipe): (String, Bytes) = if path == Path::new("-") {
            ("standard input".into(), Box::new(io::stdin()))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).map_err(unreadable)?;
            if file.metadata().map_err(unreadable)?.is_file() {
                return Ok(Self {
                    name,
                    is_stream: false,
                    file: Arc::new(file),
                    unread_pipe: None,
                    encoding,
                });
            }
            (name, Box::new(file))
        };
        Ok(Self { unread_pipe: Some(pipe), encoding, ..Self::of_copy(name, scratch_file()?) })
    }

    /// An input that reads a scratch file.
    pub fn of_copy(name: String, copy: File) -> Self {
        Self { name, is_stream: true, file: Arc::new(copy), unread_pipe: None, encoding: None }
    }

    /// The same source in another format, which `convert` writes to a scratch file.
    pub fn converted(&self, convert: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let file = scratch_file()?;
        let mut out = BufWriter::new(&file);
        convert(&mut out)?;
        out.flush().map_err(scratch_is_full)?;
        drop(out);
        Ok(Self { is_stream: self.is_stream, ..Self::of_copy(self.name.clone(), file) })
    }

    /// A file with all of `text`, for a format that is not read from start to end.
    pub fn whole(&mut self, mut text: Bytes) -> io::Result<File> {
        let mut start = [0; GZIP.len()];
        if self.is_stream || self.file.read_exact_at(&mut start, 0).is_ok() && start == GZIP {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut text, &mut copy)?;
            return Ok(copy);
        }
        self.file.try_clone()
    }

    /// Whether the text passes through a decoder, which leaves U+FFFD for invalid bytes.
    pub fn is_decoded(&self) -> bool {
        self.encoding.is_some()
    }

    /// A digest of the file's bytes, or `None` for a stream.
    pub fn fingerprint(&mut self) -> Result<Option<String>> {
        if self.is_stream {
            return Ok(None);
        }
        let mut digest = String::new();
        let mut buffer = Vec::new();
        self.file.rewind().map_err(|cause| self.unreadable(cause))?;
        while (&*self.file).take(1 << 20).read_to_end(&mut buffer).map_err(|cause| self.unreadable(cause))?
            > 0
        {
            digest = text::digest(digest + &text::digest(&buffer));
            buffer.clear();
        }
        Ok(Some(digest))
    }

    pub fn unreadable(&self, cause: io::Error) -> Error {
        Error::file("read", self.name.as_ref(), cause)
    }

    /// Reads the text from its start, unpacked and decoded. One reading must reach the end before the next
    /// begins.
    pub fn text(&mut self) -> io::Result<Bytes> {
        let mut bytes: Bytes = match self.unread_pipe.take() {
            Some(pipe) => Box::new(Copying { pipe, copy: self.file.clone() }),
            None => {
                self.file.rewind()?;
                Box::new(self.file.clone())
            }
        };
        if peek(&mut bytes, GZIP.len())? == GZIP {
            bytes = Box::new(MultiGzDecoder::new(bytes));
        }
        Ok(match self.encoding {
            None => bytes,
            encoding => {
                Box::new(DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(bytes))
            }
        })
    }
}

/// A file without a name, which goes when it is closed.
pub fn scratch_file() -> Result<File> {
    tempfile::tempfile().map_err(scratch_is_full)
}

/// The error for a scratch file that cannot be made or written.
pub fn scratch_is_full(cause: io::Error) -> Error {
    Error::file("write in", &std::env::temp_dir(), cause).hint("set TMPDIR")
}

/// Returns the first `length` bytes, or all if there are fewer, without consuming them.
pub fn peek(bytes: &mut Bytes, length: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(length as u64).read_to_end(&mut start)?;
    let rest = std::mem::replace(bytes, Box::new(io::empty()));
    *bytes = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

/// Reads a pipe, and writes all that it reads to `copy`.
struct Copying {
    pipe: Bytes,
    copy: Arc<File>,
}

impl Read for Copying {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.pipe.read(buffer)?;
        self.copy.write_all(&buffer[..length]).map_err(|cause| {
            io::Error::other(format!(
                "no copy can be kept in {} (TMPDIR): {cause}",
                std::env::temp_dir().display()
            ))
        })?;
        Ok(length)
    }
}
