//! One region's clustering, from its selected deliveries to what has to be written.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::try_join;

use super::groups::Groups;
use super::past::{self, Past};
use super::settings::{CLUSTER_ID, CLUSTER_LABEL, ClusterSettings, SELECTED_COLUMNS};
use super::{labels, reasons};
use crate::coordination::Lease;
use crate::cypher::Value;
use crate::error::Result;
use crate::geo::{self, Part, Position, Sites};
use crate::process::blocking;
use crate::project::Extent;
use crate::results::change::Change;
use crate::results::communities::{self, Phase, Store, Stored, Summaries, Summary, Unfinished, Update};
use crate::results::guard::Removal;
use crate::results::picture::{Cluster, Detail, Explanation, Layer, Member, Picture};
use crate::results::{Comparable, Output, Writer, row};
use crate::run::step::SELECT;
use crate::run::{Context, Rows, Work};
use crate::spatial::fingerprint::Inputs;
use crate::spatial::memory;
use crate::spatial::selection::{self, Point, Selection};
use crate::text;

/// In a smaller region one cluster, or no outlier, is no surprise.
const FEWEST_SITES_TO_WARN: usize = 500;

pub struct Clustering {
    settings: ClusterSettings,
    selection: Arc<Selection>,
    sites: Arc<Sites>,
    parts: Arc<Vec<Part>>,
    bytes: u64,
    stored: Stored,
    past: Past,
    /// `None` where no run can be spared.
    inputs: Option<Inputs>,
    /// The last run had the same inputs, and the deliveries still hold what it gave them.
    is_a_repeat: bool,
    /// The stored clusters have a say in the new ones.
    has_inertia: bool,
    groups: Groups,
    clusters: Vec<Cluster>,
    update: Update,
    summary: Summary,
    /// For `--explain`, why each site has no cluster.
    reasons: Option<Vec<Option<&'static str>>>,
}

impl Clustering {
    pub async fn read(context: &Context) -> Result<Self> {
        let settings: ClusterSettings = context.target.settings.typed()?;
        let selection = selection::select(context, SELECTED_COLUMNS).await?;

        context.step("sites");
        let (chosen, frame, radius_m, max_sites) =
            (selection.clone(), context.target.frame(), settings.radius_m, settings.max_sites);
        let gathering = blocking(move || {
            let positions: Vec<Position> = chosen.points.iter().map(|point| point.position).collect();
            let features: Vec<f64> =
                chosen.points.iter().flat_map(|point| chosen.features(point)).copied().collect();
            let sites = Sites::gather(&positions, chosen.dimensions, &features);
            let mut parts = geo::parts(&sites.positions, radius_m, max_sites);
            // The region's own frame is the one that `render` shows.
            parts.iter_mut().for_each(|part| part.frame = frame.unwrap_or(part.frame));
            (sites, parts)
        });
        let remembering = async {
            match context.is_trial() || context.is_plan() {
                true => Ok((Stored::default(), None)),
                false => Ok((Stored::read(&store(context)).await?, Inputs::of(context, &selection))),
            }
        };
        let ((sites, parts), (stored, inputs)) = try_join(gathering, remembering).await?;
        context.note("sites", sites.positions.len());
        context.note("parts", parts.len());

        let past = Past::new(&stored, &selection);
        let held = || selection.points.iter().map(|point| point.held);
        let is_a_repeat = !context.is_forced()
            && (inputs.as_ref().zip(past.summary.as_ref()))
                .is_some_and(|(inputs, last)| inputs.with_ids(&selection.ids, held()) == last.fingerprint);
        let shaping = past::shaping(context, &settings, sites.dimensions);
        let has_inertia = settings.inertia > 0.0 && past.can_steady(&shaping);

        let mut bytes = 0;
        if !is_a_repeat {
            context.step("estimate");
            let largest = parts.iter().map(|part| part.sites.len()).max().unwrap_or(0);
            bytes = memory::bytes(context, settings.method(), largest, sites.dimensions).await?;
            let usual = ClusterSettings::default().top_k;
            memory::warn_of_slow_knn(context, settings.method(), usual, sites.positions.len());
        }
        Ok(Self {
            settings,
            selection,
            sites: Arc::new(sites),
            parts: Arc::new(parts),
            bytes,
            stored,
            past,
            inputs,
            is_a_repeat,
            has_inertia,
            groups: Groups::default(),
            clusters: Vec::new(),
            update: Update::default(),
            summary: Summary { shaping, changed_at: context.now(), ..Summary::default() },
            reasons: None,
        })
    }

    /// Each selected point's cluster.
    fn memberships(&self) -> impl Iterator<Item = Option<u32>> {
        self.sites.of_point.iter().map(|&site| self.groups.of_site[site as usize])
    }

    /// A label for each site, and the figures of the computation that gave it.
    async fn label(&self, context: &Context) -> Result<(Vec<Option<u32>>, BTreeMap<String, u64>)> {
        let held = match self.has_inertia || self.is_a_repeat {
            true => past::held_by_sites(
                &self.selection,
                &self.sites,
                &store(context).are_own(&self.selection.ids),
            ),
            false => vec![None; self.sites.positions.len()],
        };
        if let Some(last) = self.past.summary.as_ref().filter(|_| self.is_a_repeat) {
            return Ok((held, last.figures.clone()));
        }
        let inertia = if self.has_inertia { self.settings.inertia } else { 0.0 };
        let settings = ClusterSettings { inertia, ..self.settings.clone() };
        let labels = labels::find(context, &settings, &self.sites, &self.parts, &held).await?;
        Ok((
            labels.of_site,
            [("edges".into(), labels.edges), ("communities".into(), labels.communities)].into(),
        ))
    }

    /// Names the clusters, and works out what differs from the database.
    fn identify(&mut self, region: &str, stored: Stored) {
        let outlines = self.clusters.iter().flat_map(|cluster| {
            [cluster.size, cluster.centroid[0].to_bits(), cluster.centroid[1].to_bits()].map(u64::to_le_bytes)
        });
        let digest = text::digest(outlines.flatten().collect::<Vec<u8>>());
        let group_of = |point: usize| self.groups.of_site[self.sites.of_point[point] as usize];
        self.update =
            Update::between(stored, region, &*self.selection, self.clusters.len(), group_of, digest);
        for (cluster, id) in self.clusters.iter_mut().zip(&self.update.ids) {
            (cluster.id, cluster.region) = (id.clone(), region.to_owned());
        }
    }

    fn is_unchanged(&self) -> bool {
        self.is_a_repeat && self.update.is_empty() && self.past.has_sizes_of(&self.clusters)
    }

    /// Completes what the next run will know of this one.
    fn summarise(&mut self) {
        if let Some(last) = self.past.summary.as_ref().filter(|_| self.is_unchanged()) {
            self.summary = Summary { unchanged_at: Some(self.summary.changed_at.clone()), ..last.clone() };
            return;
        }
        if !self.is_a_repeat {
            self.summary.changes = self.past.news(&self.clusters, &self.selection, self.memberships());
        }
        if let Some(inputs) = &self.inputs {
            self.summary.fingerprint = inputs.with_ids(&self.update.ids, self.memberships());
        }
    }

    fn summaries(&self) -> Summaries {
        let during = Summary {
            shaping: if self.has_inertia { self.summary.shaping.clone() } else { String::new() },
            fingerprint: String::new(),
            unfinished: Some(Unfinished { previous_sizes: self.past.sizes.clone() }),
            ..self.summary.clone()
        };
        Summaries { during, after: self.summary.clone() }
    }

    fn unassigned(&self) -> u64 {
        self.selection.points.len() as u64 - self.groups.sizes.iter().sum::<u64>()
    }

    fn report(&self, context: &Context) {
        let (points, largest) =
            (self.selection.points.len() as u64, self.groups.sizes.first().copied().unwrap_or(0));
        let kept = self.update.kept;
        self.summary.figures.iter().for_each(|(name, &figure)| context.note(name, figure));
        context.note("clusters", self.clusters.len());
        context.note("largest", largest);
        context.note("unassigned", self.unassigned());
        if context.is_trial() {
            return;
        }
        context.note("kept", kept);
        context.note("new", self.clusters.len() - kept);
        context.note("gone", self.update.gone.len());
        context.note("moved", self.update.moves.len() + self.update.leavers.len());
        context.note("unchanged", self.is_unchanged());
        context.note("changes", Value::from_iter(self.summary.last_changes().iter().map(Change::value)));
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
        let (store, stored) = (store(context), std::mem::take(&mut self.stored));
        let stored = async {
            match context.is_trial() {
                true => Ok(stored),
                false => stored.with_leavers(&store, &*self.selection, context.writes()).await,
            }
        };
        let ((labels, figures), stored) = try_join(self.label(context), stored).await?;
        self.summary.figures = figures;

        context.step("identity");
        let (sites, parts, settings) = (self.sites.clone(), self.parts.clone(), self.settings.clone());
        let (extent, explains) = (context.target.region.extent.clone(), context.explains());
        let touching;
        (self.groups, self.clusters, self.reasons, touching) = blocking(move || {
            let groups = Groups::new(&labels, &sites.weights, settings.min_cluster_size);
            let clusters = groups.describe(&sites);
            let reasons =
                explains.then(|| reasons::of_sites(&sites, &parts, &groups.of_site, settings.radius_m));
            let touching = at_border(&extent, &clusters, settings.radius_m);
            (groups, clusters, reasons, touching)
        })
        .await?;
        context.note("at_border", touching);
        self.identify(&context.target.region.name, stored);
        self.summarise();
        self.report(context);
        store.attached_to(&self.update.gone).await?.into_iter().for_each(|warning| context.warn(warning));
        Ok(())
    }

    fn rows(&self) -> Rows<'_> {
        Box::new(self.selection.points.iter().enumerate().map(|(place, point)| {
            let group = self.groups.of_site[self.sites.of_point[place] as usize];
            let id = group.map(|group| &self.clusters[group as usize].id);
            let [longitude, latitude] = point.position.map(Value::from);
            row(
                point.node,
                &point.key,
                [("cluster_id", id.into()), ("latitude", latitude), ("longitude", longitude)],
            )
        }))
    }

    fn removal(&self) -> Option<Removal> {
        Some(self.update.removal)
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        let (writer, store) =
            (Writer { batch_size: self.settings.batch_size, ..context.writer(lease) }, store(context));
        if self.is_unchanged() && !context.is_edited("clusters") {
            context.note("written", 0u64);
            return communities::finish(writer, &store, &self.update, Some(&self.summary)).await;
        }
        let (describing, now) = (context.query("clusters"), context.now());
        let recording = store.history(describing.statement.find_name("parents").is_none())?;
        let changes = HashMap::<&String, _>::from_iter(
            self.summary.last_changes().iter().map(|change| (&change.id, change)),
        );
        let describe = |groups: &[usize]| {
            let clusters = || groups.iter().map(|&group| &self.clusters[group]);
            let history = |cluster: &Cluster| {
                self.past.history(&cluster.id, changes.get(&cluster.id).copied(), &describing.statement, &now)
            };
            let mut queries = vec![describing.clone().with_list("clusters", clusters().map(properties))];
            if !self.is_a_repeat || !self.update.is_empty() {
                queries.push(recording.clone().with_list("histories", clusters().map(history)));
            }
            queries
        };
        let announce = |phase| match phase {
            Phase::Communities => context.step("clusters"),
            Phase::Members => context.step("write"),
        };
        let summaries = Some(&self.summaries());
        let written =
            communities::write(writer, &store, &*self.selection, &self.update, summaries, describe, announce)
                .await?;
        context.note("written", written.holders + written.leavers);
        let missed = (self.update.moves.len() as u64).saturating_sub(written.holders);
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
        let changes = self.summary.last_changes().to_vec();
        if context.detail() == Detail::Nothing {
            return Output { comparable, ..Picture { changes, ..Picture::default() }.into() };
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
        let explanations = self.reasons.as_ref().map(|reasons| {
            let explain = |(point, &site): (&Point, &u32)| Explanation {
                previous_id: point.held.map(|id| self.selection.ids[id as usize].clone()),
                reason: reasons[site as usize],
            };
            self.selection.points.iter().zip(&self.sites.of_point).map(explain).collect()
        });
        let (layers, clusters) = (vec![unassigned], self.clusters);
        Output {
            comparable,
            ..Picture { members, explanations, changes, layers, clusters, links: Vec::new() }.into()
        }
    }
}
