//! One region's zones, from its selected deliveries to zones that have no ids yet.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::try_join;
use serde_json::json;

use super::demand::{self, Loads};
use super::depots::{self, Depot};
use super::drawing::{self, Brief, Drawing};
use super::plan::{Start, Stored};
use super::plane::Plane;
use super::settings::{SELECTED_COLUMNS, ZonesSettings};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::geo::{Neighbours, Space};
use crate::process::blocking;
use crate::results::picture::Cluster;
use crate::results::{Delta, ids};
use crate::run::step::SELECT;
use crate::run::{Context, Work};
use crate::spatial::communities::{self as gds, by_knn, by_pairs};
use crate::spatial::grouping::{Grouped, Grouper, Grouping, number};
use crate::spatial::memory::Reservation;
use crate::spatial::selection::Selection;
use crate::spatial::survey::Survey;
use crate::spatial::{ground, memory, past};
use crate::text;

/// A zone is dissolved when none of so many runs has needed it.
const RECENT_RUNS: usize = 7;

/// The zones job's own part of the work on one region.
struct Zoning {
    settings: ZonesSettings,
    /// The input for drawing the zones. It is `None` for a region without deliveries.
    brief: Option<Arc<Brief>>,
    /// Each site's stored zone, if the run starts from the stored zones.
    held: Option<Vec<Option<u32>>>,
    reservation: Reservation,
}

/// Each site's neighbours and community, from which new zones are drawn.
#[derive(Default)]
struct Neighbourhoods {
    /// Each site's partners in mutual pairs. A pair is listed only under its earlier site.
    partners: Vec<Vec<u32>>,
    communities: Vec<u32>,
}

/// Refuses a selection that no zones can be made of.
fn check(context: &Context, selection: &Selection) -> Result<()> {
    let select = context.query(SELECT).statement;
    if let Some(fault) = &selection.bad_weight {
        let hint = "a weight is a number that is not negative; coalesce(toFloat(d.minutes), 5) mends most";
        return Err(Error::usage(fault.clone()).within(select.file()).hint(hint));
    }
    if selection.dimensions > 0 {
        return Err(
            Error::usage("zones are areas on the ground, so they take no `features`").within(select.file())
        );
    }
    Ok(())
}

pub async fn read(context: &Context) -> Result<Box<dyn Work>> {
    let settings: ZonesSettings = context.target.settings.typed()?;
    let (capacity, count, fill, radius_m) =
        (settings.capacity, settings.count, settings.fill, settings.radius_m);
    let mut survey = Survey::take(context, SELECTED_COLUMNS, radius_m, settings.max_sites).await?;
    // `gdsrun show` must be able to print a faulty selection, so the selection is not checked then.
    let has_work = !survey.selection.points.is_empty() && !context.shows(SELECT);
    if has_work {
        check(context, &survey.selection)?;
    }
    let depots = if has_work { depots::read(context, &settings).await? } else { Vec::new() };
    let shaping = past::shaping(context, json!([capacity, count, fill, depots]));

    let mut held = None;
    if !settings.redraw && survey.past.summary.is_some() && survey.past.can_steady(&shaping) {
        held = stored_zones(context, &survey, &depots);
    }

    let mut brief = None;
    let mut reservation = Reservation::NOTHING;
    if has_work && !context.shows("depots") {
        let plane = Plane::around(&survey.sites.positions);
        let loads = Loads::of(&survey);
        let demand = demand::demand(&settings, &depots, &loads, &plane)?;
        let extent = context.target.region.extent.clone();
        brief = Some(Arc::new(Brief { plane, loads, demand, capacity, depots, extent, radius_m }));
        if held.is_none() {
            context.step("estimate");
            reservation = memory::reservation(context, settings.method(), &survey).await?;
        }
    }
    // Zones that are drawn afresh repeat nothing, whatever the inputs.
    survey.is_a_repeat &= held.is_some();
    let bytes = reservation.bytes;
    Ok(Grouping::start(
        Zoning { settings, brief, held, reservation },
        survey,
        SELECTED_COLUMNS,
        shaping,
        bytes,
    ))
}

/// Each site's stored zone, as its depot's number or as any other. Returns `None` if no site has one.
fn stored_zones(context: &Context, survey: &Survey, depots: &[Depot]) -> Option<Vec<Option<u32>>> {
    let (prefix, grounds) = (ids::prefix(&context.target.region.name), &survey.priors.grounds);
    let of_depot: HashMap<&str, i64> = depots.iter().map(|depot| depot.id.as_str()).zip(0..).collect();
    let number =
        |id: &str| if depots.is_empty() { ids::number(id, &prefix) } else { of_depot.get(id).copied() };
    let mut numbers = survey.priors.of_sites(&survey.sites, number);
    // A new site usually joins the nearest old one. Where those are too few to show the borders, the outlines do.
    if 2 * numbers.iter().flatten().count() < numbers.len() {
        for (own, ground) in numbers.iter_mut().zip(ground::locate(grounds, survey.sites.positions.clone())) {
            *own = own.or_else(|| number(&grounds[ground?].id));
        }
    }
    numbers
        .iter()
        .any(Option::is_some)
        .then(|| numbers.iter().map(|number| Some((*number)? as u32)).collect())
}

/// The total loads of the last runs, tonight's first.
fn recent_loads(survey: &Survey) -> Vec<f64> {
    let tonight = survey.selection.points.iter().map(|point| survey.selection.weight(point)).sum();
    let earlier = survey.past.summary.iter().flat_map(|last| last.loads.iter().copied());
    [tonight].into_iter().chain(earlier).take(RECENT_RUNS).collect()
}

impl Zoning {
    async fn neighbourhoods(&self, context: &Context, survey: &Survey) -> Result<Neighbourhoods> {
        let sites = &survey.sites;
        let (top_k, radius_m) = (self.settings.top_k, self.settings.radius_m);
        let method = gds::Method { lanes: self.reservation.lanes, ..self.settings.method() };
        let count = sites.positions.len();
        let mut all = Neighbourhoods { partners: vec![Vec::new(); count], communities: vec![0; count] };
        for part in survey.parts.iter() {
            let space = Space::of(sites, part);
            let searching = blocking(move || Neighbours::find(&space, top_k, radius_m).partners(top_k));
            let (found, partners) = match method.neighbours {
                gds::NeighbourEngine::Gds => {
                    try_join(by_knn(context, method, sites, part), searching).await?
                }
                gds::NeighbourEngine::Exact => {
                    context.step("neighbours");
                    let partners = searching.await?;
                    (by_pairs(context, method, sites, part, &partners).await?, partners)
                }
            };
            for ((&site, community), mut others) in part.sites.iter().zip(found.of_site).zip(partners) {
                for other in &mut others {
                    *other = part.sites[*other as usize];
                }
                all.partners[site as usize] = others;
                all.communities[site as usize] = part.sites[community as usize];
            }
        }
        Ok(all)
    }

    async fn draw(&self, context: &Context, survey: &Survey) -> Result<Drawing> {
        // Only zones that are drawn afresh have these figures, but a test may read them on any night.
        context.note("edges", Value::Null);
        context.note("pairs_cut", Value::Null);
        let Some(brief) = self.brief.clone() else {
            return Ok(Drawing {
                of_site: vec![None; survey.sites.positions.len()],
                fits: true,
                ..Drawing::default()
            });
        };
        let near = if self.held.is_some() {
            Neighbourhoods::default()
        } else {
            self.neighbourhoods(context, survey).await?
        };
        context.step("plan");
        let sites = survey.sites.clone();
        let held = self.held.clone();
        let seed = self.settings.seed as u64;
        let recent_load = brief.loads.units(recent_loads(survey).into_iter().fold(0.0, f64::max));
        let is_a_repeat = survey.is_a_repeat;
        let (drawing, near) = blocking(move || {
            let afresh = Start::Afresh { partners: &near.partners, communities: &near.communities, seed };
            let stored = held.as_deref().map(|held| Stored { held, recent_load, is_a_repeat });
            (drawing::draw(&sites, &brief, stored.map_or(afresh, Start::From)), near)
        })
        .await?;
        if self.held.is_none() {
            let pairs = || {
                near.partners
                    .iter()
                    .enumerate()
                    .flat_map(|(site, others)| others.iter().map(move |&other| (site, other)))
            };
            context.note("edges", pairs().count());
            context.note(
                "pairs_cut",
                pairs()
                    .filter(|&(site, other)| drawing.of_site[site] != drawing.of_site[other as usize])
                    .count(),
            );
        }
        Ok(drawing)
    }
}

#[async_trait]
impl Grouper for Zoning {
    async fn group(&self, context: &Context, survey: &Survey) -> Result<Grouped> {
        let Drawing { of_site, zones, too_heavy, fits, mean_distance_m } = self.draw(context, survey).await?;
        let with_depots = self.brief.as_ref().filter(|brief| !brief.depots.is_empty());
        if let Some(brief) = with_depots.filter(|_| !fits) {
            let heaviest =
                brief.loads.of_site.iter().map(|&units| brief.loads.weight(units)).fold(0.0, f64::max);
            return Err(Error::failed("the depots' capacities add up, but no division of the positions keeps them all").hint(
                format!("deliveries at one position share a depot, and the heaviest has a load of {heaviest}; raise a capacity"),
            ));
        }
        context.note("mean_distance_m", mean_distance_m.round() as u64);
        if let Some(([longitude, latitude], load)) = too_heavy.first() {
            let count = text::plural(too_heavy.len(), "position");
            context.warn(format!(
                "too heavy for any zone, and so a zone each: {count}; the heaviest has a load of {load}, at {latitude:.6}, {longitude:.6}"
            ));
        }
        if !fits {
            context.warn(
                "the loads are less even than `fill` asks, since deliveries at one position share a zone"
                    .into(),
            );
        }
        let names = with_depots.map(|brief| brief.depots.iter().map(|depot| depot.id.clone()).collect());
        Ok(Grouped { of_site, groups: zones, names, loads: recent_loads(survey), ..Grouped::default() })
    }

    fn report(&self, context: &Context, _: &Survey, zones: &[Cluster], members: Option<&Delta>) {
        let facts = || zones.iter().filter_map(|described| Some((&described.id, described.zone.as_ref()?)));
        let broken = || facts().filter(|(_, zone)| zone.pieces > 1);
        let in_pieces: Vec<_> = broken().map(|(id, _)| id.clone()).collect();
        context.note("zones", zones.len());
        context.note("lightest", facts().map(|(_, zone)| zone.load).reduce(f64::min).map(number));
        context.note("heaviest", facts().map(|(_, zone)| zone.load).reduce(f64::max).map(number));
        context.note("loads", Value::map(facts().map(|(id, zone)| (id.as_str(), number(zone.load)))));
        context.note("in_pieces", in_pieces.len());
        context.note("pieces", Value::map(broken().map(|(id, zone)| (id.as_str(), zone.pieces.into()))));
        if !in_pieces.is_empty() {
            context.warn(format!("the deliveries of {} lie in several pieces", text::listed(&in_pieces)));
        }
        if let Some(members) = members {
            context.note(
                "moved",
                members.changes().filter(|item| item.before.is_some() && !item.is_outside()).count(),
            );
        }
    }
}
