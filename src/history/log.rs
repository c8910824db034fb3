//! Reads a region's entries, and folds them back into the results that the region has had.

use std::collections::BTreeMap;

use super::entry::{self, Entry, Origin, damaged};
use super::pages::{self, Shelf};
use super::sheet::{Sheet, Sheets};
use crate::coordination::Ledger;
use crate::coordination::ledger::{LastRun, RegionState};
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::Result;
use crate::results::Shape;

/// The history of one region.
#[derive(Clone)]
pub struct Log {
    pub(super) db: Db,
    /// The key of the region's `GdsrunRegion` node.
    pub(super) key: String,
    /// The entries, newest first.
    pub entries: Vec<Entry>,
}

/// A region's result as it once was.
#[derive(Default)]
pub struct Past {
    /// This is `None` if the region had no result yet.
    pub entry: Option<Entry>,
    pub sheets: Sheets,
    pub last_run: LastRun,
}

impl Past {
    pub fn sheet(&self, shape: &Shape) -> &Sheet {
        self.sheets.get(&shape.sheet_name()).unwrap_or(Sheet::EMPTY)
    }
}

impl Log {
    /// Reads the newest `most` entries of the region with this key.
    pub async fn read(db: &Db, key: &str, most: usize) -> Result<Self> {
        let listing = runner("history/entries").with("prefix", entry::prefix(key)).with("limit", most);
        let entries = db.read(&listing).await?.iter().map(Entry::of).collect::<Result<_>>()?;
        Ok(Self { db: db.clone(), key: key.into(), entries })
    }

    /// Reads the log of each of a ledger's regions that has one, by the region's name. That of a region which is still
    /// in format 1 has one entry, for the stored result.
    pub async fn of_ledger(db: &Db, ledger: &Ledger) -> Result<BTreeMap<String, Self>> {
        let mut entries: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
        let listing = runner("history/entries").with("prefix", ledger.prefix()).with("limit", i64::MAX);
        for row in db.read(&listing).await? {
            entries.entry(row.get("region")?).or_default().push(Entry::of(&row)?);
        }
        for row in db.read(&runner("history/unmigrated").with("key", &ledger.key)).await? {
            let region: String = row.get("region")?;
            let stored = Entry::of_stored(&RegionState::read(db, &ledger.region_key(&region)).await?);
            entries.entry(region).or_insert(stored.into_iter().collect());
        }
        let log = |(region, entries): (String, _)| {
            let key = ledger.region_key(&region);
            (region, Self { db: db.clone(), key, entries })
        };
        Ok(entries.into_iter().map(log).collect())
    }

    /// The place of the result before the last run's, or `None` if there was none. Where that is not known, it is the
    /// last run's own.
    pub fn before_the_last(&self) -> Option<usize> {
        let (newest, oldest) = (&self.entries.first()?.about, &self.entries.last()?.about);
        let earlier = self.entries.iter().position(|entry| entry.about.run_id != newest.run_id);
        earlier.or((oldest.origin != Origin::Nothing).then_some(0))
    }

    /// What the keys of the pages of the entry at this place begin with.
    pub(super) fn page_prefix(&self, place: usize) -> String {
        let owner =
            if place == 0 { self.key.clone() } else { entry::key(&self.key, self.entries[place].number) };
        entry::page_prefix(&owner)
    }

    /// Reads the pages of the newest `count` entries.
    pub(super) async fn shelf(&self, count: usize) -> Result<Shelf> {
        let mut keys = Vec::new();
        for (place, entry) in self.entries.iter().enumerate().take(count) {
            keys.extend(pages::keys(&self.page_prefix(place), &entry.pages));
        }
        Shelf::read(&self.db, keys).await
    }

    /// Goes back through the newest `count` entries, and returns the sheets of the last of them. On the way, `visit`
    /// gets each entry but that last, with the sheets before its run and after it.
    pub async fn rewind(
        &self,
        count: usize,
        mut visit: impl FnMut(&Entry, &Sheets, &Sheets),
    ) -> Result<Sheets> {
        let shelf = self.shelf(count).await?;
        let mut later = Sheets::new();
        for (place, entry) in self.entries.iter().enumerate().take(count) {
            let mut sheets = shelf.sheets(&self.page_prefix(place), &entry.pages)?;
            if place > 0 {
                for (name, sheet) in &mut sheets {
                    *sheet = later.get(name).unwrap_or(Sheet::EMPTY).overlaid(sheet);
                }
                visit(&self.entries[place - 1], &sheets, &later);
            }
            later = sheets;
        }
        Ok(later)
    }

    /// The result of the entry at this place. The sheets of an entry with the number 0 are left to the caller.
    pub async fn past(&self, place: usize) -> Result<Past> {
        let entry = self.entries[place].clone();
        let last_run = if entry.number == 0 {
            RegionState::read(&self.db, &self.key).await?.last_run
        } else {
            let reading = runner("history/last_run").with("key", entry::key(&self.key, entry.number));
            serde_json::from_str(&self.db.read_one::<String>(&reading, "last_run").await?).map_err(damaged)?
        };
        Ok(Past { entry: Some(entry), sheets: self.rewind(place + 1, |_, _, _| {}).await?, last_run })
    }
}
