//! Rows of cells with their line numbers. The csv crate forgives any quoting and has no size limit, so each
//! row is also checked as it was written.

use std::io::{self, ErrorKind, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord};

use super::dialect::Standardised;
use crate::error::{Error, Result};
use crate::formats::faults::{self, LARGEST_ROW};
use crate::formats::format::{Format, Quoting};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Parses CSV one row at a time, and holds the present row.
pub struct Records<R> {
    reader: csv::Reader<RowWindow<Standardised<R>>>,
    name: String,
    delimiter: u8,
    quoting: Quoting,
    /// Whether the text has passed through a decoder, which leaves U+FFFD for invalid bytes.
    decoded: bool,
    lines: LineCounter,
    line: u64,
    cells: StringRecord,
    pub begins_with_a_quote: bool,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, name: &str, delimiter: u8, format: &Format) -> Self {
        let quoting = format.quoting;
        let decoded = format.encoding.is_some();
        let window =
            RowWindow { text: Standardised::new(text, delimiter, quoting), bytes: Vec::new(), taken: 0 };
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .quoting(quoting.mark().is_some())
            .quote(quoting.mark().unwrap_or(b'"'))
            .from_reader(window);
        let lines = LineCounter::default();
        let cells = StringRecord::new();
        Self {
            reader,
            name: name.into(),
            delimiter,
            quoting,
            decoded,
            lines,
            line: 0,
            cells,
            begins_with_a_quote: false,
        }
    }

    /// Moves to the next row that has a filled cell and starts below line `skipped`.
    pub fn advance(&mut self, skipped: u64) -> Result<bool> {
        loop {
            let mut cells = std::mem::take(&mut self.cells).into_byte_record();
            let start = self.reader.position().byte();
            let outcome = self.reader.read_byte_record(&mut cells);
            let length = (self.reader.position().byte() - start) as usize;
            let mut written = self.reader.get_mut().take_row(length);
            if start == 0 {
                written = written.strip_prefix(BYTE_ORDER_MARK).unwrap_or(written);
            }
            let (breaks, row) = written.split_at(written.iter().take_while(|byte| is_break(byte)).count());
            self.lines.pass(breaks);
            self.line = self.lines.ended + 1;
            self.lines.pass(row);
            self.begins_with_a_quote = row.first() == Some(&b'"');

            let checked = match outcome {
                _ if row.len() > LARGEST_ROW => Err(too_large()),
                Ok(false) => return Ok(false),
                Ok(true) if self.line <= skipped => continue,
                Ok(true) => checked(row, cells, self.delimiter, self.quoting, self.decoded),
                Err(cause) => match cause.kind() {
                    csv::ErrorKind::Io(cause) if cause.kind() == ErrorKind::FileTooLarge => Err(too_large()),
                    _ => Err(faults::cut_short(cause)),
                },
            };
            self.cells = checked.map_err(|error| faults::place(error, &self.name, self.line))?;
            if self.cells().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
    }

    /// The line on which the present row starts.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.cells.len()).map(|column| self.cell(column))
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }
}

fn too_large() -> Error {
    faults::too_large().hint("look for a quote that is never closed")
}

/// Returns the cells as text, or an error if `row`, their bytes as written, is not text or has a quote out of
/// place.
fn checked(
    row: &[u8],
    cells: ByteRecord,
    delimiter: u8,
    quoting: Quoting,
    decoded: bool,
) -> Result<StringRecord> {
    let sound =
        |cells: &StringRecord| !(row.contains(&0) || decoded && cells.as_slice().contains('\u{fffd}'));
    let cells =
        StringRecord::from_byte_record(cells).ok().filter(sound).ok_or_else(|| faults::not_text(decoded))?;
    if let Some(quote) = quoting.mark().filter(|quote| row.contains(quote)) {
        let mut rest = row;
        for (cell, column) in cells.iter().zip(1..) {
            rest = after_cell(rest, cell, delimiter, char::from(quote)).ok_or_else(|| {
                Error::usage(format!("a quote in column {column} is not closed, or is out of place")).hint(
                    "quotes enclose a whole cell, and one inside it is doubled; pass --quote backslash if the file writes \
                     \\\" instead, or --quote none if its quotes are only text",
                )
            })?;
        }
    }
    Ok(cells)
}

/// What follows `cell` and its delimiter, if `written` starts with a proper spelling of it.
fn after_cell<'a>(written: &'a [u8], cell: &str, delimiter: u8, quote: char) -> Option<&'a [u8]> {
    let mark = quote.to_string();
    let rest = match written.strip_prefix(mark.as_bytes()) {
        Some(inside) => inside
            .strip_prefix(cell.replace(quote, &mark.repeat(2)).as_bytes())?
            .strip_prefix(mark.as_bytes())?,
        None if cell.trim_start().starts_with(quote) => return None,
        None => written.get(cell.len()..)?,
    };
    Some(rest.strip_prefix(&[delimiter]).unwrap_or(rest))
}

fn is_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Counts lines as an editor does, whichever way they end.
#[derive(Default)]
struct LineCounter {
    ended: u64,
    previous: u8,
}

impl LineCounter {
    fn pass(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.ended += u64::from(byte == b'\r' || (byte == b'\n' && self.previous != b'\r'));
            self.previous = byte;
        }
    }
}

/// Keeps what the parser has read until its row is taken, and refuses to keep too much.
struct RowWindow<R> {
    text: R,
    bytes: Vec<u8>,
    taken: usize,
}

impl<R> RowWindow<R> {
    fn take_row(&mut self, length: usize) -> &[u8] {
        self.taken += length;
        &self.bytes[self.taken - length..self.taken]
    }
}

impl<R: Read> Read for RowWindow<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        if self.bytes.len() > LARGEST_ROW {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let length = self.text.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(text: impl Read) -> Result<Vec<(u64, Vec<String>)>> {
        read_quoted(text, Quoting::Double)
    }

    fn read_quoted(text: impl Read, quoting: Quoting) -> Result<Vec<(u64, Vec<String>)>> {
        let format = Format { quoting, ..Format::default() };
        let (mut records, mut rows) = (Records::new(text, "f", b',', &format), Vec::new());
        while records.advance(0)? {
            rows.push((records.line(), records.cells().map(String::from).collect()));
        }
        Ok(rows)
    }

    #[test]
    fn an_endless_row_is_refused() {
        let error = read(b"a\n\n\"".chain(io::repeat(b'x'))).unwrap_err();
        assert_eq!(error.message, "f, line 3: the row is larger than the limit of 1 MB");
    }

    #[test]
    fn quotes_that_would_swallow_or_change_text_are_refused() {
        for row in ["1,\"open\n2,b\n", "1,\"a\n2,\"b\"\n", r#"1,"say \"hi\"""#, "1,\"a\" \"b\"", "1,\"a\"b"] {
            let error = read(format!("id,name\r\n{row}").as_bytes()).unwrap_err();
            assert!(error.message.starts_with("f, line 2: a quote in column 2"), "{row}: {error}");
        }
    }

    #[test]
    fn each_dialect_gives_the_same_cells() {
        for (quoting, row) in [
            (Quoting::Double, r#"1, "a, 15"" b\c" ,x"#),
            (Quoting::Backslash, r#"1,"a, 15\" b\\c",x"#),
            (Quoting::Single, r#"1,'a, 15" b\c',x"#),
        ] {
            let rows = read_quoted(row.as_bytes(), quoting).unwrap();
            assert_eq!(rows[0].1, ["1", r#"a, 15" b\c"#, "x"], "{row}");
        }
    }

    #[test]
    fn without_quoting_a_quote_is_text() {
        assert_eq!(read_quoted(&b"\"a,b\" c"[..], Quoting::None).unwrap()[0].1, ["\"a", "b\" c"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn written_rows_come_back_with_their_lines(
            rows in prop::collection::vec((0..3u64, prop::collection::vec("é[a,\"\\\\\n ]{0,6}z", 1..4)), 0..6),
            end in "\n|\r\n|\r",
            mut text in "\u{feff}?",
        ) {
            let (mut line, mut expected) = (1, Vec::new());
            for (blanks, cells) in rows {
                let quoted: Vec<_> = cells.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
                text += &(end.repeat(blanks as usize) + &quoted.join(",") + &end);
                expected.push((line + blanks, cells.clone()));
                line += blanks + 1 + cells.concat().matches('\n').count() as u64;
            }
            prop_assert_eq!(read(text.as_bytes()), Ok(expected));
        }

        #[test]
        fn any_bytes_give_rows_or_an_error_with_a_line(bytes in prop::collection::vec(any::<u8>(), 0..40)) {
            prop_assert!(read(&bytes[..]).err().is_none_or(|error| error.message.starts_with("f, line ")));
        }
    }
}
