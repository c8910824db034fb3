//! All that a job on positions reads of a region before it computes.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::try_join;

use super::fingerprint::Inputs;
use super::past::Past;
use super::priors::Priors;
use super::selection::{self, Selection};
use crate::cypher::Columns;
use crate::error::Result;
use crate::geo::{self, Part, Position, Sites};
use crate::process::blocking;
use crate::results::communities::lasting::{Member, Patience, Proposal};
use crate::results::communities::{Holders, Pending, Summary};
use crate::results::{Shape, ids};
use crate::run::Context;
use crate::run::step::SELECT;
use crate::store::CommunityStore;

/// Everything that a job on positions knows of a region before it computes.
pub struct Survey {
    pub selection: Arc<Selection>,
    pub sites: Arc<Sites>,
    pub parts: Arc<Vec<Part>>,
    pub store: CommunityStore,
    pub past: Past,
    pub priors: Priors,
    /// A digest of what the result depends on. It is `None` if the computation can never be skipped.
    pub inputs: Option<Inputs>,
    /// Whether the last run had the same inputs, and the points still hold the ids that it gave them.
    pub is_a_repeat: bool,
}

/// Reads what is stored of the region's groups, without the leavers. `id_column` has their ids in the selection.
async fn read_store(context: &Context, id_column: &'static str) -> Result<CommunityStore> {
    if !compares(context) {
        return Ok(CommunityStore::empty(context.partition()));
    }
    let (groups, members): (Vec<_>, _) = context.shapes().into_iter().partition(Shape::is_groups);
    let mut store = CommunityStore::read(context.partition(), members, groups.first()).await?;
    store.edited_selection = context.is_edited(SELECT).then(|| (context.query(SELECT).statement, id_column));
    store.has_lease = context.writes();
    Ok(store)
}

/// Reads the region's points beside its stored groups.
pub(super) async fn read(context: &Context, columns: Columns) -> Result<(Arc<Selection>, CommunityStore)> {
    let store = read_store(context, selection::id_column(columns));
    // Boxed, since the compiler limits how deeply futures nest.
    let (selection, mut store) =
        try_join(Box::pin(selection::select(context, columns)), Box::pin(store)).await?;
    store.has_no_leavers |= context.selects_all() && selection.invalid == 0;
    Ok((selection, store))
}

/// Whether the run compares its result with the stored one.
fn compares(context: &Context) -> bool {
    !context.is_trial() && !context.is_plan()
}

fn is_a_repeat(context: &Context, inputs: Option<&Inputs>, past: &Past, selection: &Selection) -> bool {
    let held = selection.points.iter().map(|point| point.held);
    let is_same =
        |(inputs, last): (&Inputs, &Summary)| inputs.with_ids(&selection.ids, held) == last.fingerprint;
    !context.recomputes() && inputs.zip(past.summary.as_ref()).is_some_and(is_same)
}

impl Survey {
    /// Reads the region's points beside its stored groups, and gathers them into sites and parts. No part has more than
    /// `max_sites`, where gaps allow.
    pub async fn take(context: &Context, columns: Columns, radius_m: f64, max_sites: usize) -> Result<Self> {
        let (selection, store) = read(context, columns).await?;
        context.step("sites");
        let chosen = selection.clone();
        let frame = context.target.frame();
        let gathering = blocking(move || {
            let positions: Vec<Position> = chosen.points.iter().map(|point| point.position).collect();
            let features: Vec<f64> =
                chosen.points.iter().flat_map(|point| chosen.features(point)).copied().collect();
            let sites = Sites::gather(&positions, chosen.dimensions, &features);
            let mut parts = geo::parts(&sites.positions, radius_m, max_sites);
            // The region's own frame is the one that `render` shows.
            if let Some(frame) = frame {
                for part in &mut parts {
                    part.frame = frame;
                }
            }
            (sites, parts)
        });
        let hashing = async { Ok(if compares(context) { Inputs::of(context, &selection) } else { None }) };
        let ((sites, parts), inputs) = try_join(gathering, hashing).await?;
        context.note("sites", sites.positions.len());
        context.note("parts", parts.len());

        let past = Past::new(&store, &selection);
        let is_a_repeat = is_a_repeat(context, inputs.as_ref(), &past, &selection);
        let priors = Box::pin(Priors::read(context, &selection, (&store, &past), is_a_repeat)).await?;
        Ok(Self {
            priors,
            selection,
            sites: Arc::new(sites),
            parts: Arc::new(parts),
            store,
            past,
            inputs,
            is_a_repeat,
        })
    }

    /// Frees the points, and all that is known of each.
    pub fn forget_points(&mut self) {
        (self.selection, self.sites, self.parts, self.priors) = Default::default();
    }

    /// Makes something else that the job has read a part of the inputs.
    pub fn depend_on(&mut self, context: &Context, bytes: &[u8]) {
        self.inputs = self.inputs.as_ref().map(|inputs| inputs.and(bytes));
        self.is_a_repeat = is_a_repeat(context, self.inputs.as_ref(), &self.past, &self.selection);
    }

    /// For each site, the N of its prior `REGION-N`.
    pub fn numbers(&self, region: &str) -> Vec<Option<i64>> {
        let prefix = ids::prefix(region);
        self.priors.of_sites(&self.sites, |id| ids::number(id, &prefix))
    }

    /// Labels each site by the first one that has the same prior.
    pub fn priors_as_labels(&self, region: &str) -> Vec<Option<u32>> {
        let mut firsts = HashMap::new();
        self.numbers(region)
            .into_iter()
            .zip(0..)
            .map(|(number, site)| Some(*firsts.entry(number?).or_insert(site)))
            .collect()
    }

    /// Each site with its prior, and with the proposal that the last run has left for it.
    pub fn members(&self, region: &str) -> Vec<Member> {
        let member = |(held, &weight)| Member { weight, held, ..Member::default() };
        let mut members: Vec<_> =
            self.numbers(region).into_iter().zip(&self.sites.weights).map(member).collect();
        let pending =
            self.past.summary.as_ref().map(|last| Pending::parse(&last.pending)).unwrap_or_default();
        for (node, proposal) in pending.0 {
            if let Some(point) =
                self.selection.find(node).filter(|&point| self.selection.points[point].held.is_some())
            {
                members[self.sites.of_point[point] as usize].proposal = Some(proposal);
            }
        }
        members
    }

    /// The `proposals` for the sites, by the node id of each of their points.
    pub fn pending(&self, proposals: Vec<Option<Proposal>>) -> Pending {
        let of_points = self.selection.points.iter().zip(&self.sites.of_point);
        Pending(
            of_points
                .filter_map(|(point, &site)| Some((point.node, (*proposals.get(site as usize)?)?)))
                .collect(),
        )
    }

    /// How much has happened since the last run, for clusters with these settings.
    pub fn patience(&self, context: &Context, inertia: f64, least: u64) -> Patience {
        let turnover = self.priors.new as f32 / self.selection.points.len().max(1) as f32;
        let days = self.past.summary.as_ref().map_or(0.0, |last| last.days_until(context.now()));
        Patience { turnover, days, inertia: inertia as f32, least }
    }

    /// Each point's group, given each site's.
    pub fn memberships<'a>(&'a self, of_site: &'a [Option<u32>]) -> impl Iterator<Item = Option<u32>> + 'a {
        self.sites.of_point.iter().map(|&site| of_site[site as usize])
    }
}
