//! The demo's made-up city, the same on every run. It is laid out in metres from its centre.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use geo::{Contains, Coord, Polygon};

/// The generated city. Positions are `[longitude, latitude]`.
pub struct City {
    /// Each delivery's position and its day, from 1 to `LAST_DAY`.
    pub deliveries: Vec<([f64; 2], u32)>,
    /// The positions of the road nodes along the streets. One neighbourhood has none.
    pub roads: Vec<[f64; 2]>,
    /// The segments between them, as their two indexes and their length in metres.
    pub segments: Vec<([usize; 2], f64)>,
    /// The two regions, west and east. Each has a name and a ring that is not closed.
    pub regions: Vec<(String, Vec<[f64; 2]>)>,
}

/// The last day with deliveries. The demo's first build sees only the days before it, so the second finds the
/// new pocket of demand that this day brings.
pub const LAST_DAY: u32 = 31;

/// A position as metres east and north of the city's centre.
type Metres = [f64; 2];

/// The city's centre. It lies at sea, on the Dogger Bank, so that no address is a real one.
const CENTRE: [f64; 2] = [2.3, 54.8];
const METRES_PER_DEGREE: f64 = 111_319.5;
const ROAD_STEP: f64 = 25.0;
const BLOCK: f64 = 75.0;
const SCATTERED: usize = 360;
/// Scattered deliveries keep this far from the rest, so that a 200 m radius leaves them out.
const CLEARANCE: f64 = 210.0;

struct Neighbourhood {
    centre: Metres,
    radii: [f64; 2],
    /// The rotation of the neighbourhood's long axis and of its streets, in radians.
    turn: f64,
    deliveries: usize,
}

const NEIGHBOURHOODS: [Neighbourhood; 10] = [
    Neighbourhood { centre: [-1250.0, 350.0], radii: [640.0, 500.0], turn: 0.35, deliveries: 2250 },
    Neighbourhood { centre: [-3100.0, 1500.0], radii: [400.0, 270.0], turn: 0.8, deliveries: 620 },
    Neighbourhood { centre: [-2750.0, -1950.0], radii: [460.0, 230.0], turn: -0.3, deliveries: 560 },
    Neighbourhood { centre: [-1050.0, -2100.0], radii: [240.0, 200.0], turn: 0.1, deliveries: 250 },
    Neighbourhood { centre: [-3600.0, 0.0], radii: [190.0, 140.0], turn: 1.3, deliveries: 140 },
    Neighbourhood { centre: [1450.0, -650.0], radii: [600.0, 430.0], turn: -0.5, deliveries: 1550 },
    Neighbourhood { centre: [1050.0, 2150.0], radii: [300.0, 180.0], turn: 0.2, deliveries: 270 },
    Neighbourhood { centre: [3400.0, -1650.0], radii: [250.0, 200.0], turn: 0.9, deliveries: 280 },
    Neighbourhood { centre: [2000.0, 1650.0], radii: [120.0, 100.0], turn: 0.0, deliveries: 80 },
    Neighbourhood { centre: [3100.0, 1600.0], radii: [380.0, 320.0], turn: -0.7, deliveries: 580 },
];
/// The index in `NEIGHBOURHOODS` of the one that has no roads.
const WITHOUT_ROADS: usize = 9;
/// A small neighbourhood that has deliveries on the last day only.
const POCKET: Neighbourhood =
    Neighbourhood { centre: [-1750.0, -2100.0], radii: [50.0, 45.0], turn: 0.4, deliveries: 90 };

/// Streets with houses on both sides. Each is a cubic Bézier curve and its number of deliveries.
const RIBBONS: [([Metres; 4], usize); 6] = [
    ([[-2300.0, 2300.0], [-1700.0, 1400.0], [-1100.0, 2400.0], [-350.0, 1600.0]], 850),
    ([[-2450.0, 750.0], [-3100.0, 200.0], [-2200.0, -500.0], [-3200.0, -1100.0]], 800),
    ([[-2000.0, -1300.0], [-1500.0, -500.0], [-1100.0, -1700.0], [-600.0, -850.0]], 680),
    ([[750.0, 500.0], [1500.0, 1600.0], [2300.0, 100.0], [3550.0, 650.0]], 1250),
    ([[400.0, -1800.0], [1100.0, -2700.0], [1800.0, -1400.0], [2600.0, -2200.0]], 950),
    ([[2650.0, -900.0], [3000.0, -100.0], [3400.0, -1100.0], [3850.0, -250.0]], 520),
];

/// Roads without houses, which join the rest.
const THROUGH_ROADS: [[Metres; 4]; 9] = [
    [[-3600.0, 0.0], [-2800.0, -100.0], [-2000.0, 100.0], [-1250.0, 350.0]],
    [[-1250.0, 350.0], [-400.0, 600.0], [300.0, 0.0], [750.0, 500.0]],
    [[-2450.0, 750.0], [-3400.0, 1400.0], [-3200.0, 1900.0], [-2300.0, 2300.0]],
    [[-3200.0, -1100.0], [-3300.0, -2200.0], [-2400.0, -2200.0], [-2000.0, -1300.0]],
    [[-600.0, -850.0], [200.0, -300.0], [1500.0, -600.0], [2650.0, -900.0]],
    [[-2750.0, -1950.0], [-1700.0, -2300.0], [-400.0, -2100.0], [400.0, -1800.0]],
    [[2600.0, -2200.0], [3300.0, -2100.0], [3700.0, -1400.0], [3850.0, -250.0]],
    [[-350.0, 1600.0], [400.0, 1900.0], [1300.0, 2600.0], [2000.0, 1650.0]],
    [[2000.0, 1650.0], [2100.0, 900.0], [1700.0, 100.0], [1450.0, -650.0]],
];

/// A river parts the first neighbourhood between two rows of its streets. In that neighbourhood's own axes, this is how far
/// north its southern bank lies, how wide it is, and where its two bridges are.
const RIVER_BANK: f64 = 112.5;
const RIVER_WIDTH: f64 = 100.0;
const BRIDGES: [f64; 2] = [-525.0, 450.0];

/// Deliveries that lie outside both regions.
const OUT_OF_TOWN: [Metres; 6] = [
    [-4300.0, 2500.0],
    [-4100.0, -2650.0],
    [-2400.0, 3150.0],
    [4250.0, 2550.0],
    [4650.0, -900.0],
    [2900.0, -3050.0],
];

pub fn generate() -> City {
    let mut rng = Rng::with_seed(7);
    let sides = [("Westside", side_of_town(-1.0)), ("Eastside", side_of_town(1.0))];
    let mut deliveries = features(&mut rng).concat();
    let pocket = deliver(&mut rng, POCKET.deliveries, |rng| POCKET.address(rng));
    deliveries.extend(scatter(
        &mut rng,
        &[&deliveries[..], &pocket].concat(),
        &sides.each_ref().map(|(_, ring)| polygon(ring)),
    ));
    deliveries.extend(OUT_OF_TOWN);
    rng.shuffle(&mut deliveries);
    let roads = roads();
    City {
        segments: segments(&roads),
        deliveries: (degrees(&deliveries).into_iter().zip((1..=LAST_DAY).cycle()))
            .chain(degrees(&pocket).into_iter().map(|position| (position, LAST_DAY)))
            .collect(),
        roads: degrees(&roads),
        regions: sides.iter().map(|(name, ring)| (name.to_string(), degrees(ring))).collect(),
    }
}

/// Generates one list of deliveries for each neighbourhood, and then one for each ribbon.
fn features(rng: &mut Rng) -> Vec<Vec<Metres>> {
    let mut features = Vec::new();
    for area in &NEIGHBOURHOODS {
        features.push(deliver(rng, area.deliveries, |rng| area.address(rng)));
    }
    for (curve, count) in &RIBBONS {
        let metres = along(curve, 1.0);
        features.push(deliver(rng, *count, |rng| {
            metres[rng.usize(..metres.len())].map(|axis| axis + 10.0 * signed(rng))
        }));
    }
    features
}

/// Generates `count` deliveries. Most addresses get one, some get a few, and the odd block of flats gets
/// dozens.
fn deliver(rng: &mut Rng, count: usize, address: impl Fn(&mut Rng) -> Metres) -> Vec<Metres> {
    let mut deliveries = Vec::new();
    while deliveries.len() < count {
        let repeats = match rng.u32(..1000) {
            0..2 => rng.usize(24..60),
            2..130 => rng.usize(2..5),
            _ => 1,
        };
        deliveries.extend(std::iter::repeat_n(address(rng), repeats));
    }
    deliveries.truncate(count);
    deliveries
}

impl Neighbourhood {
    /// Picks a random address near a street. Addresses are denser towards the neighbourhood's middle.
    fn address(&self, rng: &mut Rng) -> Metres {
        loop {
            let mut local = self.radii.map(|radius| 1.2 * radius * signed(rng));
            let axis = rng.usize(..2);
            local[axis] = (local[axis] / BLOCK).round() * BLOCK + 16.0 * signed(rng);
            let reach = self.reach(local);
            if reach < 1.0 && rng.f64() > 0.75 * reach * reach {
                return self.place_dry(local);
            }
        }
    }

    /// Returns how far out a local position lies: 0 at the centre and 1 on the edge, which is an ellipse with
    /// bulges.
    fn reach(&self, [x, y]: Metres) -> f64 {
        let (x, y) = (x / self.radii[0], y / self.radii[1]);
        let angle = y.atan2(x) + 5.0 * self.turn;
        x.hypot(y) / (1.0 + 0.11 * (3.0 * angle).sin() + 0.06 * (5.0 * angle).cos())
    }

    /// Converts a position from the neighbourhood's own axes to the city's.
    fn place(&self, [x, y]: Metres) -> Metres {
        let (sin, cos) = self.turn.sin_cos();
        [self.centre[0] + x * cos - y * sin, self.centre[1] + x * sin + y * cos]
    }

    /// Like `place`, but moves what lies north of the river aside for it.
    fn place_dry(&self, [x, y]: Metres) -> Metres {
        let is_on_the_north_bank = self.centre == NEIGHBOURHOODS[0].centre && y > RIVER_BANK;
        self.place([x, if is_on_the_north_bank { y + RIVER_WIDTH } else { y }])
    }

    fn streets(&self) -> impl Iterator<Item = Metres> {
        let steps = (1.2 * self.radii[0] / ROAD_STEP) as i32;
        let per_block = (BLOCK / ROAD_STEP) as i32;
        (-steps..=steps)
            .flat_map(move |x| (-steps..=steps).map(move |y| [x, y]))
            .filter(move |node| node.iter().any(|axis| axis % per_block == 0))
            .map(|node| node.map(|axis| f64::from(axis) * ROAD_STEP))
            .filter(|local| self.reach(*local) < 1.03)
            .map(|local| self.place_dry(local))
    }
}

fn roads() -> Vec<Metres> {
    let curves = RIBBONS.iter().map(|(curve, _)| curve).chain(&THROUGH_ROADS);
    let served = NEIGHBOURHOODS.iter().enumerate().filter(|(at, _)| *at != WITHOUT_ROADS);
    let spans =
        (0..(RIVER_WIDTH / ROAD_STEP) as u32).map(|step| RIVER_BANK + ROAD_STEP * (f64::from(step) + 0.5));
    let bridges = spans.flat_map(|y| BRIDGES.map(|x| NEIGHBOURHOODS[0].place([x, y])));
    let mut nodes: Vec<Metres> = curves
        .flat_map(|curve| along(curve, ROAD_STEP).into_iter().chain([curve[3]]))
        .chain(served.flat_map(|(_, area)| area.streets()))
        .chain(bridges)
        .collect();
    // Roads that meet share the node at their junction.
    nodes.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    nodes.dedup();
    nodes
}

/// Joins the road nodes that are a step apart or less. They must be sorted from west to east.
fn segments(nodes: &[Metres]) -> Vec<([usize; 2], f64)> {
    let longest = ROAD_STEP + 1.0;
    let pairs = (0..nodes.len()).flat_map(|from| {
        (from + 1..nodes.len())
            .take_while(move |&to| nodes[to][0] - nodes[from][0] < longest)
            .map(move |to| [from, to])
    });
    let measured = pairs.map(|ends| (ends, distance(nodes[ends[0]], nodes[ends[1]])));
    measured.filter(|&(_, metres)| metres < longest).collect()
}

/// Returns points about `step` metres apart on a cubic Bézier curve.
fn along(curve: &[Metres; 4], step: f64) -> Vec<Metres> {
    const SAMPLES: u32 = 10_000;
    let mut points = vec![curve[0]];
    for sample in 1..=SAMPLES {
        let done = f64::from(sample) / f64::from(SAMPLES);
        let left = 1.0 - done;
        let weights = [left.powi(3), 3.0 * left * left * done, 3.0 * left * done * done, done.powi(3)];
        let point = [0, 1].map(|axis| curve.iter().zip(weights).map(|(at, weight)| at[axis] * weight).sum());
        if distance(point, points[points.len() - 1]) >= step {
            points.push(point);
        }
    }
    points
}

/// Generates lone deliveries inside the regions, clear of those in `built`.
fn scatter(rng: &mut Rng, built: &[Metres], sides: &[Polygon]) -> Vec<Metres> {
    std::iter::repeat_with(|| [4300.0 * signed(rng), 2900.0 * signed(rng)])
        .filter(|&point| sides.iter().any(|side| side.contains(&Coord::from(point))))
        .filter(|&point| built.iter().all(|&other| distance(point, other) > CLEARANCE))
        .take(SCATTERED)
        .collect()
}

/// Returns the outline of one region, which runs up the border between the two and then round the city limits. `side` is -1 for
/// the west and 1 for the east.
fn side_of_town(side: f64) -> Vec<Metres> {
    let border = (-56..=56).map(|step| {
        let y = f64::from(step) * 50.0;
        [280.0 * (y / 850.0).sin() + 90.0 * (y / 330.0).cos() + 55.0 * side, y]
    });
    let limits = (1..40).map(|step| {
        let angle = PI * f64::from(step) / 40.0;
        let squared = |value: f64| value.signum() * value.abs().powf(0.6);
        let bulge = 1.0 + 0.02 * (angle * 7.0 + side).sin() + 0.012 * (angle * TAU * 2.0).cos();
        [side * 4200.0 * bulge * squared(angle.sin()), 2800.0 * bulge * squared(angle.cos())]
    });
    border.chain(limits).collect()
}

fn polygon(ring: &[Metres]) -> Polygon {
    Polygon::new(ring.to_vec().into(), Vec::new())
}

/// Returns a random number between -1 and 1.
fn signed(rng: &mut Rng) -> f64 {
    2.0 * rng.f64() - 1.0
}

fn distance(a: Metres, b: Metres) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// Converts positions to degrees, rounded to six decimals as a geocoder gives them.
fn degrees(points: &[Metres]) -> Vec<[f64; 2]> {
    let scale = [METRES_PER_DEGREE * CENTRE[1].to_radians().cos(), METRES_PER_DEGREE];
    let convert =
        |point: &Metres| [0, 1].map(|axis| ((CENTRE[axis] + point[axis] / scale[axis]) * 1e6).round() / 1e6);
    points.iter().map(convert).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use geo::{Intersects, Validation};

    use super::*;

    fn gap(from: Metres, to: &[Metres]) -> f64 {
        to.iter().map(|&other| distance(from, other)).fold(f64::INFINITY, f64::min)
    }

    #[test]
    fn is_the_same_every_time_and_repeats_addresses() {
        let city = generate();
        assert_eq!(city.deliveries, generate().deliveries);
        assert!((11_500..12_500).contains(&city.deliveries.len()));
        let mut addresses = HashMap::new();
        for (delivery, _) in &city.deliveries {
            *addresses.entry(delivery.map(f64::to_bits)).or_insert(0) += 1;
        }
        assert!(addresses.values().filter(|&&count| count >= 24).count() >= 5);
        assert!(addresses.len() > city.deliveries.len() / 2);
    }

    #[test]
    fn regions_are_apart_and_hold_all_but_a_handful() {
        let city = generate();
        let [west, east] = [0, 1].map(|at| polygon(&city.regions[at].1));
        assert!(west.is_valid() && east.is_valid() && !west.intersects(&east));
        let inside = |side: &Polygon| {
            city.deliveries.iter().filter(|(at, _)| side.contains(&Coord::from(*at))).count()
        };
        let (west, east) = (inside(&west), inside(&east));
        assert!(west > 5000 && east > 5000);
        assert_eq!(city.deliveries.len() - west - east, OUT_OF_TOWN.len());
    }

    #[test]
    fn features_lie_400_metres_apart() {
        let features = features(&mut Rng::with_seed(7));
        for (at, feature) in features.iter().enumerate() {
            let later = features[at + 1..].concat();
            for &point in feature {
                assert!(gap(point, &later) >= 400.0, "feature {at} at {point:?}");
            }
        }
    }

    #[test]
    fn two_bridges_cross_the_river() {
        let roads = roads();
        let line = |ends: [Metres; 2]| geo::Line::new(ends[0], ends[1]);
        let river =
            line([-900.0, 900.0].map(|x| NEIGHBOURHOODS[0].place([x, RIVER_BANK + RIVER_WIDTH / 2.0])));
        let crossing = segments(&roads)
            .into_iter()
            .filter(|(ends, _)| line(ends.map(|end| roads[end])).intersects(&river));
        assert_eq!(crossing.count(), 2);
    }

    #[test]
    fn roads_reach_every_feature_but_one() {
        let roads = roads();
        for (at, feature) in features(&mut Rng::with_seed(7)).iter().enumerate() {
            let mut gaps = feature.iter().step_by(5).map(|&point| gap(point, &roads));
            assert!(
                gaps.all(|gap| if at == WITHOUT_ROADS { gap > 400.0 } else { gap < 60.0 }),
                "feature {at}"
            );
        }
    }
}
