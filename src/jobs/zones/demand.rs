//! What a region asks of its zones: the load of each site, and a capacity, a count or depots.

use super::depots::Depot;
use super::plan::Demand;
use super::plane::Plane;
use super::settings::{MOST_ZONES, ZonesSettings};
use crate::error::{Error, Result};
use crate::spatial::survey::Survey;
use crate::text;

/// Loads are scaled so that their total has at most this many decimal digits, which an `f64` still holds
/// exactly.
const DIGITS: f64 = 14.0;

/// Each site's load as a whole number of units. The unit is so small that rounding to it does not show.
pub struct Loads {
    pub of_site: Vec<u64>,
    /// How many units make a weight of 1. It is a power of ten, so that weights such as 0.1 stay exact.
    scale: f64,
}

impl Loads {
    /// Adds up the weights of each site's deliveries.
    pub fn of(survey: &Survey) -> Self {
        let weights = || survey.selection.points.iter().map(|point| survey.selection.weight(point));
        let scale = 10f64.powf(DIGITS - weights().sum::<f64>().max(1.0).log10().ceil());
        let mut of_site = vec![0; survey.sites.positions.len()];
        for (weight, &site) in weights().zip(&survey.sites.of_point) {
            of_site[site as usize] += (weight * scale).round() as u64;
        }
        Self { of_site, scale }
    }

    #[cfg(test)]
    pub fn counting(sites: &crate::geo::Sites) -> Self {
        Self { of_site: sites.weights.iter().map(|&count| count.into()).collect(), scale: 1.0 }
    }

    /// Converts a capacity to units. One that is far above the total load never binds, so it is capped to
    /// keep sums of capacities from overflowing.
    pub fn units(&self, capacity: f64) -> u64 {
        (capacity * self.scale).round().min(10f64.powf(DIGITS + 1.0)) as u64
    }

    /// Converts units back to the scale of the user's weights.
    pub fn weight(&self, units: u64) -> f64 {
        units as f64 / self.scale
    }
}

/// Turns the settings and depots into a `Demand`. Fails if they contradict each other, or if no zones could
/// meet them.
pub fn demand(settings: &ZonesSettings, depots: &[Depot], loads: &Loads, plane: &Plane) -> Result<Demand> {
    let total: u64 = loads.of_site.iter().sum();
    let sites = loads.of_site.len();
    let fill = settings.fill;
    let too_many = |count: usize| {
        Error::usage(format!(
            "that is {}, and a region may have {}",
            text::plural(count, "zone"),
            text::count(MOST_ZONES)
        ))
        .hint("raise `capacity`, or divide the tenant into regions")
    };
    match (settings.capacity, settings.count) {
        _ if depots.len() > MOST_ZONES => Err(too_many(depots.len())),
        (_, Some(_)) if !depots.is_empty() => Err(Error::usage("each depot gets one zone, so `count` cannot be set").hint("take it out")),
        _ if !depots.is_empty() => {
            let capacities: Vec<_> = depots.iter().map(|depot| loads.units(depot.capacity)).collect();
            let capacity = capacities.iter().fold(0, |sum, &units| units.saturating_add(sum));
            let load = loads.weight(total);
            let room = loads.weight(capacity);
            if total > capacity {
                return Err(Error::failed(format!("the depots can hold {room}, and the load is {load}")).hint("raise their capacities, or add a depot"));
            }
            Ok(Demand::Depots(depots.iter().map(|depot| plane.point(depot.position)).zip(capacities).collect()))
        }
        (Some(capacity), None) => {
            let most = loads.units(capacity).max(1);
            let count = ((total as f64 / most as f64 / fill) as usize).min(sites);
            if count > MOST_ZONES {
                return Err(too_many(count));
            }
            Ok(Demand::Capacity { most, fill })
        }
        (None, Some(zones)) if zones > sites => {
            Err(Error::usage(format!("`count` asks for {zones} zones, and the region has only {}", text::plural(sites, "position")))
                .hint("deliveries at one position share a zone, so lower `count`, or set `capacity` instead"))
        }
        (None, Some(zones)) => Ok(Demand::Count { zones, fill }),
        (Some(_), Some(_)) => Err(Error::usage("both `capacity` and `count` are set").hint("keep one of them")),
        (None, None) => Err(Error::usage("nothing says how large a zone may be")
            .hint("add --set capacity=1000 or --set count=20, or set one under [jobs.zones]; or return depots from queries/zones/depots.cypher")),
    }
}
