//! Finds the entry that a run id or a date stands for, in each region.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display};

use chrono::{DateTime, FixedOffset, SecondsFormat, Utc};

use super::entry::{Entry, Origin};
use super::log::Log;
use crate::coordination::Ledger;
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::text;

/// A point in a result's history.
#[derive(Clone, Debug)]
pub enum When {
    /// The end of the run with this id.
    Run(String),
    /// The last run whose `$now` was no later than this.
    Date(DateTime<FixedOffset>),
}

impl Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run(id) => f.write_str(id),
            Self::Date(date) => f.write_str(&date.to_rfc3339_opts(SecondsFormat::Secs, true)),
        }
    }
}

/// Returns the place in its log of each of the `regions` at that time, or `None` for one that had no result yet.
/// Fails if the history of any of them does not reach back so far.
pub async fn locate(
    db: &Db,
    ledger: &Ledger,
    logs: &BTreeMap<String, Log>,
    regions: &[String],
    when: &When,
) -> Result<Vec<Option<usize>>> {
    let [job, tenant] = [&ledger.job, &ledger.tenant].map(|name| text::shell_word(name));
    let listing = format!("`gdsrun history {job} --tenant {tenant}` lists the runs whose results are kept");
    let ended = match when {
        When::Run(id) => end_of_run(db, ledger, logs, id).await.map_err(|error| error.hint(&listing))?,
        When::Date(date) => date.to_utc(),
    };
    let mut places = Vec::new();
    for region in regions {
        let entries = logs.get(region).map_or(&[][..], |log| &log.entries);
        let place = place(entries, when, ended);
        if place.is_none() && entries.last().is_none_or(|oldest| oldest.about.origin != Origin::Nothing) {
            let error =
                Error::usage(format!("the history of the region `{region}` does not reach back to {when}"));
            return Err(error.hint(format!("{listing}; `keep_history` in gdsrun.toml says for how long")));
        }
        places.push(place);
    }
    if places.iter().all(Option::is_none) {
        return Err(
            Error::usage(format!("the {} job had stored no result by {when}", ledger.job)).hint(listing)
        );
    }
    Ok(places)
}

/// When a run of this ledger ended. One that changed nothing has no entry, and is known by its record.
async fn end_of_run(
    db: &Db,
    ledger: &Ledger,
    logs: &BTreeMap<String, Log>,
    id: &str,
) -> Result<DateTime<Utc>> {
    let entries = logs.values().flat_map(|log| &log.entries).filter(|entry| entry.about.run_id == id);
    let mut ended = entries.map(|entry| entry.recorded_at).max();
    if let Some(record) = db.read(&runner("history/run").with("id", id)).await?.first() {
        if record.get::<&str>("owner")? != ledger.key {
            let job: &str = record.get("job")?;
            let whose = if job == ledger.job { "another tenant".into() } else { format!("the {job} job") };
            return Err(Error::usage(format!("run {id} belongs to {whose}")));
        }
        ended = ended.max(DateTime::from_timestamp_millis(record.get("ended")?));
    }
    ended.ok_or_else(|| {
        Error::usage(format!("the {} job has no run {id} for tenant `{}`", ledger.job, ledger.tenant))
    })
}

/// The place among `entries`, which are newest first, of the one that stood at that time. A run `ended` then.
fn place(entries: &[Entry], when: &When, ended: DateTime<Utc>) -> Option<usize> {
    match when {
        When::Run(id) => (entries.iter().position(|entry| entry.about.run_id == *id))
            .or_else(|| entries.iter().position(|entry| entry.recorded_at <= ended)),
        When::Date(date) => (0..entries.len())
            .filter(|&place| entries[place].about.as_of <= *date)
            .min_by_key(|&place| Reverse(entries[place].about.as_of)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::About;

    fn at(second: i64) -> DateTime<Utc> {
        DateTime::from_timestamp(second, 0).unwrap()
    }

    /// Entries from their run ids, `$now` and times of publishing, oldest first.
    fn entries(runs: &[(&str, i64, i64)]) -> Vec<Entry> {
        let entry = |&(id, as_of, recorded): &(&str, i64, i64)| Entry {
            number: 1,
            recorded_at: at(recorded),
            about: About { run_id: id.into(), as_of: at(as_of).into(), ..About::default() },
            pages: BTreeMap::new(),
        };
        runs.iter().rev().map(entry).collect()
    }

    #[test]
    fn a_date_is_the_last_run_for_it_even_after_a_run_with_a_wrong_date() {
        let entries = entries(&[("a", 10, 100), ("b", 11, 101), ("again", 11, 102), ("slip", 3, 103)]);
        let run = |date| {
            place(&entries, &When::Date(at(date).into()), at(date)).map(|at| &*entries[at].about.run_id)
        };
        assert_eq!(
            [2, 3, 10, 11, 99].map(run),
            [None, Some("slip"), Some("a"), Some("again"), Some("again")]
        );
    }

    #[test]
    fn a_run_that_left_a_region_alone_stands_for_what_it_held_when_that_run_ended() {
        let entries = entries(&[("a", 10, 100), ("b", 11, 200), ("c", 12, 300)]);
        let run = |id: &str, ended| {
            place(&entries, &When::Run(id.into()), at(ended)).map(|at| &*entries[at].about.run_id)
        };
        assert_eq!([run("other", 99), run("other", 250), run("a", 250)], [None, Some("b"), Some("a")]);
    }
}
