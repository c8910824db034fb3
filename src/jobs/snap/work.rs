//! One region's snapping. Each tile is written before the next is matched, so a writing run does all in `write`.

use std::collections::HashSet;

use async_trait::async_trait;

use super::events::{self, Events};
use super::figures::SnapFigures;
use super::nearest::Network;
use super::settings::{Resnap, SnapSettings};
use super::snapped::{COLUMNS, RoadLink, Snapped};
use super::{roads, write};
use crate::coordination::Lease;
use crate::cypher::templates::runner;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::results::picture::{Detail, Layer, Picture, Tone};
use crate::results::{Comparable, Output, Table};
use crate::run::{Context, Rows, Work};
use crate::text;

/// If none of this many events is written, the write is at fault, since so many do not all vanish during a
/// run.
const MANY_EVENTS: u64 = 100;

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
    /// The node ids of each event and its road, which are kept only in a sweep.
    links: Vec<(u64, u64)>,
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
            links: Vec::new(),
        };
        context.step("roads");
        roads::require(context).await?;
        snapping.compare_radius(context).await?;
        if context.is_plan() {
            let mut events = Events::open(context).await?;
            while let Some(page) = events.page().await? {
                for position in page.iter().filter_map(|event| event.position) {
                    snapping.figures.tally.add(position);
                }
            }
            context.note_tally(&snapping.figures.tally);
        }
        Ok(snapping)
    }

    /// Warns if `radius_m` differs from the last run's.
    async fn compare_radius(&self, context: &Context) -> Result<()> {
        let last: Option<f64> = context
            .data
            .read_one(&runner("snap/radius").with("key", context.region_key()), "radius_m")
            .await?;
        let SnapSettings { radius_m, resnap, .. } = self.settings;
        if let Some(last) = last
            && last != radius_m
            && !context.is_trial()
        {
            let advice = if resnap == Resnap::None {
                "; --set resnap=changed applies it to stamped events too"
            } else {
                ""
            };
            context.warn(format!("`radius_m` is {radius_m}, and was {last} in the last run{advice}"));
        }
        Ok(())
    }

    /// Matches all events, tile by tile. With a lease, it also writes each tile's results.
    async fn snap(&mut self, context: &Context, lease: Option<&Lease>) -> Result<()> {
        let mut events = Events::open(context).await?;
        let radius_m = self.settings.radius_m;
        while let Some(page) = events.page().await? {
            for tile in events::tiles(&page, radius_m) {
                let (network, matches) = roads::matches(context, &tile, radius_m).await?;
                let links = matches.into_iter().map(|found| {
                    found.map(|(road, metres)| RoadLink { road: &network.roads[road as usize], metres })
                });
                let mut results: Vec<_> =
                    tile.events.iter().zip(links).map(|(event, link)| Snapped { event, link }).collect();
                for result in &results {
                    self.figures.add(result);
                }
                if context.detail() >= Detail::Places {
                    self.drawing.add(&network, &results);
                }
                if context.detail() == Detail::Rows {
                    for result in &results {
                        self.table.push(result.row());
                    }
                }
                if lease.is_none() && context.tests_take_rows() {
                    for result in &results {
                        self.tested.push([result.event.node.into()].into_iter().chain(result.row()));
                    }
                }
                if context.is_trial() {
                    for result in &results {
                        if let Some(link) = result.link {
                            self.links.push((result.event.node as u64, link.road.node as u64));
                        }
                    }
                }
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

    async fn compute(&mut self, context: &Context) -> Result<()> {
        // Tests must see the whole result before any of it is written, which takes a pass of its own.
        if context.writes() && !context.has_tests() { Ok(()) } else { self.snap(context, None).await }
    }

    fn rows(&self) -> Rows<'_> {
        self.tested.maps()
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        self.figures = SnapFigures::default();
        self.drawing = MapLayers::default();
        self.tested = Table::default();
        self.table = Table::new(COLUMNS);
        self.snap(context, Some(lease)).await?;
        let store =
            runner("snap/store_radius").with("key", &lease.key).with("radius_m", self.settings.radius_m);
        lease.write(&context.data, &store).await?;
        Ok(())
    }

    fn output(self: Box<Self>, context: &Context) -> Output {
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
        let comparable = context.is_trial().then_some(Comparable::Rows(self.links));
        Output { picture: Picture { layers, links, ..Picture::default() }, table: self.table, comparable }
    }
}
