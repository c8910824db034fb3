//! The newest entry of a region, and how another is added after it.

use chrono::{DateTime, Utc};
use serde_json::json;

use super::entry::{self, About, Entry, Origin, Pages};
use super::log::Log;
use super::pages::{self, Shelf};
use super::sheet::{Sheet, Sheets};
use crate::coordination::ledger::{FORMAT, LastRun};
use crate::cypher::Query;
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::Result;
use crate::results::Shape;

/// The sizes of so many entries tell the guards what is usual. Seven nights have a Sunday among them.
const RECENT: usize = 7;

/// The result that a region's history ends with.
#[derive(Default)]
pub struct Head {
    key: String,
    region: String,
    /// This is `None` if the region has no history.
    pub entry: Option<Entry>,
    pub sheets: Sheets,
}

/// A new entry, ready to be stored. The default adds nothing.
#[derive(Default)]
pub struct Addition {
    /// The statements that may each commit ahead of the entry, so that a large one does not fill the server's heap.
    pub ahead: Vec<Query>,
    /// The statements that must commit together.
    pub together: Vec<Query>,
    /// The head that the region has afterwards, if that is a new one.
    pub head: Option<Head>,
}

impl Head {
    pub async fn read(db: &Db, key: &str, region: &str) -> Result<Self> {
        let mut log = Log::read(db, key, 1).await?;
        let sheets = log.rewind(1, |_, _, _| {}).await?;
        Ok(Self { key: key.into(), region: region.into(), entry: log.entries.pop(), sheets })
    }

    pub fn sheet(&self, shape: &Shape) -> &Sheet {
        self.sheets.get(&shape.sheet_name()).unwrap_or(Sheet::EMPTY)
    }

    /// The sizes that a result has had lately, newest first.
    pub fn sizes(&self, title: &str) -> Vec<u64> {
        let Some(Entry { about, .. }) = &self.entry else { return Vec::new() };
        let last = about.sizes.get(title).filter(|_| !about.is_new_only);
        last.into_iter()
            .chain(about.earlier_sizes.get(title).into_iter().flatten())
            .copied()
            .take(RECENT)
            .collect()
    }

    /// Prepares the entry that follows this one. Without `recorded_at`, it gets the server's time.
    pub fn followed_by(
        &self,
        sheets: Sheets,
        mut about: About,
        last_run: &LastRun,
        recorded_at: Option<DateTime<Utc>>,
    ) -> Addition {
        let no_pages = Pages::new();
        let (last_number, stored) =
            self.entry.as_ref().map_or((0, &no_pages), |last| (last.number, &last.pages));
        if self.entry.is_some() {
            about.origin = Origin::Entry;
        }
        about.earlier_sizes = about.sizes.keys().map(|title| (title.clone(), self.sizes(title))).collect();
        let way_back = |(name, sheet): (&String, &Sheet)| {
            (name.clone(), sheets.get(name).unwrap_or(Sheet::EMPTY).leading_to(sheet))
        };
        let ways_back: Sheets = self.sheets.iter().map(way_back).collect();

        let last_key = entry::key(&self.key, last_number);
        let [prefix, last_prefix] = [&self.key, &last_key].map(|owner| entry::page_prefix(owner));
        let mut shelf = Shelf::default();
        let pages = shelf.add(&prefix, &sheets, stored);
        let last_pages = shelf.add(&last_prefix, &ways_back, &no_pages);
        let mut ahead = shelf.storing();
        let mut together: Vec<_> = ahead.pop().into_iter().collect();
        together.push(pages::dropping(&[(prefix, &pages), (last_prefix, &last_pages)]));
        together.push(
            runner("history/append")
                .with("key", entry::key(&self.key, last_number + 1))
                .with("format", FORMAT)
                .with("region", &self.region)
                .with("number", last_number + 1)
                .with("about", json!(about).to_string())
                .with("pages", json!(pages).to_string())
                .with("last_run", json!(last_run).to_string())
                .with("recorded_at", recorded_at.map(|time| time.to_rfc3339()))
                .with("last_key", last_key)
                .with("last_pages", json!(last_pages).to_string()),
        );
        let entry = Entry {
            number: last_number + 1,
            recorded_at: recorded_at.unwrap_or_else(Utc::now),
            about,
            pages,
        };
        let head = Self { key: self.key.clone(), region: self.region.clone(), entry: Some(entry), sheets };
        Addition { ahead, together, head: Some(head) }
    }
}
