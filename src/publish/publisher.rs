//! Records a change set and applies it: in one transaction, or in batches while the region says `writing`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use tokio::sync::Mutex;
use tokio::task::block_in_place;

use super::belongings;
use super::draft::Draft;
use super::plan::{Phase, Plan};
use super::writer::{Statements, Writer};
use super::written::Written;
use crate::coordination::ledger::{LastRun, RegionState, State};
use crate::coordination::{Batch, Lease};
use crate::cypher::Query;
use crate::db::{self, Db};
use crate::error::Result;
use crate::history::{About, Addition, Entry, Head};
use crate::results::{ChangeSet, Delta, Kind, Shape};
use crate::{progress, text};

const LOG_EVERY: Duration = Duration::from_secs(10);

/// Publishes the results of one region, under its lease.
pub struct Publisher<'a> {
    pub writer: Writer,
    pub lease: &'a Lease,
    pub bar: &'a ProgressBar,
    /// Is told the name of each step as it begins.
    pub announce: &'a (dyn Fn(&str) + Sync),
}

/// A change set, and what is stored with it.
pub struct Publication<'a> {
    pub set: &'a ChangeSet,
    pub plan: &'a Plan,
    /// The result that the history ends with so far.
    pub head: &'a Head,
    pub purpose: Purpose,
    /// The run, for its entry in the history. The publisher fills in the counts.
    pub about: About,
    pub last_run: &'a LastRun,
    /// The state in which the region is left.
    pub state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    Restore,
    /// The change set is the rest of a write that broke off, and the history has counted it already.
    Finish,
}

impl Publisher<'_> {
    fn db(&self) -> &Db {
        &self.writer.partition.db
    }

    /// Reads the result that the region's history ends with. Where a result is stored that has no history, as one of
    /// format 1 is, the history begins with it now.
    pub async fn head(&self, shapes: &[Shape], region: &RegionState) -> Result<Head> {
        let partition = &self.writer.partition;
        let head = Head::read(self.db(), &self.lease.key, partition.name()).await?;
        let is_claimed =
            |shape: &&Shape| shape.claims().iter().all(|claim| region.last_run.claims.contains(claim));
        let shapes: Vec<_> = shapes.iter().filter(is_claimed).cloned().collect();
        let is_unrecorded = head.entry.is_none() && !shapes.is_empty();
        let Some(Entry { about, recorded_at, .. }) = Entry::of_stored(region).filter(|_| is_unrecorded)
        else {
            return Ok(head);
        };
        let stored = ChangeSet::of(partition.stored(&shapes).await?);
        let addition = block_in_place(|| {
            let Draft { sheets, unnamed, sizes } = Draft::after(&stored, &Draft::default());
            head.followed_by(sheets, About { unnamed, sizes, ..about }, &region.last_run, Some(recorded_at))
        });
        self.store_ahead(&addition).await?;
        self.commit(&addition.together).await?;
        Ok(addition.head.unwrap_or(head))
    }

    /// Publishes a change set. With `at_once` it tries one transaction.
    pub async fn publish(&self, publication: &Publication<'_>, at_once: bool) -> Result<Written> {
        let Publication { set, head, purpose, .. } = *publication;
        (self.announce)("history");
        let beneath = &Draft::beneath(set, &self.writer.partition, head).await?;
        let (addition, unnamed) = self.prepare_entry(publication, set, beneath, head, purpose).await?;
        if at_once && publication.plan.pace.pause.is_zero() {
            match db::retrying(|| self.at_once(publication, beneath, &addition)).await {
                Err(error) if db::is_out_of_memory(&error) => {
                    let region = self.writer.partition.name();
                    tracing::warn!(
                        "{region}: the server lacks the memory for one transaction, so this goes in batches"
                    );
                }
                outcome => return Ok(Written { unnamed, ..outcome? }),
            }
        }
        Ok(Written { unnamed, ..self.in_batches(publication, beneath, addition).await? })
    }

    /// Sends every batch, the entry and the region's state in one transaction.
    async fn at_once(
        &self,
        publication: &Publication<'_>,
        beneath: &Draft,
        addition: &Addition,
    ) -> Result<Written> {
        let Publication { set, plan, head, purpose, .. } = *publication;
        let mut batch = self.lease.begin(self.db()).await?;
        let work = async {
            let mut written = Written::default();
            for phase in &plan.phases {
                let statements = self.begin(publication, phase)?;
                for items in &phase.batches {
                    written.add(set, phase, statements.write(&mut batch, items).await?);
                    self.bar.inc(items.len() as u64);
                }
            }
            let addition = match written.corrected(set) {
                Some(stored) => &self.prepare_entry(publication, &stored, beneath, head, purpose).await?.0,
                None => addition,
            };
            written.lost_belongings = self.close(&mut batch, publication, addition).await?;
            Ok(written)
        };
        let work = work.await;
        batch.end(work, |written| written.set + written.cleared).await
    }

    /// Commits the entry with the state `writing`, then each batch by itself, and last the region's state.
    async fn in_batches(
        &self,
        publication: &Publication<'_>,
        beneath: &Draft,
        mut addition: Addition,
    ) -> Result<Written> {
        let Publication { set, plan, last_run, .. } = *publication;
        addition.together.push(self.lease.marking(State::Writing, last_run, set.next_id));
        self.commit(&std::mem::take(&mut addition.together)).await?;
        let mut written = Written::default();
        for phase in &plan.phases {
            self.side_by_side(publication, phase, &mut written).await?;
        }
        let head = addition.head.as_ref().unwrap_or(publication.head);
        let correction = match written.corrected(set) {
            Some(stored) => self.prepare_entry(publication, &stored, beneath, head, Purpose::Finish).await?.0,
            None => Addition::default(),
        };
        written.lost_belongings = db::retrying(|| async {
            let mut batch = self.lease.begin(self.db()).await?;
            let lost = self.close(&mut batch, publication, &correction).await;
            batch.end(lost, |_| 0).await
        })
        .await?;
        Ok(written)
    }

    /// Sends the batches of one phase, each in a transaction of its own. A batch is sent again after a deadlock, and in
    /// halves if the server lacks the memory for it.
    async fn side_by_side(
        &self,
        publication: &Publication<'_>,
        phase: &Phase,
        written: &mut Written,
    ) -> Result<()> {
        let Publication { set, plan, .. } = *publication;
        let kind = &set.deltas[phase.delta].shape.kind;
        let statements = &self.begin(publication, phase)?;
        let lanes = match kind {
            _ if !plan.pace.pause.is_zero() => 1,
            Kind::Groups { .. } => 1,
            Kind::Nearest { .. } => 8,
            _ => 3,
        };
        // A relationship locks both its ends, so batches of pairs go one at a time after the first deadlock.
        let may_share_nodes = matches!(kind, Kind::Relationships { .. });
        let (have_deadlocked, turn) = (&AtomicBool::new(false), &Mutex::new(()));
        let attempt = move |items: Vec<usize>| async move {
            let _turn = if have_deadlocked.load(Ordering::Relaxed) { Some(turn.lock().await) } else { None };
            let mut batch = self.lease.begin(self.db()).await?;
            let sent = statements.write(&mut batch, &items).await;
            let sent = batch.end(sent, |sent| sent.written).await;
            if may_share_nodes && sent.as_ref().is_err_and(|error| error.has_code("DeadlockDetected")) {
                have_deadlocked.store(true, Ordering::Relaxed);
            }
            sent
        };
        let send = |number: usize| async move {
            let sent =
                db::in_halves(&phase.batches[number], |part| db::retrying(move || attempt(part.to_vec())))
                    .await;
            if !plan.pace.pause.is_zero() {
                tokio::time::sleep(plan.pace.pause).await;
            }
            sent
        };
        let mut batches = stream::iter(0..phase.batches.len()).map(send).buffer_unordered(lanes);
        let mut logged = Instant::now();
        while let Some(parts) = batches.try_next().await? {
            for sent in parts {
                self.bar.inc(sent.items as u64);
                written.add(set, phase, sent);
            }
            if self.bar.is_hidden() && logged.elapsed() >= LOG_EVERY {
                let count = text::count(written.set + written.cleared);
                tracing::info!("{}: {count} written", self.writer.partition.name());
                logged = Instant::now();
            }
        }
        Ok(())
    }

    /// Announces a phase, and prepares its statements.
    fn begin<'a>(&'a self, publication: &Publication<'a>, phase: &Phase) -> Result<Statements<'a>> {
        let delta = &publication.set.deltas[phase.delta];
        (self.announce)(delta.shape.step.map_or("write", |step| step.name));
        progress::count(self.bar, phase.items() as u64);
        self.writer.prepare(delta, phase, publication.purpose != Purpose::Run)
    }

    /// Prepares the entry that follows `head`, which is none if `set` changes nothing. Also counts the results that the
    /// entry cannot name.
    async fn prepare_entry(
        &self,
        publication: &Publication<'_>,
        set: &ChangeSet,
        beneath: &Draft,
        head: &Head,
        purpose: Purpose,
    ) -> Result<(Addition, u64)> {
        let (addition, unnamed) = block_in_place(|| {
            let Draft { sheets, unnamed, sizes } = Draft::after(set, beneath);
            let (written, removed) = if purpose == Purpose::Finish { (0, 0) } else { set.counts() };
            let is_known = head.entry.as_ref().is_some_and(|last| last.about.unnamed == unnamed)
                && sheets == head.sheets;
            if set.deltas.is_empty() || is_known && written + removed == 0 && purpose != Purpose::Restore {
                return (Addition::default(), unnamed);
            }
            let about = About { written, removed, sizes, unnamed, ..publication.about.clone() };
            (head.followed_by(sheets, about, publication.last_run, None), unnamed)
        });
        self.store_ahead(&addition).await?;
        Ok((addition, unnamed))
    }

    /// Ends a write within its last transaction. Returns how many of the user's relationships could not be put back.
    async fn close(
        &self,
        batch: &mut Batch<'_>,
        publication: &Publication<'_>,
        addition: &Addition,
    ) -> Result<u64> {
        let Publication { set, purpose, last_run, state, .. } = *publication;
        // A group that comes back takes its old id, and with it what users had added.
        let is_born =
            |delta: &Delta| delta.shape.is_groups() && delta.items.iter().any(|item| item.before.is_none());
        let lost = if purpose == Purpose::Run && !set.deltas.iter().any(is_born) {
            0
        } else {
            belongings::put_back(batch, &self.writer.partition, set).await?
        };
        (self.announce)("history");
        batch.run_all(&addition.together).await?;
        if !publication.plan.phases.is_empty() {
            (self.announce)("write");
        }
        batch.run(&self.lease.marking(state, last_run, set.next_id)).await?;
        batch.check_epoch().await?;
        Ok(lost)
    }

    async fn store_ahead(&self, addition: &Addition) -> Result<()> {
        for storing in &addition.ahead {
            self.lease.write(self.db(), storing).await?;
        }
        Ok(())
    }

    /// Sends statements as one transaction.
    async fn commit(&self, statements: &[Query]) -> Result<()> {
        db::retrying(|| async {
            let mut batch = self.lease.begin(self.db()).await?;
            let outcome = batch.run_all(statements).await;
            batch.end(outcome, |()| 0).await
        })
        .await
    }
}
