//! Finds the delimiter and the header in the first lines of a file: the header is the row that names the key.

use super::records::Records;
use crate::error::{Error, Result};
use crate::ingest::load::Options;
use crate::ingest::load::columns::same_name;
use crate::ingest::load::source::faults::MOST_COLUMNS;

const DELIMITERS: [u8; 4] = *b",;\t|";
const ROWS_SEARCHED: usize = 50;

/// How a CSV file's cells are separated, what its columns are called, and where its data starts.
#[derive(Clone, Debug)]
pub struct Layout {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// The data starts below this line.
    pub skipped: u64,
    /// How many rows stand above the header, not counting those that a flag asked to skip.
    pub titles: usize,
}

/// The file's first rows, as they read with one delimiter.
struct FirstRows {
    delimiter: u8,
    rows: Vec<(u64, Vec<String>)>,
    failure: Option<Error>,
}

/// Finds the layout from `start`, the file's first bytes. Of the delimiters that fit, the one that gives the
/// most columns wins.
pub fn find(start: &[u8], name: &str, options: &Options) -> Result<Layout> {
    let format = &options.format;
    let delimiters = format.delimiter.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
    let readings: Vec<FirstRows> = delimiters
        .into_iter()
        .rev()
        .map(|delimiter| FirstRows::new(start, name, delimiter, options))
        .collect();
    let layouts = readings.iter().filter_map(|reading| {
        if format.columns.is_empty() { reading.with_header(options) } else { reading.with_names(options) }
    });
    let layout = match layouts.max_by_key(|layout| layout.names.len()) {
        Some(layout) => layout,
        None => {
            let widest =
                readings.iter().max_by_key(|reading| reading.likely_header().map(|(_, row)| row.len()));
            widest.expect("there is a delimiter to try").without_key(name, options)?
        }
    };
    if layout.names.len() > MOST_COLUMNS {
        return Err(Error::usage(format!(
            "{name} has {} columns; the limit is {MOST_COLUMNS}",
            layout.names.len()
        ))
        .hint("split it into files that share the key, and load each"));
    }
    Ok(layout)
}

impl FirstRows {
    fn new(start: &[u8], name: &str, delimiter: u8, options: &Options) -> Self {
        let mut records = Records::new(start, name, delimiter, &options.format);
        let mut reading = Self { delimiter, rows: Vec::new(), failure: None };
        for _ in 0..ROWS_SEARCHED {
            match records.advance(options.format.skip_rows.unwrap_or(0)) {
                Ok(true) => reading.rows.push((records.line(), records.cells().map(String::from).collect())),
                Ok(false) => break,
                Err(error) => {
                    reading.failure = Some(error);
                    break;
                }
            }
        }
        reading
    }

    fn layout(&self, names: &[String], skipped: u64, titles: usize) -> Layout {
        Layout { delimiter: self.delimiter, names: names.to_vec(), skipped, titles }
    }

    /// The layout whose header is the first row that names the key. The rows above it must be titles, which
    /// have fewer filled cells. A row that is as full as the header is no title, so nothing is skipped past
    /// it.
    fn with_header(&self, options: &Options) -> Option<Layout> {
        let titles = self.rows.iter().position(|(_, row)| names_keys(row, options))?;
        let (line, names) = &self.rows[titles];
        let is_title =
            |(_, row): &(u64, Vec<String>)| options.format.skip_rows.is_none() && filled(row) < filled(names);
        self.rows[..titles].iter().all(is_title).then(|| self.layout(names, *line, titles))
    }

    /// The layout of a file without a header, if its first row has as many cells as `--columns` has names.
    fn with_names(&self, options: &Options) -> Option<Layout> {
        let names: Vec<String> = options.format.columns.iter().map(|name| name.trim().into()).collect();
        let (line, _) = self.rows.first().filter(|(_, row)| row.len() == names.len())?;
        Some(self.layout(&names, line - 1, 0))
    }

    /// The first row that has more than half as many filled cells as the fullest.
    fn likely_header(&self) -> Option<&(u64, Vec<String>)> {
        let fullest = self.rows.iter().map(|(_, row)| filled(row)).max()?;
        self.rows.iter().find(|(_, row)| filled(row) * 2 > fullest)
    }

    /// The layout, or the error, for a file in which no header was found by the key's name. A flag may still
    /// name the key by its column's number.
    fn without_key(&self, name: &str, options: &Options) -> Result<Layout> {
        let Some((line, row)) = self.likely_header() else {
            let empty =
                || Error::usage(format!("{name} has no rows")).hint("a file needs at least its header");
            return Err(self.failure.clone().unwrap_or_else(empty));
        };
        let place = format!("{name}, line {line}");
        let given = options.format.columns.len();
        if given > 0 {
            return Err(Error::usage(format!("{place}: --columns names {given} columns, and the row has {}", row.len()))
                .hint("name every column of the file; --skip-rows N passes over title rows, --delimiter sets the separator"));
        }
        if let Some((below, _)) = self.rows.iter().find(|(_, row)| names_keys(row, options)) {
            return Err(Error::usage(format!("{name}: the header seems to be on line {below}"))
                .hint(format!("pass --skip-rows {}", below - 1)));
        }
        match &self.failure {
            Some(error) if row.len() == 1 => Err(error.clone()),
            _ => Ok(self.layout(row, *line, self.rows.iter().take_while(|(above, _)| above < line).count())),
        }
    }
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Whether the row names the key's columns. Without a key it must name a point's, and without those no row
/// does.
fn names_keys(row: &[String], options: &Options) -> bool {
    let mut wanted = options.key_columns();
    if wanted.is_empty() {
        wanted.extend(options.points.iter().flat_map(|point| &point.columns).map(String::as_str));
    }
    let is_named = |&name: &&str| {
        let renamed = options.renames.iter().find(|rename| rename.property.as_deref() == Some(name));
        let column = renamed.map_or(name, |rename| &rename.column);
        row.iter().any(|cell| same_name(cell, column))
    };
    !wanted.is_empty() && wanted.iter().all(is_named)
}
