//! Finds the columns that flags name.

use super::options::Rename;
use crate::error::{Error, Result};
use crate::text;

/// Whether two names differ only in capitals, and in spaces, hyphens or underscores between words.
pub fn same_name(one: &str, other: &str) -> bool {
    fn folded(name: &str) -> impl Iterator<Item = char> {
        name.chars().map(|c| if c.is_whitespace() || c == '-' { '_' } else { c }).flat_map(char::to_lowercase)
    }
    folded(one).eq(folded(other))
}

/// The file's columns, each with the property that it would become.
pub struct Columns<'a> {
    pub names: &'a [String],
    /// `None` for a column that is left out.
    pub properties: Vec<Option<String>>,
}

impl<'a> Columns<'a> {
    pub fn new(names: &'a [String], renames: &[Rename]) -> Result<Self> {
        let mut columns = Self { names, properties: names.iter().cloned().map(Some).collect() };
        let renamed: Vec<usize> =
            renames.iter().map(|rename| columns.find("--rename", &rename.column)).collect::<Result<_>>()?;
        for (column, rename) in renamed.into_iter().zip(renames) {
            columns.properties[column] = rename.property.clone();
        }
        Ok(columns)
    }

    /// By its new name, its name in the file, or its number as `#3`.
    pub fn find(&self, flag: &str, wanted: &str) -> Result<usize> {
        let all = || 0..self.names.len();
        let property = |column: usize| self.properties[column].as_deref().unwrap_or_default();
        let found = (all().find(|&column| !wanted.is_empty() && property(column) == wanted))
            .or_else(|| all().find(|&column| self.names[column] == wanted))
            .or_else(|| all().find(|&column| same_name(&self.names[column], wanted)))
            .or_else(|| all().find(|column| format!("#{}", column + 1) == wanted));
        found.ok_or_else(|| {
            let known = text::suggest(wanted, all().map(property).filter(|name| !name.is_empty()));
            Error::usage(format!("no column is called `{wanted}`, as {flag} expects")).hint(format!(
                "{known}\n      if those are not the columns: --columns A,B,… names them in a file without a \
                 header, --skip-rows N passes over title rows, --delimiter sets the separator"
            ))
        })
    }

    pub fn refuse_repeats(&self) -> Result<()> {
        for (column, property) in self.properties.iter().enumerate() {
            let Some(name) = property.as_ref().filter(|name| !name.is_empty()) else { continue };
            if let Some(first) = self.properties[..column].iter().position(|other| other == property) {
                let (first, second) = (first + 1, column + 1);
                return Err(Error::usage(format!("columns {first} and {second} are both called `{name}`"))
                    .hint(rename_hint(column)));
            }
        }
        Ok(())
    }
}

pub fn rename_hint(column: usize) -> String {
    format!("pass --rename '#{0}=NAME' to name column {0}, or --rename '#{0}=' to leave it out", column + 1)
}
