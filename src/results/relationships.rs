//! A result that is relationships from the partition's nodes, at most one for each pair.

use std::collections::BTreeSet;

use async_trait::async_trait;
use serde_json::json;

use super::comparable::Comparable;
use super::guard::Removal;
use super::nodes::{self, NODES_A_QUERY, Node, PartitionNodes, ResultStep};
use super::output::{Output, Rows, Table, row};
use super::partition::Partition;
use super::pending::{Difference, Pending, ResultNeeds};
use super::values::fingerprint;
use super::writer::Writer;
use crate::cypher::{Parameters, Query, Value};
use crate::db::Row;
use crate::error::Result;
use crate::progress;

/// The relationship's type, and the label and key of the nodes that it leads to.
#[derive(Clone)]
pub struct Names {
    pub name: String,
    pub to: String,
    pub to_key: String,
}

/// A pending result of relationships, and how it differs from the stored ones.
pub struct Relationships {
    partition: Partition,
    names: Names,
    wanted: ResultNeeds,
    nodes: PartitionNodes<()>,
    /// The rows' columns besides `node` and `other`, sorted. `None` before the first row.
    properties: Option<Vec<String>>,
    /// The values of those columns, row after row.
    values: Vec<Value>,
    /// One pair for each row. Once all rows have arrived, they are sorted by `node` and `other`.
    pairs: Vec<Pair>,
    /// The nodes that the pairs lead to, by id.
    others: Vec<Node<()>>,
    to_create: Vec<Pair>,
    /// The id of each stored relationship whose properties must change, with its pair.
    to_update: Vec<(i64, Pair)>,
    to_delete: Vec<Link>,
    /// The stored relationships of nodes that lie in no region.
    unplaced: Vec<Link>,
}

/// A relationship that the job has computed.
#[derive(Clone, Copy)]
struct Pair {
    /// The start node, as an index into `nodes`.
    node: u32,
    /// The number of its row in `values`.
    row: u32,
    other: i64,
}

/// A stored relationship, by its id and those of its ends.
#[derive(Clone, Copy)]
struct Link {
    id: i64,
    node: i64,
    other: i64,
}

impl Names {
    fn query(
        &self,
        partition: &Partition,
        file: &str,
        properties: &[String],
        with_keys: bool,
    ) -> Result<Query> {
        let Self { name, to, to_key } = self;
        let names = json!({ "type": name, "to": to, "to_key": to_key, "properties": properties, "with_keys": with_keys });
        partition.query(&format!("relationships/{file}"), names)
    }

    /// Streams the stored relationships that start in `partition`.
    async fn each_stored(
        &self,
        partition: &Partition,
        with_keys: bool,
        mut take: impl FnMut(Link, Row) -> Result<()>,
    ) -> Result<()> {
        let take_link = |row: Row| {
            take(Link { id: row.get("id")?, node: row.get("node")?, other: row.get("other")? }, row)
        };
        partition.each(&self.query(partition, "stored", &[], with_keys)?, take_link).await
    }
}

fn stored_properties(row: &Row) -> Result<Parameters> {
    Ok(if let Value::Map(properties) = row.value("properties")? { properties } else { Parameters::new() })
}

impl Relationships {
    pub async fn read(
        partition: Partition,
        names: Names,
        source: ResultStep,
        wanted: ResultNeeds,
    ) -> Result<Self> {
        let nodes = PartitionNodes::new(nodes::read(&partition, &[], false, |_| ()).await?, source);
        Ok(Self {
            partition,
            names,
            wanted,
            nodes,
            properties: None,
            values: Vec::new(),
            pairs: Vec::new(),
            others: Vec::new(),
            to_create: Vec::new(),
            to_update: Vec::new(),
            to_delete: Vec::new(),
            unplaced: Vec::new(),
        })
    }

    fn properties(&self) -> &[String] {
        self.properties.as_deref().unwrap_or_default()
    }

    fn values_of(&self, pair: &Pair) -> &[Value] {
        let width = self.properties().len();
        &self.values[pair.row as usize * width..][..width]
    }

    fn other_of(&self, pair: &Pair) -> Option<&Node<()>> {
        self.others.binary_search_by_key(&pair.other, |other| other.id).ok().map(|place| &self.others[place])
    }

    /// Reads the key of each `other`, and refuses one of another label or tenant. It drops and counts the pairs
    /// whose `other` has been deleted meanwhile.
    async fn read_others(&mut self) -> Result<u64> {
        let mut ids: Vec<_> = self.pairs.iter().map(|pair| pair.other).collect();
        ids.sort_unstable();
        ids.dedup();
        let asking = self.names.query(&self.partition, "others", &[], false)?;
        let mut wrong = None;
        for chunk in ids.chunks(NODES_A_QUERY) {
            let take = |row: Row| {
                let id = row.get("node")?;
                let is_allowed: bool = row.get("is_allowed")?;
                if is_allowed {
                    self.others.push(Node { id, key: row.key()?, state: () });
                } else if wrong.is_none() {
                    wrong = Some(id);
                }
                Ok(())
            };
            self.partition.db.each(&asking.clone().with_list("nodes", chunk.iter().copied()), take).await?;
        }
        if wrong.is_none() && self.others.is_empty() {
            wrong = ids.first().copied();
        }
        if let Some(id) = wrong {
            let wanted = format!(
                "a `{}` of tenant `{}`, or of none",
                self.names.to, self.partition.target.tenant.name
            );
            let pair = self.pairs.iter().find(|pair| pair.other == id);
            let row = pair.map(|pair| {
                format!("that of the node with the key {}", self.nodes.list[pair.node as usize].key)
            });
            return Err(self
                .nodes
                .source
                .foreign(&self.partition, "other", id, &wanted, row.as_deref())
                .await);
        }
        self.others.sort_unstable_by_key(|other| other.id);
        let count = self.pairs.len();
        let others = &self.others;
        self.pairs.retain(|pair| others.binary_search_by_key(&pair.other, |other| other.id).is_ok());
        Ok((count - self.pairs.len()) as u64)
    }

    /// Sorts the pairs and the stored relationships into those to create, to update and to delete.
    async fn match_stored(&mut self) -> Result<Removal> {
        let mut is_stored = vec![false; self.pairs.len()];
        let mut removal = Removal::default();
        let mut to_update = Vec::new();
        let mut to_delete = Vec::new();
        let take = |link: Link, row: Row| {
            let Some(node) = self.nodes.find(link.node) else { return Ok(()) };
            match self.pairs.binary_search_by_key(&(node as u32, link.other), |pair| (pair.node, pair.other))
            {
                // A second relationship for the same pair is deleted, but no result is lost with it.
                Ok(place) if is_stored[place] => {
                    removal.departed += 1;
                    to_delete.push(link);
                }
                Ok(place) => {
                    is_stored[place] = true;
                    removal.stored += 1;
                    if !self.is_up_to_date(&self.pairs[place], &stored_properties(&row)?) {
                        to_update.push((link.id, self.pairs[place]));
                    }
                }
                Err(_) => {
                    removal.stored += 1;
                    removal.removed += 1;
                    to_delete.push(link);
                }
            }
            Ok(())
        };
        self.names.each_stored(&self.partition, false, take).await?;
        self.to_create = self
            .pairs
            .iter()
            .zip(is_stored)
            .filter(|(_, is_stored)| !is_stored)
            .map(|(pair, _)| *pair)
            .collect();
        self.to_update = to_update;
        self.to_delete = to_delete;
        Ok(removal)
    }

    fn is_up_to_date(&self, pair: &Pair, stored: &Parameters) -> bool {
        let in_order = self.properties().iter().map(|name| stored.get(name).unwrap_or(&Value::Null));
        stored.keys().all(|name| self.properties().contains(name))
            && fingerprint(in_order) == fingerprint(self.values_of(pair))
    }

    fn with_pairs<'p>(&self, statement: &Query, pairs: impl Iterator<Item = &'p Pair> + Clone) -> Query {
        let nodes = || pairs.clone().map(|pair| &self.nodes.list[pair.node as usize]);
        let column = |at: usize| pairs.clone().map(|pair| &self.values_of(pair)[at]).collect::<Value>();
        (statement.clone().with_list("columns", (0..self.properties().len()).map(column)))
            .with_list("nodes", nodes().map(|node| node.id))
            .with_list("keys", nodes().map(|node| &node.key))
            .with_list("others", pairs.clone().map(|pair| pair.other))
            .with_list("other_keys", pairs.clone().map(|pair| self.other_of(pair).map(|other| &other.key)))
    }

    async fn delete(&self, writer: Writer<'_>, partition: &Partition, links: &[Link]) -> Result<u64> {
        let statement = self.names.query(partition, "delete", &[], false)?;
        let deleting = |batch: &[Link]| {
            (statement.clone().with_list("ids", batch.iter().map(|link| link.id)))
                .with_list("nodes", batch.iter().map(|link| link.node))
                .with_list("others", batch.iter().map(|link| link.other))
        };
        writer.write(links, deleting).await
    }
}

#[async_trait]
impl Pending for Relationships {
    fn node_ids(&self) -> Vec<i64> {
        self.nodes.ids()
    }

    fn take(&mut self, row: &Row) -> Result<()> {
        let Some(node) = self.nodes.of_row(row)? else { return Ok(()) };
        let other = self.nodes.source.node_id(row, "other")?;
        let properties = self.properties.get_or_insert_with(|| {
            let columns = BTreeSet::from_iter(row.ordered_columns());
            columns.into_iter().filter(|name| name != "node" && name != "other").collect()
        });
        for name in properties.iter() {
            self.values.push(self.nodes.source.storable(row, name)?);
        }
        self.pairs.push(Pair { node: node as u32, row: self.pairs.len() as u32, other });
        Ok(())
    }

    async fn compare(&mut self) -> Result<Difference> {
        let overtaken = self.nodes.check_unknown(&self.partition).await? + self.read_others().await?;
        self.pairs.sort_unstable_by_key(|pair| (pair.node, pair.other));
        if let Some(two) =
            self.pairs.windows(2).find(|two| (two[0].node, two[0].other) == (two[1].node, two[1].other))
        {
            let from = &self.nodes.list[two[0].node as usize].key;
            let to = self.other_of(&two[0]).map(|other| &other.key);
            return Err(self
                .nodes
                .source
                .twice(format!("the pair with the keys {from} and {}", Value::from(to))));
        }
        if self.wanted.comparable {
            return Ok(Difference { overtaken, ..Difference::default() });
        }
        let mut removal = self.match_stored().await?;
        if self.wanted.clears_unplaced
            && let Some(partition) = self.partition.unplaced()
        {
            let mut unplaced = Vec::new();
            let take = |link, _| {
                unplaced.push(link);
                Ok(())
            };
            self.names.each_stored(&partition, false, take).await?;
            removal.departed += unplaced.len() as u64;
            self.unplaced = unplaced;
        }
        Ok(Difference {
            to_write: (self.to_create.len() + self.to_update.len()) as u64,
            removal,
            overtaken,
            warnings: Vec::new(),
        })
    }

    fn rows(&self) -> Rows<'_> {
        Box::new(self.pairs.iter().map(|pair| {
            let node = &self.nodes.list[pair.node as usize];
            let other = [
                ("other", pair.other.into()),
                ("other_key", self.other_of(pair).map(|other| &other.key).into()),
            ];
            let properties =
                self.properties().iter().map(String::as_str).zip(self.values_of(pair).iter().cloned());
            row(node.id, &node.key, other.into_iter().chain(properties))
        }))
    }

    async fn write(&self, writer: Writer<'_>) -> Result<u64> {
        let changes =
            self.to_create.len() + self.to_update.len() + self.to_delete.len() + self.unplaced.len();
        progress::count(writer.bar, changes as u64);
        // A relationship locks both its ends.
        let writer = Writer { may_share_nodes: true, ..writer };
        let statement = |file| self.names.query(&self.partition, file, self.properties(), false);
        let creating = statement("create")?;
        let updating = statement("update")?;
        let created = writer.write(&self.to_create, |batch| self.with_pairs(&creating, batch.iter())).await?;
        let update = |batch: &[(i64, Pair)]| {
            self.with_pairs(&updating, batch.iter().map(|(_, pair)| pair))
                .with_list("ids", batch.iter().map(|(id, _)| *id))
        };
        let updated = writer.write(&self.to_update, update).await?;
        self.delete(writer, &self.partition, &self.to_delete).await?;
        if let Some(unplaced) = self.partition.unplaced() {
            self.delete(writer, &unplaced, &self.unplaced).await?;
        }
        Ok(created + updated)
    }

    fn output(self: Box<Self>) -> Output {
        let node = |pair: &Pair| &self.nodes.list[pair.node as usize];
        let mut table = Table::of_nodes(&["other_key"], self.properties());
        if self.wanted.table {
            for pair in &self.pairs {
                let keys = [node(pair).key.clone(), self.other_of(pair).map(|other| &other.key).into()];
                table.push(keys.into_iter().chain(self.values_of(pair).iter().cloned()));
            }
        }
        let row = |pair: &Pair| {
            (fingerprint(&[node(pair).id.into(), pair.other.into()]), fingerprint(self.values_of(pair)))
        };
        let rows = || Comparable::Rows(self.pairs.iter().map(row).collect());
        Output { comparable: self.wanted.comparable.then(rows), ..table.into() }
    }
}

/// A stored relationship on its way into an exported table.
struct ExportedLink {
    link: Link,
    key: Value,
    other_key: Value,
    /// The properties are kept as a list, which is far smaller than a map.
    properties: Vec<(String, Value)>,
}

/// Reads the stored relationships, with a column for every property that any of them has.
pub async fn export(partition: &Partition, names: &Names) -> Result<Table> {
    let mut found = Vec::new();
    let mut columns = BTreeSet::new();
    let take = |link: Link, row: Row| {
        let properties = stored_properties(&row)?;
        columns.extend(properties.keys().cloned());
        found.push(ExportedLink {
            link,
            key: row.value("key")?,
            other_key: row.value("other_key")?,
            properties: Vec::from_iter(properties),
        });
        Ok(())
    };
    names.each_stored(partition, true, take).await?;
    found.sort_unstable_by_key(|exported| (exported.link.node, exported.link.other));
    let columns = Vec::from_iter(columns);
    let mut table = Table::of_nodes(&["other_key"], &columns);
    for ExportedLink { key, other_key, properties, .. } in found {
        let value = |column: &String| {
            properties.iter().find(|(name, _)| name == column).map(|(_, value)| value).into()
        };
        table.push([key, other_key].into_iter().chain(columns.iter().map(value)));
    }
    Ok(table)
}
