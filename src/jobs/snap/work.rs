//! One region's snapping, tile by tile.

use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use futures_util::future::try_join;
use itertools::Itertools;

use super::events::{self, Event, Events};
use super::figures::SnapFigures;
use super::settings::{Onto, Resnap, SnapSettings, Summary};
use super::snapped::{self, Matched, Snapped};
use super::{roads, segments};
use crate::coordination::ledger::RegionState;
use crate::error::Result;
use crate::geo::{Bounds, Position};
use crate::publish::Written;
use crate::results::picture::{Detail, Layer, Picture, RoadMap, Tone};
use crate::results::{ChangeSet, Comparable, Delta, NO_NODE, Output, Shape, Table};
use crate::run::{Context, Rows, Work};
use crate::spatial::roads::Roads;
use crate::store::{Among, Stored};

/// The map has the segments up to this far around the events.
const SHOWN_AROUND_M: f64 = 500.0;

/// The snap job's work on one region.
pub struct Snapping {
    settings: SnapSettings,
    figures: SnapFigures,
    /// The layers of the map, which are filled only if one is asked for.
    drawing: MapLayers,
    /// The result's rows, which are kept only if a file of rows is asked for.
    table: Table,
    /// The same rows with each event's node id in front, which are kept only for tests.
    tested: Table,
}

/// The distinct positions to draw. They are stored as bits, since floats cannot be hashed.
#[derive(Default)]
struct MapLayers {
    roads: HashSet<[u64; 2]>,
    unmatched: HashSet<[u64; 2]>,
    links: HashSet<[[u64; 2]; 2]>,
    segments: RoadMap,
}

impl Snapping {
    pub async fn new(context: &Context) -> Result<Self> {
        let settings: SnapSettings = context.target.settings.typed()?;
        context.step("roads");
        match settings.to {
            Onto::Node => roads::require(context).await?,
            Onto::Segment => segments::require(context).await?,
        }
        let mut snapping = Self {
            figures: SnapFigures::default(),
            drawing: MapLayers::default(),
            table: Table::new(snapped::columns(settings.to)),
            tested: Table::new(["node"].into_iter().chain(snapped::columns(settings.to))),
            settings,
        };
        snapping.compare_settings(context).await?;
        if context.is_plan() {
            let mut events = Events::open(context, snapping.settings.resnap).await?;
            while let Some(page) = events.page().await? {
                for position in page.iter().filter_map(|event| event.position) {
                    snapping.figures.tally.add(position);
                }
            }
            context.note_tally(&snapping.figures.tally);
        }
        Ok(snapping)
    }

    fn summary(&self) -> Summary {
        Summary { radius_m: self.settings.radius_m, to: self.settings.to }
    }

    /// Has a new `radius_m` or `to` applied to the stamped events too, so that the whole result has the same.
    async fn compare_settings(&mut self, context: &Context) -> Result<()> {
        let last = Summary::of(&RegionState::read(&context.data, &context.region_key()).await?.last_run);
        if let Some(last) =
            last.filter(|last| *last != self.summary() && self.settings.resnap == Resnap::None)
        {
            let (region, radius_m) = (&context.target.region.name, self.settings.radius_m);
            let change = match last.radius_m {
                was if was == radius_m => "`to` has changed".into(),
                was => format!("`radius_m` is {radius_m}, and was {was}"),
            };
            tracing::info!("{region}: {change}, so every event is snapped again");
            self.settings.resnap = Resnap::Changed;
        }
        Ok(())
    }

    /// Takes the results of some events.
    fn add(&mut self, context: &Context, roads: &Roads, results: &[Snapped], delta: &mut Delta) {
        if context.detail() >= Detail::Places {
            self.drawing.add(roads, results);
        }
        let is_tested = context.tests_take_rows();
        // An event that was unmatched is tried again each night, and is no news if it still is.
        for result in
            results.iter().filter(|result| self.settings.resnap != Resnap::None || !result.is_stored())
        {
            self.figures.add(result);
            self.figures.unchanged += u64::from(result.add_to(delta, self.settings.resnap != Resnap::All));
            let row = || {
                snapped::row(
                    self.settings.to,
                    result.event.key.clone(),
                    result.value(),
                    result.event.position,
                )
            };
            if context.detail() == Detail::Rows {
                self.table.push(row());
            }
            if is_tested {
                self.tested.push([result.event.node.into()].into_iter().chain(row()));
            }
        }
    }
}

/// Reads what the events hold already, by node id. A trial takes them to hold nothing.
async fn stored(context: &Context, shape: &Shape, events: &[Event]) -> Result<HashMap<i64, Stored>> {
    let mut found = HashMap::new();
    if !context.is_trial() {
        let nodes: Vec<_> = events.iter().map(|event| event.node).sorted_unstable().collect();
        let take = |stored: Stored| found.extend([(stored.node, stored)]);
        context.partition().read(shape, Among::Holding(&nodes), take).await?;
    }
    Ok(found)
}

impl MapLayers {
    fn add(&mut self, roads: &Roads, results: &[Snapped]) {
        let bits = |position: Position| position.map(f64::to_bits);
        let placed = || results.iter().filter_map(|result| Some((result.event.position?, result.meeting())));
        if roads.edges.is_empty() {
            self.roads.extend(roads.nodes.iter().map(|road| bits(road.position)));
        } else if let Some(bounds) = Bounds::around(placed().map(|(position, _)| position)) {
            self.segments.lines.extend(roads.map(bounds.grown(SHOWN_AROUND_M)).lines);
            self.segments.is_from_osm |= roads.is_from_osm;
        }
        for (position, meeting) in placed() {
            match meeting {
                Some(meeting) => self.links.insert([position, meeting].map(bits)),
                None => self.unmatched.insert(bits(position)),
            };
        }
    }
}

#[async_trait]
impl Work for Snapping {
    fn bytes(&self) -> Option<u64> {
        Some(0)
    }

    async fn compute(&mut self, context: &Context) -> Result<ChangeSet> {
        let mut delta = Delta::new(context.shapes().remove(0));
        delta.is_whole = false;
        let mut events = Events::open(context, self.settings.resnap).await?;
        let (radius_m, to, mut read) = (self.settings.radius_m, self.settings.to, 0);
        while let Some(page) = events.page().await? {
            let matching = async {
                if to == Onto::Segment {
                    return Ok(vec![(segments::matches(context, &page, radius_m).await?, &page[..])]);
                }
                let mut matched = Vec::new();
                for tile in events::tiles(&page, radius_m) {
                    matched.push((roads::matches(context, &tile, radius_m).await?, tile.events));
                }
                Ok(matched)
            };
            let (stored, matched) = try_join(stored(context, &delta.shape, &page), matching).await?;
            read += stored.len();
            for (Matched { roads, links }, events) in matched {
                let snapped = |(event, link)| Snapped {
                    event,
                    link,
                    nodes: &roads.nodes,
                    stored: stored.get(&event.node),
                };
                let results: Vec<_> = events.iter().zip(links).map(snapped).collect();
                self.add(context, &roads, &results, &mut delta);
            }
        }
        let linked = delta.items.iter().filter(|item| delta.is_result(item.before)).count();
        if linked > 0 && self.settings.resnap == Resnap::None {
            let stamped = context.partition().count(&delta.shape, Among::Results).await?;
            delta.unread = stamped.saturating_sub(read) as u64;
        }
        self.figures.note(context, &Written::default());
        if context.detail() >= Detail::Places
            && self.figures.tally.points == 0
            && self.settings.resnap == Resnap::None
        {
            context.warn(
                "no event is pending, so there is none to draw or list; --set resnap=changed takes all"
                    .into(),
            );
        }
        let summary = Some(serde_json::json!(self.summary()).to_string());
        Ok(ChangeSet { summary, ..ChangeSet::of(vec![delta]) })
    }

    fn rows<'a>(&'a self, _: &'a ChangeSet) -> Rows<'a> {
        self.tested.maps()
    }

    fn note_written(&mut self, context: &Context, written: &Written) {
        self.figures.note(context, written);
    }

    fn output(self: Box<Self>, context: &Context, set: ChangeSet) -> Output {
        let MapLayers { roads, unmatched, links, segments } = self.drawing;
        let figures = self.figures;
        let position = |bits: [u64; 2]| bits.map(f64::from_bits);
        let links: Vec<_> = links.into_iter().map(|link| link.map(position)).collect();
        let layer = |name: &str, tone, count, points| Layer { name: name.into(), tone, count, points };
        let mut layers = vec![
            layer("Road nodes", Tone::Muted, roads.len() as u64, roads.into_iter().map(position).collect()),
            layer("Snapped", Tone::Normal, figures.snapped(), links.iter().map(|link| link[0]).collect()),
            layer("Unmatched", Tone::Alert, figures.unmatched, unmatched.into_iter().map(position).collect()),
        ];
        if self.settings.to == Onto::Segment {
            layers.remove(0);
        }
        let linked = set.deltas.iter().flat_map(|delta| &delta.items).filter(|item| item.other != NO_NODE);
        let ends = linked.map(|item| (item.node as u64, item.other as u64));
        let comparable = context.is_compared().then(|| Comparable::Rows(ends.collect()));
        Output {
            picture: Picture { layers, links, roads: segments, ..Picture::default() },
            table: self.table,
            comparable,
        }
    }
}
