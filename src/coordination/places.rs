//! Lets a region train only when the catalog has a place for each of its models. Without a licence, GDS holds three of a
//! kind, and a training that finds none free fails only when it ends.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::activity::{self, Activity, Owner, Role};
use super::hold::Hold;
use super::models::{self, Entry};
use crate::cypher::Value;
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::{Error, Result};

const PLACES: usize = 3;
const POLL_MS: std::ops::Range<u64> = 300..700;

#[derive(Debug, PartialEq)]
enum Decision {
    Admit,
    /// Places will come free. A region of this process may have one.
    Wait {
        is_behind_own_run: bool,
    },
    /// These models stay, and leave too few places.
    Never(Vec<String>),
}

/// First come, first served. The claims are in the order of their age, and a dead run's training has a place until it ends.
fn decide(
    kind: &str,
    applicant: Owner,
    catalog: &[Entry],
    transactions: &[Activity],
    own_runs: &HashSet<String>,
) -> Decision {
    let wanted = |other: &Activity| other.trains.iter().filter(|own| *own == kind).count();
    let claims = || {
        transactions
            .iter()
            .filter(|other| other.role == Role::Models && !other.terminated && wanted(other) > 0)
    };
    let own: usize = claims().filter(|other| other.owner() == Some(applicant)).map(wanted).sum();
    let has_claimed = |owner: Option<Owner>| claims().any(|claim| claim.owner() == owner);
    let stored = catalog.iter().filter(|entry| entry.kind.as_deref() == Some(kind)).map(|entry| &entry.name);
    let stored: Vec<_> = stored.filter(|name| !has_claimed(Owner::of(name))).collect();
    let is_used = |name: &String| transactions.iter().any(|other| other.uses.contains(name));
    let staying: Vec<_> =
        stored.iter().copied().filter(|name| models::may_stay(name) && !is_used(name)).cloned().collect();

    let earlier = claims().take_while(|other| other.owner() != Some(applicant));
    let lingering = transactions
        .iter()
        .filter(|other| other.role == Role::Work && other.busy && !has_claimed(other.owner()));
    let ahead: Vec<_> = earlier.chain(lingering).filter(|other| wanted(other) > 0).collect();
    if stored.len() + ahead.iter().map(|other| wanted(other)).sum::<usize>() + own <= PLACES {
        Decision::Admit
    } else if ahead.is_empty() && staying.len() + own > PLACES {
        Decision::Never(staying)
    } else {
        Decision::Wait {
            is_behind_own_run: ahead
                .iter()
                .any(|other| other.role == Role::Models && own_runs.contains(&other.run)),
        }
    }
}

/// Claims a place for each of the `kinds`, for as long as the returned hold lasts. The applicant waits without a limit behind
/// `own_runs`, which tells the runs of its process, and for at most `wait` behind others.
pub(super) async fn claim(
    db: &Db,
    applicant: Owner<'_>,
    kinds: &[String],
    own_runs: &tokio::sync::Mutex<HashSet<String>>,
    wait: Duration,
) -> Result<Hold> {
    let mut tags = activity::tags(applicant.run, Role::Models, Some(applicant.scope));
    tags.insert("trains".into(), Value::from_iter(kinds));
    let (claim, start) = (Hold::open(db, tags).await?, Instant::now());
    if db.read_one(&runner("models/licence"), "is_licensed").await? {
        return Ok(claim);
    }
    for kind in kinds.iter().unique() {
        loop {
            models::sweep(db, None).await?;
            let (transactions, catalog) = (activity::transactions(db).await?, models::list(db).await?);
            let decision = decide(kind, applicant, &catalog, &transactions, &*own_runs.lock().await);
            let error = match decision {
                Decision::Admit => break,
                Decision::Never(staying) => Error::usage(format!(
                    "GDS holds only {PLACES} {kind} models, and has no place for this job's beside [{}]",
                    staying.join(", ")
                ))
                .hint(
                    "a kept model needs a free place to be replaced, so train and predict in one job, without `keep`; \
                     or drop a model with CALL gds.model.drop(NAME)",
                ),
                Decision::Wait { is_behind_own_run: false } if start.elapsed() >= wait => {
                    Error::busy(format!("other runs have the {PLACES} places that GDS has for {kind} models"))
                        .hint("try again later, or queue with --wait 10m")
                }
                Decision::Wait { .. } => {
                    tokio::time::sleep(Duration::from_millis(fastrand::u64(POLL_MS))).await;
                    continue;
                }
            };
            claim.release().await;
            return Err(error);
        }
    }
    Ok(claim)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::coordination::activity::samples::{activity, run_id};

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn the_first_claims_get_the_places_that_are_left(stored in 0..4usize, lingering in 0..2usize, claims in 1..5usize) {
            let training = |run, role| Activity { trains: vec!["sage".into()], ..activity(run, 0, role, 0) };
            let dead = (0..lingering).map(|_| training(9, Role::Work));
            let transactions: Vec<_> = dead.chain((0..claims).map(|run| training(run, Role::Models))).collect();
            let entry = |kind: &str| Entry { name: "theirs".into(), kind: Some(kind.into()) };
            let catalog = [vec![entry("sage"); stored], vec![entry("other"); 3]].concat();
            for run in 0..claims {
                let decision = decide("sage", Owner { run: &run_id(run), scope: 0 }, &catalog, &transactions, &HashSet::new());
                prop_assert_eq!(decision == Decision::Admit, stored + lingering + run < PLACES);
                prop_assert_eq!(matches!(decision, Decision::Never(_)), stored == PLACES && lingering + run == 0);
            }
        }
    }
}
