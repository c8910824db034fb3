//! The two ways of measuring a plan. No other stage knows which one is in use.

use std::sync::Arc;

use rayon::prelude::*;

use super::draft::{DraftPlan, DraftZone, Measure, NOWHERE, apart, mean, squared_distance};
use super::streets::Reach;
use crate::geo::{Nearest, Tree};

/// All depots together keep their costs to about this many junctions, and any other centre to at least this many.
const KEPT_FOR_DEPOTS: usize = 4_000_000;
const KEPT_FOR_A_CENTRE: usize = 60;
/// Sites that hang on to their zone by a single one leave with it, if they are no more than this.
const LARGEST_POCKET: usize = 40;
/// A piece of a depot's zone joins its neighbour if it has less than this share of the load.
const SMALLEST_PIECE: f64 = 0.005;

impl DraftPlan<'_> {
    /// Moves each centre, except a depot, to the mean position of its zone's deliveries.
    pub fn recentre(&mut self) {
        let (ground, count) = (self.ground, self.zones.len());
        let point = |site: u32| ground.points[site as usize];
        self.zones.par_iter_mut().enumerate().for_each(|(at, zone): (usize, &mut DraftZone)| {
            if !zone.is_fixed {
                let members =
                    zone.members.iter().map(|&site| (point(site), f64::from(ground.counts[site as usize])));
                zone.centre = mean(members).unwrap_or(zone.centre);
            }
            let Measure::ByRoad(streets) = &ground.measure else { return };
            let search = |start: u32, fewest: usize| Arc::new(streets.reach(start, &zone.members, fewest));
            let covering = zone.reach.clone().filter(|reach| streets.covers(reach, &zone.members));
            if zone.is_fixed {
                zone.reach = covering.or_else(|| Some(search(streets.depots[at], KEPT_FOR_DEPOTS / count)));
                return;
            }
            let off_centre = |site: u32| squared_distance(point(site), zone.centre);
            let middle = zone
                .members
                .iter()
                .min_by(|&&a, &&b| off_centre(a).total_cmp(&off_centre(b)).then(a.cmp(&b)));
            let Some(middle) = middle.map(|&site| streets.junctions[site as usize]) else { return };
            if covering.is_some() && zone.middle == Some(middle) {
                return;
            }
            // The middle may lie in a cul-de-sac, so the ways start there only if that is better.
            let ways = |reach: &Reach| {
                let way = |site: u32| streets.cost(reach, site, || off_centre(site).sqrt());
                zone.members
                    .iter()
                    .map(|&site| f64::from(ground.counts[site as usize]) * way(site))
                    .sum::<f64>()
            };
            let reaches = covering.into_iter().chain([search(middle, KEPT_FOR_A_CENTRE)]);
            (zone.reach, zone.middle) = (reaches.min_by(|a, b| ways(a).total_cmp(&ways(b))), Some(middle));
        });
    }

    /// The way from a zone's centre to a site. By road it is estimated for a site far beyond the zone's own.
    pub fn way(&self, site: u32, zone: usize) -> f64 {
        let DraftZone { centre, reach, .. } = &self.zones[zone];
        let metres = || apart(self.ground.points[site as usize], *centre);
        match (&self.ground.measure, reach) {
            (Measure::Straight, _) => metres(),
            (Measure::ByRoad(streets), Some(reach)) => streets.cost(reach, site, metres),
            (Measure::ByRoad(streets), None) => metres() * streets.network.cost_of_a_metre,
        }
    }

    /// For each site, the zone whose centre is nearest, if any can be reached.
    pub fn nearest_zones(&self) -> Vec<Option<usize>> {
        if let Measure::ByRoad(streets) = &self.ground.measure {
            let centres = self
                .zones
                .iter()
                .enumerate()
                .filter_map(|(at, zone)| Some((at, zone.reach.as_ref()?.centre)));
            let (zones, starts): (Vec<_>, Vec<_>) = centres.unzip();
            let nearest = streets.network.nearest(&starts, false);
            return streets
                .junctions
                .iter()
                .map(|&junction| Some(zones[nearest[junction as usize]? as usize]))
                .collect();
        }
        let centres = Tree::new(&self.zones.iter().flat_map(|zone| zone.centre).collect::<Vec<_>>(), 2);
        let search = |nearest: &mut Nearest, point: &[f64; 2]| {
            centres.search(point, f64::INFINITY, nearest);
            nearest.found.first().map(|found| found.1 as usize)
        };
        self.ground.points.par_iter().map_init(|| Nearest::new(1), search).collect()
    }

    /// Whether a piece stays in its zone although it is not connected to the rest. The shortest ways from two depots often
    /// share a bridge or a main road, so that one depot's vans pass through the other's zone.
    pub fn may_lie_apart(&self, zone: usize, piece: &[u32]) -> bool {
        let DraftZone { is_fixed, load, reach, .. } = &self.zones[zone];
        *is_fixed && reach.is_some() && self.ground.load(piece) as f64 > SMALLEST_PIECE * *load as f64
    }

    /// The sites that must leave together with `site` so that its zone stays connected, itself first. Returns `None` if it
    /// may hold the zone together.
    pub fn leaving_with(&self, site: u32) -> Option<Vec<u32>> {
        let is_own =
            |other: u32| other != NOWHERE && other != site && self.zone_of(other) == self.zone_of(site);
        let touching = &self.ground.touching[site as usize];
        if let Measure::Straight = self.ground.measure {
            // The zone's sites around it must form one unbroken arc.
            let ends_an_arc =
                |&at: &usize| is_own(touching[at]) && !is_own(touching[(at + 1) % touching.len()]);
            return ((0..touching.len()).filter(ends_an_arc).count() <= 1).then(|| vec![site]);
        }
        // Streets branch, so many a site is the only way into a cul-de-sac.
        let (mut leaving, mut bulk) = (vec![site], Vec::new());
        for first in touching.iter().copied().filter(|&other| is_own(other)) {
            if leaving.contains(&first) || bulk.contains(&first) {
                continue;
            }
            let (mut found, mut next, mut meets_the_bulk) = (vec![first], 0, false);
            while next < found.len() && found.len() <= LARGEST_POCKET && !meets_the_bulk {
                for other in self.around(found[next]).filter(|&other| is_own(other)) {
                    meets_the_bulk |= bulk.contains(&other);
                    if !found.contains(&other) {
                        found.push(other);
                    }
                }
                next += 1;
            }
            let is_small =
                next == found.len() && 2 * found.len() < self.zones[self.zone_of(site)].members.len();
            if meets_the_bulk || bulk.is_empty() && !is_small {
                bulk.extend(found);
            } else if is_small {
                leaving.extend(found);
            } else {
                return None;
            }
        }
        Some(leaving)
    }
}
