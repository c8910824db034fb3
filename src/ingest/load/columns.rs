//! Finds the columns that flags name.

use super::options::{Options, Rename, TypedColumn};
use crate::error::{Error, Result};
use crate::formats::names::same_name;
use crate::formats::values::types::Type;
use crate::project::limits;
use crate::text;

/// The file's columns, each with the property that it would become.
pub struct SourceColumns<'a> {
    pub names: &'a [String],
    /// For each column, the name of its property, or `None` if the column is left out.
    pub properties: Vec<Option<String>>,
}

impl<'a> SourceColumns<'a> {
    pub fn new(names: &'a [String], renames: &[Rename]) -> Result<Self> {
        let mut columns = Self { names, properties: names.iter().cloned().map(Some).collect() };
        let renamed: Vec<usize> =
            renames.iter().map(|rename| columns.find("--rename", &rename.column)).collect::<Result<_>>()?;
        for (at, (&column, rename)) in renamed.iter().zip(renames).enumerate() {
            if renamed[..at].contains(&column) && columns.properties[column] != rename.property {
                return Err(columns.given_twice("--rename", column));
            }
            columns.properties[column] = rename.property.clone();
        }
        for (column, property) in columns.properties.iter().enumerate() {
            let placed =
                |error: Error| error.within(format_args!("column {}", column + 1)).hint(rename_hint(column));
            if let Some(name) = property {
                limits::check_name(name).map_err(placed)?;
            }
        }
        Ok(columns)
    }

    /// Leaves out the columns that `--columns` does not list, and that no other flag needs.
    pub fn keep_chosen(&mut self, options: &Options) -> Result<()> {
        if options.format.columns.is_empty() {
            return Ok(());
        }
        let mut is_kept = vec![false; self.names.len()];
        for name in &options.format.columns {
            is_kept[self.find("--columns", name.trim())?] = true;
        }
        for name in options.key_columns() {
            is_kept[self.find("--key", name)?] = true;
        }
        for (property, is_kept) in self.properties.iter_mut().zip(is_kept) {
            // The tenant's column is checked, or stored, in any case.
            property.take_if(|name| {
                !is_kept
                    && !options.is_tenant_property(name)
                    && !options.tenant.iter().any(|tenant| same_name(name, &tenant.property))
            });
        }
        Ok(())
    }

    pub fn is_renamed(&self, column: usize) -> bool {
        self.properties[column].as_ref() != Some(&self.names[column])
    }

    /// The property that each --key is stored as. That is the name which --rename gives its column, or else
    /// the key as the flag spells it, so that headers in different capitals all give one property.
    pub fn key_properties(&self, options: &Options) -> Result<Vec<String>> {
        let mut found: Vec<(usize, String)> = Vec::new();
        for key in options.own_keys() {
            let column = self.find("--key", key)?;
            let property = match &self.properties[column] {
                None => {
                    return Err(Error::usage(format!(
                        "--rename leaves out {}, which is a --key",
                        text::shown(key)
                    ))
                    .hint("a key is always stored; drop that --rename, or choose another --key"));
                }
                Some(name) if name.is_empty() => key,
                Some(name) if self.is_renamed(column) || !same_name(name, key) => name,
                Some(_) => key,
            };
            if found.iter().any(|(other, name)| *other == column && name != property) {
                return Err(self.given_twice("--key", column));
            }
            found.push((column, property.into()));
        }
        Ok(found.into_iter().map(|(_, property)| property).collect())
    }

    /// For each column, the type that --type gives it, if any.
    pub fn types(&self, typed: &[TypedColumn]) -> Result<Vec<Option<Type>>> {
        let mut types = vec![None; self.names.len()];
        for TypedColumn { column, kind, .. } in typed {
            let column = self.find("--type", column)?;
            if types[column].replace(*kind).is_some_and(|earlier| earlier != *kind) {
                return Err(self.given_twice("--type", column));
            }
        }
        Ok(types)
    }

    fn given_twice(&self, flag: &str, column: usize) -> Error {
        Error::usage(format!(
            "{flag} names the column {} twice, in different ways",
            text::shown(&self.names[column])
        ))
        .hint("keep one of the two")
    }

    /// Finds the index of the column that `flag` calls `wanted`: by its new name, by its name in the file, or
    /// by its number, as in `#3`.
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

    /// Fails if two columns would become the same property.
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
