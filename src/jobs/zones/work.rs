//! One region's zones, from its selected deliveries to zones that have no ids yet.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::try_join;
use itertools::Itertools;
use serde_json::json;

use super::demand::{self, Loads};
use super::depots::{self, Depot};
use super::drawing::{self, Brief, Drawing};
use super::opening::Opening;
use super::pins;
use super::plan::{Start, Stored};
use super::plane::Plane;
use super::routes::Routes;
use super::settings::{Distance, SELECTED_COLUMNS, ZonesSettings};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::geo::{Neighbours, Space};
use crate::process::blocking;
use crate::results::picture::{Cluster, Zone};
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
    let mut survey = Survey::take(context, SELECTED_COLUMNS, settings.radius_m, settings.max_sites).await?;
    // `gdsrun show` must be able to print a faulty selection, so the selection is not checked then.
    let has_work = !survey.selection.points.is_empty() && !context.shows(SELECT);
    if has_work {
        check(context, &survey.selection)?;
    }
    let depots = if has_work { depots::read(context, &settings).await? } else { Vec::new() };
    let mut shaped_by =
        vec![json!(settings.capacity), json!(settings.count), json!(settings.fill), json!(depots)];
    shaped_by.extend((settings.distance == Distance::Road).then(|| json!(settings.distance)));
    shaped_by.extend(settings.open.map(|open| json!(open)));
    let shaping = past::shaping(context, shaped_by.into());
    let goes_on = !settings.redraw && survey.past.summary.is_some() && survey.past.can_steady(&shaping);

    let (mut brief, mut held, mut reservation) = (None, None, Reservation::NOTHING);
    if has_work && !context.shows("depots") {
        let own = Box::pin(self::brief(context, &mut survey, &settings, depots, goes_on)).await?;
        held = goes_on.then(|| stored_zones(context, &survey, &own)).flatten();
        if held.is_none() && own.routes.is_none() {
            context.step("estimate");
            reservation = memory::reservation(context, settings.method(), &survey).await?;
        }
        brief = Some(Arc::new(own));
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

/// Reads the roads and the pins, and chooses among the depots.
async fn brief(
    context: &Context,
    survey: &mut Survey,
    settings: &ZonesSettings,
    mut depots: Vec<Depot>,
    goes_on: bool,
) -> Result<Brief> {
    let mut routes = None;
    if settings.distance == Distance::Road {
        routes = Some(Arc::new(Routes::read(context, survey, &depots).await?));
    }
    let (plane, loads) = (Plane::around(&survey.sites.positions), Loads::of(survey));
    if let Some(count) = settings.open {
        let opening = Opening { count, goes_on, seed: settings.seed as u64 };
        depots = opening.choose(context, survey, depots, &loads, routes.clone()).await?;
        survey.depend_on(context, json!(depots).to_string().as_bytes());
    }
    if let Some(routes) = &routes {
        routes.report_unreached(context, survey, &depots);
    }
    let asked = demand::ask(settings, &depots, &loads, &plane)?;
    let pins = pins::read(context, survey, settings, &depots, &loads)?;
    let (capacity, extent) = (settings.capacity.clone(), context.target.region.extent.clone());
    Ok(Brief { plane, loads, asked, pins, routes, capacity, depots, extent, radius_m: settings.radius_m })
}

/// Each site's stored zone, as its depot's number or as any other. Returns `None` if no site has one.
fn stored_zones(context: &Context, survey: &Survey, brief: &Brief) -> Option<Vec<Option<u32>>> {
    let depots = &brief.depots;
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
    numbers.iter().any(Option::is_some).then(|| {
        numbers.iter().zip(&brief.pins).map(|(number, pin)| pin.or(number.map(|own| own as u32))).collect()
    })
}

/// The total loads of the last runs, tonight's first.
fn recent_loads(survey: &Survey) -> Vec<f64> {
    let tonight = survey.selection.points.iter().map(|point| survey.selection.weights(point)[0]).sum();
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
        let has_neighbourhoods = self.held.is_none() && brief.routes.is_none();
        let near = if !has_neighbourhoods {
            Neighbourhoods::default()
        } else {
            self.neighbourhoods(context, survey).await?
        };
        context.step("plan");
        let sites = survey.sites.clone();
        let held = self.held.clone();
        let seed = self.settings.seed as u64;
        let recent = recent_loads(survey);
        let times_tonights =
            recent.iter().map(|load| load / recent[0]).filter(|times| times.is_finite()).fold(1.0, f64::max);
        let recent_load = (brief.asked.loads.iter().sum::<u64>() as f64 * times_tonights) as u64;
        let is_a_repeat = survey.is_a_repeat;
        let (drawing, near) = blocking(move || {
            let afresh = Start::Afresh { partners: &near.partners, communities: &near.communities, seed };
            let stored = held.as_deref().map(|held| Stored { held, recent_load, is_a_repeat });
            (drawing::draw(&sites, &brief, stored.map_or(afresh, Start::From)), near)
        })
        .await?;
        if has_neighbourhoods {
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
        let Drawing { of_site, zones, too_heavy, fits, mean_distance_m, mean_cost } =
            self.draw(context, survey).await?;
        let with_depots = self.brief.as_ref().filter(|brief| !brief.depots.is_empty());
        if let Some(brief) = with_depots.filter(|_| !fits) {
            let heaviest =
                (0..of_site.len()).map(|site| brief.loads.weights([site].into_iter())[0]).fold(0.0, f64::max);
            return Err(Error::failed("the depots' capacities add up, but no division of the positions keeps them all").hint(
                format!("deliveries at one position share a depot, and the heaviest has a load of {heaviest}; raise a capacity"),
            ));
        }
        context.note("mean_distance_m", mean_distance_m.round() as u64);
        if let Some(cost) = mean_cost {
            context.note("mean_cost", (cost * 100.0).round() / 100.0);
        }
        if let Some((&site, brief)) = too_heavy.first().zip(self.brief.as_ref()) {
            let [longitude, latitude] = survey.sites.positions[site as usize];
            let loads = brief.loads.weights([site as usize].into_iter()).into_iter().enumerate();
            let load = loads.map(|(kind, load)| format!("{load}{}", brief.loads.unit(kind))).join(" and ");
            if too_heavy.iter().any(|&site| brief.pins[site as usize].is_some()) {
                return Err(Error::failed("a pinned position is too heavy to share a zone")
                    .hint("remove its pin, or lower `count`"));
            }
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
        let pins = self.brief.iter().flat_map(|brief| &brief.pins);
        let pinned = of_site
            .iter()
            .zip(pins)
            .filter_map(|(zone, pin)| zone.zip(pin.map(i64::from)))
            .unique()
            .collect();
        let routes = self.brief.as_ref().and_then(|brief| brief.routes.as_ref());
        let roads = routes.map(|routes| routes.map(context)).unwrap_or_default();
        Ok(Grouped {
            of_site,
            groups: zones,
            names,
            pinned,
            roads,
            loads: recent_loads(survey),
            ..Grouped::default()
        })
    }

    fn report(&self, context: &Context, _: &Survey, zones: &[Cluster], members: Option<&Delta>) {
        let facts = || zones.iter().filter_map(|described| Some((&described.id, described.zone.as_ref()?)));
        let broken = || facts().filter(|(_, zone)| zone.pieces > 1);
        let in_pieces: Vec<_> = broken().map(|(id, _)| id.clone()).collect();
        context.note("zones", zones.len());
        context.note("lightest", facts().map(|(_, zone)| zone.load).reduce(f64::min).map(number));
        context.note("heaviest", facts().map(|(_, zone)| zone.load).reduce(f64::max).map(number));
        let load = |zone: &Zone| match zone.kinds.len() {
            0 => number(zone.load),
            _ => Value::map(zone.kinds.iter().map(|(name, own)| (name.as_str(), number(own.load)))),
        };
        context.note("loads", Value::map(facts().map(|(id, zone)| (id.as_str(), load(zone)))));
        context.note("in_pieces", in_pieces.len());
        context.note("pieces", Value::map(broken().map(|(id, zone)| (id.as_str(), zone.pieces.into()))));
        // By road, the shortest ways from depots often lead through each other's zones, which is no fault.
        let may_be_in_pieces =
            self.brief.as_ref().is_some_and(|brief| brief.routes.is_some() && !brief.depots.is_empty());
        if !in_pieces.is_empty() && !may_be_in_pieces {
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
