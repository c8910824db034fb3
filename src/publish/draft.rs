//! What a change set adds to the history: the region's whole result after it.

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
    /// How many nodes and pairs have a result.
    pub size: u64,
}

impl Draft {
    /// Finds what is stored of each result of which a job has looked at only a part. That is what the history ends
    /// with, unless a count shows that nodes have come or gone since.
    pub async fn beneath(set: &ChangeSet, partition: &Partition, head: &Head) -> Result<Self> {
        let mut draft = Self::default();
        for delta in set.deltas.iter().filter(|delta| !delta.is_whole) {
            let name = delta.shape.sheet_name();
            let mut sheet = head.sheets.get(&name).cloned().unwrap_or_default();
            if partition.is_retired()
                || partition.count(&delta.shape, Among::Results).await? != sheet.rows().count()
            {
                for stored in partition.stored(std::slice::from_ref(&delta.shape)).await? {
                    let unnamed;
                    (sheet, unnamed) = Sheet::of(&stored);
                    draft.unnamed += unnamed;
                }
            }
            draft.sheets.insert(name, sheet);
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
                draft.size += sheet.results().count() as u64 + unnamed;
            }
            draft.sheets.insert(name, sheet);
        }
        draft
    }
}
