//! The unfinished plan that the stages change, and the plane geometry that they share.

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
    /// For each site, the sites whose Voronoi cells touch its own, in order around it.
    pub touching: Vec<Vec<u32>>,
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
    /// The total load of `members`.
    pub load: u64,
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

impl DraftZone {
    pub fn new(limits: LoadLimits, centre: PlanePoint, is_fixed: bool) -> Self {
        Self { limits, centre, is_fixed, load: 0, members: Vec::new() }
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
        self.zones[zone].load += self.ground.loads[site as usize];
    }

    pub fn move_site(&mut self, site: u32, to: usize) {
        let from = self.zone_of(site);
        let place = self.places[site as usize];
        let zone = &mut self.zones[from];
        zone.members.swap_remove(place as usize);
        zone.load -= self.ground.loads[site as usize];
        if let Some(&shifted) = zone.members.get(place as usize) {
            self.places[shifted as usize] = place;
        }
        self.enter(site, to);
    }

    /// Moves each centre, except a depot, to the mean position of its zone's deliveries.
    pub fn recentre(&mut self) {
        let Ground { points, counts, .. } = self.ground;
        for zone in self.zones.iter_mut().filter(|zone| !zone.is_fixed) {
            let members =
                zone.members.iter().map(|&site| (points[site as usize], f64::from(counts[site as usize])));
            zone.centre = mean(members).unwrap_or(zone.centre);
        }
    }

    /// The sum of the distances from a zone's deliveries to its centre.
    pub fn ways(&self, zone: usize) -> f64 {
        let (DraftZone { members, centre, .. }, Ground { points, counts, .. }) =
            (&self.zones[zone], self.ground);
        members
            .iter()
            .map(|&site| f64::from(counts[site as usize]) * apart(points[site as usize], *centre))
            .sum()
    }

    /// The sites whose cells touch that of `site`.
    pub fn around(&self, site: u32) -> impl Iterator<Item = u32> + use<'a> {
        self.ground.touching[site as usize].iter().copied().filter(|&other| other != NOWHERE)
    }

    /// How much further a site is from the centre of `to` than from that of its own zone.
    pub fn detour(&self, site: u32, to: usize) -> f64 {
        let point = self.ground.points[site as usize];
        apart(point, self.zones[to].centre) - apart(point, self.zones[self.zone_of(site)].centre)
    }

    /// Whether the site's zone stays connected without it. That is certain if the zone's sites around it form
    /// one unbroken arc.
    pub fn can_spare(&self, site: u32) -> bool {
        let ring = &self.ground.touching[site as usize];
        let is_own = |at: usize| {
            ring[at % ring.len()] != NOWHERE && self.zone_of(ring[at % ring.len()]) == self.zone_of(site)
        };
        (0..ring.len()).filter(|&at| is_own(at) && !is_own(at + 1)).count() <= 1
    }

    /// Gives each empty zone half of the heaviest one that can be divided.
    pub fn fill_empty_zones(&mut self) {
        for empty in 0..self.zones.len() {
            if self.zones[empty].members.is_empty() && !self.zones[empty].is_fixed {
                let divisible = (0..self.zones.len()).filter(|&zone| self.zones[zone].members.len() > 1);
                if let Some(heaviest) = divisible.max_by_key(|&zone| self.zones[zone].load) {
                    self.halve(heaviest, empty);
                }
            }
        }
        self.recentre();
    }

    /// Moves about half of the load of `from`, taken from one end, into the empty zone `to`. `from` must have
    /// several sites.
    pub fn halve(&mut self, from: usize, to: usize) {
        let points = &self.ground.points;
        let mut members = self.zones[from].members.clone();
        let (axis, _) = widest_axis(members.iter().map(|&site| points[site as usize]));
        members
            .sort_by(|&a, &b| points[a as usize][axis].total_cmp(&points[b as usize][axis]).then(a.cmp(&b)));
        for (count, &site) in members[..members.len() - 1].iter().enumerate() {
            if count > 0 && self.zones[to].load + self.ground.loads[site as usize] >= self.zones[from].load {
                break;
            }
            self.move_site(site, to);
        }
    }
}
