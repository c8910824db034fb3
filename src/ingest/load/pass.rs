//! One load into one database: check all rows, make sure of the constraint, and write.

use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use indicatif::ProgressBar;
use itertools::Itertools;

use super::checkpoint::{Checkpoint, meaning};
use super::columns::SourceColumns;
use super::keys::Keys;
use super::lanes::Lanes;
use super::options::{Options, Rename};
use super::reader::Reader;
use super::rejects::Rejects;
use super::report::{self, Counts, Property, Report, RowCounter};
use super::target::{self, LoadTarget, WriteStatement};
use super::{ends, flags, import_header, mirror, ownership, type_change};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::formats::{Dataset, postgres};
use crate::process::blocking;
use crate::{progress, text};

/// What the survey and the write of one pass share.
struct Load<'a> {
    db: &'a Db,
    options: &'a Options,
    target: &'a dyn LoadTarget,
    rejects: Arc<Rejects>,
    bar: ProgressBar,
}

/// Has a say in a load, beside the load's own checks.
#[async_trait]
pub trait Watcher: Sync {
    /// Looks at the rows before any is written. An error ends the load.
    async fn inspect(&self, _db: &Db, _reader: &Arc<Reader>) -> Result<()> {
        Ok(())
    }

    /// Is called once a pass has passed all checks, if it is about to change something.
    async fn before_write(&self) -> Result<()> {
        Ok(())
    }
}

/// Nobody.
impl Watcher for () {}

/// Loads the source that `options` names into `db`.
pub async fn run(db: &Db, options: &Options, watcher: &dyn Watcher) -> Result<Report> {
    carry_out(db, options, true, watcher).await
}

/// Fails for whatever would stop [`run`] before its first write, and changes nothing.
pub async fn check(db: &Db, options: &Options, watcher: &dyn Watcher) -> Result<()> {
    carry_out(db, &Options { dry_run: true, restart: false, ..options.clone() }, false, watcher)
        .await
        .map(drop)
}

/// Checks the source, and then hands its rows to the lanes if `sends_rows` is set.
async fn carry_out(db: &Db, options: &Options, sends_rows: bool, watcher: &dyn Watcher) -> Result<Report> {
    let start = Instant::now();
    flags::check(options)?;
    let bar = progress::spinner(&options.name);
    let source = open_source(options, &bar).await?;
    let (name, headers) = (source.name.clone(), source.names());
    let mut options =
        import_header::apply(db, options, &headers).await.map_err(|error| error.within(&name))?;
    options.keys.extend(options.generated_key.clone());
    let options = &with_tenant_as_key(&options, &headers).map_err(|error| error.within(&name))?;
    let keys =
        SourceColumns::new(&headers, &options.renames).and_then(|columns| columns.key_properties(options));
    let options = &Options { keys: keys.map_err(|error| error.within(name))?, ..options.clone() };

    let target = &*target::open(db, options).await?;
    let load = Load { db, options, target, rejects: Arc::new(Rejects::new(options)?), bar };
    let (reader, keys) = load.survey(source).await?;
    let source = reader.name.clone();
    let properties = reader.mapping.properties();
    let rows = reader.rows + load.rejects.count();
    announce(&properties);
    watcher.inspect(db, &reader).await?;
    let missing = mirror::find(db, options, target, keys).await.map_err(|error| error.within(&source))?;

    load.bar.set_message("making sure of the constraint");
    target.prepare(&properties).await?;
    // A dry run's own statement only looks for the ends.
    if let Some(finder) = target.finder(&properties)?.filter(|_| !(options.dry_run && sends_rows)) {
        load.bar.set_message("finding the ends");
        ends::check(db, &finder, &load.rejects, options.batch_size, &reader).await?;
    }
    if !options.dry_run && (reader.rows > 0 || missing.count() > 0) {
        watcher.before_write().await?;
    }
    let before = target.total().await?;
    let Counts { written, created, skipped, .. } = match target.writer(&properties)? {
        Some(writer) if sends_rows => load.write(reader.clone(), writer).await?,
        _ => Counts::default(),
    };
    let deleted = if options.dry_run { missing.count() } else { missing.delete(db).await? };
    let total = target.total().await?;
    if total + deleted < before + created {
        tracing::warn!(
            "the database now has {}, fewer than expected: was something deleted during the load?",
            text::count(total)
        );
    }

    let is_of_nodes = options.ends.is_none();
    Ok(Report {
        source,
        label: if is_of_nodes { Some(options.name.clone()) } else { None },
        relationship: if is_of_nodes { None } else { Some(options.name.clone()) },
        tenant: target.tenant(),
        dry_run: options.dry_run,
        properties,
        rows,
        created,
        updated: if options.dry_run { 0 } else { written - created },
        deleted,
        repeated: reader.repeated,
        parts: reader.to_write.len(),
        unchanged_parts: reader.to_write.iter().filter(|is_written| !**is_written).count(),
        has_repeats: reader.has_repeats,
        sizes: missing.sizes,
        tests: Vec::new(),
        rejected: load.rejects.count(),
        skipped,
        total,
        seconds: start.elapsed().as_secs_f64(),
        rows_per_second: report::per_second(rows - skipped, start.elapsed()),
        peak_memory_bytes: crate::process::peak_memory(),
    })
}

/// Where the rows of several tenants are loaded together, their column is one more part of the key.
fn with_tenant_as_key(options: &Options, headers: &[String]) -> Result<Options> {
    let mut options = options.clone();
    let Some(tenants) = &mut options.tenant_column else { return Ok(options) };
    let columns = SourceColumns::new(headers, &options.renames)?;
    let column = columns.find("--tenant-column", &tenants.column)?;
    let is_another = |name: &String| columns.find("", name).ok() != Some(column);
    options.keys.retain(is_another);
    options.renames.retain(|rename| is_another(&rename.column));
    tenants.column = format!("#{}", column + 1);
    let is_key = options.tenant.is_none() && options.ends.is_none();
    if options.ends.is_none() && options.keys.is_empty() {
        return Err(Error::usage("no --key names a column").hint("the tenant alone cannot tell rows apart"));
    }
    options
        .renames
        .push(Rename { column: tenants.column.clone(), property: is_key.then(|| tenants.property.clone()) });
    if is_key {
        options.keys.insert(0, tenants.property.clone());
    }
    Ok(options)
}

async fn open_source(options: &Options, bar: &ProgressBar) -> Result<Dataset> {
    let (path, format) = (options.path.clone(), options.reading());
    match &options.query {
        Some(query) => postgres::copy(&path.to_string_lossy(), query, &format, bar).await,
        None => blocking(move || Dataset::open(&path, &format)).await?,
    }
}

impl Load<'_> {
    /// Reads all rows, and compares them with what is stored.
    async fn survey(&self, source: Dataset) -> Result<(Arc<Reader>, Keys)> {
        let keys = self.target.stored_keys().await?;
        let stored = self.target.stored_values(None).await?;
        let types = target::single_types(&stored);
        let options = self.options.clone();
        let rejects = self.rejects.clone();
        let bar = self.bar.clone();
        let (reader, keys) =
            blocking(move || Reader::survey(source, &options, &keys, &types, &rejects, &bar)).await??;
        let reader = Arc::new(reader);

        let queries = self.target.owner_queries(&reader.mapping.properties(), reader.rows).await?;
        ownership::check(self.db, self.options, &queries, &reader).await?;
        let (fields, name) = (&reader.mapping.fields, &reader.name);
        type_change::check(self.target, fields, stored).await.map_err(|error| error.within(name))?;
        Ok((reader, keys))
    }

    async fn write(&self, reader: Arc<Reader>, writer: WriteStatement) -> Result<Counts> {
        let options = self.options;
        let source = reader.name.clone();
        let rows = reader.rows;
        let mut checkpoint = None;
        let hashed = reader.clone();
        if !options.dry_run
            && let Some(fingerprint) = &blocking(move || hashed.fingerprint()).await??
        {
            let meaning = meaning(fingerprint, &writer.query, &reader.mapping.properties(), options);
            let target =
                format!("{} {}", options.name, self.target.tenant().unwrap_or(crate::cypher::Value::Null));
            checkpoint = Some(Checkpoint::new(self.db, self.target, &source, &target, &meaning).await?);
        }
        let resumed = match &checkpoint {
            Some(checkpoint) if options.restart => {
                checkpoint.delete().await?;
                0
            }
            Some(checkpoint) => checkpoint.line().await?,
            None => 0,
        };

        let lanes = Arc::new(Lanes {
            db: self.db.clone(),
            writer,
            batch_size: options.batch_size,
            rejects: self.rejects.clone(),
            tally: RowCounter::default(),
            passed: (0..options.lanes()).map(|_| resumed.into()).collect(),
        });
        let work = async {
            tokio::select! {
                outcome = lanes.run(reader) => outcome,
                never = lanes.tally.show(&self.bar, rows) => match never {},
            }
        };
        let outcome = match &checkpoint {
            Some(checkpoint) => checkpoint.follow(&lanes, work).await,
            None => work.await,
        };

        let counts @ Counts { written, skipped, refused, .. } = lanes.tally.counts();
        if options.dry_run {
            outcome?;
            return Ok(counts);
        }
        let state =
            format!("{} of {} were written", text::count(written + skipped), text::plural(rows, "row"));
        if let Err(error) = outcome {
            tracing::warn!("at least {state}; running the command again is safe");
            return Err(error);
        }
        if let Some(checkpoint) = checkpoint {
            checkpoint.delete().await?;
        }
        if written + skipped + refused != rows {
            return Err(
                Error::failed(format!("{source} changed during the load: {state}")).hint("load it again")
            );
        }
        progress::spin(&self.bar);
        self.bar.set_message("indexing");
        self.target.finish().await?;
        Ok(counts)
    }
}

fn announce(properties: &[Property]) {
    let typed = |property: &Property| format!("{} {}", text::shown(&property.name), property.kind);
    tracing::info!("types: {}", properties.iter().map(typed).join(", "));
    for property in properties {
        if let Some(remark) = &property.remark {
            tracing::warn!("{} is text, since {remark}; --type sets its type", text::shown(&property.name));
        }
    }
}
