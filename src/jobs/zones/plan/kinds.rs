//! Several kinds of load at once, such as kilograms and stops. A zone is as full as its fullest kind, so one number still
//! says how full it is, and is above the zone's limit exactly if some kind is above its capacity.

/// The limit of a zone whose capacities are the mean ones.
const WHOLE: f64 = 1e9;
/// No load counts for more than this, so that sums cannot overflow.
const HEAVIEST: u128 = 1_000_000_000_000;

#[derive(Clone)]
pub struct Kinds {
    /// Each site's load of each kind.
    pub loads: Vec<Vec<u64>>,
    /// Each depot's capacity for each kind. Without depots there is one row, for all zones.
    capacities: Vec<Vec<u64>>,
    /// The limit that each row comes to.
    pub limits: Vec<u64>,
    mean_capacities: Vec<f64>,
}

impl Kinds {
    pub fn new(loads: Vec<Vec<u64>>, capacities: Vec<Vec<u64>>) -> Self {
        let mean = |kind: usize| {
            capacities.iter().map(|row| row[kind] as f64).sum::<f64>() / capacities.len() as f64
        };
        let mean_capacities: Vec<_> = (0..capacities[0].len()).map(|kind| mean(kind).max(1.0)).collect();
        let limit = |row: &Vec<u64>| {
            let shares = row.iter().zip(&mean_capacities).map(|(&own, mean)| own as f64 / mean);
            (WHOLE * shares.fold(f64::MAX, f64::min)).round().max(1.0) as u64
        };
        Self { limits: capacities.iter().map(limit).collect(), loads, capacities, mean_capacities }
    }

    /// How full a zone is that has these totals.
    pub fn load(&self, zone: usize, totals: impl Iterator<Item = u64>) -> u64 {
        let row = zone.min(self.limits.len() - 1);
        let scaled = |(total, &capacity): (u64, &u64)| match (total, capacity) {
            (0, _) => 0,
            (_, 0) => HEAVIEST,
            _ => (u128::from(total) * u128::from(self.limits[row])).div_ceil(capacity.into()).min(HEAVIEST),
        };
        totals.zip(&self.capacities[row]).map(scaled).max().unwrap_or(0) as u64
    }

    fn share(&self, loads: &[u64], kind: usize) -> f64 {
        loads[kind] as f64 / self.mean_capacities[kind]
    }

    /// A site's greatest load of any kind, for a zone of the mean capacities.
    pub fn bulk(&self, site: usize) -> u64 {
        let shares = (0..self.mean_capacities.len()).map(|kind| self.share(&self.loads[site], kind));
        (WHOLE * shares.fold(0.0, f64::max)).ceil().min(HEAVIEST as f64) as u64
    }

    /// One load for each site, to plan with: that of the kind which fills a zone first where the site lies. The sites are
    /// in the order of a Hilbert curve, so a run of them stands for a zone.
    pub fn binding(&self) -> Vec<u64> {
        let kinds = 0..self.mean_capacities.len();
        let (mut loads, mut run, mut shares) =
            (vec![0; self.loads.len()], Vec::new(), vec![0.0; kinds.len()]);
        for (site, own) in self.loads.iter().enumerate() {
            let alone = self.load(0, own.iter().copied());
            if self.limits.len() == 1 && alone > self.limits[0] {
                loads[site] = alone;
            } else {
                run.push(site);
                kinds.clone().for_each(|kind| shares[kind] += self.share(own, kind));
            }
            let fullest = kinds.clone().max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
            if shares[fullest] >= 1.0 || site + 1 == self.loads.len() {
                for site in run.drain(..) {
                    loads[site] =
                        (WHOLE * self.share(&self.loads[site], fullest)).min(HEAVIEST as f64) as u64;
                }
                shares.fill(0.0);
            }
        }
        loads
    }
}
