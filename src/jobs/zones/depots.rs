//! Reads a region's depots, and makes sure that they are its own.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::Serialize;

use super::settings::{Capacity, ZONE_LABEL, ZonesSettings};
use crate::cypher::templates::built_in;
use crate::cypher::{self, Statement, Value};
use crate::db::names::NameKind;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::project::Extent;
use crate::run::{Context, OTHER_TENANTS_NODES};

const DEPOTS: &str = "depots";

/// A fixed centre for one zone, from a row of depots.cypher.
#[derive(Clone, Serialize)]
pub struct Depot {
    /// The depot's key as text, which becomes its zone's id.
    pub id: String,
    pub position: Position,
    pub capacity: Capacity,
    /// Whether it stays open whatever `open` would choose.
    #[serde(skip)]
    pub is_required: bool,
}

/// For each depot's id, the regions that depots.cypher gives it to.
struct Served(HashMap<String, Vec<String>>);

/// Runs depots.cypher, checks its rows, and returns the region's depots in the order of their keys.
pub async fn read(context: &Context, settings: &ZonesSettings) -> Result<Vec<Depot>> {
    context.step(DEPOTS);
    let query = context.query(DEPOTS);
    let region = &context.target.region;
    let wrong = |what: String, hint: &str| Error::usage(what).within(query.statement.file()).hint(hint);
    let rows = context.read(DEPOTS, &query).await?;
    let mut depots = BTreeMap::new();
    for row in &rows {
        let (key, given) = (row.value("key")?, row.value("capacity")?);
        if !matches!(key, Value::Text(_) | Value::Integer(_)) {
            return Err(wrong(
                format!("a depot's `key` is {key}"),
                "return text or an integer, which becomes its zone's id",
            ));
        }
        let position = row.position()?.ok_or_else(|| {
            wrong(format!("the depot {key} has no position"), "return its `latitude` and `longitude`")
        })?;
        let capacity = capacity(&given, settings.capacity.as_ref()).ok_or_else(|| {
            let hint = match settings.capacity {
                Some(Capacity::Several(_)) => {
                    "return null, or a map of numbers with names that `capacity` has"
                }
                _ => "return a number that is not negative, or set `capacity` for those that have none",
            };
            wrong(format!("the depot {key} has the capacity {given}"), hint)
        })?;
        let is_required = row.has("required") && row.get::<Option<bool>>("required")? == Some(true);
        if region.holds(position)
            && depots
                .insert(key.plain(), Depot { id: key.plain(), position, capacity, is_required })
                .is_some()
        {
            return Err(wrong(format!("two depots have the key {key}"), "return each depot once"));
        }
    }
    let is_regional = query.statement.uses("region") || query.statement.uses("region_values");
    if matches!(region.extent, Extent::Values(..)) && !rows.is_empty() && !is_regional {
        return Err(wrong(
            "every region would get these same depots".into(),
            r#"choose the region's own, as with {{ in_region("depot") }}"#,
        ));
    }
    // Falling back on zones without depots would replace every id.
    if depots.is_empty() && context.is_edited(DEPOTS) {
        return Err(Error::failed(format!("{} gives no depot in this region", query.statement.file()))
            .hint("give the region a depot; for zones without depots, delete that file"));
    }
    let depots: Vec<_> = depots.into_values().collect();
    if !depots.is_empty() && context.has_tenants() && !query.statement.allows(OTHER_TENANTS_NODES) {
        check_tenant(context, &query.statement, &depots).await?;
    }
    if !depots.is_empty() && context.partition().is_one_of_several() {
        check_regions(context, &depots).await?;
    }
    Ok(depots)
}

/// A depot's capacity, from what its row has `given` and the setting. Returns `None` if that is unusable.
fn capacity(given: &Value, setting: Option<&Capacity>) -> Option<Capacity> {
    let amount = |value: &Value| value.as_number().filter(|amount| (0.0..=f64::MAX).contains(amount));
    match (given, setting) {
        (Value::Null, _) => setting.cloned(),
        (Value::Map(own), Some(Capacity::Several(usual))) => {
            let mut amounts = usual.clone();
            for (name, value) in own.iter().filter(|(_, value)| **value != Value::Null) {
                *amounts.get_mut(name)? = amount(value)?;
            }
            Some(Capacity::Several(amounts))
        }
        (_, Some(Capacity::Several(_))) => None,
        _ => amount(given).map(Capacity::One),
    }
}

/// Refuses a depot that another region has too. Its zone has one node, which each would take from the other.
async fn check_regions(context: &Context, depots: &[Depot]) -> Result<()> {
    let reading = async {
        let mut served = HashMap::<_, Vec<_>>::new();
        for (region, query) in context.query_in_each_region(DEPOTS).await? {
            for row in context.data.read(&query).await? {
                if row.position()?.is_some_and(|position| region.holds(position)) {
                    served.entry(row.value("key")?.plain()).or_default().push(region.name.clone());
                }
            }
        }
        Ok(Served(served))
    };
    let served = context.once_a_run(reading).await?;
    for Depot { id, .. } in depots {
        if let Some(other) =
            served.0.get(id).into_iter().flatten().find(|name| **name != context.target.region.name)
        {
            return Err(Error::failed(format!("the depot `{id}` serves the region `{other}` too, and a zone has one region"))
                .hint("return it for each region under a key of its own, such as depot.id + '/' + $region, with that region's share of its capacity"));
        }
    }
    Ok(())
}

/// Refuses a depot that is another tenant's. A row names no node, so the depot's is found by what it holds: among the
/// nodes with a label that the step mentions, those that have most of its key and its position.
async fn check_tenant(context: &Context, statement: &Statement, depots: &[Depot]) -> Result<()> {
    let schema = &context.target.tenant.schema;
    let known = context.data.names(NameKind::Label).await?;
    let is_mentioned =
        |label: &&String| statement.find_name(label).is_some() && *label != schema.name(ZONE_LABEL);
    let mut labels: Vec<_> = known.iter().filter(is_mentioned).sorted().collect();
    // A step may well count deliveries. They are searched only if it has no other nodes.
    if labels.len() > 1 {
        labels.retain(|label| **label != schema.label);
    }
    if labels.is_empty() && !cypher::code(statement.text()).iter().any(|token| token.is("MATCH")) {
        return Ok(());
    }
    let mut variables = context.target.variables();
    variables.insert("labels".into(), serde_json::json!(labels));
    let described = |depot: &Depot| {
        Value::from_iter([(&depot.id).into(), Value::from(depot.position[1]), depot.position[0].into()])
    };
    let asking =
        built_in("runner/zones/depot_owners", variables)?.query().with_all(&context.target.provided());
    let Some(row) = context.data.read(&asking.with_list("depots", depots.iter().map(described))).await?.pop()
    else {
        return Ok(());
    };
    let (id, tenant) = (row.get::<String>("id")?, row.value("tenant")?);
    Err(Error::usage(format!("{} returns the depot `{id}` of another tenant, {tenant}", statement.file()))
        .hint(format!(
            "add {{{{ in_tenant(\"depot\") }}}} to its WHERE; if tenants share their depots, add the line \
         `// gdsrun: allow({OTHER_TENANTS_NODES})`"
        )))
}
