//! Turns a region's sites into zones with outlines. It needs no database, and keeps all cores busy for some
//! seconds.

use std::cmp::Reverse;
use std::sync::Arc;

use geo::{Intersects, MultiPolygon};
use rayon::prelude::*;

use super::cells;
use super::demand::{Asked, Loads};
use super::depots::Depot;
use super::plan::{self, Ground, Measure, Start};
use super::plane::Plane;
use super::routes::Routes;
use super::settings::Capacity;
use super::stops;
use crate::geo::{Sites, centroid, distance};
use crate::project::Extent;
use crate::results::picture::{Cluster, Filling, Zone};

/// Everything that `draw` needs to know about a region, besides its sites.
pub struct Brief {
    pub plane: Plane,
    pub loads: Loads,
    pub asked: Asked,
    /// Each site's pin.
    pub pins: Vec<Option<u32>>,
    /// The roads, if ways are measured on them.
    pub routes: Option<Arc<Routes>>,
    /// The `capacity` setting, in the scale of the user's weights.
    pub capacity: Option<Capacity>,
    pub depots: Vec<Depot>,
    /// What the region covers. If it is a drawn area, the outlines are clipped to it.
    pub extent: Extent,
    /// How far the sites' convex hull is widened, to bound the outlines of a region without a drawn area.
    pub radius_m: f64,
}

/// A region's finished zones, and the figures that the report needs.
#[derive(Default)]
pub struct Drawing {
    /// Each site's index into `zones`. `draw` leaves none of them `None`.
    pub of_site: Vec<Option<u32>>,
    /// The zones, still without ids. They are in the order of their depots, or else the largest is first.
    pub zones: Vec<Cluster>,
    /// The sites that are too heavy for any zone, the heaviest first.
    pub too_heavy: Vec<u32>,
    /// Whether every zone is within its capacity, apart from those of `too_heavy`.
    pub fits: bool,
    /// The mean distance from a delivery to its zone's depot, or to its centroid if there is no depot.
    pub mean_distance_m: f64,
    /// The mean cost by road from a zone's centre to a delivery.
    pub mean_cost: Option<f64>,
}

/// Gives each site a zone, and each zone its outline and figures. There must be at least one site.
pub fn draw(sites: &Sites, brief: &Brief, start: Start) -> Drawing {
    let Brief { plane, loads, asked, depots, routes, radius_m, .. } = brief;
    let points: Vec<_> =
        (0..sites.positions.len() as u32).map(|site| plane.point(sites.untied(site))).collect();
    let hull = cells::hull(&points, *radius_m);
    let mut ground = Ground {
        points,
        loads: asked.loads.clone(),
        counts: sites.weights.clone(),
        touching: Vec::new(),
        measure: Measure::Straight,
        kinds: asked.kinds.clone(),
        pins: brief.pins.clone(),
    };
    let plan = if let Some(routes) = routes {
        stops::plan(&ground, routes, depots, &asked.demand, start)
    } else {
        ground.touching = cells::touching(&ground.points, &hull, *radius_m);
        plan::plan(&ground, &asked.demand, start)
    };

    let Ground { points, .. } = ground;
    let area = match &brief.extent {
        Extent::Area(areas, region) => plane.region(areas, *region),
        _ => hull.into(),
    };
    let outlines = cells::outlines(&points, &plan.of_site, plan.zones, &area);
    let mut members = vec![Vec::new(); plan.zones];
    for (site, &zone) in plan.of_site.iter().enumerate() {
        members[zone as usize].push(site);
    }

    let describe = |(zone, (members, outline)): (usize, (&Vec<usize>, &MultiPolygon))| {
        let (positions, counts): (Vec<_>, Vec<_>) =
            members.iter().map(|&site| (sites.positions[site], sites.weights[site])).unzip();
        let depot = depots.get(zone);
        let centroid = match depot {
            Some(depot) if members.is_empty() => depot.position,
            _ => centroid(&positions, &counts),
        };
        // An island of the region without a delivery is in some zone too, but is no piece that a driver must reach.
        let is_served = |polygon: &&geo::Polygon| {
            members.iter().any(|&site| polygon.intersects(&geo::Coord::from(points[site])))
        };
        let capacity = depot.map(|depot| &depot.capacity).or(brief.capacity.as_ref());
        let capacities = capacity.map_or_else(|| vec![loads.weight(plan.most)], Capacity::amounts);
        let weights = loads.weights(members.iter().copied());
        let fillings = weights.iter().zip(&capacities).map(|(&load, &capacity)| Filling { load, capacity });
        Cluster {
            size: counts.iter().map(|&count| u64::from(count)).sum(),
            centroid,
            outline: plane.outline(outline),
            points: positions,
            zone: Some(Zone {
                polygons: plane.polygons(outline),
                load: weights[0],
                capacity: capacities[0],
                kinds: loads.names.iter().cloned().zip(fillings).collect(),
                // Two streets that meet may have another zone's between their houses.
                pieces: if routes.is_some() {
                    plan.pieces[zone]
                } else {
                    outline.iter().filter(is_served).count() as u64
                },
                depot: depot.map(|depot| depot.position),
            }),
            ..Cluster::default()
        }
    };
    let zones: Vec<Cluster> = members.par_iter().zip(&outlines).enumerate().map(describe).collect();
    let weighted_distance = |(site, &zone): (usize, &u32)| {
        let centre = depots.get(zone as usize).map_or(zones[zone as usize].centroid, |depot| depot.position);
        f64::from(sites.weights[site]) * distance(sites.positions[site], centre)
    };
    let mean_distance_m =
        plan.of_site.iter().enumerate().map(weighted_distance).sum::<f64>() / sites.of_point.len() as f64;

    let mut zones: Vec<_> = zones.into_iter().enumerate().collect();
    if depots.is_empty() {
        zones.sort_by_key(|(zone, described)| (Reverse(described.size), members[*zone][0]));
    }
    let mut ranks = vec![0; zones.len()];
    for (rank, (zone, _)) in (0u32..).zip(&zones) {
        ranks[*zone] = rank;
    }
    Drawing {
        of_site: plan.of_site.iter().map(|&zone| Some(ranks[zone as usize])).collect(),
        zones: zones.into_iter().map(|(_, zone)| zone).collect(),
        too_heavy: plan.too_heavy,
        mean_cost: routes.as_ref().map(|_| plan.mean_way),
        fits: plan.fits,
        mean_distance_m,
    }
}

#[cfg(test)]
mod tests {
    use geo::{Area, Polygon, Validation, unary_union};
    use proptest::prelude::*;

    use super::super::plan::Demand;
    use super::*;
    use crate::geo::Position;

    proptest! {
        #![proptest_config(crate::seeded(60))]

        /// Rounded positions give lines, grids and repeats, and a longitude of 180 a region across the seam.
        #[test]
        fn outlines_are_valid_hold_their_deliveries_and_tile(
            cells in prop::collection::vec((0..12i32, 0..12i32), 1..60),
            (east, north) in prop::sample::select(vec![(4.0, 0.001), (4.0, 0.0), (179.995, 0.001)]),
            capacity in 3..30u32,
        ) {
            let place = |&(x, y): &(i32, i32)| [crate::geo::near(east + 0.001 * f64::from(x) + 0.0003, 0.0), 52.0 + north * f64::from(y)];
            let sites = Sites::gather(&cells.iter().map(place).collect::<Vec<_>>(), 0, &[]);
            let loads = Loads::counting(&sites);
            let demand = Demand::Capacity { most: capacity.into(), fill: 0.9 };
            let plane = Plane::around(&sites.positions);
            let asked = Asked { demand, loads: sites.weights.iter().map(|&count| count.into()).collect(), kinds: None };
            let pins = vec![None; sites.positions.len()];
            let brief = Brief { plane, loads, asked, pins, routes: None, capacity: None, depots: Vec::new(), extent: Extent::Everything, radius_m: 200.0 };
            let drawing = draw(&sites, &brief, Start::Afresh { partners: &[], communities: &[], seed: 1 });

            let mut all = Vec::new();
            for zone in &drawing.zones {
                let polygon = |rings: &Vec<Vec<Position>>| Polygon::new(rings[0].clone().into(), rings[1..].iter().map(|ring| ring.clone().into()).collect());
                let area = MultiPolygon(zone.zone.as_ref().unwrap().polygons.iter().map(polygon).collect());
                prop_assert!(area.iter().all(|piece| piece.is_valid() && piece.signed_area() > 0.0));
                prop_assert!(zone.points.iter().all(|&point| area.intersects(&geo::Coord::from(point))));
                let back = geo::MapCoords::map_coords(&area, |corner| plane.point(corner.into()).into());
                all.extend(back);
            }
            let hull = cells::hull(&sites.positions.iter().map(|&position| plane.point(position)).collect::<Vec<_>>(), 200.0).unsigned_area();
            let [sum, union] = [all.iter().map(Area::unsigned_area).sum::<f64>(), unary_union(&all).unsigned_area()];
            prop_assert!((sum / hull - 1.0).abs() < 1e-4 && (union / hull - 1.0).abs() < 1e-4, "{} {} {}", sum, union, hull);
        }
    }
}
