//! Plans by road. The sites that join the roads at one junction are equally far from everywhere, so they are planned as
//! one *stop*.

use itertools::Itertools;

use super::depots::Depot;
use super::plan::{self, Demand, Ground, Measure, Plan, Start, Stored, Streets, mean};
use super::routes::Routes;

/// A stop has at most this share of a zone's load, and a busier junction has several.
const HEAVIEST_STOP: f64 = 0.1;
/// A full depot trades small lots, to come close to the shortest ways.
const HEAVIEST_FOR_DEPOTS: f64 = 0.003;

/// Like `plan::plan`, for a `ground` of sites that has no measure yet.
pub fn plan(ground: &Ground, routes: &Routes, depots: &[Depot], demand: &Demand, start: Start) -> Plan {
    let stops = gather(ground, &routes.junctions, demand);
    let junctions = stops.iter().map(|sites| routes.junctions[sites[0] as usize]).collect();
    let of_depots = depots.iter().map(|depot| routes.network.join(depot.position).ends[0]).collect();
    let streets = Streets::new(routes.network.clone(), junctions, of_depots);
    let weighted = |&site: &u32| (ground.points[site as usize], f64::from(ground.counts[site as usize]));
    let kinds = ground.kinds.clone().map(|mut kinds| {
        let total =
            |sites: &[u32], kind: usize| sites.iter().map(|&site| kinds.loads[site as usize][kind]).sum();
        kinds.loads = stops
            .iter()
            .map(|sites| (0..kinds.loads[0].len()).map(|kind| total(sites, kind)).collect())
            .collect();
        kinds
    });
    let gathered = Ground {
        points: stops.iter().map(|sites| mean(sites.iter().map(weighted)).unwrap_or_default()).collect(),
        loads: stops.iter().map(|sites| ground.load(sites)).collect(),
        counts: stops
            .iter()
            .map(|sites| sites.iter().map(|&site| ground.counts[site as usize]).sum())
            .collect(),
        pins: stops.iter().map(|sites| ground.pins[sites[0] as usize]).collect(),
        touching: streets.touching(),
        measure: Measure::ByRoad(streets),
        kinds,
    };

    let mut plan = match start {
        Start::Afresh { .. } => plan::plan(&gathered, demand, start),
        Start::From(stored) => {
            let usual = |sites: &Vec<u32>| {
                let zones = sites.iter().filter_map(|&site| stored.held[site as usize]).counts();
                zones.into_iter().max_by_key(|&(zone, sites)| (sites, zone)).map(|(zone, _)| zone)
            };
            let held: Vec<_> = stops.iter().map(usual).collect();
            plan::plan(&gathered, demand, Start::From(Stored { held: &held, ..stored }))
        }
    };
    let mut of_site = vec![0; ground.points.len()];
    for (sites, &zone) in stops.iter().zip(&plan.of_site) {
        sites.iter().for_each(|&site| of_site[site as usize] = zone);
    }
    plan.too_heavy.iter_mut().for_each(|stop| *stop = stops[*stop as usize][0]);
    Plan { of_site, ..plan }
}

/// Returns the sites of each stop. They have one junction and one pin.
fn gather(ground: &Ground, junctions: &[u32], demand: &Demand) -> Vec<Vec<u32>> {
    let total = ground.loads.iter().sum::<u64>() as f64;
    // A stop must also fit into the room that a zone has to spare.
    let heaviest = match demand {
        Demand::Capacity { most, fill } => *most as f64 * HEAVIEST_STOP.min(1.0 - fill),
        Demand::Count { zones, fill } => total / *zones as f64 * HEAVIEST_STOP.min(1.0 - fill.sqrt()),
        Demand::Depots(depots) => {
            let capacity: f64 = depots.iter().map(|(_, most)| *most as f64).sum();
            (HEAVIEST_FOR_DEPOTS * total).min(capacity - total) / depots.len() as f64
        }
    };
    let bulk = |site: usize| ground.kinds.as_ref().map_or(ground.loads[site], |kinds| kinds.bulk(site));
    let place = |site: usize| (junctions[site], ground.pins[site]);
    let (mut stops, mut load) = (Vec::<Vec<u32>>::new(), 0);
    for site in (0..junctions.len()).sorted_by_key(|&site| place(site)) {
        load += bulk(site);
        match stops.last_mut() {
            Some(stop) if place(stop[0] as usize) == place(site) && load as f64 <= heaviest && load > 0 => {
                stop.push(site as u32)
            }
            _ => {
                stops.push(vec![site as u32]);
                load = bulk(site);
            }
        }
    }
    stops
}
