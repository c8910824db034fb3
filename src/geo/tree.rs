//! A k-d tree whose number of dimensions is chosen at run time, because each of a job's `features` adds one.

/// A range of at most this many points is scanned instead of being divided further.
const LEAF_SIZE: usize = 16;
/// The two halves of a range of more points than this are built in parallel.
const WORTH_A_THREAD: usize = 8_192;

/// A k-d tree stored in flat arrays. A node is a range of `order`, which is halved at its middle along the
/// axis on which its points spread widest.
pub struct Tree {
    dimensions: usize,
    /// The points' original indexes, in the tree's order.
    order: Vec<u32>,
    /// The points' coordinates, in the same order as `order`.
    coordinates: Vec<f64>,
    /// The cut of each range, stored at the index of the range's middle.
    cuts: Vec<Cut>,
}

/// The plane that halves a range of points: where the coordinate `axis` equals `value`.
#[derive(Clone, Copy, Default)]
struct Cut {
    axis: u8,
    value: f64,
}

/// Collects the result of a search. It can be reused for many searches, to save allocations.
pub struct Nearest {
    /// The squared distance and the index of the nearest points so far, sorted by distance and then by index.
    pub found: Vec<(f64, u32)>,
    wanted: usize,
    /// The squared distance beyond which a point can no longer be among the nearest.
    squared_reach: f64,
}

impl Nearest {
    /// Makes a collector that keeps the `wanted` nearest points.
    pub fn new(wanted: usize) -> Self {
        Self { found: Vec::new(), wanted, squared_reach: 0.0 }
    }

    fn offer(&mut self, candidate: (f64, u32)) {
        let mut at = self.found.len();
        self.found.push(candidate);
        while at > 0 && candidate < self.found[at - 1] {
            self.found[at] = self.found[at - 1];
            at -= 1;
        }
        self.found[at] = candidate;
        self.found.truncate(self.wanted);
        if self.found.len() == self.wanted
            && let Some(last) = self.found.last()
        {
            self.squared_reach = last.0;
        }
    }
}

impl Tree {
    /// Builds the tree. `coordinates` holds `dimensions` finite numbers for each point.
    pub fn new(coordinates: &[f64], dimensions: usize) -> Self {
        let mut order: Vec<u32> = (0..(coordinates.len() / dimensions) as u32).collect();
        let mut cuts = vec![Cut::default(); order.len()];
        divide(coordinates, dimensions, &mut order, &mut cuts);
        let of_point = |&point: &u32| &coordinates[point as usize * dimensions..][..dimensions];
        Self { dimensions, coordinates: order.iter().flat_map(of_point).copied().collect(), order, cuts }
    }

    /// Fills `nearest` with the nearest points that are at most `radius` from `centre`.
    pub fn search(&self, centre: &[f64], radius: f64, nearest: &mut Nearest) {
        nearest.found.clear();
        nearest.squared_reach = radius * radius;
        self.visit(0, self.order.len(), centre, nearest);
    }

    fn visit(&self, start: usize, end: usize, centre: &[f64], nearest: &mut Nearest) {
        if end - start <= LEAF_SIZE {
            let points = self.coordinates[start * self.dimensions..end * self.dimensions]
                .chunks_exact(self.dimensions);
            for (point, &number) in points.zip(&self.order[start..end]) {
                let square = match (point, centre) {
                    ([x, y], [a, b]) => (x - a) * (x - a) + (y - b) * (y - b),
                    _ => point.iter().zip(centre).map(|(x, a)| (x - a) * (x - a)).sum(),
                };
                if square <= nearest.squared_reach {
                    nearest.offer((square, number));
                }
            }
            return;
        }
        let middle = start + (end - start) / 2;
        let Cut { axis, value } = self.cuts[middle];
        let beyond = centre[usize::from(axis)] - value;
        let [near, far] =
            if beyond < 0.0 { [(start, middle), (middle, end)] } else { [(middle, end), (start, middle)] };
        self.visit(near.0, near.1, centre, nearest);
        if beyond * beyond <= nearest.squared_reach {
            self.visit(far.0, far.1, centre, nearest);
        }
    }
}

/// Arranges `order` as a tree, recursively, and records each range's cut.
fn divide(coordinates: &[f64], dimensions: usize, order: &mut [u32], cuts: &mut [Cut]) {
    let count = order.len();
    if count <= LEAF_SIZE {
        return;
    }
    let value = |point: u32, axis: usize| coordinates[point as usize * dimensions + axis];
    let width = |axis: usize| {
        let values = order.iter().map(|&point| value(point, axis));
        let (least, most) =
            values.fold((f64::MAX, f64::MIN), |(least, most), value| (least.min(value), most.max(value)));
        (most - least, axis)
    };
    let axis = (0..dimensions).map(width).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, axis)| axis);
    order.select_nth_unstable_by(count / 2, |&a, &b| value(a, axis).total_cmp(&value(b, axis)));
    cuts[count / 2] = Cut { axis: axis as u8, value: value(order[count / 2], axis) };

    let (lower, upper) = order.split_at_mut(count / 2);
    let (lower_cuts, upper_cuts) = cuts.split_at_mut(count / 2);
    let mut lower = || divide(coordinates, dimensions, lower, lower_cuts);
    let mut upper = || divide(coordinates, dimensions, upper, upper_cuts);
    if count > WORTH_A_THREAD {
        rayon::join(lower, upper);
    } else {
        lower();
        upper();
    }
}
