use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;
use proptest::prelude::*;

use super::super::cells;
use super::*;
use crate::spatial::roads::{Network, Roads};

/// Makes random sites in three towns of different sizes. One site in ten has a random load of up to
/// `heaviest`.
fn ground(rng: &mut Rng, sites: usize, heaviest: u64) -> Ground {
    let mut point = |_| {
        let (centre, spread) =
            [([0.0, 0.0], 2000.0), ([6000.0, 0.0], 700.0), ([0.0, 9000.0], 300.0)][rng.usize(..3)];
        centre.map(|axis: f64| axis + spread * (rng.f64() - rng.f64()))
    };
    let points: Vec<_> = (0..sites).map(&mut point).collect();
    let loads = (0..sites).map(|_| if rng.u8(..10) == 0 { rng.u64(0..=heaviest) } else { 1 }).collect();
    Ground {
        touching: cells::touching(&points, &cells::hull(&points, 200.0), 200.0),
        points,
        loads,
        counts: vec![1; sites],
        measure: Measure::Straight,
        kinds: None,
        pins: vec![None; sites],
    }
}

/// A delivery at each junction of a grid of 20 by 20 streets. A river parts its 7 southern rows from the rest, and has one
/// bridge, at the western edge.
fn river_town(depots: Vec<u32>) -> Ground {
    let roads = Roads::grid(20, |from, to| [from[1], to[1]] != [6, 7] || from[0] == 0);
    let streets = Streets::new(Arc::new(Network::new(Arc::new(roads)).unwrap()), (0..400).collect(), depots);
    Ground {
        points: (0..400).map(|site| [site % 20, site / 20].map(|steps| 100.0 * f64::from(steps))).collect(),
        loads: vec![1; 400],
        counts: vec![1; 400],
        touching: streets.touching(),
        measure: Measure::ByRoad(streets),
        kinds: None,
        pins: vec![None; 400],
    }
}

fn first(ground: &Ground, demand: &Demand) -> Plan {
    plan(ground, demand, Start::Afresh { partners: &[], communities: &[], seed: 1 })
}

fn next(ground: &Ground, demand: &Demand, last: &Plan) -> Plan {
    let held: Vec<_> = last.of_site.iter().copied().map(Some).collect();
    plan(ground, demand, Start::From(Stored { held: &held, recent_load: 0, is_a_repeat: false }))
}

fn loads(ground: &Ground, plan: &Plan) -> Vec<u64> {
    let mut loads = vec![0; plan.zones];
    plan.of_site.iter().zip(&ground.loads).for_each(|(&zone, load)| loads[zone as usize] += load);
    loads
}

#[test]
fn a_count_gives_so_many_zones_of_even_load() {
    let ground = ground(&mut Rng::with_seed(1), 1000, 3);
    let loads = loads(&ground, &first(&ground, &Demand::Count { zones: 5, fill: 0.9 }));
    assert!(
        loads.len() == 5 && 10 * loads.iter().min().unwrap() >= 9 * loads.iter().max().unwrap(),
        "{loads:?}"
    );
}

#[test]
fn depots_fill_up_to_the_last_unit_if_they_must() {
    let ground = ground(&mut Rng::with_seed(1), 600, 1);
    let total: u64 = ground.loads.iter().sum();
    let depots =
        vec![([0.0, 0.0], 50), ([100.0, 0.0], 0), ([6000.0, 0.0], 100), ([0.0, 9000.0], total - 150)];
    assert_eq!(loads(&ground, &first(&ground, &Demand::Depots(depots))), [50, 0, 100, total - 150]);
}

#[test]
fn one_zone_over_its_capacity_moves_little_more_than_its_excess() {
    let (mut ground, demand) =
        (ground(&mut Rng::with_seed(1), 1000, 1), Demand::Capacity { most: 200, fill: 0.8 });
    let before = first(&ground, &demand);
    ground.loads[0] += 205 - loads(&ground, &before)[before.of_site[0] as usize];
    let after = next(&ground, &demand, &before);
    let pairs: Vec<_> = before.of_site.iter().zip(&after.of_site).collect();
    let moved = pairs.iter().filter(|pair| pairs.iter().filter(|other| other == pair).count() < 20).count();
    assert!(after.zones == before.zones && (5..=20).contains(&moved), "{moved} moved");
}

#[test]
fn zones_are_added_and_dissolved_only_when_the_total_load_demands_it() {
    let mut ground = ground(&mut Rng::with_seed(1), 900, 1);
    let mut zones_at = |load: u64, last: Option<&Plan>| {
        ground.loads.fill(load);
        let demand = Demand::Capacity { most: 20_000, fill: 0.9 };
        last.map_or_else(|| first(&ground, &demand), |last| next(&ground, &demand, last))
    };
    let start = zones_at(100, None);
    assert_eq!([100, 104, 96, 130, 60].map(|load| zones_at(load, Some(&start)).zones), [5, 5, 5, 7, 4]);
}

#[test]
fn by_road_only_the_zone_at_the_bridge_may_have_both_banks() {
    let (ground, demand) = (river_town(Vec::new()), Demand::Capacity { most: 50, fill: 0.9 });
    let before = first(&ground, &demand);
    let [south, north] = [0..140, 140..400].map(|bank| HashSet::<&u32>::from_iter(&before.of_site[bank]));
    assert!(south.intersection(&north).all(|&&zone| zone == before.of_site[120]), "{:?}", before.of_site);
    assert!(before.fits && before.pieces == [1; 9], "{:?}", before.pieces);
    let after = next(&ground, &demand, &before);
    let pairs = HashSet::<(&u32, &u32)>::from_iter(before.of_site.iter().zip(&after.of_site));
    assert_eq!(pairs.len(), 9, "the next night moves nothing");
}

#[test]
fn by_road_a_depot_serves_its_own_bank_first() {
    // The first depot lies just north of the river, far from the bridge.
    let ground = river_town(vec![159, 0]);
    let plan = first(&ground, &Demand::Depots(vec![(ground.points[159], 400), (ground.points[0], 400)]));
    assert!(plan.of_site[..140].iter().all(|&zone| zone == 1) && plan.of_site[179] == 0);
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn pins_and_several_capacities_hold_on_any_night(seed: u64, sites in 12..90usize) {
        let rng = &mut Rng::with_seed(seed);
        let mut ground = ground(rng, sites, 1);
        let loads: Vec<_> = ground.points.iter().map(|point| vec![rng.u64(..if point[0] > 0.0 { 30 } else { 4 }), 1]).collect();
        let kinds = Kinds::new(loads.clone(), vec![vec![100, 10]]);
        let demand = Demand::Capacity { most: kinds.limits[0], fill: 0.9 };
        (ground.loads, ground.kinds) = (kinds.binding(), Some(kinds));
        ground.pins[..5].copy_from_slice(&[70, 70, 70, 80, 90].map(Some));
        let mut plan = first(&ground, &demand);
        for _ in 0..2 {
            let of = &plan.of_site;
            prop_assert!(of[..3].iter().all_equal() && of[2..5].iter().all_unique());
            for zone in 0..plan.zones as u32 {
                let total = |kind: usize| (0..sites).filter(|&site| of[site] == zone).map(|site| loads[site][kind]).sum::<u64>();
                prop_assert!(total(0) <= 100 && total(1) <= 10);
            }
            plan = next(&ground, &demand, &plan);
        }
    }

    #[test]
    fn every_site_has_a_zone_within_the_capacity_on_any_night(
        seed: u64, sites in 1..70usize, most in 4..60u64, fill in prop::sample::select(vec![0.5, 0.9, 1.0]),
    ) {
        let (rng, demand) = (&mut Rng::with_seed(seed), Demand::Capacity { most, fill });
        let mut ground = ground(rng, sites, 12);
        let mut plan = first(&ground, &demand);
        for _ in 0..3 {
            let loads = loads(&ground, &plan);
            prop_assert_eq!(HashSet::<&u32>::from_iter(&plan.of_site).len(), plan.zones);
            for (site, &zone) in plan.of_site.iter().enumerate() {
                let is_too_heavy = plan.too_heavy.contains(&(site as u32));
                prop_assert_eq!(is_too_heavy, ground.loads[site] > most);
                prop_assert!(loads[zone as usize] <= most || ground.loads[site] == loads[zone as usize] || ground.loads[site] == 0);
            }
            ground.loads.iter_mut().for_each(|load| *load = rng.u64(..=*load + 1));
            plan = next(&ground, &demand, &plan);
        }
    }
}
