//! What a region asks of its zones: the load of each site, and a capacity, a count or depots.

use super::depots::Depot;
use super::plan::{Demand, Kinds};
use super::plane::Plane;
use super::settings::{Capacity, MOST_ZONES, ZonesSettings};
use crate::error::{Error, Result};
use crate::spatial::survey::Survey;
use crate::text;

/// Loads are scaled so that their total has at most this many decimal digits, which an `f64` still holds
/// exactly.
const DIGITS: f64 = 14.0;

/// Each site's loads as whole numbers of units. A unit is so small that rounding to it does not show.
pub struct Loads {
    /// The names of the kinds of load, if there are several.
    pub names: Vec<String>,
    /// For each kind, each site's load.
    of_kind: Vec<Vec<u64>>,
    /// For each kind, how many units make a weight of 1. It is a power of ten, so that weights such as 0.1 stay exact.
    scales: Vec<f64>,
}

/// What a plan is asked for, and the loads that it gets.
pub struct Asked {
    pub demand: Demand,
    /// Each site's one load.
    pub loads: Vec<u64>,
    pub kinds: Option<Kinds>,
}

impl Loads {
    /// Adds up the weights of each site's deliveries.
    pub fn of(survey: &Survey) -> Self {
        let Survey { selection, sites, .. } = survey;
        let add_up = |kind: usize| {
            let weights = || selection.points.iter().map(|point| selection.weights(point)[kind]);
            let scale = 10f64.powf(DIGITS - weights().sum::<f64>().max(1.0).log10().ceil());
            let mut of_site = vec![0; sites.positions.len()];
            for (weight, &site) in weights().zip(&sites.of_point) {
                of_site[site as usize] += (weight * scale).round() as u64;
            }
            (of_site, scale)
        };
        let (of_kind, scales) = (0..selection.kinds.len().max(1)).map(add_up).unzip();
        Self { names: selection.kinds.clone(), of_kind, scales }
    }

    #[cfg(test)]
    pub fn counting(sites: &crate::geo::Sites) -> Self {
        let counts = sites.weights.iter().map(|&count| count.into()).collect();
        Self { names: Vec::new(), of_kind: vec![counts], scales: vec![1.0] }
    }

    /// Converts capacities to units. One that is far above the total load never binds, so it is capped to
    /// keep sums of capacities from overflowing.
    fn units(&self, capacity: &Capacity) -> Vec<u64> {
        let convert =
            |(amount, scale): (f64, &f64)| (amount * scale).round().min(10f64.powf(DIGITS + 1.0)) as u64;
        capacity.amounts().into_iter().zip(&self.scales).map(convert).collect()
    }

    /// The total of each kind that these sites have, in the scale of the user's weights.
    pub fn weights(&self, sites: impl Iterator<Item = usize> + Clone) -> Vec<f64> {
        let total = |(loads, scale): (&Vec<u64>, &f64)| {
            sites.clone().map(|site| loads[site]).sum::<u64>() as f64 / scale
        };
        self.of_kind.iter().zip(&self.scales).map(total).collect()
    }

    /// Converts units of a single load back to the scale of the user's weights.
    pub fn weight(&self, units: u64) -> f64 {
        units as f64 / self.scales[0]
    }

    /// The name to put after an amount of this kind, with its space.
    pub fn unit(&self, kind: usize) -> String {
        self.names.get(kind).map_or(String::new(), |name| format!(" {name}"))
    }

    /// Comes to one load for each site, and one limit for each of these rows of capacities.
    fn under(&self, capacities: Vec<Vec<u64>>) -> (Vec<u64>, Vec<u64>, Option<Kinds>) {
        if let [single] = &self.of_kind[..] {
            return (single.clone(), capacities.concat(), None);
        }
        let of_site = |site: usize| self.of_kind.iter().map(|loads| loads[site]).collect();
        let kinds = Kinds::new((0..self.of_kind[0].len()).map(of_site).collect(), capacities);
        (kinds.binding(), kinds.limits.clone(), Some(kinds))
    }
}

/// Works out what the settings and depots ask for. Fails if they contradict each other, or if no zones could
/// meet them.
pub fn ask(settings: &ZonesSettings, depots: &[Depot], all: &Loads, plane: &Plane) -> Result<Asked> {
    let sites = all.of_kind[0].len();
    let fill = settings.fill;
    let too_many = |count: usize| {
        Error::usage(format!(
            "that is {}, and a region may have {}",
            text::plural(count, "zone"),
            text::count(MOST_ZONES)
        ))
        .hint("raise `capacity`, or divide the tenant into regions")
    };
    match (&settings.capacity, settings.count) {
        _ if depots.len() > MOST_ZONES => Err(too_many(depots.len())),
        (_, Some(_)) if !depots.is_empty() => Err(Error::usage("each depot gets one zone, so `count` cannot be set").hint("take it out")),
        _ if !depots.is_empty() => {
            let capacities: Vec<_> = depots.iter().map(|depot| all.units(&depot.capacity)).collect();
            for (kind, (loads, scale)) in all.of_kind.iter().zip(&all.scales).enumerate() {
                let capacity = capacities.iter().fold(0, |sum, row| row[kind].saturating_add(sum));
                let total: u64 = loads.iter().sum();
                if total > capacity {
                    let (room, load, unit) = (capacity as f64 / scale, total as f64 / scale, all.unit(kind));
                    return Err(Error::failed(format!("the depots can hold {room}{unit}, and the load is {load}")).hint("raise their capacities, or add a depot"));
                }
            }
            let (loads, limits, kinds) = all.under(capacities);
            let demand = Demand::Depots(depots.iter().map(|depot| plane.point(depot.position)).zip(limits).collect());
            Ok(Asked { demand, loads, kinds })
        }
        (Some(capacity), None) => {
            let (loads, limits, kinds) = all.under(vec![all.units(capacity).into_iter().map(|units| units.max(1)).collect()]);
            let count = ((loads.iter().sum::<u64>() as f64 / limits[0] as f64 / fill) as usize).min(sites);
            if count > MOST_ZONES {
                return Err(too_many(count));
            }
            Ok(Asked { demand: Demand::Capacity { most: limits[0], fill }, loads, kinds })
        }
        (None, Some(zones)) if zones > sites => {
            Err(Error::usage(format!("`count` asks for {zones} zones, and the region has only {}", text::plural(sites, "position")))
                .hint("deliveries at one position share a zone, so lower `count`, or set `capacity` instead"))
        }
        (None, Some(zones)) => Ok(Asked { demand: Demand::Count { zones, fill }, loads: all.of_kind[0].clone(), kinds: None }),
        (Some(_), Some(_)) => Err(Error::usage("both `capacity` and `count` are set").hint("keep one of them")),
        (None, None) => Err(Error::usage("nothing says how large a zone may be")
            .hint("add --set capacity=1000 or --set count=20, or set one under [jobs.zones]; or return depots from queries/zones/depots.cypher")),
    }
}
