//! All that a job on positions reads of a region before it computes, and the result that it shows afterwards.

use std::sync::Arc;

use futures_util::future::try_join;

use super::fingerprint::Inputs;
use super::past::{self, Past};
use super::selection::{self, Selection};
use crate::cypher::{Columns, Value};
use crate::error::Result;
use crate::geo::{self, Part, Position, Sites};
use crate::process::blocking;
use crate::results::communities::{Store, StoredCommunities, Written};
use crate::results::picture::{Cluster, Detail, Member, Picture};
use crate::results::{Comparable, Output, row};
use crate::run::{Context, Rows};
use crate::text;

/// Everything that a job on positions knows of a region before it computes.
pub struct Survey {
    pub selection: Arc<Selection>,
    pub sites: Arc<Sites>,
    pub parts: Arc<Vec<Part>>,
    pub past: Past,
    /// A digest of what the result depends on. It is `None` if the computation can never be skipped.
    pub inputs: Option<Inputs>,
    /// Whether the last run had the same inputs, and the points still hold the ids that it gave them.
    pub is_a_repeat: bool,
}

/// Reads the region's points, and at the same time what is stored of its groups, without the leavers.
pub async fn read(
    context: &Context,
    columns: Columns,
    store: &Store,
) -> Result<(Arc<Selection>, StoredCommunities)> {
    let stored = async {
        if compares(context) {
            StoredCommunities::read(store).await
        } else {
            Ok(StoredCommunities::default())
        }
    };
    // Boxed, since the compiler limits how deeply futures nest.
    try_join(Box::pin(selection::select(context, columns)), Box::pin(stored)).await
}

/// Whether the run compares its result with the stored one.
fn compares(context: &Context) -> bool {
    !context.is_trial() && !context.is_plan()
}

impl Survey {
    /// Gathers the points into sites and parts. No part has more than `max_sites`, where gaps allow.
    pub async fn take(
        context: &Context,
        selection: Arc<Selection>,
        stored: &StoredCommunities,
        radius_m: f64,
        max_sites: usize,
    ) -> Result<Self> {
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

        let past = Past::new(stored, &selection);
        let held = selection.points.iter().map(|point| point.held);
        let is_a_repeat = match (&inputs, &past.summary) {
            (Some(inputs), Some(last)) if !context.is_forced() => {
                inputs.with_ids(&selection.ids, held) == last.fingerprint
            }
            _ => false,
        };
        Ok(Self { selection, sites: Arc::new(sites), parts: Arc::new(parts), past, inputs, is_a_repeat })
    }

    /// For each site, the stored id that most of its points hold, as an index into the selection's `ids`.
    pub fn held_by_sites(&self, is_own: impl Fn(&str) -> bool) -> Vec<Option<u32>> {
        let own: Vec<_> = self.selection.ids.iter().map(|id| is_own(id)).collect();
        past::held_by_sites(&self.selection, &self.sites, &own)
    }

    /// Each point's group, given each site's.
    pub fn memberships<'a>(&'a self, of_site: &'a [Option<u32>]) -> impl Iterator<Item = Option<u32>> + 'a {
        self.sites.of_point.iter().map(|&site| of_site[site as usize])
    }

    /// The result as a test gets it, with each point's id as `column`.
    pub fn rows<'a>(
        &'a self,
        of_site: &'a [Option<u32>],
        groups: &'a [Cluster],
        column: &'static str,
    ) -> Rows<'a> {
        Box::new(self.selection.points.iter().zip(self.memberships(of_site)).map(move |(point, group)| {
            let id = group.map(|group| &groups[group as usize].id);
            let [longitude, latitude] = point.position.map(Value::from);
            row(
                point.node,
                &point.key,
                [(column, id.into()), ("latitude", latitude), ("longitude", longitude)],
            )
        }))
    }

    /// Turns `picture` into the region's output. It adds the members if the run asks for rows, and the
    /// memberships to compare if the run is a trial.
    pub fn output(&self, context: &Context, of_site: &[Option<u32>], picture: Picture) -> Output {
        let members = || self.selection.points.iter().zip(self.memberships(of_site));
        let groups = || members().filter_map(|(point, group)| Some((point.node, group?))).collect();
        let listed = members().map(|(point, cluster)| Member {
            key: point.key.clone(),
            position: point.position,
            cluster,
        });
        let picture =
            Picture { members: (context.detail() == Detail::Rows).then(|| listed.collect()), ..picture };
        Output { comparable: context.is_trial().then(|| Comparable::Communities(groups())), ..picture.into() }
    }
}

/// Returns a digest that identifies a result, so that a run which repeats an unfinished write recognises it.
pub fn digest(groups: &[Cluster]) -> String {
    let facts = groups
        .iter()
        .flat_map(|group| [group.size, group.centroid[0].to_bits(), group.centroid[1].to_bits()]);
    text::digest(facts.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}

/// The properties that a writing step gets for every cluster or zone.
pub fn properties(group: &Cluster) -> [(&'static str, Value); 4] {
    [
        ("id", (&group.id).into()),
        ("size", group.size.into()),
        ("centroid", point(group.centroid)),
        ("outline", group.outline.iter().copied().map(point).collect()),
    ]
}

pub fn point([longitude, latitude]: Position) -> Value {
    Value::Point { latitude, longitude }
}

/// Notes how many points a write has matched, and warns of those among its `moves` that it has not.
pub fn note_written(context: &Context, written: &Written, moves: usize) {
    context.note("written", written.holders + written.leavers);
    let missed = (moves as u64).saturating_sub(written.holders);
    if missed > 0 {
        let missed = text::plural(missed, "delivery");
        context.warn(format!(
            "{missed} not written: deleted since they were read, or not matched by write.cypher"
        ));
    }
}
