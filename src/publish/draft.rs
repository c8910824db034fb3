//! What a change set adds to the history: the region's whole result after it.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};

use crate::error::Result;
use crate::history::{Head, Sheet, Sheets};
use crate::results::ChangeSet;
use crate::store::{Among, Partition};

/// A region's results by key.
#[derive(Default)]
pub(super) struct Draft {
    pub sheets: Sheets,
    /// How many results are left out, because their keys are missing or shared.
    pub unnamed: u64,
    /// How many nodes and pairs have a value, by the title of each result.
    pub sizes: BTreeMap<String, u64>,
}

impl Draft {
    /// Finds what is stored of each result of which a job has looked at only a part. That is what the history ends
    /// with, unless a count shows that nodes have come or gone since.
    pub async fn beneath(set: &ChangeSet, partition: &Partition, head: &Head) -> Result<Self> {
        let mut draft = Self::default();
        for delta in set.deltas.iter().filter(|delta| !delta.is_whole) {
            let last = head.sheet(&delta.shape);
            let count = if partition.is_retired() {
                0
            } else {
                partition.count(&delta.shape, Among::Results).await?
            };
            let sheet = if count == 0 {
                Sheet::default()
            } else if count == last.rows().count() {
                last.clone()
            } else {
                let (stored, unnamed) =
                    Sheet::of(&partition.stored(std::slice::from_ref(&delta.shape)).await?[0]);
                draft.unnamed += unnamed;
                // A value that someone has changed must not pass for the job's.
                let rows = stored.rows().merge_join_by(last.rows(), |one, other| one.0.cmp(other.0));
                rows.filter(EitherOrBoth::has_left).map(|rows| rows.reduce(|_, last| last)).collect()
            };
            draft.sheets.insert(delta.shape.sheet_name(), sheet);
        }
        Ok(draft)
    }

    /// The results after a change set, given those `beneath` it.
    pub fn after(set: &ChangeSet, beneath: &Self) -> Self {
        let mut draft = Self { unnamed: beneath.unnamed, ..Self::default() };
        for delta in &set.deltas {
            let name = delta.shape.sheet_name();
            let (mut sheet, unnamed) = Sheet::of(delta);
            if let Some(stored) = beneath.sheets.get(&name) {
                sheet = stored.overlaid(&sheet);
            }
            draft.unnamed += unnamed;
            if !delta.shape.is_groups() {
                draft.sizes.insert(delta.shape.title(), sheet.results().count() as u64 + unnamed);
            }
            draft.sheets.insert(name, sheet);
        }
        draft
    }
}
