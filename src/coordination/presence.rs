//! A run's presence: a hold on each server that it uses, which alone decides whether the run is alive.

use std::time::{Duration, Instant};

use futures_util::future;
use tokio::sync::Mutex;

use super::activity::{self, Activity, Role};
use super::hold::Hold;
use super::{cleanup, ledger};
use crate::cypher::Value;
use crate::db::Db;
use crate::error::{Error, Result};

/// Neo4j allows 2,048 characters of metadata in all.
const LONGEST_TAG: usize = 300;

/// Shows other processes that a run is alive, by an idle, tagged transaction on each of the run's servers.
/// Anyone may drop the graphs of a run that has no presence.
pub struct Presence {
    pub run_id: String,
    /// The run, its process and its host, as an error names them when a region is busy.
    pub holder: String,
    /// The cluster member that takes the data's writes. This pool and `gds` are untagged, and outlive the
    /// pools of the regions.
    pub data: Db,
    /// The GDS server, or `None` if the job does not use GDS.
    pub gds: Option<Db>,
    holds: Vec<Hold>,
    /// When the run last found that no dead run had left anything.
    clean_at: Mutex<Option<Instant>>,
}

impl Presence {
    /// Gives a new run its id, and opens its presence. `about` is what `gdsrun runs` shows of a live run,
    /// such as its job and tenant.
    pub async fn show(data: Db, gds: Option<Db>, about: &[(&str, &str)]) -> Result<Self> {
        let run_id = activity::new_run_id();
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let holder = format!("run {run_id} (process {} on {host})", std::process::id());

        let mut tags = activity::tags(&run_id, Role::Presence, None);
        tags.insert("format".into(), ledger::FORMAT.into());
        for (name, text) in about.iter().chain([&("holder", holder.as_str())]) {
            tags.insert((*name).into(), Value::from(text.chars().take(LONGEST_TAG).collect::<String>()));
        }
        let mut presence = Self { run_id, holder, data, gds, holds: Vec::new(), clean_at: Mutex::default() };
        let opening = presence.servers().map(|(server, _)| Hold::open(server, tags.clone()));
        presence.holds = future::try_join_all(opening).await?;
        Ok(presence)
    }

    /// Each server that the run uses, once, and whether the run's graphs are there.
    pub(super) fn servers(&self) -> impl Iterator<Item = (&Db, bool)> {
        let is_same = |gds: &Db| gds.endpoint().to_string() == self.data.endpoint().to_string();
        let data = if self.gds.as_ref().is_some_and(is_same) { None } else { Some((&self.data, false)) };
        data.into_iter().chain(self.gds.iter().map(|gds| (gds, true)))
    }

    /// Removes what dead runs have left on this run's servers, waiting a while for their `awaited`
    /// statements.
    pub async fn collect_garbage(&self, awaited: impl Fn(&Activity) -> bool + Copy) -> Result<()> {
        let mut clean_at = Some(Instant::now());
        for (server, has_gds) in self.servers() {
            let collected = cleanup::collect_garbage(server, has_gds, awaited).await?;
            clean_at = clean_at.filter(|_| collected.runs.is_empty());
            collected.announce();
        }
        *self.clean_at.lock().await = clean_at;
        Ok(())
    }

    /// Whether `collect_garbage` found nothing a moment ago. Listing the transactions is slow, so such a look serves all
    /// regions that start meanwhile.
    pub async fn was_just_clean(&self) -> bool {
        self.clean_at.lock().await.is_some_and(|time| time.elapsed() < Duration::from_secs(1))
    }

    /// Pings the servers now, and returns whether the presence still stands on all of them.
    pub async fn is_intact(&self) -> bool {
        !future::join_all(self.holds.iter().map(Hold::is_intact)).await.contains(&false)
    }

    /// Returns when the presence has ended. The run's graphs are then anyone's to drop, so it must not go on.
    pub async fn lost(&self) -> Error {
        future::select_all(self.holds.iter().map(|hold| Box::pin(hold.lost()))).await;
        Error::later("the server has restarted, or has ended this run").hint("run it again")
    }

    pub async fn release(&self) {
        future::join_all(self.holds.iter().map(Hold::release)).await;
    }
}
