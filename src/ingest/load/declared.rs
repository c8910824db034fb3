//! The options of a source that gdsrun.toml declares.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use super::flags;
use super::options::{self, BATCH_SIZE, Format, Options};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::project::source::{SourceConfig, Texts};

/// One of a project's sources, which can point at its own keys.
struct Declared<'a> {
    project: &'a Project,
    name: &'a str,
    source: &'a SourceConfig,
}

impl Options {
    /// Checks all that needs neither the file nor a server. Tenants are left to `load::run`.
    pub fn of_source(project: &Project, name: &str) -> Result<Self> {
        let declared = Declared { project, name, source: &project.config.sources[name] };
        declared.check_keys()?;
        let options = declared.options()?;
        flags::check(&options).map_err(|error| project.blame(&["sources", name], error))?;
        Ok(options)
    }
}

impl Declared<'_> {
    fn wrong(&self, key: &str, message: impl Display) -> Error {
        self.project.blame(
            &["sources", self.name, key],
            Error::usage(format!("the source `{}`: {message}", self.name)),
        )
    }

    fn check_keys(&self) -> Result<()> {
        let source = self.source;
        let [has_key, has_from, has_to] =
            [&source.key, &source.from, &source.to].map(|texts| !Texts::all(texts).is_empty());
        let names = [
            &source.label,
            &source.relationship,
            &source.tenant,
            &source.tenant_column,
            &source.timestamp,
            &source.generate_key,
        ];
        let is_outside =
            |number: Option<usize>, most| number.is_some_and(|number| !(1..=most).contains(&number));
        let faults = [
            (source.path.is_some() == source.url.is_some(), "path", "give one of `path` and `url`"),
            (source.url.is_some() != source.query.is_some(), "query", "`url` and `query` go together"),
            (
                source.label.is_some() == source.relationship.is_some(),
                "label",
                "give one of `label` and `relationship`",
            ),
            (
                source.label.is_some() && !has_key && source.generate_key.is_none(),
                "label",
                "nodes need a `key`, such as key = [\"id\"]; for a file without one, set generate_key = \"id\"",
            ),
            (
                source.label.is_some() && (has_from || has_to),
                "label",
                "`from` and `to` are for a `relationship`",
            ),
            (
                source.relationship.is_some() && !(has_from && has_to),
                "relationship",
                "it needs `from` and `to`",
            ),
            (
                source.tenant.is_some() && source.tenant_column.is_some(),
                "tenant",
                "give only one of `tenant` and `tenant_column`",
            ),
            (
                source.rejects.is_some() && source.max_rejects.is_none(),
                "rejects",
                "`rejects` needs `max_rejects`",
            ),
            (
                is_outside(source.batch_size, 1_000_000),
                "batch_size",
                "`batch_size` must be from 1 to 1000000",
            ),
            (is_outside(source.workers, 16), "workers", "`workers` must be from 1 to 16"),
            (
                names.into_iter().flatten().chain(Texts::all(&source.key)).any(String::is_empty),
                "",
                "a name is empty",
            ),
        ];
        match faults.into_iter().find(|(is_so, ..)| *is_so) {
            Some((_, key, message)) => Err(self.wrong(key, message)),
            None => Ok(()),
        }
    }

    /// Reads each text as the flag of the key's name does.
    fn parsed<T: FromStr<Err: Display>>(&self, key: &str, texts: &[String]) -> Result<Vec<T>> {
        texts.iter().map(|text| text.parse().map_err(|cause| self.wrong(key, cause))).collect()
    }

    fn pairs<T: FromStr<Err: Display>>(&self, key: &str, pairs: &BTreeMap<String, String>) -> Result<Vec<T>> {
        self.parsed(key, &Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}={value}"))))
    }

    fn options(&self) -> Result<Options> {
        let (source, here) = (self.source, std::env::current_dir().unwrap_or_default());
        // Messages name a file as shortly as they can.
        let root = self.project.root.strip_prefix(here).unwrap_or(&self.project.root);
        let delimiter = source.delimiter.as_deref().map(options::delimiter).transpose();
        let encoding = source.encoding.as_deref().map(options::encoding).transpose();
        let quoting = source.quote.as_deref().map(options::quoting).transpose();
        let ends =
            [self.parsed("from", Texts::all(&source.from))?, self.parsed("to", Texts::all(&source.to))?];
        Ok(Options {
            path: source
                .path
                .as_ref()
                .map_or_else(|| source.url.clone().unwrap_or_default().into(), |path| root.join(path)),
            query: source.query.clone(),
            format: Format {
                columns: source.columns.clone(),
                skip_rows: source.skip_rows,
                delimiter: delimiter.map_err(|cause| self.wrong("delimiter", cause))?,
                encoding: encoding
                    .map_err(|cause| self.wrong("encoding", cause))?
                    .filter(|&own| own != encoding_rs::UTF_8),
                quoting: quoting.map_err(|cause| self.wrong("quote", cause))?.unwrap_or_default(),
                nulls: Texts::all(&source.null).to_vec(),
            },
            name: source.label.clone().or(source.relationship.clone()).unwrap_or_default(),
            ends: source.relationship.is_some().then_some(ends),
            keys: Texts::all(&source.key).to_vec(),
            generated_key: source.generate_key.clone(),
            tenant: None,
            tenant_column: None,
            configured: None,
            points: self.pairs("point", &source.point)?,
            types: self.pairs("type", &source.types)?,
            renames: self.pairs("rename", &source.rename)?,
            timestamp: source.timestamp.clone(),
            batch_size: source.batch_size.unwrap_or(BATCH_SIZE),
            workers: source.workers,
            dry_run: false,
            restart: false,
            max_rejects: source.max_rejects.unwrap_or(0),
            rejects: source.rejects.as_ref().map(|path| root.join(path)),
        })
    }
}
