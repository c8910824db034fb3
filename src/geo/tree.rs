//! A k-d tree whose number of dimensions is known only at run time, as `features` need.

const LEAF: usize = 16;
const WORTH_A_THREAD: usize = 8_192;

/// Each range of `order` is halved at its middle, along its widest axis.
pub struct Tree {
    dimensions: usize,
    order: Vec<u32>,
    /// In that order.
    coordinates: Vec<f64>,
    /// The axis and value of the cut at each middle.
    cuts: Vec<(u8, f64)>,
}

/// The nearest points so far, by squared distance and then by number.
pub struct Nearest {
    pub found: Vec<(f64, u32)>,
    wanted: usize,
    reach: f64,
}

impl Nearest {
    pub fn new(wanted: usize) -> Self {
        Self { found: Vec::new(), wanted, reach: 0.0 }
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
        if let Some(last) = self.found.last().filter(|_| self.found.len() == self.wanted) {
            self.reach = last.0;
        }
    }
}

impl Tree {
    /// `coordinates` holds `dimensions` finite numbers for each point.
    pub fn new(coordinates: &[f64], dimensions: usize) -> Self {
        let mut order: Vec<u32> = (0..(coordinates.len() / dimensions) as u32).collect();
        let mut cuts = vec![(0, 0.0); order.len()];
        divide(coordinates, dimensions, &mut order, &mut cuts);
        let of_point = |&point: &u32| &coordinates[point as usize * dimensions..][..dimensions];
        Self { dimensions, coordinates: order.iter().flat_map(of_point).copied().collect(), order, cuts }
    }

    /// Fills `nearest` with the points that are at most `radius` from `centre`.
    pub fn search(&self, centre: &[f64], radius: f64, nearest: &mut Nearest) {
        nearest.found.clear();
        nearest.reach = radius * radius;
        self.visit(0, self.order.len(), centre, nearest);
    }

    fn visit(&self, start: usize, end: usize, centre: &[f64], nearest: &mut Nearest) {
        if end - start <= LEAF {
            let points = self.coordinates[start * self.dimensions..end * self.dimensions]
                .chunks_exact(self.dimensions);
            for (point, &number) in points.zip(&self.order[start..end]) {
                let square = match (point, centre) {
                    ([x, y], [a, b]) => (x - a) * (x - a) + (y - b) * (y - b),
                    _ => point.iter().zip(centre).map(|(x, a)| (x - a) * (x - a)).sum(),
                };
                if square <= nearest.reach {
                    nearest.offer((square, number));
                }
            }
            return;
        }
        let middle = start + (end - start) / 2;
        let (axis, value) = self.cuts[middle];
        let beyond = centre[usize::from(axis)] - value;
        let [near, far] =
            if beyond < 0.0 { [(start, middle), (middle, end)] } else { [(middle, end), (start, middle)] };
        self.visit(near.0, near.1, centre, nearest);
        if beyond * beyond <= nearest.reach {
            self.visit(far.0, far.1, centre, nearest);
        }
    }
}

fn divide(coordinates: &[f64], dimensions: usize, order: &mut [u32], cuts: &mut [(u8, f64)]) {
    let count = order.len();
    if count <= LEAF {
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
    cuts[count / 2] = (axis as u8, value(order[count / 2], axis));

    let ((lower, upper), (lower_cuts, upper_cuts)) =
        (order.split_at_mut(count / 2), cuts.split_at_mut(count / 2));
    let mut lower = || divide(coordinates, dimensions, lower, lower_cuts);
    let mut upper = || divide(coordinates, dimensions, upper, upper_cuts);
    if count > WORTH_A_THREAD {
        rayon::join(lower, upper);
    } else {
        lower();
        upper();
    }
}
