//! Gives a region's new groups their ids, and works out what differs from the stored communities.

use std::collections::HashSet;

use super::store::Holders;
use super::stored::{Leaver, StoredCommunities};
use crate::results::guard::Removal;
use crate::results::ids;

/// All that a write changes.
#[derive(Default)]
pub struct Update {
    /// The id of each group.
    pub ids: Vec<String>,
    /// The place of each holder whose id changes, and its new group.
    pub moves: Vec<(u32, Option<u32>)>,
    pub leavers: Vec<Leaver>,
    /// The ids of the community nodes that will be deleted.
    pub gone: Vec<String>,
    /// How many stored community nodes stay.
    pub kept: usize,
    pub removal: Removal,
    pub(super) digest: String,
    pub(super) numbers: Vec<i64>,
    pub(super) next_id: i64,
}

/// How the groups of a result get their ids.
pub enum Naming {
    /// Each of the `groups` takes the stored `REGION-N` that it overlaps most, or a new one. The `digest`
    /// must identify the result, so that a run which repeats an unfinished write chooses the same ids.
    ByOverlap { groups: usize, digest: String },
    /// The user has named each group.
    Given(Vec<String>),
}

impl Update {
    /// Whether the database holds just this result already.
    pub fn is_empty(&self) -> bool {
        self.moves.is_empty()
            && self.leavers.is_empty()
            && self.gone.is_empty()
            && self.kept == self.ids.len()
    }

    /// Compares the stored communities with a new result. `group_of` gives each holder's new group.
    pub fn between(
        stored: StoredCommunities,
        region: &str,
        holders: &impl Holders,
        group_of: impl Fn(usize) -> Option<u32>,
        naming: Naming,
    ) -> Self {
        let prefix = ids::prefix(region);
        let number = |id: &String| ids::number(id, &prefix);
        let names = stored.names(&prefix);
        let is_own: Vec<_> =
            holders.ids().iter().map(|id| number(id).is_some() || names.contains(id)).collect();
        let stored_ids: Vec<_> = stored.nodes.into_iter().map(|node| node.id).collect();
        let used =
            stored_ids.iter().chain(holders.ids()).chain(stored.leavers.iter().map(|leaver| &leaver.id));
        let next = used.filter_map(number).map(|number| number + 1).fold(stored.next_id, i64::max);
        let of_id: Vec<_> = holders.ids().iter().map(number).collect();
        let held_number = |place: usize| of_id[holders.at(place).held? as usize];

        let (digest, numbers, mut ids) = match naming {
            Naming::Given(ids) => (String::new(), Vec::new(), ids),
            Naming::ByOverlap { digest, .. } if stored.pending_digest.as_ref() == Some(&digest) => {
                (digest, stored.pending_ids, Vec::new())
            }
            Naming::ByOverlap { groups, digest } => {
                let overlaps =
                    (0..holders.count()).filter_map(|place| Some((group_of(place)?, held_number(place)?)));
                (digest, ids::choose(groups, overlaps, next), Vec::new())
            }
        };
        ids.extend(numbers.iter().map(|number| format!("{prefix}{number}")));

        let dropped = stored.leavers.iter().filter(|leaver| !leaver.has_moved_away).count() as u64;
        let mut removal =
            Removal { stored: dropped, removed: dropped, departed: stored.leavers.len() as u64 - dropped };
        let mut moves = Vec::new();
        for place in 0..holders.count() {
            let group = group_of(place);
            let is_ours = holders.at(place).held.is_some_and(|id| is_own[id as usize]);
            removal.stored += u64::from(is_ours);
            if holders.held(place) != group.map(|group| ids[group as usize].as_str()) {
                moves.push((place as u32, group));
                removal.removed += u64::from(group.is_none() && is_ours);
                removal.departed += u64::from(group.is_none() && !is_ours);
            }
        }

        let present = HashSet::<&String>::from_iter(&ids);
        let (kept, gone): (Vec<_>, Vec<_>) = stored_ids.into_iter().partition(|id| present.contains(id));
        let next_id = numbers.iter().map(|number| number + 1).fold(next, i64::max);
        Self {
            ids,
            moves,
            leavers: stored.leavers,
            gone,
            kept: kept.len(),
            removal,
            digest,
            numbers,
            next_id,
        }
    }
}
