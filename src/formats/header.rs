//! Finds the header in the first rows of a CSV file or a sheet: it is the row that names the key.

use super::format::Format;
use super::names::same_name;
use crate::error::{Error, Result};

pub const ROWS_SEARCHED: usize = 50;

/// What the columns are called, and where the data starts.
#[derive(Clone, Debug)]
pub struct Layout {
    pub names: Vec<String>,
    /// The data starts below this line.
    pub skipped: u64,
    /// How many rows stand above the header, not counting those that a flag asked to skip.
    titles: usize,
}

/// The first rows that are not blank, each with its line.
#[derive(Default)]
pub struct FirstRows {
    pub rows: Vec<(u64, Vec<String>)>,
    /// Why no more rows could be read.
    pub failure: Option<Error>,
}

/// Chooses among several `readings` of one file, such as one for each delimiter, and returns its index and its layout. Of
/// those that fit, the last with the most columns wins.
pub fn find(readings: &[FirstRows], name: &str, format: &Format) -> Result<(usize, Layout)> {
    let widest = |layout_of: fn(&FirstRows, &Format) -> Option<Layout>| {
        let layouts = readings
            .iter()
            .enumerate()
            .filter_map(|(index, reading)| Some((index, layout_of(reading, format)?)));
        layouts.max_by_key(|(_, layout)| layout.names.len())
    };
    let (index, layout) = match widest(FirstRows::with_header).or_else(|| widest(FirstRows::with_names)) {
        Some(found) => found,
        None => {
            let width = |&index: &usize| readings[index].likely_header().map(|(_, row)| row.len());
            let index = (0..readings.len()).max_by_key(width).expect("there is a reading to try");
            (index, readings[index].without_key(name, format)?)
        }
    };
    if layout.titles > 0 {
        let titles = crate::text::plural(layout.titles, "title row");
        tracing::info!("{name}: the header is on line {}, below {titles}", layout.skipped);
    }
    Ok((index, layout))
}

impl FirstRows {
    /// The layout whose header is the first row that names the key. The rows above it must be titles, which
    /// have fewer filled cells. A row that is as full as the header is no title, so nothing is skipped past
    /// it.
    pub fn with_header(&self, format: &Format) -> Option<Layout> {
        let titles = self.rows.iter().position(|(_, row)| is_header(row, format))?;
        let (line, names) = &self.rows[titles];
        let is_title =
            |(_, row): &(u64, Vec<String>)| format.skip_rows.is_none() && filled(row) < filled(names);
        self.rows[..titles].iter().all(is_title).then(|| Layout {
            names: names.clone(),
            skipped: *line,
            titles,
        })
    }

    /// The layout of a file without a header, if its first row has as many cells as `--columns` has names.
    fn with_names(&self, format: &Format) -> Option<Layout> {
        let names: Vec<String> = format.columns.iter().map(|name| name.trim().into()).collect();
        let (line, _) = self.rows.first().filter(|(_, row)| row.len() == names.len())?;
        Some(Layout { names, skipped: line - 1, titles: 0 })
    }

    /// The first row that has more than half as many filled cells as the fullest.
    fn likely_header(&self) -> Option<&(u64, Vec<String>)> {
        let fullest = self.rows.iter().map(|(_, row)| filled(row)).max()?;
        self.rows.iter().find(|(_, row)| filled(row) * 2 > fullest)
    }

    /// The layout, or the error, for a file in which no header was found by the key's name. A flag may still
    /// name the key by its column's number.
    fn without_key(&self, name: &str, format: &Format) -> Result<Layout> {
        let Some((line, row)) = self.likely_header() else {
            let empty =
                || Error::usage(format!("{name} has no rows")).hint("a file needs at least its header");
            return Err(self.failure.clone().unwrap_or_else(empty));
        };
        let given = format.columns.len();
        if given > 0 {
            return Err(Error::usage(format!("{name}, line {line}: --columns names {given} columns, and the row has {}", row.len())).hint(
                "name columns of the header or, in a file without one, every column; --skip-rows N passes over title rows, \
                 --delimiter sets the separator",
            ));
        }
        if let Some((below, _)) = self.rows.iter().find(|(_, row)| is_header(row, format)) {
            return Err(Error::usage(format!("{name}: the header seems to be on line {below}"))
                .hint(format!("pass --skip-rows {}", below - 1)));
        }
        match &self.failure {
            Some(error) if row.len() == 1 => Err(error.clone()),
            _ => {
                let titles = self.rows.iter().take_while(|(above, _)| above < line).count();
                Ok(Layout { names: row.clone(), skipped: *line, titles })
            }
        }
    }
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Whether the row names all the columns that mark the header, or most of those that are to be kept.
fn is_header(row: &[String], format: &Format) -> bool {
    let is_named = |name: &&String| !name.is_empty() && row.iter().any(|cell| same_name(cell, name.trim()));
    let marks = &format.wanted.header;
    !marks.is_empty() && marks.iter().all(|name| is_named(&name))
        || 2 * format.columns.iter().filter(is_named).count() > format.columns.len()
}
