//! One region's clustering, from its selected deliveries to what has to be written.

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;
use futures_util::future::try_join;
use serde_json::json;

use super::groups::Groups;
use super::settings::{CLUSTER_ID, CLUSTER_LABEL, ClusterSettings, SELECTED_COLUMNS};
use super::{labels, reasons};
use crate::coordination::Lease;
use crate::cypher::Value;
use crate::error::Result;
use crate::process::blocking;
use crate::project::Extent;
use crate::results::change::Change;
use crate::results::communities::{self, Naming, Phase, Store, StoredCommunities, Summary, Update};
use crate::results::guard::Removal;
use crate::results::picture::{Cluster, Detail, Explanation, Layer, Picture};
use crate::results::{Output, Writer};
use crate::run::step::SELECT;
use crate::run::{Context, Rows, Work};
use crate::spatial::communities::Method;
use crate::spatial::memory::Reservation;
use crate::spatial::selection::Point;
use crate::spatial::survey::{self, Survey};
use crate::spatial::{memory, past};

/// A region with fewer sites gets no warning about one dominant cluster, or about having no outliers.
const FEWEST_SITES_TO_WARN: usize = 500;

/// The cluster job's work on one region.
pub struct Clustering {
    settings: ClusterSettings,
    survey: Survey,
    reservation: Reservation,
    stored: StoredCommunities,
    /// Whether the stored clusters influence the new ones.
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
        let (selection, stored) = survey::read(context, SELECTED_COLUMNS, &store(context)).await?;
        let ClusterSettings {
            radius_m, top_k, min_cluster_size, detail, max_extent_m, merge, algorithm, ..
        } = settings;
        let survey = Survey::take(context, selection, &stored, radius_m, settings.max_sites).await?;
        // All ways of finding neighbours aim at the same pairs, so their settings are left out of `shaping`.
        let features = survey.sites.dimensions;
        let shaping = past::shaping(
            context,
            json!([radius_m, top_k, min_cluster_size, detail, max_extent_m, merge, algorithm, features]),
        );
        let has_inertia = settings.inertia > 0.0 && survey.past.can_steady(&shaping);

        let mut reservation = Reservation::NOTHING;
        if !survey.is_a_repeat {
            context.step("estimate");
            reservation = memory::reservation(context, settings.method(), &survey).await?;
            let usual = ClusterSettings::default().top_k;
            memory::warn_of_slow_knn(context, settings.method(), usual, survey.sites.positions.len());
        }
        Ok(Self {
            settings,
            survey,
            reservation,
            stored,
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
        self.survey.memberships(&self.groups.of_site)
    }

    /// Returns a label for each site, and the figures of the computation. A repeated run reuses the stored
    /// ones.
    async fn label(&self, context: &Context) -> Result<(Vec<Option<u32>>, BTreeMap<String, u64>)> {
        let held = if self.has_inertia || self.survey.is_a_repeat {
            self.survey.held_by_sites(store(context).has_numbered())
        } else {
            vec![None; self.survey.sites.positions.len()]
        };
        if self.survey.is_a_repeat
            && let Some(last) = &self.survey.past.summary
        {
            return Ok((held, last.figures.clone()));
        }
        let inertia = if self.has_inertia { self.settings.inertia } else { 0.0 };
        let settings = ClusterSettings { inertia, ..self.settings.clone() };
        let method = Method { lanes: self.reservation.lanes, ..settings.method() };
        let labels = labels::find(context, &settings, method, &self.survey, &held).await?;
        Ok((
            labels.of_site,
            [("edges".into(), labels.edges), ("communities".into(), labels.communities)].into(),
        ))
    }

    /// Names the clusters, and works out what differs from the database.
    fn identify(&mut self, region: &str, stored: StoredCommunities) {
        let digest = survey::digest(&self.clusters);
        let group_of = |point: usize| self.groups.of_site[self.survey.sites.of_point[point] as usize];
        self.update = Update::between(
            stored,
            region,
            &*self.survey.selection,
            group_of,
            Naming::ByOverlap { groups: self.clusters.len(), digest },
        );
        for (cluster, id) in self.clusters.iter_mut().zip(&self.update.ids) {
            cluster.id = id.clone();
            cluster.region = region.to_owned();
        }
    }

    fn is_unchanged(&self) -> bool {
        self.survey.is_a_repeat && self.update.is_empty() && self.survey.past.has_sizes_of(&self.clusters)
    }

    /// Completes the summary that this run stores for the next one.
    fn summarise(&mut self) {
        if self.is_unchanged()
            && let Some(last) = &self.survey.past.summary
        {
            self.summary = Summary { unchanged_at: Some(self.summary.changed_at.clone()), ..last.clone() };
            return;
        }
        if !self.survey.is_a_repeat {
            self.summary.changes =
                self.survey.past.news(&self.clusters, &self.survey.selection, self.memberships());
        }
        if let Some(inputs) = &self.survey.inputs {
            self.summary.fingerprint = inputs.with_ids(&self.update.ids, self.memberships());
        }
    }

    fn unassigned(&self) -> u64 {
        self.survey.selection.points.len() as u64 - self.groups.sizes.iter().sum::<u64>()
    }

    fn report(&self, context: &Context) {
        let points = self.survey.selection.points.len() as u64;
        let largest = self.groups.sizes.first().copied().unwrap_or(0);
        let kept = self.update.kept;
        for (name, &figure) in &self.summary.figures {
            context.note(name, figure);
        }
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
        context.note("changes", self.summary.last_changes().iter().map(Change::value).collect::<Value>());
        if self.survey.sites.positions.len() < FEWEST_SITES_TO_WARN {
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
        named_by: None,
        is_write_edited: context.is_edited("write"),
        edited_selection: context.is_edited(SELECT).then(|| (context.query(SELECT).statement, "cluster_id")),
    }
}

/// Counts the clusters that come within the radius of the region's border, and so may go on beyond it.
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
        Some(self.reservation.bytes)
    }

    async fn compute(&mut self, context: &Context) -> Result<()> {
        let store = store(context);
        let stored = std::mem::take(&mut self.stored);
        let stored = async {
            if context.is_trial() {
                Ok(stored)
            } else {
                stored.with_leavers(&store, &*self.survey.selection, context.writes()).await
            }
        };
        let ((labels, figures), stored) = try_join(self.label(context), stored).await?;
        self.summary.figures = figures;

        context.step("identity");
        let sites = self.survey.sites.clone();
        let parts = self.survey.parts.clone();
        let settings = self.settings.clone();
        let extent = context.target.region.extent.clone();
        let explains = context.explains();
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
        for warning in store.attached_to(&self.update.gone).await? {
            context.warn(warning);
        }
        Ok(())
    }

    fn rows(&self) -> Rows<'_> {
        self.survey.rows(&self.groups.of_site, &self.clusters, "cluster_id")
    }

    fn removal(&self) -> Option<Removal> {
        Some(self.update.removal)
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        let writer = Writer { batch_size: self.settings.batch_size, ..context.writer(lease) };
        let store = store(context);
        if self.is_unchanged() && !context.is_edited("clusters") {
            context.note("written", 0u64);
            return communities::finish(writer, &store, &self.update, Some(&self.summary)).await;
        }
        let describing = context.query("clusters");
        let now = context.now();
        let recording = store.history(describing.statement.find_name("parents").is_none())?;
        let changes: HashMap<&String, _> =
            self.summary.last_changes().iter().map(|change| (&change.id, change)).collect();
        let describe = |groups: &[usize]| {
            let clusters = || groups.iter().map(|&group| &self.clusters[group]);
            let history = |cluster: &Cluster| {
                self.survey.past.history(
                    &cluster.id,
                    changes.get(&cluster.id).copied(),
                    &describing.statement,
                    &now,
                )
            };
            let mut queries =
                vec![describing.clone().with_list(
                    "clusters",
                    clusters().map(|cluster| Value::map(survey::properties(cluster))),
                )];
            if !self.survey.is_a_repeat || !self.update.is_empty() {
                queries.push(recording.clone().with_list("histories", clusters().map(history)));
            }
            queries
        };
        let announce = |phase| match phase {
            Phase::Communities => context.step("clusters"),
            Phase::Members => context.step("write"),
        };
        let summaries = Some(&self.survey.past.summaries(&self.summary, self.has_inertia));
        let written = communities::write(
            writer,
            &store,
            &*self.survey.selection,
            &self.update,
            summaries,
            describe,
            announce,
        )
        .await?;
        survey::note_written(context, &written, self.update.moves.len());
        Ok(())
    }

    fn output(mut self: Box<Self>, context: &Context) -> Output {
        let changes = self.summary.last_changes().to_vec();
        let mut picture = Picture { changes, id_column: Some("cluster_id"), ..Picture::default() };
        if context.detail() > Detail::Nothing {
            let alone = self
                .survey
                .sites
                .positions
                .iter()
                .zip(&self.groups.of_site)
                .filter(|(_, group)| group.is_none());
            picture
                .layers
                .push(Layer::unassigned(self.unassigned(), alone.map(|(&position, _)| position).collect()));
            picture.clusters = std::mem::take(&mut self.clusters);
        }
        picture.explanations = self.reasons.as_ref().map(|reasons| {
            let explain = |(point, &site): (&Point, &u32)| Explanation {
                previous_id: point.held.map(|id| self.survey.selection.ids[id as usize].clone()),
                reason: reasons[site as usize],
            };
            self.survey.selection.points.iter().zip(&self.survey.sites.of_point).map(explain).collect()
        });
        self.survey.output(context, &self.groups.of_site, picture)
    }
}
