//! One region's snapping. Each tile is written before the next is matched, so a writing run does all in `write`.

use std::collections::HashSet;

use async_trait::async_trait;

use super::events::{self, Events};
use super::figures::SnapFigures;
use super::nearest::Network;
use super::settings::{Resnap, SnapSettings};
use super::snapped::{COLUMNS, Snapped};
use super::{roads, write};
use crate::coordination::Lease;
use crate::cypher::templates::runner;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::results::picture::{Detail, Layer, Picture, Tone};
use crate::results::{Comparable, Output, Table};
use crate::run::{Context, Rows, Work};
use crate::text;

/// So many events do not all vanish while a run lasts.
const MANY_EVENTS: u64 = 100;

pub struct Snapping {
    settings: SnapSettings,
    figures: SnapFigures,
    /// Only for a map.
    drawing: MapLayers,
    /// Only for a file of rows.
    table: Table,
    /// Only for a test: the same rows, after each event's node.
    tested: Table,
    /// Only in a sweep: each event's node and its road's.
    links: Vec<(u64, u64)>,
}

/// Distinct positions, as bits.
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
            links: Vec::new(),
        };
        context.step("roads");
        roads::require(context).await?;
        snapping.compare_radius(context).await?;
        if context.is_plan() {
            let mut events = Events::open(context).await?;
            while let Some(page) = events.page().await? {
                page.iter()
                    .filter_map(|event| event.position)
                    .for_each(|position| snapping.figures.tally.add(position));
            }
            context.note_tally(&snapping.figures.tally);
        }
        Ok(snapping)
    }

    async fn compare_radius(&self, context: &Context) -> Result<()> {
        let last: Option<f64> = context
            .data
            .read_one(&runner("snap/radius").with("key", context.region_key()), "radius_m")
            .await?;
        let SnapSettings { radius_m, resnap, .. } = self.settings;
        if let Some(last) = last.filter(|&last| last != radius_m && !context.is_trial()) {
            let advice = if resnap == Resnap::None {
                "; --set resnap=changed applies it to stamped events too"
            } else {
                ""
            };
            context.warn(format!("`radius_m` is {radius_m}, and was {last} in the last run{advice}"));
        }
        Ok(())
    }

    async fn snap(&mut self, context: &Context, lease: Option<&Lease>) -> Result<()> {
        let (mut events, radius_m) = (Events::open(context).await?, self.settings.radius_m);
        while let Some(page) = events.page().await? {
            for tile in events::tiles(&page, radius_m) {
                let (network, matches) = roads::matches(context, &tile, radius_m).await?;
                let links = matches
                    .into_iter()
                    .map(|found| found.map(|(road, metres)| (&network.roads[road as usize], metres)));
                let mut results = Vec::from_iter(
                    tile.events.iter().zip(links).map(|(event, link)| Snapped { event, link }),
                );
                results.iter().for_each(|result| self.figures.add(result));
                if context.detail() >= Detail::Places {
                    self.drawing.add(&network, &results);
                }
                for result in results.iter().filter(|_| context.detail() == Detail::Rows) {
                    self.table.push(result.row());
                }
                for result in results.iter().filter(|_| lease.is_none() && context.tests_take_rows()) {
                    self.tested.push([result.event.node.into()].into_iter().chain(result.row()));
                }
                let linked = results
                    .iter()
                    .filter_map(|result| Some((result.event.node as u64, result.link?.0.node as u64)));
                self.links.extend(linked.filter(|_| context.is_trial()));
                results.retain(|result| !result.is_stored());
                if let Some(lease) = lease {
                    write::write(context, lease, &self.settings, &results, &mut self.figures).await?;
                }
            }
        }
        self.figures.note(context);
        if self.figures.written == 0 && self.figures.missed >= MANY_EVENTS {
            let missed = text::plural(self.figures.missed, "event");
            return Err(Error::failed(format!("write.cypher has matched none of {missed}")).hint(
                "it must test the same label, tenant and keys that select.cypher and roads.cypher return",
            ));
        }
        if self.figures.missed > 0 {
            let missed = text::plural(self.figures.missed, "event");
            context.warn(format!(
                "{missed} not written: they or their roads have gone, or write.cypher does not match them"
            ));
        }
        if context.detail() >= Detail::Places
            && self.figures.tally.points == 0
            && self.settings.resnap == Resnap::None
        {
            context.warn(
                "no event is pending, so there is none to draw or list; --set resnap=changed takes all"
                    .into(),
            );
        }
        Ok(())
    }
}

impl MapLayers {
    fn add(&mut self, network: &Network, results: &[Snapped]) {
        let bits = |position: Position| position.map(f64::to_bits);
        self.roads.extend(network.roads.iter().map(|road| bits(road.position)));
        for (position, link) in
            results.iter().filter_map(|result| Some((bits(result.event.position?), result.link)))
        {
            match link {
                Some((road, _)) => self.links.insert([position, bits(road.position)]),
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

    async fn compute(&mut self, context: &Context) -> Result<()> {
        // Tests must see the whole result before any of it is written, which takes a pass of its own.
        if context.writes() && !context.has_tests() { Ok(()) } else { self.snap(context, None).await }
    }

    fn rows(&self) -> Rows<'_> {
        self.tested.maps()
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        (self.figures, self.drawing, self.tested) = Default::default();
        self.table = Table::new(COLUMNS);
        self.snap(context, Some(lease)).await?;
        let store =
            runner("snap/store_radius").with("key", &lease.key).with("radius_m", self.settings.radius_m);
        lease.write(&context.data, &store).await.map(drop)
    }

    fn output(self: Box<Self>, context: &Context) -> Output {
        let (MapLayers { roads, unmatched, links }, figures) = (self.drawing, self.figures);
        let position = |bits: [u64; 2]| bits.map(f64::from_bits);
        let links = Vec::from_iter(links.into_iter().map(|link| link.map(position)));
        let layer = |name: &str, tone, count, points| Layer { name: name.into(), tone, count, points };
        let layers = vec![
            layer("Road nodes", Tone::Muted, roads.len() as u64, roads.into_iter().map(position).collect()),
            layer("Snapped", Tone::Normal, figures.snapped(), links.iter().map(|link| link[0]).collect()),
            layer("Unmatched", Tone::Alert, figures.unmatched, unmatched.into_iter().map(position).collect()),
        ];
        let comparable = context.is_trial().then_some(Comparable::Rows(self.links));
        Output { picture: Picture { layers, links, ..Picture::default() }, table: self.table, comparable }
    }
}
