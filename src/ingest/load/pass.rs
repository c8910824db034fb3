//! One load into one database: check all rows, make sure of the constraint, and write.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use indicatif::ProgressBar;
use itertools::Itertools;

use super::checkpoint::{Checkpoint, meaning};
use super::columns::SourceColumns;
use super::lanes::Lanes;
use super::options::{Options, Rename};
use super::reader::Reader;
use super::rejects::Rejects;
use super::report::{self, Counts, Property, Report, RowCounter};
use super::source::{self, Source, postgres};
use super::target::{self, LoadTarget, WriteStatement};
use super::{ends, flags, import_header, ownership, type_change};
use crate::db::Db;
use crate::error::{Error, Result};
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

/// Work that is awaited once the load has passed its checks, before its first row is written.
pub type BeforeWrite<'a> = Option<BoxFuture<'a, Result<()>>>;

/// Loads the source that `options` names into `db`.
pub async fn run(db: &Db, options: &Options, before_write: BeforeWrite<'_>) -> Result<Report> {
    carry_out(db, options, true, before_write).await
}

/// Fails for whatever would stop [`run`] before its first write, and changes nothing.
pub async fn check(db: &Db, options: &Options) -> Result<()> {
    carry_out(db, &Options { dry_run: true, restart: false, ..options.clone() }, false, None).await.map(drop)
}

/// Checks the source, and then hands its rows to the lanes if `sends_rows` is set.
async fn carry_out(
    db: &Db,
    options: &Options,
    sends_rows: bool,
    before_write: BeforeWrite<'_>,
) -> Result<Report> {
    let start = Instant::now();
    flags::check(options)?;
    let bar = progress::spinner(&options.name);
    let mut source = open_source(options, &bar).await?;
    let name = source.input().name.clone();
    let mut options =
        import_header::apply(db, options, source.columns()).await.map_err(|error| error.within(&name))?;
    if let Some(property) = options.generated_key.clone() {
        source = source::with_generated_key(source, &property).map_err(|error| error.within(&name))?;
        options.keys.push(property);
    }
    let options = &with_tenant_as_key(&options, &*source).map_err(|error| error.within(&name))?;
    let keys = SourceColumns::new(source.columns(), &options.renames)
        .and_then(|columns| columns.key_properties(options));
    let options = &Options { keys: keys.map_err(|error| error.within(name))?, ..options.clone() };

    let target = &*target::open(db, options).await?;
    let load = Load { db, options, target, rejects: Arc::new(Rejects::new(options)?), bar };
    let mut reader = load.survey(source).await?;
    let source = reader.name.clone();
    let properties = reader.mapping.properties();
    let rows = reader.rows + load.rejects.count();
    let repeated = reader.repeated;
    announce(&properties);

    load.bar.set_message("making sure of the constraint");
    target.prepare(&properties).await?;
    // A dry run's own statement only looks for the ends.
    if let Some(finder) = target.finder(&properties)?.filter(|_| !(options.dry_run && sends_rows)) {
        load.bar.set_message("finding the ends");
        reader = ends::check(db, &finder, &load.rejects, options.batch_size, reader).await?;
    }
    if let Some(work) = before_write {
        work.await?;
    }
    let before = target.total().await?;
    let Counts { written, created, skipped, .. } = match target.writer(&properties)? {
        Some(writer) if sends_rows => load.write(reader, writer).await?,
        _ => Counts::default(),
    };
    let total = target.total().await?;
    if total < before + created {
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
        repeated,
        rejected: load.rejects.count(),
        skipped,
        total,
        seconds: start.elapsed().as_secs_f64(),
        rows_per_second: report::per_second(rows - skipped, start.elapsed()),
        peak_memory_bytes: crate::process::peak_memory(),
    })
}

/// Where the rows of several tenants are loaded together, their column is one more part of the key.
fn with_tenant_as_key(options: &Options, source: &dyn Source) -> Result<Options> {
    let mut options = options.clone();
    let Some(tenants) = &mut options.tenant_column else { return Ok(options) };
    let columns = SourceColumns::new(source.columns(), &options.renames)?;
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

async fn open_source(options: &Options, bar: &ProgressBar) -> Result<Box<dyn Source>> {
    let copied = match &options.query {
        Some(query) => Some(postgres::copy(options, query, bar).await?),
        None => None,
    };
    let options = options.clone();
    blocking(move || match copied {
        Some(copied) => copied.open(&options),
        None => source::open(&options),
    })
    .await?
}

impl Load<'_> {
    /// Reads all rows, and compares them with what is stored.
    async fn survey(&self, source: Box<dyn Source>) -> Result<Reader> {
        let keys = self.target.stored_keys().await?;
        let stored = self.target.stored_values(None).await?;
        let types = target::single_types(&stored);
        let options = self.options.clone();
        let rejects = self.rejects.clone();
        let bar = self.bar.clone();
        let reader =
            blocking(move || Reader::survey(source, &options, &keys, &types, &rejects, &bar)).await??;

        let queries = self.target.owner_queries(&reader.mapping.properties(), reader.rows).await?;
        let reader = ownership::check(self.db, self.options, &queries, reader).await?;
        let (fields, name) = (&reader.mapping.fields, &reader.name);
        type_change::check(self.target, fields, stored).await.map_err(|error| error.within(name))?;
        Ok(reader)
    }

    async fn write(&self, reader: Reader, writer: WriteStatement) -> Result<Counts> {
        let options = self.options;
        let source = reader.name.clone();
        let rows = reader.rows;
        let mut checkpoint = None;
        if let Some(fingerprint) = &reader.fingerprint
            && !options.dry_run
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
            source: source.clone(),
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
