//! Parquet, with the types of its schema. It is read a page at a time.

mod schema;
mod values;

use std::fs::File;
use std::io::Read;

use parquet::column::page::Page;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::faults;
use super::input::Input;
use super::table::{Column, Record, Table, Take};
use crate::error::{Error, Result};

const KIND: &str = "Parquet";

pub struct Parquet {
    input: Input,
    columns: Vec<Column>,
}

impl Parquet {
    pub fn open(input: Input) -> Result<Self> {
        let mut parquet = Self { input, columns: Vec::new() };
        parquet.check_is_one_file()?;
        parquet.columns = faults::guarded(&parquet.input.name, KIND, || {
            let reader = parquet.reader()?;
            check_dictionaries(&reader).map_err(|cause| parquet.damaged(cause))?;
            schema::columns(reader.metadata()).map_err(|error| error.within(&parquet.input.name))
        })?;
        Ok(parquet)
    }

    fn damaged(&self, cause: ParquetError) -> Error {
        faults::damaged(&self.input.name, KIND, cause)
            .hint("is the file cut short? Its compression must be Snappy, Zstandard, gzip, LZ4 or none")
    }

    fn reader(&self) -> Result<SerializedFileReader<File>> {
        SerializedFileReader::new(self.input.file()?).map_err(|cause| self.damaged(cause))
    }

    /// Refuses files that were joined end to end. Only the last one's footer would be read.
    fn check_is_one_file(&self) -> Result<()> {
        const SEAM: &[u8] = b"PAR1PAR1\x15";
        let (file, mut window) = (self.input.file()?, Vec::new());
        while (&file).take(1 << 20).read_to_end(&mut window).map_err(|cause| self.input.unreadable(cause))?
            > 0
        {
            if memchr::memmem::find(&window, SEAM).is_some() {
                return Err(Error::usage(format!(
                    "{} holds several Parquet files, one after the other",
                    self.input.name
                ))
                .hint("name their folder instead, or a pattern in quotes, such as 'parts/*.parquet'"));
            }
            window.drain(..window.len().saturating_sub(SEAM.len()));
        }
        Ok(())
    }
}

/// Refuses a dictionary that counts more values than it has bytes, since the library would make room for them all.
fn check_dictionaries(reader: &impl FileReader) -> Result<(), ParquetError> {
    for group in 0..reader.num_row_groups() {
        let group = reader.get_row_group(group)?;
        for column in 0..group.num_columns() {
            if let Some(Page::DictionaryPage { buf, num_values, .. }) =
                group.get_column_page_reader(column)?.get_next_page()?
                && num_values as usize > buf.len() + 2
            {
                return Err(ParquetError::General(format!(
                    "a dictionary of {} bytes claims {num_values} values",
                    buf.len()
                )));
            }
        }
    }
    Ok(())
}

impl Table for Parquet {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn read(&self, take: Take) -> Result<()> {
        faults::guarded(&self.input.name, KIND, || {
            let reader = self.reader()?;
            let about = reader.metadata().file_metadata();
            let (kinds, mut line) = (about.schema().get_fields(), 0);
            for row in reader.get_row_iter(None).map_err(|cause| self.damaged(cause))? {
                let row = row.map_err(|cause| self.damaged(cause))?;
                line += 1;
                let cells: Vec<_> = row
                    .get_column_iter()
                    .zip(kinds)
                    .map(|((_, field), kind)| values::cell(field, kind))
                    .collect();
                take(Record::new(line, cells))?;
            }
            if i64::try_from(line) != Ok(about.num_rows()) {
                return Err(self.damaged(ParquetError::General(format!(
                    "it has {line} rows, and claims {}",
                    about.num_rows()
                ))));
            }
            Ok(())
        })
    }
}
