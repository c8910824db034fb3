//! Says which of a run's `--set` flags have no effect, since a user who passes one expects one.

use super::request::Request;
use super::session::Session;
use super::shared::Planned;
use super::spec::render_steps;
use super::step::Step;
use crate::project::Override;

/// How many regions are rendered again to test each `--set`. The other regions are assumed to be like them.
const REGIONS_TRIED: usize = 20;

/// Logs a message for each `--set` that has no effect on the planned regions.
pub fn mention(session: &Session, request: &Request, planned: &[Planned]) {
    for (at, set) in request.sets.iter().enumerate() {
        if let Some(later) = request.sets[at + 1..].iter().find(|later| later.name() == set.name()) {
            if later.value != set.value {
                tracing::warn!("--set {set} has no effect, since {later} follows it");
            }
        } else if is_idle(session, request, set, &planned[..planned.len().min(REGIONS_TRIED)]) {
            tracing::warn!("--set {set} has no effect: with these settings no step uses `{}`", set.name());
        }
    }
}

/// Whether `set` changes a setting, and yet neither a statement, nor a parameter, nor what the job's code does.
fn is_idle(session: &Session, request: &Request, set: &Override, planned: &[Planned]) -> bool {
    let Session { project, job, tenant, .. } = session;
    let others: Vec<_> = request.sets.iter().filter(|other| other.name() != set.name()).cloned().collect();
    let is_same = |(one, other): (&Step, &Step)| one.query.is_same_as(&other.query);
    let is_idle_in = |Planned { target, steps, tests }: &Planned| {
        let Ok(without) = project.target(job.name(), tenant, target.region.clone(), &others) else {
            return false;
        };
        without.settings.all() != target.settings.all()
            && tests.iter().all(|test| {
                test.declaration.render(project, &without).is_ok_and(|before| is_same((&before, test)))
            })
            && !job.acts_on(set.name(), target)
            && render_steps(project, &**job, &without)
                .is_ok_and(|before| before.len() == steps.len() && before.iter().zip(steps).all(is_same))
    };
    !planned.is_empty() && planned.iter().all(is_idle_in)
}
