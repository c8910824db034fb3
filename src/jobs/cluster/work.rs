//! One region's clustering, from its selected deliveries to what has to be written.

use std::collections::HashSet;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::try_join;

use super::groups::Groups;
use super::stored::{self, Leaver, Stored};
use super::write::{self, Changes};
use super::{labels, memory};
use crate::coordination::Lease;
use crate::error::Result;
use crate::geo::{self, Part, Position, Sites};
use crate::process::blocking;
use crate::project::Extent;
use crate::project::settings::{ClusterSettings, Neighbours};
use crate::results::guard::Removal;
use crate::results::ids;
use crate::results::picture::{Cluster, Detail, Layer, Member, Picture};
use crate::run::selection::Selection;
use crate::run::{Context, Work};
use crate::text;

/// In a smaller region one cluster, or no outlier, is no surprise.
const FEWEST_SITES_TO_WARN: usize = 500;
/// Sites times the square of `top_k`. This many take gds.knn about ten seconds a core.
const SLOW_KNN_COMPARISONS: usize = 30_000_000;

pub struct Clustering {
    settings: ClusterSettings,
    selection: Arc<Selection>,
    sites: Arc<Sites>,
    parts: Vec<Part>,
    bytes: u64,
    groups: Groups,
    clusters: Vec<Cluster>,
    changes: Changes,
    /// `None` in a trial, which compares with nothing that is stored.
    removal: Option<Removal>,
}

impl Clustering {
    pub async fn read(context: &Context) -> Result<Self> {
        let settings: ClusterSettings = context.target.settings.typed()?;
        let selection = context.select().await?;

        context.step("sites");
        let (chosen, frame, radius_m, max_sites) =
            (selection.clone(), context.target.frame(), settings.radius_m, settings.max_sites);
        let (sites, parts) = blocking(move || {
            let positions: Vec<Position> = chosen.points.iter().map(|point| point.position).collect();
            let features: Vec<f64> =
                chosen.points.iter().flat_map(|point| chosen.features(point)).copied().collect();
            let sites = Sites::gather(&positions, chosen.dimensions, &features);
            let mut parts = geo::parts(&sites.positions, radius_m, max_sites);
            // The region's own frame is the one that `render` shows.
            parts.iter_mut().for_each(|part| part.frame = frame.unwrap_or(part.frame));
            (sites, parts)
        })
        .await?;
        context.note("sites", sites.positions.len());
        context.note("parts", parts.len());

        context.step("estimate");
        let largest = parts.iter().map(|part| part.sites.len()).max().unwrap_or(0);
        let bytes = memory::bytes(context, &settings, largest, sites.dimensions).await?;
        warn_of_slow_knn(context, &settings, sites.positions.len());
        let (groups, clusters, changes, removal) = Default::default();
        Ok(Self {
            settings,
            selection,
            sites: Arc::new(sites),
            parts,
            bytes,
            groups,
            clusters,
            changes,
            removal,
        })
    }

    /// Each selected point's cluster.
    fn memberships(&self) -> impl Iterator<Item = Option<u32>> {
        self.sites.of_point.iter().map(|&site| self.groups.of_site[site as usize])
    }

    /// Names the clusters, and works out what differs from the database.
    fn identify(&mut self, region: &str, stored: &Stored, leavers: Vec<Leaver>) {
        let (prefix, points) = (ids::prefix(region), &self.selection.points);
        let number = |id: &String| ids::number(id, &prefix);
        let used =
            stored.ids.iter().chain(&self.selection.ids).chain(leavers.iter().map(|leaver| &leaver.id));
        let next = used.filter_map(number).map(|number| number + 1).fold(stored.next_id, i64::max);

        let outlines = self.clusters.iter().flat_map(|cluster| {
            [cluster.size, cluster.centroid[0].to_bits(), cluster.centroid[1].to_bits()].map(u64::to_le_bytes)
        });
        let digest = text::digest(outlines.flatten().collect::<Vec<u8>>());
        let numbers = if stored.pending_digest.as_ref() == Some(&digest) {
            stored.pending_ids.clone()
        } else {
            let known: HashSet<&String> = stored.ids.iter().collect();
            let held: Vec<Option<i64>> =
                self.selection.ids.iter().map(|id| number(id).filter(|_| known.contains(id))).collect();
            let members = self
                .memberships()
                .zip(points)
                .filter_map(|(group, point)| Some((group?, held[point.held? as usize]?)));
            ids::choose(self.clusters.len(), members, next)
        };
        for (cluster, number) in self.clusters.iter_mut().zip(&numbers) {
            (cluster.id, cluster.region) = (format!("{prefix}{number}"), region.to_owned());
        }

        let id = |group: Option<u32>| group.map(|group| self.clusters[group as usize].id.as_str());
        let moves = (0..)
            .zip(self.memberships())
            .filter(|&(point, group)| self.selection.held(&points[point as usize]) != id(group));
        self.changes = Changes {
            moves: moves.collect(),
            next_id: numbers.iter().map(|number| number + 1).fold(next, i64::max),
            gone: stored.gone(&self.clusters),
            digest,
            numbers,
            leavers,
        };
    }

    /// Of the deliveries that hold one of the region's ids and have not moved away, those that would hold none.
    fn count_removal(&self, region: &str) -> Removal {
        let prefix = ids::prefix(region);
        let is_ours = Vec::from_iter(self.selection.ids.iter().map(|id| ids::number(id, &prefix).is_some()));
        let dropped = self.changes.leavers.iter().filter(|leaver| !leaver.has_moved_away).count() as u64;
        let mut removal = Removal { stored: dropped, removed: dropped };
        for (point, group) in self.selection.points.iter().zip(self.memberships()) {
            if point.held.is_some_and(|id| is_ours[id as usize]) {
                removal.stored += 1;
                removal.removed += u64::from(group.is_none());
            }
        }
        removal
    }

    fn unassigned(&self) -> u64 {
        self.selection.points.len() as u64 - self.groups.sizes.iter().sum::<u64>()
    }

    fn report(&self, context: &Context, stored: &Stored) {
        let (points, largest) =
            (self.selection.points.len() as u64, self.groups.sizes.first().copied().unwrap_or(0));
        let kept = stored.ids.len() - self.changes.gone.len();
        context.note("clusters", self.clusters.len());
        context.note("largest", largest);
        context.note("unassigned", self.unassigned());
        if context.is_trial() {
            return;
        }
        context.note("kept", kept);
        context.note("new", self.clusters.len() - kept);
        context.note("gone", self.changes.gone.len());
        context.note("moved", self.changes.moves.len() + self.changes.leavers.len());
        if self.sites.positions.len() < FEWEST_SITES_TO_WARN {
            return;
        }
        if self.unassigned() == 0 {
            context.warn(
                "no delivery is unassigned, so `radius_m` may be too large to leave outliers out".into(),
            );
        }
        if largest > points / 2 {
            let share = largest * 100 / points;
            context.warn(format!(
                "one cluster holds {share}% of the deliveries; try a higher `detail`, or set `max_extent_m`"
            ));
        }
    }
}

fn warn_of_slow_knn(context: &Context, settings: &ClusterSettings, sites: usize) {
    let (top_k, usual) = (settings.top_k.min(sites), ClusterSettings::default().top_k);
    let times = (top_k / usual).pow(2);
    if settings.neighbours == Neighbours::Gds && times > 1 && sites * top_k * top_k >= SLOW_KNN_COMPARISONS {
        context.warn(format!(
            "gds.knn's time grows with the square of `top_k`, so {top_k} takes about {} times as long as {usual}, \
             and the server may go on with it after a stop; `neighbours = \"exact\"` is far faster",
            text::count(times)
        ));
    }
}

/// The clusters that come within the radius of the region's border, and so may go on beyond it.
fn at_border(extent: &Extent, clusters: &[Cluster], radius_m: f64) -> usize {
    let Extent::Area(areas, region) = extent else { return 0 };
    let touches = |cluster: &&Cluster| {
        cluster.outline.iter().any(|&point| areas.is_near_border(*region, point, radius_m))
    };
    clusters.iter().filter(touches).count()
}

#[async_trait]
impl Work for Clustering {
    fn bytes(&self) -> u64 {
        self.bytes
    }

    async fn compute(&mut self, context: &Context) -> Result<()> {
        let labels = labels::find(context, &self.settings, &self.sites, &self.parts);
        let (labels, (stored, leavers)) = try_join(labels, stored::read(context, &self.selection)).await?;

        context.step("identity");
        let (sites, settings, extent) =
            (self.sites.clone(), self.settings.clone(), context.target.region.extent.clone());
        let touching;
        (self.groups, self.clusters, touching) = blocking(move || {
            let groups = Groups::new(&labels, &sites.weights, settings.min_cluster_size);
            let clusters = groups.describe(&sites);
            let touching = at_border(&extent, &clusters, settings.radius_m);
            (groups, clusters, touching)
        })
        .await?;
        context.note("at_border", touching);
        self.identify(&context.target.region.name, &stored, leavers);
        self.report(context, &stored);
        self.removal = (!context.is_trial()).then(|| self.count_removal(&context.target.region.name));
        Ok(())
    }

    fn removal(&self) -> Option<Removal> {
        self.removal
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        write::write(context, lease, &self.selection, &self.clusters, &self.changes, self.settings.batch_size)
            .await
    }

    fn picture(self: Box<Self>, detail: Detail) -> Picture {
        let alone =
            self.sites.positions.iter().zip(&self.groups.of_site).filter(|(_, group)| group.is_none());
        let unassigned = Layer::unassigned(self.unassigned(), alone.map(|(&position, _)| position).collect());
        let members =
            self.selection.points.iter().zip(self.memberships()).filter(|_| detail == Detail::Members);
        let members = members
            .map(|(point, cluster)| Member { key: point.key.clone(), position: point.position, cluster })
            .collect();
        Picture { members, layers: vec![unassigned], clusters: self.clusters, links: Vec::new() }
    }
}
