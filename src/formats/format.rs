//! What flags say about how a source is to be read.

use encoding_rs::Encoding;
use serde::Serialize;

/// Reads the value of `--delimiter`.
pub fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or `tab`"),
    }
}

/// Reads the value of `--quote`.
pub fn quoting(name: &str) -> Result<Quoting, &'static str> {
    match name {
        "double" | "\"" => Ok(Quoting::Double),
        "single" | "'" => Ok(Quoting::Single),
        "backslash" => Ok(Quoting::Backslash),
        "none" => Ok(Quoting::None),
        _ => Err("use double, single, backslash or none"),
    }
}

/// How a CSV file encloses a cell that holds a separator, a line break or a quote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Quoting {
    /// `"a ""b"" c"`
    #[default]
    Double,
    /// `'it''s'`
    Single,
    /// `"a \"b\" c"`
    Backslash,
    /// A quote is a character like any other.
    None,
}

impl Quoting {
    /// The character that encloses a cell.
    pub(super) fn mark(self) -> Option<u8> {
        match self {
            Quoting::Double | Quoting::Backslash => Some(b'"'),
            Quoting::Single => Some(b'\''),
            Quoting::None => None,
        }
    }
}

/// Reads the value of `--encoding`.
pub fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("use a name such as utf-8, utf-16, latin1, windows-1250 or shift_jis")
}

/// How to read a source. What is left open is found from its first lines.
#[derive(Clone, Debug, Default)]
pub struct Format {
    /// The columns to keep. A file without a header gets these names.
    pub columns: Vec<String>,
    pub skip_rows: Option<u64>,
    pub delimiter: Option<u8>,
    /// The file's encoding, where `None` means UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub quoting: Quoting,
    /// Cells that count as empty in every column.
    pub nulls: Vec<String>,
    /// The sheet of a workbook, or the layer of a GeoPackage or of an archive of Shapefiles.
    pub sheet: Option<String>,
    pub wanted: Wanted,
}

/// What the reader of a source is looking for. Columns are named as the source names them.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// The columns by which the header is told from a title.
    pub header: Vec<String>,
    /// The columns that hold a whole position.
    pub positions: Vec<String>,
    /// Every column that is asked for by name, which may be a nested field such as `address.city`.
    pub named: Vec<String>,
    /// The name of one more column, with a key that is made from each row's cells.
    pub generated_key: Option<String>,
    /// Whether a road network is to give its segments, and not its nodes.
    pub segments: bool,
}

impl Format {
    /// The flags that are given, and that say how to read text or a grid.
    fn flags(&self) -> impl Iterator<Item = &'static str> {
        let flags = [
            ("--skip-rows", self.skip_rows.is_some()),
            ("--delimiter", self.delimiter.is_some()),
            ("--quote", self.quoting != Quoting::default()),
            ("--encoding", self.encoding.is_some()),
            ("--sheet", self.sheet.is_some()),
        ];
        flags.into_iter().filter(|(_, is_given)| *is_given).map(|(flag, _)| flag)
    }

    /// Warns of each flag that `kind`, such as "Parquet", has no use for.
    pub(super) fn warn_of_idle_flags(&self, kind: &str, used: &[&str]) {
        for flag in self.flags().filter(|flag| !used.contains(flag)) {
            tracing::warn!("{flag} has no effect on {kind}");
        }
    }
}
