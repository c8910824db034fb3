//! How many zones a plan has, and the limits of their loads.

use std::collections::BinaryHeap;

use super::draft::{DraftPlan, DraftZone, Ground, LoadLimits, PlanePoint};

/// What decides the number of zones and their limits. Loads are in the units of [`Ground`].
pub enum Demand {
    /// Use as many zones as it takes, none heavier than `most`. At first they are filled to the share `fill`.
    Capacity { most: u64, fill: f64 },
    /// Use this many zones, the lightest with at least `fill` of the load of the heaviest.
    Count { zones: usize, fill: f64 },
    /// Use one zone for each depot, given as its position and its capacity.
    Depots(Vec<(PlanePoint, u64)>),
}

/// The zones and limits that a `Demand` comes to, once the sites that are too heavy for any zone are set
/// aside.
pub struct Quota {
    pub too_heavy: Vec<u32>,
    /// The total load of the remaining sites.
    pub load: u64,
    /// How many sites remain.
    pub sites: usize,
    /// The zones of a first plan, with their limits and no members yet.
    pub zones: Vec<DraftZone>,
}

impl Quota {
    /// Sets the heaviest site aside for as long as it exceeds the limit, and computes the limits anew each
    /// time.
    pub fn of(ground: &Ground, demand: &Demand) -> Self {
        let mut heaviest = BinaryHeap::from_iter(ground.loads.iter().copied().zip(0u32..));
        let mut quota = Self {
            too_heavy: Vec::new(),
            load: ground.loads.iter().sum(),
            sites: ground.loads.len(),
            zones: Vec::new(),
        };
        loop {
            let (count, limits) = match *demand {
                Demand::Capacity { most, fill } => {
                    (wanted(quota.load, most, fill).min(quota.sites).max(1), LoadLimits { least: 0, most })
                }
                Demand::Count { zones, fill } => {
                    let count = zones - quota.too_heavy.len();
                    let mean = quota.load as f64 / count as f64;
                    (
                        count,
                        LoadLimits {
                            least: (mean * fill.sqrt()).ceil() as u64,
                            most: (mean / fill.sqrt()).ceil() as u64,
                        },
                    )
                }
                Demand::Depots(ref depots) => {
                    quota.zones.extend(
                        depots.iter().map(|&(centre, most)| {
                            DraftZone::new(LoadLimits { least: 0, most }, centre, true)
                        }),
                    );
                    return quota;
                }
            };
            let Some((load, site)) = heaviest.pop().filter(|(load, _)| *load > limits.most) else {
                quota.zones = vec![DraftZone::new(limits, [0.0; 2], false); count];
                return quota;
            };
            quota.too_heavy.push(site);
            quota.load -= load;
            quota.sites -= 1;
        }
    }

    /// Builds a draft of `zones`, followed by a zone of its own for each site that is too heavy.
    pub fn draft<'a>(
        &self,
        ground: &'a Ground,
        mut zones: Vec<DraftZone>,
        mut of_site: Vec<u32>,
    ) -> DraftPlan<'a> {
        for &site in &self.too_heavy {
            of_site[site as usize] = zones.len() as u32;
            let load = ground.loads[site as usize];
            zones.push(DraftZone::new(LoadLimits { least: load, most: load }, [0.0; 2], false));
        }
        DraftPlan::new(ground, zones, of_site)
    }

    /// Returns the zones with tighter limits, which lie only `share` of the way from an even load to the real
    /// limits.
    pub fn narrowed(&self, share: f64) -> Vec<DraftZone> {
        let capacity: f64 = self.zones.iter().map(|zone| zone.limits.most as f64).sum();
        let narrow = |zone: &DraftZone| {
            let LoadLimits { least, most } = zone.limits;
            let even = most as f64 * self.load as f64 / capacity.max(1.0);
            // However much room there is, no more than a tenth of the limit is in question.
            let even_enough = even.max(0.9 * most as f64);
            let most = ((even_enough + share * (most as f64 - even_enough)).ceil() as u64).min(most);
            let least = if least == 0 { 0 } else { (even - share * (even - least as f64)) as u64 };
            DraftZone { limits: LoadLimits { least, most }, ..zone.clone() }
        };
        self.zones.iter().map(narrow).collect()
    }
}

/// How many zones of capacity `most` it takes to hold `load`, if each is filled to the share `fill`.
pub fn wanted(load: u64, most: u64, fill: f64) -> usize {
    // Without the margin, rounding would turn a whole number of zones into one more.
    (load as f64 / most as f64 / fill - 1e-9).ceil() as usize
}
