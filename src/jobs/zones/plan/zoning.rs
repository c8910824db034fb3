//! Sites divided into zones, as the stages of a plan change them.

/// East and north, in metres.
pub type Point = [f64; 2];

/// Among the sites that touch one, this stands for the edge of the map.
pub const NOWHERE: u32 = u32::MAX;

/// The sites to divide. Loads are whole numbers of some small unit, so that no sum of them is rounded.
pub struct Ground {
    pub points: Vec<Point>,
    pub loads: Vec<u64>,
    /// How many deliveries each site has. Distances count once for each.
    pub counts: Vec<u32>,
    /// For each site, those whose Voronoi cells touch its own, in order around it.
    pub touching: Vec<Vec<u32>>,
}

/// The loads that a zone may have. `most` is a promise, and `least` an aim.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub least: u64,
    pub most: u64,
}

#[derive(Clone)]
pub struct Zone {
    pub limits: Limits,
    pub centre: Point,
    /// Its centre is a depot, and stays where it is.
    pub is_fixed: bool,
    pub load: u64,
    pub members: Vec<u32>,
}

pub struct Zoning<'a> {
    pub ground: &'a Ground,
    pub zones: Vec<Zone>,
    pub of_site: Vec<u32>,
    /// Each site's place among the members of its zone.
    places: Vec<u32>,
}

pub fn square(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

pub fn apart(a: Point, b: Point) -> f64 {
    square(a, b).sqrt()
}

/// The weighted mean of some points, if there are any.
pub fn mean(points: impl Iterator<Item = (Point, f64)>) -> Option<Point> {
    let add = |(sum, total): (Point, f64), (point, weight): (Point, f64)| {
        ([sum[0] + point[0] * weight, sum[1] + point[1] * weight], total + weight)
    };
    let (sum, total) = points.fold(([0.0; 2], 0.0), add);
    (total > 0.0).then(|| sum.map(|axis| axis / total))
}

/// The axis along which some points spread most, and the middle of their range on it.
pub fn widest_axis(points: impl Iterator<Item = Point> + Clone) -> (usize, f64) {
    let range = |axis: usize| {
        points
            .clone()
            .fold((f64::MAX, f64::MIN), |(low, high), point| (low.min(point[axis]), high.max(point[axis])))
    };
    let ranges = [range(0), range(1)];
    let axis = usize::from(ranges[1].1 - ranges[1].0 > ranges[0].1 - ranges[0].0);
    (axis, ranges[axis].0.midpoint(ranges[axis].1))
}

impl Zone {
    pub fn new(limits: Limits, centre: Point, is_fixed: bool) -> Self {
        Self { limits, centre, is_fixed, load: 0, members: Vec::new() }
    }

    pub fn room(&self) -> u64 {
        self.limits.most.saturating_sub(self.load)
    }

    pub fn excess(&self) -> u64 {
        self.load.saturating_sub(self.limits.most)
    }
}

impl<'a> Zoning<'a> {
    /// `zones` have no members yet.
    pub fn new(ground: &'a Ground, zones: Vec<Zone>, of_site: Vec<u32>) -> Self {
        let mut zoning = Self { ground, zones, places: vec![0; of_site.len()], of_site };
        (0..zoning.of_site.len() as u32).for_each(|site| zoning.enter(site, zoning.zone_of(site)));
        zoning.recentre();
        zoning
    }

    pub fn zone_of(&self, site: u32) -> usize {
        self.of_site[site as usize] as usize
    }

    fn enter(&mut self, site: u32, zone: usize) {
        (self.of_site[site as usize], self.places[site as usize]) =
            (zone as u32, self.zones[zone].members.len() as u32);
        self.zones[zone].members.push(site);
        self.zones[zone].load += self.ground.loads[site as usize];
    }

    pub fn move_site(&mut self, site: u32, to: usize) {
        let (from, place) = (self.zone_of(site), self.places[site as usize]);
        let zone = &mut self.zones[from];
        zone.members.swap_remove(place as usize);
        zone.load -= self.ground.loads[site as usize];
        if let Some(&shifted) = zone.members.get(place as usize) {
            self.places[shifted as usize] = place;
        }
        self.enter(site, to);
    }

    pub fn recentre(&mut self) {
        let Ground { points, counts, .. } = self.ground;
        for zone in self.zones.iter_mut().filter(|zone| !zone.is_fixed) {
            let members =
                zone.members.iter().map(|&site| (points[site as usize], f64::from(counts[site as usize])));
            zone.centre = mean(members).unwrap_or(zone.centre);
        }
    }

    /// The sites that touch one.
    pub fn around(&self, site: u32) -> impl Iterator<Item = u32> + use<'a> {
        self.ground.touching[site as usize].iter().copied().filter(|&other| other != NOWHERE)
    }

    /// How much further a site is from the centre of `to` than from that of its own zone.
    pub fn detour(&self, site: u32, to: usize) -> f64 {
        let point = self.ground.points[site as usize];
        apart(point, self.zones[to].centre) - apart(point, self.zones[self.zone_of(site)].centre)
    }

    /// Whether its zone hangs together without it: the zone's sites around it form one unbroken arc.
    pub fn can_spare(&self, site: u32) -> bool {
        let ring = &self.ground.touching[site as usize];
        let is_own = |at: usize| {
            ring[at % ring.len()] != NOWHERE && self.zone_of(ring[at % ring.len()]) == self.zone_of(site)
        };
        (0..ring.len()).filter(|&at| is_own(at) && !is_own(at + 1)).count() <= 1
    }

    /// Moves one end of a zone of several sites, about half of its load, into the empty zone `to`.
    pub fn halve(&mut self, from: usize, to: usize) {
        let (points, mut members) = (&self.ground.points, self.zones[from].members.clone());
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
