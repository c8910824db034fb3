//! The options of a source that gdsrun.toml declares.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use super::options::{BATCH_SIZE, Options};
use super::{flags, roads};
use crate::error::{Error, Result};
use crate::formats::{self, Format};
use crate::project::Project;
use crate::project::source::{SourceConfig, Texts};

/// One of a project's sources, with what an error needs to point at its keys in gdsrun.toml.
struct Declared<'a> {
    project: &'a Project,
    name: &'a str,
    source: &'a SourceConfig,
}

impl Options {
    /// The options of the source `name`. This checks all that needs neither the file nor a server. The tenant
    /// options are left for `load::run` to fill in.
    pub fn of_source(project: &Project, name: &str) -> Result<Self> {
        let declared = Declared { project, name, source: &project.config.sources[name] };
        declared.check_keys()?;
        let options = declared.options()?;
        let checked = if options.is_of_roads() { roads::check(&options) } else { flags::check(&options) };
        checked.map_err(|error| project.blame(&["sources", name], error))?;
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
        if source.path.is_some() == source.url.is_some() {
            return Err(self.wrong("path", "give one of `path` and `url`"));
        }
        if source.url.is_some() != source.query.is_some() {
            return Err(self.wrong("query", "`url` and `query` go together"));
        }
        let is_of_roads = source.path.as_deref().is_some_and(roads::is_their_file);
        if source.label.is_some() == source.relationship.is_some() && (source.label.is_some() || !is_of_roads)
        {
            return Err(self.wrong("label", "give one of `label` and `relationship`"));
        }
        if source.label.is_some() && !has_key && source.generate_key.is_none() {
            return Err(self.wrong("label", "nodes need a `key`, such as key = [\"id\"]; for a file without one, set generate_key = \"id\""));
        }
        if source.label.is_some() && (has_from || has_to) {
            return Err(self.wrong("label", "`from` and `to` are for a `relationship`"));
        }
        if source.relationship.is_some() && !(has_from && has_to) {
            return Err(self.wrong("relationship", "it needs `from` and `to`"));
        }
        if source.tenant.is_some() && source.tenant_column.is_some() {
            return Err(self.wrong("tenant", "give only one of `tenant` and `tenant_column`"));
        }
        if source.rejects.is_some() && source.max_rejects.is_none() {
            return Err(self.wrong("rejects", "`rejects` needs `max_rejects`"));
        }
        if source.sheet.is_some() && source.layer.is_some() {
            return Err(self.wrong("layer", "give only one of `sheet` and `layer`"));
        }
        if source.delete_missing {
            self.check_is_alone()?;
        }
        if is_outside(source.batch_size, 1_000_000) {
            return Err(self.wrong("batch_size", "`batch_size` must be from 1 to 1000000"));
        }
        if is_outside(source.workers, 16) {
            return Err(self.wrong("workers", "`workers` must be from 1 to 16"));
        }
        if names.into_iter().flatten().chain(Texts::all(&source.key)).any(String::is_empty) {
            return Err(self.wrong("", "a name is empty"));
        }
        Ok(())
    }

    /// Fails if `delete_missing` would delete what another source loads.
    fn check_is_alone(&self) -> Result<()> {
        let own = self.source;
        if own.label.is_none() && own.relationship.is_none() {
            return Err(self.wrong("delete_missing", "`delete_missing` needs a `label` or a `relationship`"));
        }
        let labels = |ends: &Option<Texts>| {
            Texts::all(ends).first().and_then(|end| end.split('.').next().map(String::from))
        };
        let target = |source: &SourceConfig| {
            (source.label.clone(), source.relationship.clone(), labels(&source.from), labels(&source.to))
        };
        let overlaps = |(name, other): &(&String, &SourceConfig)| {
            *name != self.name
                && target(other) == target(own)
                && (own.tenant.is_none() || other.tenant.is_none() || own.tenant == other.tenant)
        };
        match self.project.config.sources.iter().find(overlaps) {
            None => Ok(()),
            Some((other, _)) => Err(self
                .wrong("delete_missing", format_args!("`delete_missing` would delete what the source `{other}` loads"))
                .hint("make the two one source, whose `path` is a folder or a pattern; or give each its own `tenant` or label")),
        }
    }

    /// Parses each text in the same way as the flag that has the key's name.
    fn parsed<T: FromStr<Err: Display>>(&self, key: &str, texts: &[String]) -> Result<Vec<T>> {
        texts.iter().map(|text| text.parse().map_err(|cause| self.wrong(key, cause))).collect()
    }

    fn pairs<T: FromStr<Err: Display>>(&self, key: &str, pairs: &BTreeMap<String, String>) -> Result<Vec<T>> {
        self.parsed(key, &pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>())
    }

    fn options(&self) -> Result<Options> {
        let source = self.source;
        let here = std::env::current_dir().unwrap_or_default();
        // Paths are made relative to the working folder where possible, which keeps messages short.
        let root = self.project.root.strip_prefix(here).unwrap_or(&self.project.root);
        let delimiter = source.delimiter.as_deref().map(formats::delimiter).transpose();
        let encoding = source.encoding.as_deref().map(formats::encoding).transpose();
        let quoting = source.quote.as_deref().map(formats::quoting).transpose();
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
                sheet: source.sheet.clone().or(source.layer.clone()),
                ..Format::default()
            },
            name: source.label.clone().or(source.relationship.clone()).unwrap_or_default(),
            ends: source.relationship.is_some().then_some(ends),
            keys: Texts::all(&source.key).to_vec(),
            generated_key: source.generate_key.clone(),
            trust_keys: source.trust_keys,
            crs: source.crs.clone(),
            points: self.pairs("point", &source.point)?,
            types: self.pairs("type", &source.types)?,
            renames: self.pairs("rename", &source.rename)?,
            timestamp: source.timestamp.clone(),
            batch_size: source.batch_size.unwrap_or(BATCH_SIZE),
            workers: source.workers,
            max_rejects: source.max_rejects.unwrap_or(0),
            rejects: source.rejects.as_ref().map(|path| root.join(path)),
            ..Options::default()
        })
    }
}
