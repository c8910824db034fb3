//! The earlier results that a restore puts back, in all its regions.

use std::collections::{BTreeMap, HashMap};

use super::past::History;
use super::session::Session;
use crate::error::Result;
use crate::history::{Past, When};
use crate::project::Region;
use crate::results::packed::fingerprint;

/// The results that a restore puts back.
pub struct Restoration {
    pasts: BTreeMap<String, Past>,
    /// Which of those regions each row belongs to, by a fingerprint of its names. It is empty if there is one region.
    owners: HashMap<u64, usize>,
}

impl Restoration {
    /// Reads the results of that time, and leaves out the `regions` that have never had one.
    pub async fn read(session: &Session, when: &When, regions: &mut Vec<Region>) -> Result<Self> {
        let pasts = History::read(session).await?.at(when, regions).await?;
        regions.retain(|region| pasts.contains_key(&region.name));
        // A node that moved between two regions' runs is in both their results, and the later run had it.
        let mut in_order: Vec<_> = pasts.values().enumerate().filter(|_| pasts.len() > 1).collect();
        in_order.sort_by_key(|(_, past)| past.entry.as_ref().map(|entry| entry.recorded_at));
        let mut owners = HashMap::new();
        for (number, past) in in_order {
            for (name, sheet) in &past.sheets {
                owners.extend(sheet.rows().map(|(key, _)| (fingerprint((name.as_str(), key)), number)));
            }
        }
        Ok(Self { pasts, owners })
    }

    pub fn of(&self, region: &str) -> &Past {
        &self.pasts[region]
    }

    /// Returns a test of whether a row of a sheet belongs to another region than this one.
    pub fn is_anothers(&self, region: &str) -> impl Fn(&str, &[u8]) -> bool + Sync + use<'_> {
        let own = self.pasts.keys().position(|name| name == region);
        move |sheet, key| self.owners.get(&fingerprint((sheet, key))).is_some_and(|&owner| Some(owner) != own)
    }
}
