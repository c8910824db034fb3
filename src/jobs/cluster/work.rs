//! One region's clustering, from its selected deliveries to what has to be written.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::try_join;

use super::groups::Groups;
use super::labels;
use super::settings::{CLUSTER_ID, CLUSTER_LABEL, ClusterSettings, SELECTED_COLUMNS};
use crate::coordination::Lease;
use crate::cypher::Value;
use crate::error::Result;
use crate::geo::{self, Part, Position, Sites};
use crate::process::blocking;
use crate::project::Extent;
use crate::results::communities::{self, Changes, Phase, Store, Stored};
use crate::results::guard::Removal;
use crate::results::picture::{Cluster, Detail, Layer, Member, Picture};
use crate::results::{Comparable, Output, Writer};
use crate::run::step::SELECT;
use crate::run::{Context, Work};
use crate::spatial::memory;
use crate::spatial::selection::{self, Selection};
use crate::text;

/// In a smaller region one cluster, or no outlier, is no surprise.
const FEWEST_SITES_TO_WARN: usize = 500;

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
        let selection = selection::select(context, SELECTED_COLUMNS).await?;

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
        let bytes = memory::bytes(context, settings.method(), largest, sites.dimensions).await?;
        memory::warn_of_slow_knn(
            context,
            settings.method(),
            ClusterSettings::default().top_k,
            sites.positions.len(),
        );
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
    fn identify(&mut self, region: &str, stored: Stored) {
        let outlines = self.clusters.iter().flat_map(|cluster| {
            [cluster.size, cluster.centroid[0].to_bits(), cluster.centroid[1].to_bits()].map(u64::to_le_bytes)
        });
        let digest = text::digest(outlines.flatten().collect::<Vec<u8>>());
        let group_of = |point: usize| self.groups.of_site[self.sites.of_point[point] as usize];
        self.changes =
            Changes::between(stored, region, &*self.selection, self.clusters.len(), group_of, digest);
        for (cluster, id) in self.clusters.iter_mut().zip(&self.changes.ids) {
            (cluster.id, cluster.region) = (id.clone(), region.to_owned());
        }
    }

    fn unassigned(&self) -> u64 {
        self.selection.points.len() as u64 - self.groups.sizes.iter().sum::<u64>()
    }

    fn report(&self, context: &Context) {
        let (points, largest) =
            (self.selection.points.len() as u64, self.groups.sizes.first().copied().unwrap_or(0));
        let kept = self.changes.kept;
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

fn store(context: &Context) -> Store {
    let schema = &context.target.tenant.schema;
    Store {
        partition: context.partition(),
        property: schema.name(CLUSTER_ID).into(),
        label: Some(schema.name(CLUSTER_LABEL).into()),
        write: context.query("write"),
        ids_parameter: "cluster_ids",
        is_write_edited: context.is_edited("write"),
        edited_selection: context.is_edited(SELECT).then(|| (context.query(SELECT).statement, "cluster_id")),
    }
}

/// What clusters.cypher gets of one cluster.
fn properties(cluster: &Cluster) -> Value {
    let point = |&[longitude, latitude]: &Position| Value::Point { latitude, longitude };
    Value::map([
        ("id", (&cluster.id).into()),
        ("size", cluster.size.into()),
        ("centroid", point(&cluster.centroid)),
        ("outline", cluster.outline.iter().map(point).collect()),
    ])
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
    fn bytes(&self) -> Option<u64> {
        Some(self.bytes)
    }

    async fn compute(&mut self, context: &Context) -> Result<()> {
        let labels = labels::find(context, &self.settings, &self.sites, &self.parts);
        let stored = async {
            match context.is_trial() {
                true => Ok(Stored::default()),
                false => Stored::read(&store(context), &*self.selection, context.writes()).await,
            }
        };
        let (labels, stored) = try_join(labels, stored).await?;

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
        self.identify(&context.target.region.name, stored);
        self.report(context);
        self.removal = (!context.is_trial()).then_some(self.changes.removal);
        Ok(())
    }

    fn removal(&self) -> Option<Removal> {
        self.removal
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        let writer = Writer { batch_size: self.settings.batch_size, ..context.writer(lease) };
        let describe = |groups: &[usize]| {
            context
                .query("clusters")
                .with_list("clusters", groups.iter().map(|&group| properties(&self.clusters[group])))
        };
        let announce = |phase| match phase {
            Phase::Communities => context.step("clusters"),
            Phase::Members => context.step("write"),
        };
        let written =
            communities::write(writer, &store(context), &*self.selection, &self.changes, describe, announce)
                .await?;
        context.note("written", written.holders + written.leavers);
        let missed = (self.changes.moves.len() as u64).saturating_sub(written.holders);
        if missed > 0 {
            let missed = text::plural(missed, "delivery");
            context.warn(format!(
                "{missed} not written: deleted since they were read, or not matched by write.cypher"
            ));
        }
        Ok(())
    }

    fn output(self: Box<Self>, context: &Context) -> Output {
        let members = || self.selection.points.iter().zip(self.memberships());
        let groups = || {
            Comparable::Communities(
                members().filter_map(|(point, group)| Some((point.node, group?))).collect(),
            )
        };
        let comparable = context.is_trial().then(groups);
        if context.detail() == Detail::Nothing {
            return Output { comparable, ..Output::default() };
        }
        let alone =
            self.sites.positions.iter().zip(&self.groups.of_site).filter(|(_, group)| group.is_none());
        let unassigned = Layer::unassigned(self.unassigned(), alone.map(|(&position, _)| position).collect());
        let listed = members().map(|(point, cluster)| Member {
            key: point.key.clone(),
            position: point.position,
            cluster,
        });
        let members = (context.detail() == Detail::Rows).then(|| listed.collect());
        Picture { members, layers: vec![unassigned], clusters: self.clusters, ..Picture::default() }.into()
    }
}
