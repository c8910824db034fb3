//! One region's zones, from its selected deliveries to what has to be written.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::try_join;
use serde_json::json;

use super::demand::{self, Loads};
use super::drawing::{self, Brief, Drawing};
use super::plan::Start;
use super::plane::Plane;
use super::settings::{SELECTED_COLUMNS, ZONE_ID, ZONE_LABEL, ZonesSettings};
use crate::coordination::Lease;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::geo::{Neighbours, Space};
use crate::process::blocking;
use crate::results::communities::{self, Naming, Phase, Store, StoredCommunities, Summary, Update};
use crate::results::guard::Removal;
use crate::results::picture::{Cluster, Detail, Picture};
use crate::results::{Output, Writer};
use crate::run::step::SELECT;
use crate::run::{Context, Rows, Work};
use crate::spatial::communities::{self as gds, by_knn, by_pairs};
use crate::spatial::memory::Reservation;
use crate::spatial::selection::Selection;
use crate::spatial::survey::{self, Survey};
use crate::spatial::{memory, past};
use crate::text;

/// The zones job's work on one region.
pub struct Zoning {
    settings: ZonesSettings,
    survey: Survey,
    /// The input for drawing the zones. It is `None` for a region without deliveries.
    brief: Option<Arc<Brief>>,
    /// Each site's stored zone, if the run starts from the stored zones.
    held: Option<Vec<Option<u32>>>,
    reservation: Reservation,
    stored: StoredCommunities,
    drawing: Drawing,
    update: Update,
    summary: Summary,
}

/// Each site's neighbours and community, from which new zones are drawn.
#[derive(Default)]
struct Neighbourhoods {
    /// Each site's partners in mutual pairs. A pair is listed only under its earlier site.
    partners: Vec<Vec<u32>>,
    communities: Vec<u32>,
}

fn store(context: &Context) -> Store {
    let schema = &context.target.tenant.schema;
    Store {
        partition: context.partition(),
        property: schema.name(ZONE_ID).into(),
        label: Some(schema.name(ZONE_LABEL).into()),
        named_by: Some("depot"),
        write: context.query("write"),
        ids_parameter: "zone_ids",
        is_write_edited: context.is_edited("write"),
        edited_selection: context.is_edited(SELECT).then(|| (context.query(SELECT).statement, "zone_id")),
    }
}

/// Refuses a selection that no zones can be made of, or whose zones would overwrite something of the user's.
fn check(context: &Context, selection: &Selection) -> Result<()> {
    let schema = &context.target.tenant.schema;
    let select = context.query(SELECT).statement;
    let property = schema.name(ZONE_ID);
    let hint = "give `zone_id` and `zone_label` other values under [schema]";
    if schema.name(ZONE_LABEL) == schema.label || schema.identifying_properties().contains(&property) {
        return Err(Error::usage(
            "the zones would overwrite the label, key, tenant or position of the deliveries",
        )
        .hint(hint));
    }
    if context.writes() && context.is_first_run() && !selection.ids.is_empty() && !context.is_forced() {
        return Err(Error::failed(format!(
            "the deliveries have a `{property}` that this job has not written"
        ))
        .hint(format!("{hint}; or add --force to overwrite it")));
    }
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

impl Zoning {
    pub async fn read(context: &Context) -> Result<Self> {
        let settings: ZonesSettings = context.target.settings.typed()?;
        let ZonesSettings { capacity, count, fill, radius_m, .. } = settings;
        let store = store(context);
        let (selection, stored) = survey::read(context, SELECTED_COLUMNS, &store).await?;
        // `gdsrun show` must be able to print a faulty selection, so the selection is not checked then.
        let has_work = !selection.points.is_empty() && !context.shows(SELECT);
        if has_work {
            check(context, &selection)?;
        }
        let depots = if has_work { demand::depots(context, &settings).await? } else { Vec::new() };
        let survey = Survey::take(context, selection, &stored, radius_m, settings.max_sites).await?;
        let shaping = past::shaping(context, json!([capacity, count, fill, depots]));

        let mut held = None;
        if !settings.redraw && survey.past.summary.is_some() && survey.past.can_steady(&shaping) {
            let of_depot: HashMap<&str, u32> =
                depots.iter().map(|depot| depot.id.as_str()).zip(0..).collect();
            let stored_zones = if depots.is_empty() {
                survey.held_by_sites(store.has_numbered())
            } else {
                let ids = survey.held_by_sites(|id| of_depot.contains_key(id)).into_iter();
                ids.map(|id| Some(of_depot[survey.selection.ids[id? as usize].as_str()])).collect()
            };
            if stored_zones.iter().any(Option::is_some) {
                held = Some(stored_zones);
            }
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
        Ok(Self {
            settings,
            survey,
            brief,
            held,
            reservation,
            stored,
            drawing: Drawing::default(),
            update: Update::default(),
            summary: Summary { shaping, ..Summary::default() },
        })
    }

    async fn neighbourhoods(&self, context: &Context) -> Result<Neighbourhoods> {
        let sites = &self.survey.sites;
        let ZonesSettings { top_k, radius_m, .. } = self.settings;
        let method = gds::Method { lanes: self.reservation.lanes, ..self.settings.method() };
        let count = sites.positions.len();
        let mut all = Neighbourhoods { partners: vec![Vec::new(); count], communities: vec![0; count] };
        for part in self.survey.parts.iter() {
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

    async fn draw(&self, context: &Context) -> Result<Drawing> {
        let Some(brief) = self.brief.clone() else {
            return Ok(Drawing {
                of_site: vec![None; self.survey.sites.positions.len()],
                fits: true,
                ..Drawing::default()
            });
        };
        let near = if self.held.is_some() {
            Neighbourhoods::default()
        } else {
            self.neighbourhoods(context).await?
        };
        context.step("plan");
        let sites = self.survey.sites.clone();
        let held = self.held.clone();
        let seed = self.settings.seed as u64;
        let (drawing, near) = blocking(move || {
            let afresh = Start::Afresh { partners: &near.partners, communities: &near.communities, seed };
            (drawing::draw(&sites, &brief, held.as_deref().map_or(afresh, Start::From)), near)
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

    fn depots(&self) -> &[demand::Depot] {
        self.brief.as_ref().map_or(&[], |brief| &brief.depots)
    }

    fn is_unchanged(&self) -> bool {
        let Survey { past, is_a_repeat, .. } = &self.survey;
        *is_a_repeat
            && self.held.is_some()
            && self.update.is_empty()
            && past.has_sizes_of(&self.drawing.zones)
    }

    fn report(&self, context: &Context) {
        let Drawing { zones, too_heavy, fits, mean_distance_m, .. } = &self.drawing;
        let facts = || zones.iter().filter_map(|described| Some((&described.id, described.zone.as_ref()?)));
        let in_pieces: Vec<_> =
            facts().filter(|(_, zone)| zone.pieces > 1).map(|(id, _)| id.clone()).collect();
        context.note("zones", zones.len());
        context.note("lightest", facts().map(|(_, zone)| zone.load).reduce(f64::min).map(number));
        context.note("heaviest", facts().map(|(_, zone)| zone.load).reduce(f64::max).map(number));
        context.note("mean_distance_m", mean_distance_m.round() as u64);
        context.note("loads", Value::map(facts().map(|(id, zone)| (id.as_str(), number(zone.load)))));
        context.note("in_pieces", in_pieces.len());
        let broken = facts().filter(|(_, zone)| zone.pieces > 1);
        context.note("pieces", Value::map(broken.map(|(id, zone)| (id.as_str(), zone.pieces.into()))));
        if !in_pieces.is_empty() {
            context.warn(format!("the deliveries of {} lie in several pieces", text::listed(&in_pieces)));
        }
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
        if !context.is_trial() {
            let had_one = |(place, _): &&(u32, Option<u32>)| {
                self.survey.selection.points[*place as usize].held.is_some()
            };
            context.note("kept", self.update.kept);
            context.note("new", zones.len() - self.update.kept);
            context.note("gone", self.update.gone.len());
            context.note("moved", self.update.moves.iter().filter(had_one).count());
            context.note("unchanged", self.is_unchanged());
        }
    }
}

/// Converts a load to a value. A whole load becomes an integer, as it is when deliveries are counted.
fn number(load: f64) -> Value {
    if load.fract() == 0.0 && load < 1e15 { Value::Integer(load as i64) } else { load.into() }
}

/// What zones.cypher gets of one zone.
fn properties(described: &Cluster) -> Value {
    let of_zone = described.zone.iter().flat_map(|zone| {
        [
            ("load", number(zone.load)),
            ("capacity", number(zone.capacity)),
            ("pieces", zone.pieces.into()),
            ("depot", zone.depot.map(survey::point).into()),
            ("geometry", json!({ "type": "MultiPolygon", "coordinates": zone.polygons }).to_string().into()),
        ]
    });
    Value::map(survey::properties(described).into_iter().chain(of_zone))
}

#[async_trait]
impl Work for Zoning {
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
        let (drawing, stored) = try_join(self.draw(context), stored).await?;
        if !drawing.fits && !self.depots().is_empty() {
            let heaviest = self
                .brief
                .iter()
                .flat_map(|brief| brief.loads.of_site.iter().map(|&units| brief.loads.weight(units)));
            return Err(Error::failed("the depots' capacities add up, but no division of the positions keeps them all")
                .hint(format!("deliveries at one position share a depot, and the heaviest has a load of {}; raise a capacity", heaviest.fold(0.0, f64::max))));
        }
        self.drawing = drawing;

        let naming = match self.depots() {
            [] => Naming::ByOverlap {
                groups: self.drawing.zones.len(),
                digest: survey::digest(&self.drawing.zones),
            },
            depots => Naming::Given(depots.iter().map(|depot| depot.id.clone()).collect()),
        };
        let region = &context.target.region.name;
        let Survey { selection, sites, inputs, .. } = &self.survey;
        let zone_of = |point: usize| self.drawing.of_site[sites.of_point[point] as usize];
        self.update = Update::between(stored, region, &**selection, zone_of, naming);
        for (zone, id) in self.drawing.zones.iter_mut().zip(&self.update.ids) {
            zone.id = id.clone();
            zone.region = region.clone();
        }
        if let Some(inputs) = inputs {
            self.summary.fingerprint =
                inputs.with_ids(&self.update.ids, self.survey.memberships(&self.drawing.of_site));
        }
        self.report(context);
        for warning in store.attached_to(&self.update.gone).await? {
            context.warn(warning);
        }
        Ok(())
    }

    fn rows(&self) -> Rows<'_> {
        self.survey.rows(&self.drawing.of_site, &self.drawing.zones, "zone_id")
    }

    fn removal(&self) -> Option<Removal> {
        Some(self.update.removal)
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        if self.is_unchanged() && !context.is_edited("zones") {
            context.note("written", 0u64);
            return Ok(());
        }
        let writer = Writer { batch_size: self.settings.batch_size, ..context.writer(lease) };
        let describe = |zones: &[usize]| {
            vec![
                context
                    .query("zones")
                    .with_list("zones", zones.iter().map(|&zone| properties(&self.drawing.zones[zone]))),
            ]
        };
        let announce = |phase| match phase {
            Phase::Communities => context.step("zones"),
            Phase::Members => context.step("write"),
        };
        let summaries = Some(&self.survey.past.summaries(&self.summary, self.held.is_some()));
        let holders = &*self.survey.selection;
        let written =
            communities::write(writer, &store(context), holders, &self.update, summaries, describe, announce)
                .await?;
        survey::note_written(context, &written, self.update.moves.len());
        Ok(())
    }

    fn output(self: Box<Self>, context: &Context) -> Output {
        let Drawing { of_site, zones, .. } = self.drawing;
        let clusters = if context.detail() > Detail::Nothing { zones } else { Vec::new() };
        self.survey.output(
            context,
            &of_site,
            Picture { clusters, id_column: Some("zone_id"), ..Picture::default() },
        )
    }
}
