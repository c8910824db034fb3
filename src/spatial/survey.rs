//! All that a job on positions reads of a region before it computes.

use std::sync::Arc;

use futures_util::future::try_join;

use super::fingerprint::Inputs;
use super::past::{self, Past};
use super::selection::{self, Selection};
use crate::cypher::Columns;
use crate::error::Result;
use crate::geo::{self, Part, Position, Sites};
use crate::process::blocking;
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

/// Whether the run compares its result with the stored one.
fn compares(context: &Context) -> bool {
    !context.is_trial() && !context.is_plan()
}

impl Survey {
    /// Reads the region's points beside its stored groups, and gathers them into sites and parts. No part has more than
    /// `max_sites`, where gaps allow.
    pub async fn take(context: &Context, columns: Columns, radius_m: f64, max_sites: usize) -> Result<Self> {
        let store = read_store(context, selection::id_column(columns));
        // Boxed, since the compiler limits how deeply futures nest.
        let (selection, store) =
            try_join(Box::pin(selection::select(context, columns)), Box::pin(store)).await?;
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
        let held = selection.points.iter().map(|point| point.held);
        let is_a_repeat = match (&inputs, &past.summary) {
            (Some(inputs), Some(last)) if !context.recomputes() => {
                inputs.with_ids(&selection.ids, held) == last.fingerprint
            }
            _ => false,
        };
        Ok(Self {
            selection,
            sites: Arc::new(sites),
            parts: Arc::new(parts),
            store,
            past,
            inputs,
            is_a_repeat,
        })
    }

    /// For each site, the stored id that most of its points hold, as an index into the selection's `ids`.
    pub fn held_by_sites(&self, is_own: impl Fn(&str) -> bool) -> Vec<Option<u32>> {
        let own: Vec<_> = self.selection.ids.iter().map(|id| is_own(id)).collect();
        past::held_by_sites(&self.selection, &self.sites, &own)
    }

    /// Like `held_by_sites`, for the ids that are a `REGION-N` of this region.
    pub fn numbered_by_sites(&self, region: &str) -> Vec<Option<u32>> {
        let prefix = ids::prefix(region);
        self.held_by_sites(|id| ids::number(id, &prefix).is_some())
    }

    /// Each point's group, given each site's.
    pub fn memberships<'a>(&'a self, of_site: &'a [Option<u32>]) -> impl Iterator<Item = Option<u32>> + 'a {
        self.sites.of_point.iter().map(|&site| of_site[site as usize])
    }
}
