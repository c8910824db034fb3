//! `gdsrun plan`

use std::process::ExitCode;
use std::sync::Arc;

use super::run::cell;
use super::{Global, print, subject};
use crate::error::Result;
use crate::run::report::RegionReport;
use crate::run::{Mode, Request, execute};
use crate::stop::Stop;
use crate::text;

pub async fn run(subject: subject::Args, global: &Global) -> Result<ExitCode> {
    let stop = Stop::listen(None)?;
    let session = Arc::new(stop.guard(subject.open(global)).await?);
    let report = execute(&session, &Request { mode: Mode::Plan, ..subject.request() }, &stop).await?;
    if global.json {
        print::json(&report);
    } else {
        let header = ["region", "points", "latitude", "lon_scale", "cutoff", "needs", "free", "fits"];
        let row = |region: &RegionReport| {
            let figures = header[1..5].iter().map(|&name| cell(region.figures.get(name)));
            let memory = ["memory_needed", "memory_free"]
                .map(|name| region.count(name).map_or("-".into(), text::megabytes));
            [region.name.clone()]
                .into_iter()
                .chain(figures)
                .chain(memory)
                .chain([fits(region).into()])
                .collect()
        };
        print::table(&header, &report.regions.iter().map(row).collect::<Vec<_>>());
    }
    Ok(report.exit_status.into())
}

fn fits(region: &RegionReport) -> &'static str {
    match ["memory_needed", "memory_free", "memory_capacity"].map(|name| region.count(name)) {
        [None, ..] => "-",
        [Some(needed), _, Some(capacity)] if needed > capacity => "never",
        [Some(needed), Some(free), _] if needed > free => "later",
        _ => "yes",
    }
}
