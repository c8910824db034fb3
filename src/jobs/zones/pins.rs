//! The deliveries that must be in a given zone, by the column `pinned` of select.cypher.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::demand::Loads;
use super::depots::Depot;
use super::settings::ZonesSettings;
use crate::error::{Error, Result};
use crate::results::ids;
use crate::run::Context;
use crate::spatial::survey::Survey;
use crate::text;

/// Returns each site's pin, as its depot's number or as the N of `REGION-N`. Fails for pins that no zones can keep.
pub fn read(
    context: &Context,
    survey: &Survey,
    settings: &ZonesSettings,
    depots: &[Depot],
    loads: &Loads,
) -> Result<Vec<Option<u32>>> {
    let Survey { selection, sites, past, .. } = survey;
    let prefix = ids::prefix(&context.target.region.name);
    let known: BTreeMap<&str, u32> = if depots.is_empty() {
        let stored = past.sizes.iter().flat_map(BTreeMap::keys);
        stored.filter_map(|id| Some((id.as_str(), ids::number(id, &prefix)? as u32))).collect()
    } else {
        depots.iter().map(|depot| depot.id.as_str()).zip(0..).collect()
    };
    let mut pins = vec![None; sites.positions.len()];
    let mut pinned: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (point, &site) in selection.points.iter().zip(&sites.of_point) {
        let Some(id) = selection.pin(point) else { continue };
        let wrong = |why: &str| {
            Error::usage(format!("the node with the key {} is pinned to `{id}`, {why}", selection.key(point)))
        };
        let Some(&number) = known.get(id.as_str()) else {
            let hint = if known.is_empty() {
                "draw the zones once without pins, and pin to their ids".into()
            } else {
                text::suggest(&id, known.keys().copied())
            };
            return Err(wrong("which is no zone of this region").hint(hint));
        };
        match pins[site as usize].replace(number) {
            None => pinned.entry(id).or_default().push(site as usize),
            Some(other) if other != number => {
                return Err(wrong("and another at its position to another zone")
                    .hint("deliveries at one position share a zone, so remove one of the pins"));
            }
            Some(_) => {}
        }
    }
    if let Some(count) = settings.count.filter(|&count| count < pinned.len()) {
        return Err(Error::usage(format!(
            "`count` is {count}, and deliveries are pinned to {} zones",
            pinned.len()
        ))
        .hint("raise `count`, or remove pins"));
    }
    for (id, sites) in pinned {
        let depot = depots.get(known[id.as_str()] as usize);
        let Some(capacity) = depot.map(|depot| &depot.capacity).or(settings.capacity.as_ref()) else {
            continue;
        };
        let pairs = loads.weights(sites.into_iter()).into_iter().zip(capacity.amounts());
        if let Some((kind, (load, most))) = pairs.into_iter().find_position(|(load, most)| load > most) {
            let unit = loads.unit(kind);
            return Err(Error::failed(format!(
                "the positions that are pinned to `{id}` have a load of {load}{unit}, and it can hold {most}"
            ))
            .hint("remove some pins, or raise the capacity"));
        }
    }
    Ok(pins)
}
