//! One region's snapping, tile by tile.

use std::collections::{HashMap, HashSet};

use async_trait::async_trait;
use futures_util::future::try_join;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::events::{self, Event, Events};
use super::figures::SnapFigures;
use super::nearest::Network;
use super::roads;
use super::settings::{Resnap, SnapSettings};
use super::snapped::{COLUMNS, RoadLink, Snapped};
use crate::coordination::ledger::RegionState;
use crate::error::Result;
use crate::geo::Position;
use crate::publish::Written;
use crate::results::picture::{Detail, Layer, Picture, Tone};
use crate::results::{ChangeSet, Comparable, Delta, NO_NODE, Output, Shape, Table};
use crate::run::{Context, Rows, Work};
use crate::store::{Among, Stored};

/// What a run leaves for the region's next one.
#[derive(Deserialize, Serialize)]
struct Summary {
    radius_m: f64,
}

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
}

impl Snapping {
    pub async fn new(context: &Context) -> Result<Self> {
        let mut snapping = Self {
            settings: context.target.settings.typed()?,
            figures: SnapFigures::default(),
            drawing: MapLayers::default(),
            table: Table::new(COLUMNS),
            tested: Table::new(["node"].into_iter().chain(COLUMNS)),
        };
        context.step("roads");
        roads::require(context).await?;
        snapping.compare_radius(context).await?;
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

    /// Has a new `radius_m` applied to the stamped events too, so that the result is that of one radius.
    async fn compare_radius(&mut self, context: &Context) -> Result<()> {
        let summary = RegionState::read(&context.data, &context.region_key()).await?.last_run.summary;
        let last = summary.and_then(|json| serde_json::from_str::<Summary>(&json).ok());
        let SnapSettings { radius_m, resnap, .. } = &mut self.settings;
        if let Some(Summary { radius_m: last }) = last
            && last != *radius_m
            && *resnap == Resnap::None
        {
            let region = &context.target.region.name;
            tracing::info!(
                "{region}: `radius_m` is {radius_m}, and was {last}, so every event is snapped again"
            );
            *resnap = Resnap::Changed;
        }
        Ok(())
    }

    /// Takes the results of one tile.
    fn add(&mut self, context: &Context, network: &Network, results: &[Snapped], delta: &mut Delta) {
        if context.detail() >= Detail::Places {
            self.drawing.add(network, results);
        }
        let is_tested = context.tests_take_rows();
        // An event that was unmatched is tried again each night, and is no news if it still is.
        for result in
            results.iter().filter(|result| self.settings.resnap != Resnap::None || !result.is_stored())
        {
            self.figures.add(result);
            self.figures.unchanged += u64::from(result.add_to(delta, self.settings.resnap != Resnap::All));
            if context.detail() == Detail::Rows {
                self.table.push(result.row());
            }
            if is_tested {
                self.tested.push([result.event.node.into()].into_iter().chain(result.row()));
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
    fn add(&mut self, network: &Network, results: &[Snapped]) {
        let bits = |position: Position| position.map(f64::to_bits);
        self.roads.extend(network.roads.iter().map(|road| bits(road.position)));
        for (position, link) in
            results.iter().filter_map(|result| Some((bits(result.event.position?), result.link)))
        {
            match link {
                Some(link) => self.links.insert([position, bits(link.road.position)]),
                None => self.unmatched.insert(position),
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
        let (radius_m, mut read) = (self.settings.radius_m, 0);
        while let Some(page) = events.page().await? {
            let matching = async {
                let mut matched = Vec::new();
                for tile in events::tiles(&page, radius_m) {
                    matched.push((roads::matches(context, &tile, radius_m).await?, tile));
                }
                Ok(matched)
            };
            let (stored, matched) = try_join(stored(context, &delta.shape, &page), matching).await?;
            read += stored.len();
            for ((network, matches), tile) in matched {
                let links = matches.into_iter().map(|found| {
                    found.map(|(road, metres)| RoadLink { road: &network.roads[road as usize], metres })
                });
                let results: Vec<_> = tile
                    .events
                    .iter()
                    .zip(links)
                    .map(|(event, link)| Snapped { event, link, stored: stored.get(&event.node) })
                    .collect();
                self.add(context, &network, &results, &mut delta);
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
        let summary = Some(serde_json::json!(Summary { radius_m }).to_string());
        Ok(ChangeSet { summary, ..ChangeSet::of(vec![delta]) })
    }

    fn rows<'a>(&'a self, _: &'a ChangeSet) -> Rows<'a> {
        self.tested.maps()
    }

    fn note_written(&mut self, context: &Context, written: &Written) {
        self.figures.note(context, written);
    }

    fn output(self: Box<Self>, context: &Context, set: ChangeSet) -> Output {
        let MapLayers { roads, unmatched, links } = self.drawing;
        let figures = self.figures;
        let position = |bits: [u64; 2]| bits.map(f64::from_bits);
        let links: Vec<_> = links.into_iter().map(|link| link.map(position)).collect();
        let layer = |name: &str, tone, count, points| Layer { name: name.into(), tone, count, points };
        let layers = vec![
            layer("Road nodes", Tone::Muted, roads.len() as u64, roads.into_iter().map(position).collect()),
            layer("Snapped", Tone::Normal, figures.snapped(), links.iter().map(|link| link[0]).collect()),
            layer("Unmatched", Tone::Alert, figures.unmatched, unmatched.into_iter().map(position).collect()),
        ];
        let linked = set.deltas.iter().flat_map(|delta| &delta.items).filter(|item| item.other != NO_NODE);
        let ends = linked.map(|item| (item.node as u64, item.other as u64));
        let comparable = context.is_compared().then(|| Comparable::Rows(ends.collect()));
        Output { picture: Picture { layers, links, ..Picture::default() }, table: self.table, comparable }
    }
}
