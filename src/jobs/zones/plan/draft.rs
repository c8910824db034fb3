//! The unfinished plan that the stages change, and the plane geometry that they share.

use std::sync::Arc;

use super::kinds::Kinds;
use super::streets::{Reach, Streets};

/// A position on the region's plane: metres east and north of its origin.
pub type PlanePoint = [f64; 2];

/// Stands for the edge of the map in a list of [`Ground::touching`].
pub const NOWHERE: u32 = u32::MAX;

/// The sites to divide. Loads are whole numbers of some small unit, so that no sum of them is rounded.
pub struct Ground {
    /// Each site's position.
    pub points: Vec<PlanePoint>,
    /// Each site's load.
    pub loads: Vec<u64>,
    /// How many deliveries each site has. A site's distance to its centre counts once for each.
    pub counts: Vec<u32>,
    /// For each site, the sites that it touches. As the crow flies, their Voronoi cells do, and they are in order around it.
    pub touching: Vec<Vec<u32>>,
    pub measure: Measure,
    /// The several loads, if there are several. `loads` then only steers the search.
    pub kinds: Option<Kinds>,
    /// For each site, the zone that it must be in, numbered as the stored zones are.
    pub pins: Vec<Option<u32>>,
}

/// How the way from a zone to a site is measured.
pub enum Measure {
    /// As the crow flies, from a zone's centre.
    Straight,
    /// From a zone's depot, or from a junction near its centre.
    ByRoad(Streets),
}

/// The range of loads that a zone may have. `most` is a hard limit, and `least` only an aim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LoadLimits {
    pub least: u64,
    pub most: u64,
}

/// One zone of a plan in progress.
#[derive(Clone)]
pub struct DraftZone {
    pub limits: LoadLimits,
    pub centre: PlanePoint,
    /// Whether the centre is a depot, and so never moves.
    pub is_fixed: bool,
    /// The costs by road from the centre.
    pub reach: Option<Arc<Reach>>,
    /// The junction that was last tried as their start.
    pub middle: Option<u32>,
    /// The total load of `members`.
    pub load: u64,
    /// Their total of each kind, if there are several.
    pub totals: Vec<u64>,
    /// The zone's sites, in no particular order.
    pub members: Vec<u32>,
}

/// A plan in progress, in which every site has a zone but the limits may not hold yet. Move sites only with
/// `move_site`, which keeps the zones' members and loads in step.
#[derive(Clone)]
pub struct DraftPlan<'a> {
    pub ground: &'a Ground,
    pub zones: Vec<DraftZone>,
    /// Each site's index into `zones`.
    pub of_site: Vec<u32>,
    /// Each site's index in the `members` of its zone, so that it can be removed in constant time.
    places: Vec<u32>,
}

/// The squared distance between two points.
pub fn squared_distance(a: PlanePoint, b: PlanePoint) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

/// The distance between two points.
pub fn apart(a: PlanePoint, b: PlanePoint) -> f64 {
    squared_distance(a, b).sqrt()
}

/// The weighted mean of some points, if there are any.
pub fn mean(points: impl Iterator<Item = (PlanePoint, f64)>) -> Option<PlanePoint> {
    let add = |(sum, total): (PlanePoint, f64), (point, weight): (PlanePoint, f64)| {
        ([sum[0] + point[0] * weight, sum[1] + point[1] * weight], total + weight)
    };
    let (sum, total) = points.fold(([0.0; 2], 0.0), add);
    (total > 0.0).then(|| sum.map(|axis| axis / total))
}

/// The axis along which some points spread most, and the middle of their range on it.
pub fn widest_axis(points: impl Iterator<Item = PlanePoint> + Clone) -> (usize, f64) {
    let range = |axis: usize| {
        points
            .clone()
            .fold((f64::MAX, f64::MIN), |(low, high), point| (low.min(point[axis]), high.max(point[axis])))
    };
    let ranges = [range(0), range(1)];
    let axis = usize::from(ranges[1].1 - ranges[1].0 > ranges[0].1 - ranges[0].0);
    (axis, ranges[axis].0.midpoint(ranges[axis].1))
}

impl Ground {
    pub fn load(&self, sites: &[u32]) -> u64 {
        sites.iter().map(|&site| self.loads[site as usize]).sum()
    }

    pub fn deliveries(&self) -> f64 {
        self.counts.iter().map(|&count| f64::from(count)).sum()
    }
}

impl DraftZone {
    pub fn new(limits: LoadLimits, centre: PlanePoint, is_fixed: bool) -> Self {
        Self {
            limits,
            centre,
            is_fixed,
            reach: None,
            middle: None,
            load: 0,
            totals: Vec::new(),
            members: Vec::new(),
        }
    }

    /// How much more load the zone can take.
    pub fn room(&self) -> u64 {
        self.limits.most.saturating_sub(self.load)
    }

    /// How far the load is above the upper limit.
    pub fn excess(&self) -> u64 {
        self.load.saturating_sub(self.limits.most)
    }
}

impl<'a> DraftPlan<'a> {
    /// Puts each site into the zone that `of_site` names. `zones` must have no members yet.
    pub fn new(ground: &'a Ground, zones: Vec<DraftZone>, of_site: Vec<u32>) -> Self {
        let mut draft = Self { ground, zones, places: vec![0; of_site.len()], of_site };
        for site in 0..draft.of_site.len() as u32 {
            draft.enter(site, draft.zone_of(site));
        }
        draft.recentre();
        draft
    }

    pub fn zone_of(&self, site: u32) -> usize {
        self.of_site[site as usize] as usize
    }

    fn enter(&mut self, site: u32, zone: usize) {
        self.of_site[site as usize] = zone as u32;
        self.places[site as usize] = self.zones[zone].members.len() as u32;
        self.zones[zone].members.push(site);
        self.count(site, zone, u64::wrapping_add);
    }

    /// Adds a site's load to a zone's, or subtracts it.
    fn count(&mut self, site: u32, at: usize, apply: fn(u64, u64) -> u64) {
        let zone = &mut self.zones[at];
        zone.load = match &self.ground.kinds {
            None => apply(zone.load, self.ground.loads[site as usize]),
            Some(kinds) => {
                let loads = &kinds.loads[site as usize];
                zone.totals.resize(loads.len(), 0);
                zone.totals.iter_mut().zip(loads).for_each(|(total, &load)| *total = apply(*total, load));
                kinds.load(at, zone.totals.iter().copied())
            }
        };
    }

    /// What the load of the zone `to` would be with these sites too.
    pub fn load_with(&self, to: usize, sites: &[u32]) -> u64 {
        let zone = &self.zones[to];
        let Some(kinds) = &self.ground.kinds else { return zone.load + self.ground.load(sites) };
        let total = |kind: usize| {
            let added: u64 = sites.iter().map(|&site| kinds.loads[site as usize][kind]).sum();
            added + zone.totals.get(kind).unwrap_or(&0)
        };
        kinds.load(to, (0..kinds.loads[0].len()).map(total))
    }

    pub fn fits(&self, to: usize, sites: &[u32]) -> bool {
        self.load_with(to, sites) <= self.zones[to].limits.most
    }

    /// Whether a site may change its zone.
    pub fn is_free(&self, site: u32) -> bool {
        self.ground.pins[site as usize].is_none()
    }

    /// Whether `halve` can take a site from the zone.
    pub fn is_divisible(&self, zone: usize) -> bool {
        let members = &self.zones[zone].members;
        members.len() > 1 && members.iter().any(|&site| self.is_free(site))
    }

    pub fn move_site(&mut self, site: u32, to: usize) {
        let from = self.zone_of(site);
        let place = self.places[site as usize];
        let zone = &mut self.zones[from];
        zone.members.swap_remove(place as usize);
        if let Some(&shifted) = zone.members.get(place as usize) {
            self.places[shifted as usize] = place;
        }
        self.count(site, from, u64::wrapping_sub);
        self.enter(site, to);
    }

    /// The sum of the ways from a zone's centre to its deliveries.
    pub fn ways(&self, zone: usize) -> f64 {
        let of_site = |&site: &u32| f64::from(self.ground.counts[site as usize]) * self.way(site, zone);
        self.zones[zone].members.iter().map(of_site).sum()
    }

    /// The mean way from a centre to a delivery.
    pub fn mean_way(&self) -> f64 {
        (0..self.zones.len()).map(|zone| self.ways(zone)).sum::<f64>() / self.ground.deliveries()
    }

    /// The sites that touch `site`.
    pub fn around(&self, site: u32) -> impl Iterator<Item = u32> + use<'a> {
        self.ground.touching[site as usize].iter().copied().filter(|&other| other != NOWHERE)
    }

    /// How much further a site is from the centre of `to` than from that of its own zone.
    pub fn detour(&self, site: u32, to: usize) -> f64 {
        self.way(site, to) - self.way(site, self.zone_of(site))
    }

    /// Gives each empty zone half of the heaviest one that can be divided.
    pub fn fill_empty_zones(&mut self) {
        for empty in 0..self.zones.len() {
            if self.zones[empty].members.is_empty() && !self.zones[empty].is_fixed {
                let divisible = (0..self.zones.len()).filter(|&zone| self.is_divisible(zone));
                if let Some(heaviest) = divisible.max_by_key(|&zone| self.zones[zone].load) {
                    self.halve(heaviest, empty);
                }
            }
        }
        self.recentre();
    }

    /// Moves about half of the load of `from`, taken from one end, into the empty zone `to`. `from` must be
    /// divisible.
    pub fn halve(&mut self, from: usize, to: usize) {
        let points = &self.ground.points;
        let mut members = self.zones[from].members.clone();
        let (axis, _) = widest_axis(members.iter().map(|&site| points[site as usize]));
        members
            .sort_by(|&a, &b| points[a as usize][axis].total_cmp(&points[b as usize][axis]).then(a.cmp(&b)));
        members.retain(|&site| self.is_free(site));
        for (count, &site) in members.iter().enumerate() {
            let is_even = count > 0 && self.load_with(to, &[site]) >= self.zones[from].load;
            if is_even || self.zones[from].members.len() == 1 {
                break;
            }
            self.move_site(site, to);
        }
    }
}
