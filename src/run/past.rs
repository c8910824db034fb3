//! Reads the results that a job had stored for a tenant at an earlier time.

use std::collections::BTreeMap;

use super::session::Session;
use crate::error::{Error, Result};
use crate::history::{self, Log, Past, Sheet, Sheets, When};
use crate::project::Region;
use crate::results::Shape;
use crate::text;

/// The histories of a job's regions for one tenant.
pub struct History<'a> {
    session: &'a Session,
    /// The log of each region that has one, by the region's name.
    pub logs: BTreeMap<String, Log>,
    /// The regions that hold a result now.
    written: Vec<String>,
}

impl<'a> History<'a> {
    pub async fn read(session: &'a Session) -> Result<Self> {
        if session.shapes().is_empty() {
            return Err(Error::usage(format!(
                "the {} job has no [result], so it has no history",
                session.job.name()
            ))
            .hint(
                "only its own steps know what they store; with [result], gdsrun stores it and can undo that",
            ));
        }
        let ledger = session.ledger().await?;
        let written = ledger.read(&session.data).await?.region_names();
        Ok(Self { session, logs: Log::of_ledger(&session.data, &ledger).await?, written })
    }

    /// The regions with these names, or without names all that have had a result, retired ones too.
    pub async fn regions(&self, names: &[String]) -> Result<Vec<Region>> {
        let mut stored: Vec<_> = self.logs.keys().chain(&self.written).cloned().collect();
        stored.sort();
        stored.dedup();
        let mut regions =
            Region::choose(self.session.regions(&stored).await?, names, &self.session.tenant.name)?;
        regions.retain(|region| stored.contains(&region.name));
        Ok(regions)
    }

    /// The result at that time of each of the `regions` that has ever had one. Fails unless it is exactly known.
    pub async fn at(&self, when: &When, regions: &[Region]) -> Result<BTreeMap<String, Past>> {
        let has_a_past =
            |region: &&Region| self.logs.contains_key(&region.name) || self.written.contains(&region.name);
        let regions: Vec<_> = regions.iter().filter(has_a_past).collect();
        let names: Vec<_> = regions.iter().map(|region| region.name.clone()).collect();
        let ledger = self.session.ledger().await?;
        let places = history::locate(&self.session.data, &ledger, &self.logs, &names, when).await?;
        let mut pasts = BTreeMap::new();
        for (region, place) in regions.into_iter().zip(places) {
            pasts.insert(region.name.clone(), self.past(region, place).await?);
        }
        Ok(pasts)
    }

    /// The result at a place in a region's log. Fails unless it is exactly known.
    pub async fn past(&self, region: &Region, place: Option<usize>) -> Result<Past> {
        let (Some(log), Some(place)) = (self.logs.get(&region.name), place) else {
            return Ok(Past::default());
        };
        let mut past = log.past(place).await?;
        let mut about = log.entries[place].about.clone();
        if let Some((sheets, unnamed)) = self.unrecorded(region).await? {
            (past.sheets, about.unnamed) = (sheets, unnamed);
        }
        let what = format!("the result of run {} in the region `{}`", about.run_id, region.name);
        if about.unnamed > 0 {
            let results = text::plural(about.unnamed, "result");
            return Err(Error::usage(format!("{what} has {results} on nodes that have no key or share one"))
                .hint("the history knows nodes by their keys; `gdsrun audit` finds those without, and later runs can then be restored"));
        }
        let shapes = self.session.shapes();
        if let Some(shape) = shapes.iter().find(|shape| !past.sheets.contains_key(&shape.sheet_name())) {
            return Err(Error::usage(format!(
                "{what} has no `{}` by the key `{}`",
                shape.title(),
                shape.nodes.key
            ))
            .hint(
                "the job stored something else then; go back to the job.toml and the [schema] of that time",
            ));
        }
        Ok(past)
    }

    /// If a region's history has not begun yet, reads the stored result with which it will, and counts the results
    /// that have no key.
    pub async fn unrecorded(&self, region: &Region) -> Result<Option<(Sheets, u64)>> {
        let newest = self.logs.get(&region.name).and_then(|log| log.entries.first());
        if newest.is_none_or(|entry| entry.number > 0) {
            return Ok(None);
        }
        let shapes = self.session.shapes();
        let deltas = self.session.partition(region).await?.stored(&shapes).await?;
        let (sheets, unnamed): (Vec<_>, Vec<_>) = deltas.iter().map(Sheet::of).unzip();
        Ok(Some((shapes.iter().map(Shape::sheet_name).zip(sheets).collect(), unnamed.iter().sum())))
    }
}
