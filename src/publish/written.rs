//! Adds up what the batches of a write have done.

use std::time::Duration;

use super::plan::{Action, Phase};
use super::writer::{Correction, Sent};
use crate::results::ChangeSet;

/// What a write has done to the user's nodes and relationships.
#[derive(Default)]
pub struct Written {
    /// How many got a value, and how many lost theirs.
    pub set: u64,
    pub cleared: u64,
    /// How many were to be written, but were not matched.
    pub missed: u64,
    /// How many of them an edited step has given other values than it got.
    pub altered: u64,
    /// How many results the history leaves out, because their keys are missing or shared.
    pub unnamed: u64,
    /// How many of the user's relationships to restored groups have lost their other end.
    pub lost_belongings: u64,
    /// How many batches were sent, and how long they took together.
    pub batches: usize,
    pub time: Duration,
    /// For each correction, the index of its delta.
    pub(super) corrections: Vec<(usize, Correction)>,
}

impl Written {
    pub(super) fn add(&mut self, set: &ChangeSet, phase: &Phase, sent: Sent) {
        if !set.deltas[phase.delta].shape.is_groups() {
            let is_set = matches!(phase.action, Action::Create | Action::Set);
            *(if is_set { &mut self.set } else { &mut self.cleared }) += sent.written;
            if phase.action != Action::Release {
                self.missed += (sent.items as u64).saturating_sub(sent.written);
            }
            self.altered += sent.corrections.len() as u64;
            self.batches += 1;
            self.time += sent.time;
        }
        self.corrections.extend(sent.corrections.into_iter().map(|correction| (phase.delta, correction)));
    }

    /// The change set as the database has taken it, if an edited step has stored other values than it got.
    pub(super) fn corrected(&self, set: &ChangeSet) -> Option<ChangeSet> {
        let mut set = (!self.corrections.is_empty()).then(|| set.clone())?;
        for (delta, Correction { item, stored }) in &self.corrections {
            let delta = &mut set.deltas[*delta];
            delta.items[*item].after = stored.as_ref().map(|stored| delta.keep(stored));
        }
        Some(set)
    }
}
