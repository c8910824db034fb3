//! Collects the figures for a region's report, in memory that does not grow with the number of events.

use std::collections::BTreeMap;

use super::snapped::Snapped;
use crate::publish::Written;
use crate::run::Context;
use crate::run::census::Tally;

#[derive(Default)]
pub struct SnapFigures {
    pub tally: Tally,
    pub unmatched: u64,
    pub invalid: u64,
    /// How many events already had their result stored.
    pub unchanged: u64,
    /// How many links have each length in centimetres.
    lengths: BTreeMap<u32, u64>,
}

impl SnapFigures {
    pub fn add(&mut self, result: &Snapped) {
        let Some(position) = result.event.position else {
            self.invalid += 1;
            return;
        };
        self.tally.add(position);
        match result.link {
            Some(link) => *self.lengths.entry((link.metres * 100.0).round() as u32).or_default() += 1,
            None => self.unmatched += 1,
        }
    }

    pub fn snapped(&self) -> u64 {
        self.tally.points - self.unmatched
    }

    /// Puts the figures into the region's report.
    pub fn note(&self, context: &Context, written: &Written) {
        let mut seen = 0;
        let median = self.lengths.iter().find(|(_, count)| {
            seen += **count;
            2 * seen >= self.snapped()
        });
        for (name, length) in [("median_m", median), ("largest_m", self.lengths.last_key_value())] {
            context.note(name, length.map(|(&centimetres, _)| f64::from(centimetres) / 100.0));
        }
        context.figures(|figures| {
            figures.points = Some(self.tally.points + self.invalid);
            figures.invalid = Some(self.invalid);
        });
        context.note("snapped", self.snapped());
        context.note("unmatched", self.unmatched);
        context.note("skipped", self.unchanged + written.missed);
        context.note("written", written.set);
        context.note("batches", written.batches);
        let each = written.time.checked_div(written.batches as u32);
        context.note("batch_seconds", each.map(|time| time.as_millis() as f64 / 1000.0));
    }
}
