//! `gdsrun plan`, which estimates a job's memory in each region and compares it with what is free.

use std::process::ExitCode;
use std::sync::Arc;

use super::global::Global;
use super::print::{self, cell};
use super::subject;
use crate::error::Result;
use crate::run::report::RegionReport;
use crate::run::{Memory, Mode, Request, execute};
use crate::stop::Stop;
use crate::text;

pub async fn run(subject: subject::Args, global: &Global) -> Result<ExitCode> {
    let stop = Stop::listen(None)?;
    let (job, session) = stop.guard(subject.open(global)).await?;
    let report =
        execute(&job, &Arc::new(session), &Request { mode: Mode::Plan, ..subject.request() }, &stop).await?;
    if global.json {
        print::json(&report);
    } else {
        let header = ["region", "points", "latitude", "lon_scale", "cutoff", "needs", "free", "fits"];
        let row = |region: &RegionReport| {
            let (all, memory) = (region.figures.all(), region.figures.memory);
            let figures = header[1..5].iter().map(|&name| cell(all.get(name)));
            let needs =
                memory.map_or("-".into(), |memory| memory.needed.map_or("unknown".into(), text::megabytes));
            let free =
                memory.and_then(|memory| memory.room).map_or("-".into(), |room| text::megabytes(room.free));
            [region.name.clone()]
                .into_iter()
                .chain(figures)
                .chain([needs, free, fits(memory).into()])
                .collect()
        };
        print::table(&header, &report.regions.iter().map(row).collect::<Vec<_>>());
    }
    Ok(report.exit_status.into())
}

/// Returns the text of the `fits` column. `later` means that the region fits once others have freed memory.
fn fits(memory: Option<Memory>) -> &'static str {
    match memory {
        None => "-",
        Some(Memory { needed: None, .. }) => "unknown",
        Some(Memory { needed: Some(needed), room: Some(room) }) if needed > room.capacity => "never",
        Some(Memory { needed: Some(needed), room: Some(room) }) if needed > room.free => "later",
        Some(_) => "yes",
    }
}
