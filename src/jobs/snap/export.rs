//! The stored links, as the rows that a run would give.

use std::collections::HashMap;

use super::settings::Onto;
use super::snapped;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::results::picture::Detail;
use crate::results::{Table, packed};
use crate::run::{Export, Exported};
use crate::store::{Among, NODES_A_QUERY, Stored};

pub async fn tables(export: &Export<'_>) -> Result<Exported> {
    if export.detail != Detail::Rows {
        return Err(Error::usage("the stored links have no map")
            .hint("draw one with `gdsrun run snap --dry-run --set resnap=all --map FILE`"));
    }
    let shape = &export.session.shapes().remove(0);
    let mut regions = Vec::new();
    for region in export.regions {
        let mut events = Vec::new();
        let mut add = |key: Value, link: Value, position| events.push((key, link, position));
        if export.past.is_none() {
            let take = |Stored { name, value, position, .. }| add(name, value.into(), position);
            export.session.partition(region).await?.read(shape, Among::Results, take).await?;
        } else {
            // The history has no positions, so each event gets the one that it has now.
            let (mut deltas, partition) = export.deltas(region).await?;
            let delta = deltas.remove(0);
            for items in delta.items.chunks(NODES_A_QUERY) {
                let keys: Vec<_> = items.iter().map(|item| delta.value(item.name)).collect();
                let mut positions = HashMap::new();
                let take = |found: Stored| positions.extend([(packed::pack(&found.name), found.position)]);
                partition.read(shape, Among::Keys(&keys), take).await?;
                for (item, key) in items.iter().zip(keys) {
                    add(
                        key,
                        delta.value(item.after),
                        positions.get(delta.bytes(item.name)).copied().flatten(),
                    );
                }
            }
        }
        regions.push((region.name.clone(), events));
    }
    let mut links = regions.iter().flat_map(|(_, events)| events).map(|(_, link, _)| link);
    let has_feet = links.any(|link| matches!(link, Value::List(parts) if parts.len() > 2));
    let to = if has_feet { Onto::Segment } else { Onto::Node };
    let mut exported = Exported::new();
    for (region, events) in regions {
        let mut table = Table::new(snapped::columns(to));
        events
            .into_iter()
            .for_each(|(key, link, position)| table.push(snapped::row(to, key, link, position)));
        exported.insert(region, table.into());
    }
    Ok(exported)
}
