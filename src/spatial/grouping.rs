//! The work that clusters and zones share: giving a region's groups their ids, and comparing them with the stored ones.

use std::collections::{BTreeMap, HashMap};

use async_trait::async_trait;
use futures_util::future::try_join;

pub use super::described::number;
use super::selection::{self, Point};
use super::survey::Survey;
use super::{described, ground};
use crate::cypher::{Columns, Parameters, Value};
use crate::error::Result;
use crate::publish::Written;
use crate::results::change::Change;
use crate::results::communities::lasting::Proposal;
use crate::results::communities::{Naming, Summary, Update};
use crate::results::picture::{Cluster, Detail, Explanation, Layer, Member, Picture, RoadMap};
use crate::results::{ChangeSet, Comparable, Delta, Kind, Output, Shape, ids, row};
use crate::run::{Context, Rows, Work};

/// A job's own way of dividing a region's sites into groups.
#[async_trait]
pub trait Grouper: Send + Sync {
    async fn group(&self, context: &Context, survey: &Survey) -> Result<Grouped>;

    /// Puts the job's own figures in the report, once the groups have their ids. A trial has no `members`.
    fn report(&self, context: &Context, survey: &Survey, groups: &[Cluster], members: Option<&Delta>);
}

/// A region's sites in groups.
#[derive(Default)]
pub struct Grouped {
    /// Each site's group, or `None` if it is unassigned.
    pub of_site: Vec<Option<u32>>,
    pub groups: Vec<Cluster>,
    /// The groups' ids, if the user has named them.
    pub names: Option<Vec<String>>,
    /// The groups that must get `REGION-N`, each with its N.
    pub pinned: Vec<(u32, i64)>,
    /// The roads that a map of the groups shows.
    pub roads: RoadMap,
    /// The figures that only a computation can give, which a repeated run reports again.
    pub figures: BTreeMap<String, u64>,
    /// For each site, a change that has not persisted for long enough yet. It is empty if there is none.
    pub proposals: Vec<Option<Proposal>>,
    /// The total loads of this run and the last ones, for zones.
    pub loads: Vec<f64>,
    /// For `--explain`, why each site has no group.
    pub reasons: Option<Vec<Option<&'static str>>>,
}

/// The work of clusters or zones on one region.
pub struct Grouping {
    grouper: Box<dyn Grouper>,
    survey: Survey,
    /// The name of the column that holds a member's id.
    id_column: &'static str,
    bytes: u64,
    grouped: Grouped,
    summary: Summary,
}

impl Grouping {
    /// `shaping` is the digest of the settings that shape the groups, and `bytes` the heap that finding them takes.
    pub fn start(
        grouper: impl Grouper + 'static,
        survey: Survey,
        columns: Columns,
        shaping: String,
        bytes: u64,
    ) -> Box<dyn Work> {
        Box::new(Self {
            grouper: Box::new(grouper),
            survey,
            id_column: selection::id_column(columns),
            bytes,
            grouped: Grouped::default(),
            summary: Summary { shaping, ..Summary::default() },
        })
    }

    /// Each selected point with its group.
    fn members(&self) -> impl Iterator<Item = (&Point, Option<u32>)> {
        self.survey.selection.points.iter().zip(self.survey.memberships(&self.grouped.of_site))
    }

    /// Completes the summary that this run stores for the next one.
    fn summarise(&mut self, context: &Context, update: &Update, is_unchanged: bool) {
        let Self { survey, grouped, summary, .. } = self;
        let now = context.now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
        if let Some(last) = survey.past.summary.as_ref().filter(|_| is_unchanged) {
            *summary = Summary { unchanged_at: Some(now), ..last.clone() };
            return;
        }
        let memberships = || survey.memberships(&grouped.of_site);
        (summary.changed_at, summary.figures) = (now, grouped.figures.clone());
        summary.loads = grouped.loads.clone();
        let given = (&update.ids[..], &*ids::prefix(&context.target.region.name));
        summary.lapsed = ground::lapsed(
            &survey.priors.grounds,
            survey.past.lapsed(),
            given,
            context.now(),
            context.keep_history(),
        );
        if !survey.is_a_repeat {
            summary.changes =
                survey.past.news(&update.stored.nodes, &grouped.groups, &survey.selection, memberships());
        }
        if let Some(inputs) = &survey.inputs {
            summary.fingerprint = inputs.with_ids(&update.ids, memberships());
        }
    }

    /// The delta of the groups' own nodes.
    fn describe(&self, context: &Context, shape: Shape, update: &Update, is_unchanged: bool) -> Delta {
        let added = if let Kind::Groups { added, .. } = shape.kind { added } else { &[] };
        let changes: HashMap<_, _> =
            self.summary.last_changes().iter().map(|change| (&change.id, change)).collect();
        let describe = |group: usize, stored: Option<&Parameters>| {
            let group = &self.grouped.groups[group];
            let mut origins =
                self.survey.past.origins(&group.id, stored, changes.get(&group.id).copied(), context.now());
            if let Some(stored) = stored.filter(|_| is_unchanged) {
                origins = origins.map(|(name, _)| (name, stored.get(name).into()));
            }
            let origins = origins.into_iter().filter(|(name, _)| added.contains(name));
            Value::map(described::properties(group).into_iter().chain(origins))
        };
        update.groups(shape, describe)
    }
}

#[async_trait]
impl Work for Grouping {
    fn bytes(&self) -> Option<u64> {
        Some(self.bytes)
    }

    async fn compute(&mut self, context: &Context) -> Result<ChangeSet> {
        let survey = &self.survey;
        let selection = &*survey.selection;
        let (mut grouped, stored) =
            try_join(self.grouper.group(context, survey), survey.store.with_leavers(selection)).await?;

        let region = &context.target.region.name;
        let group_of = |point: usize| grouped.of_site[survey.sites.of_point[point] as usize];
        let naming = grouped.names.take().map(Naming::Given).unwrap_or_else(|| {
            // A group is known by its members' priors, or else by its ground.
            let prefix = ids::prefix(region);
            let priors = survey.priors.of_points(|id| ids::number(id, &prefix)).enumerate();
            let mut preferred = grouped.pinned.clone();
            preferred.extend(ids::overlaps(priors.filter_map(|(point, prior)| group_of(point).zip(prior))));
            let earlier = ground::by_number(&survey.priors.grounds, survey.past.lapsed(), &prefix);
            preferred.extend(ground::matches(&grouped.groups, &earlier));
            Naming::ByOverlap { groups: grouped.groups.len(), preferred }
        });
        let update = Update::new(stored, region, selection, group_of, naming);
        for (group, id) in grouped.groups.iter_mut().zip(&update.ids) {
            (group.id, group.region) = (id.clone(), region.clone());
        }
        for (name, &figure) in &grouped.figures {
            context.note(name, figure);
        }
        if context.is_trial() {
            self.grouper.report(context, survey, &grouped.groups, None);
            self.grouped = grouped;
            return Ok(ChangeSet::default());
        }

        let proposals = std::mem::take(&mut grouped.proposals);
        self.summary.pending = survey.pending(proposals).text();
        // Memory peaks with the members' delta, so what has served goes first.
        self.survey.priors.of_point = Vec::new();
        let survey = &self.survey;
        let group_of = |point: usize| grouped.of_site[survey.sites.of_point[point] as usize];
        let (mut of_groups, mut of_members): (Vec<_>, Vec<_>) =
            context.shapes().into_iter().partition(Shape::is_groups);
        let members = update.members(of_members.remove(0), 0, &*survey.selection, group_of);
        let is_unchanged = survey.is_a_repeat
            && members.changes().next().is_none()
            && update.gone == 0
            && survey.past.has_sizes_of(&grouped.groups);
        self.grouper.report(context, survey, &grouped.groups, Some(&members));
        self.grouped = grouped;
        self.summarise(context, &update, is_unchanged);
        context.note("kept", update.kept);
        context.note("new", update.ids.len() - update.kept);
        context.note("gone", update.gone);
        context.note("unchanged", is_unchanged);
        context.note("changes", self.summary.last_changes().iter().map(Change::value).collect::<Value>());
        let groups = self.describe(context, of_groups.remove(0), &update, is_unchanged);
        // The change set has all that the publisher needs, and its own memory is the larger.
        if context.detail() == Detail::Nothing && !context.is_compared() && !context.tests_take_rows() {
            self.survey.forget_points();
        }
        Ok(ChangeSet {
            deltas: vec![members, groups],
            summary: Some(self.summary.json()),
            next_id: Some(update.next_id),
        })
    }

    fn rows<'a>(&'a self, _: &'a ChangeSet) -> Rows<'a> {
        Box::new(self.members().map(|(point, group)| {
            let id = group.map(|group| &self.grouped.groups[group as usize].id);
            let [longitude, latitude] = point.position.map(Value::from);
            row(
                point.node,
                &self.survey.selection.key(point),
                [(self.id_column, id.into()), ("latitude", latitude), ("longitude", longitude)],
            )
        }))
    }

    fn note_written(&mut self, context: &Context, written: &Written) {
        context.note("written", written.set + written.cleared);
    }

    fn output(self: Box<Self>, context: &Context, _: ChangeSet) -> Output {
        let Survey { selection, sites, .. } = &self.survey;
        let Grouped { of_site, reasons, .. } = &self.grouped;
        let changes = self.summary.last_changes().to_vec();
        let mut picture = Picture { changes, id_column: Some(self.id_column), ..Picture::default() };
        if context.detail() == Detail::Rows {
            let member = |(point, cluster): (&Point, _)| Member {
                key: selection.key(point),
                position: point.position,
                cluster,
            };
            picture.members = Some(self.members().map(member).collect());
        }
        picture.explanations = reasons.as_ref().map(|reasons| {
            let explain = |(point, &site): (&Point, &u32)| Explanation {
                previous_id: point.held.map(|id| selection.ids[id as usize].clone()),
                reason: reasons[site as usize],
            };
            selection.points.iter().zip(&sites.of_point).map(explain).collect()
        });
        let assigned = || self.members().filter_map(|(point, group)| Some((point.node, group?)));
        let comparable = context.is_compared().then(|| {
            let sizes = self.survey.past.sizes.as_ref();
            let ids = (0..).zip(&self.grouped.groups).map(|(group, cluster)| (group, cluster.id.clone()));
            let kept = ids.filter(|(_, id)| sizes.is_some_and(|sizes| sizes.contains_key(id)));
            Comparable::Communities(assigned().collect(), kept.collect())
        });
        if context.detail() > Detail::Nothing {
            // Zones leave no site out, so their map has no such layer.
            if self.grouped.groups.iter().all(|group| group.zone.is_none()) {
                let alone = sites.positions.iter().zip(of_site).filter(|(_, group)| group.is_none());
                let count = selection.points.len() - assigned().count();
                picture
                    .layers
                    .push(Layer::unassigned(count as u64, alone.map(|(&position, _)| position).collect()));
            }
            (picture.clusters, picture.roads) = (self.grouped.groups, self.grouped.roads);
        }
        Output { comparable, ..picture.into() }
    }
}
