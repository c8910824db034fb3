//! Loads rows as nodes, once for each key.
//!
//! A source (`csv`) gives typed rows through a `mapping`; a target (`nodes`) gives the constraint and the
//! statement; `lanes` carries one to the other and knows neither.

mod columns;
mod csv;
mod infer;
mod input;
mod lanes;
mod mapping;
mod nodes;
mod options;
mod position;
mod quote;
mod report;
mod types;

use std::sync::Arc;
use std::time::Instant;

use indicatif::ProgressBar;

use self::csv::Csv;
use self::lanes::Lanes;
use self::mapping::Mapping;
use self::nodes::Nodes;
pub use self::options::{BATCH_SIZE, Format, Options, PointColumn, Rename, Tenant, TypedColumn, WORKERS};
pub use self::report::Report;
use self::report::{Property, Tally};
use self::types::Type;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::{progress, text};

pub async fn run(db: &Db, options: &Options) -> Result<Report> {
    let start = Instant::now();
    let keys = options.key_columns().len();
    if keys == 0 {
        return Err(Error::usage("no --key names a column").hint("the tenant alone cannot tell rows apart"));
    }
    let bar = progress::spinner(&options.label);
    let nodes = Nodes::new(db, options).await?;
    let (csv, mapping, rows) = survey(options, nodes.key_types().await?, &bar).await?;
    let (source, properties) = (csv.name().to_owned(), mapping.properties());
    announce(&properties);
    let write = nodes.write(&properties)?;

    let tally = Arc::new(Tally::default());
    if options.dry_run {
        nodes.refuse_duplicates().await?;
    } else {
        bar.set_message("making sure of the constraint");
        nodes.constrain().await?;
        let (count, batch_size) = (options.workers.max(1), options.batch_size.max(1));
        let lanes = Lanes { db: db.clone(), write, keys, count, batch_size, tally: tally.clone() };
        let outcome = tokio::select! {
            outcome = lanes.run(csv.rows(mapping)?) => outcome,
            never = tally.show(&bar, rows) => match never {},
        };
        let written = format!("{} of {} were written", text::count(tally.rows()), text::plural(rows, "row"));
        outcome.inspect_err(|_| tracing::warn!("{written}; loading the file again is safe"))?;
        if tally.rows() != rows {
            return Err(
                Error::failed(format!("{source} changed during the load: {written}")).hint("load it again")
            );
        }
        progress::spin(&bar);
        bar.set_message("indexing");
        nodes.verify().await?;
        nodes.index().await?;
    }

    Ok(Report {
        source,
        label: options.label.clone(),
        tenant: nodes.tenant.map(|tenant| tenant.id),
        dry_run: options.dry_run,
        properties,
        rows,
        created: tally.created(),
        updated: tally.rows() - tally.created(),
        seconds: start.elapsed().as_secs_f64(),
        rows_per_second: report::per_second(rows, start.elapsed()),
        peak_memory_bytes: crate::run::report::peak_memory(),
    })
}

/// Reads the whole source once, on a thread that may block.
async fn survey(options: &Options, stored: Vec<Vec<Type>>, bar: &ProgressBar) -> Result<(Csv, Mapping, u64)> {
    let (options, bar) = (options.clone(), bar.clone());
    let reading = tokio::task::spawn_blocking(move || {
        let mut csv = Csv::open(&options)?;
        let mut mapping =
            Mapping::new(csv.columns(), &options, &stored).map_err(|error| error.within(csv.name()))?;
        let rows = csv.survey(&mut mapping, &bar)?;
        Ok((csv, mapping, rows))
    });
    reading.await.map_err(|cause| Error::failed(format!("reading stopped: {cause}")))?
}

fn announce(properties: &[Property]) {
    let typed = |property: &Property| format!("{} {}", quote::shown(&property.name), property.kind);
    tracing::info!("types: {}", properties.iter().map(typed).collect::<Vec<_>>().join(", "));
    for property in properties {
        if let Some(remark) = &property.remark {
            tracing::warn!("{} is text, since {remark}; --type sets its type", quote::shown(&property.name));
        }
    }
}
