//! Deleting a group's node takes with it whatever users have added to it. This keeps that, and puts it back.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;

use crate::coordination::Batch;
use crate::cypher::{Parameters, Value};
use crate::db::Row;
use crate::db::indexes::Index;
use crate::error::Result;
use crate::history::{Belongings, Link};
use crate::results::{ChangeSet, Shape};
use crate::store::Partition;
use crate::text;

/// Returns a warning for each type of relationship that would be deleted with the nodes of groups.
pub async fn warnings(partition: &Partition, set: &ChangeSet) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for delta in set.deltas.iter().filter(|delta| delta.shape.is_groups()) {
        let gone = delta.changes().filter(|item| item.after.is_none());
        let gone: Vec<_> = gone.map(|item| delta.value(item.name)).collect();
        if gone.is_empty() {
            continue;
        }
        let asking = partition.query("publish/attached", &delta.shape, json!({}))?.with_list("ids", gone);
        for row in partition.db.read(&asking).await? {
            let name: String = row.get("type")?;
            let mut ids: Vec<String> = row.get("ids")?;
            ids.sort_unstable();
            warnings.push(format!(
                "deleting the `{}` of {} also deletes {} of yours, until the group comes back or is restored",
                delta.shape.nodes.label,
                text::listed(&ids),
                text::plural(row.get::<u64>("relationships")?, &format!("`{name}` relationship"))
            ));
        }
    }
    Ok(warnings)
}

/// Stores the belongings of the groups with these `ids`, in the transaction that is about to delete them.
pub(super) async fn keep(
    batch: &mut Batch<'_>,
    partition: &Partition,
    shape: &Shape,
    ids: &Value,
) -> Result<()> {
    let mut own = shape.properties();
    own.extend(["id", "region"].into_iter().chain(partition.tenant_property()).map(String::from));
    let asking = partition.query("publish/belongings", shape, json!({}))?;
    let asking = asking.with("ids", ids).with("label", &shape.nodes.label).with_list("own", own);
    let rows = batch.run(&asking).await?.rows;
    if rows.is_empty() {
        return Ok(());
    }
    let indexes = partition.db.indexes().await?;
    let of_group = |row: &Row| {
        let pairs = row.value("properties")?.into_items().into_iter().map(Value::into_items);
        let links = row.value("relationships")?.into_items().into_iter();
        Ok(Belongings {
            label: shape.nodes.label.clone(),
            id: row.get("id")?,
            labels: row.get("labels")?,
            properties: pairs
                .filter_map(|pair| Some((pair.first()?.plain(), pair.get(1)?.clone())))
                .collect(),
            links: links.filter_map(|found| link(found, &indexes, partition)).collect(),
        })
    };
    let all: Vec<_> = rows.iter().map(of_group).collect::<Result<_>>()?;
    batch.run(&Belongings::storing(&all, &partition.region_key, true)).await.map(drop)
}

/// Takes one relationship of belongings.cypher. Node ids are reused, so its other end is known by properties: those of
/// a uniqueness constraint, or else its key or `id`, or else all of them.
fn link(found: Value, indexes: &[Index], partition: &Partition) -> Option<Link> {
    use Value::{Boolean, Integer, List, Map, Text};
    let [
        Integer(id),
        Text(name),
        Boolean(is_outgoing),
        Map(properties),
        Integer(other),
        List(labels),
        Map(mut identity),
    ] = <[Value; 7]>::try_from(found.into_items()).ok()?
    else {
        return None;
    };
    let labels: Vec<_> = labels.iter().map(Value::plain).collect();
    let unique = indexes.iter().filter(|index| index.unique && labels.contains(&index.label));
    let usual =
        [partition.target.tenant.schema.key.as_str(), "id"].map(|key| (labels.first(), vec![key.to_owned()]));
    let mut candidates = unique.map(|index| (Some(&index.label), index.properties.clone())).chain(usual);
    let mut label = labels.first();
    if let Some((keyed, names)) =
        candidates.find(|(_, names)| names.iter().all(|name| identity.contains_key(name)))
    {
        identity.retain(|name, _| names.contains(name) || partition.tenant_property() == Some(name));
        label = keyed;
    }
    Some(Link { id, name, is_outgoing, properties, other, label: label.cloned(), identity })
}

/// Gives each group of a change set what it had when it was deleted. Returns how many relationships have lost their
/// other end.
pub(super) async fn put_back(batch: &mut Batch<'_>, partition: &Partition, set: &ChangeSet) -> Result<u64> {
    let mut lost = 0;
    let mut seen = HashSet::new();
    for delta in set.deltas.iter().filter(|delta| delta.shape.is_groups()) {
        let present = delta.items.iter().filter(|item| item.after.is_some());
        let present: HashSet<_> = present.map(|item| delta.value(item.name).plain()).collect();
        let mut all = Belongings::read(&partition.db, &partition.region_key).await?;
        all.retain(|group| group.label == delta.shape.nodes.label && present.contains(&group.id));

        // One statement makes the relationships that are alike in all that its text depends on.
        let mut kinds: BTreeMap<_, Vec<Value>> = BTreeMap::new();
        for group in &all {
            if !group.labels.is_empty() || !group.properties.is_empty() {
                let adding = partition.query(
                    "publish/put_back_node",
                    &delta.shape,
                    json!({ "labels": group.labels }),
                )?;
                batch
                    .run(
                        &adding
                            .with("id", &group.id)
                            .with("properties", Value::Map(group.properties.clone())),
                    )
                    .await?;
            }
            for link in group.links.iter().filter(|link| seen.insert(undirected(&group.id, link))) {
                let kind =
                    (&link.name, link.is_outgoing, &link.label, link.identity.keys().collect::<Vec<_>>());
                kinds.entry(kind).or_default().push(Value::Map(Parameters::from([
                    ("id".into(), (&group.id).into()),
                    ("other".into(), link.other.into()),
                    ("identity".into(), link.identity.values().collect()),
                    ("properties".into(), Value::Map(link.properties.clone())),
                ])));
            }
        }
        for ((name, is_outgoing, label, identity), links) in kinds {
            let names = json!({ "type": name, "is_outgoing": is_outgoing, "other_label": label, "identity": identity });
            let wanted = links.len() as u64;
            let making = partition.query("publish/put_back_relationships", &delta.shape, names)?;
            lost += wanted.saturating_sub(batch.run(&making.with_list("links", links)).await?.get("found")?);
        }
        if !all.is_empty() {
            batch.run(&Belongings::deleting(&all, &partition.region_key)).await?;
        }
    }
    Ok(lost)
}

/// Identifies a relationship alike from both its ends, if they are two groups that were deleted together.
fn undirected(group: &str, link: &Link) -> (i64, [String; 2]) {
    let mut ends = [group.to_owned(), link.identity.get("id").map(Value::plain).unwrap_or_default()];
    ends.sort();
    (link.id, ends)
}
