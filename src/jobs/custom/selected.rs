//! The nodes that a user's select.cypher gives, with their positions or without.

use std::sync::Arc;

use crate::cypher::{self, Value};
use crate::db::Row;
use crate::error::Result;
use crate::project::Extent;
use crate::results::picture::{Layer, Picture};
use crate::run::Context;
use crate::run::step::SELECT;
use crate::spatial::selection::{self, Selection};

/// The nodes that the select step returned for one region.
pub enum Selected {
    /// The step returns positions too.
    Points(Arc<Selection>),
    /// The step returns no positions. Each pair is a node's id and key.
    Nodes(Vec<(i64, Value)>),
}

impl Selected {
    /// Runs the select step. It is expected to return positions unless its text shows that it does not.
    pub async fn read(context: &Context) -> Result<Self> {
        let query = context.selection()?;
        let columns = cypher::columns(&cypher::code(query.statement.text()));
        let has_positions = columns.is_none_or(|columns| {
            selection::COLUMNS.iter().all(|name| columns.iter().any(|column| column == name))
        });
        if has_positions {
            return Ok(Self::Points(selection::select(context, selection::COLUMNS).await?));
        }
        context.step(SELECT);
        let mut nodes: Vec<(i64, Value)> = Vec::new();
        if !matches!(context.target.region.extent, Extent::Retired) {
            let take = |row: Row| {
                nodes.push((row.get("node")?, row.key()?));
                Ok(())
            };
            context.each(SELECT, &query, take).await?;
        }
        nodes.sort_unstable_by_key(|(node, _)| *node);
        nodes.dedup_by_key(|(node, _)| *node);
        context.check_selected(nodes.iter().map(|(node, _)| *node)).await?;
        context.figures(|figures| figures.points = Some(nodes.len() as u64));
        context.review_selection(nodes.len() as u64).await;
        Ok(Self::Nodes(nodes))
    }

    pub fn node_ids(&self) -> Vec<i64> {
        match self {
            Self::Points(selection) => selection.points.iter().map(|point| point.node).collect(),
            Self::Nodes(nodes) => nodes.iter().map(|(node, _)| *node).collect(),
        }
    }

    /// The nodes as the `$rows` that a first step with `batch` gets.
    pub fn rows(&self) -> Vec<Value> {
        let of_point = |selection: &Selection, point: &selection::Point| {
            let [longitude, latitude] = point.position.map(Value::from);
            Value::map([
                ("node", point.node.into()),
                ("key", selection.key(point)),
                ("latitude", latitude),
                ("longitude", longitude),
            ])
        };
        match self {
            Self::Points(selection) => {
                selection.points.iter().map(|point| of_point(selection, point)).collect()
            }
            Self::Nodes(nodes) => nodes
                .iter()
                .map(|(node, key)| Value::map([("node", (*node).into()), ("key", key.clone())]))
                .collect(),
        }
    }

    /// The selected positions as a layer of the map. It is empty if the nodes have no positions.
    pub fn picture(&self) -> Picture {
        let Self::Points(selection) = self else { return Picture::default() };
        let points: Vec<_> = selection.points.iter().map(|point| point.position).collect();
        let layer = Layer { name: "Selected".into(), count: points.len() as u64, points, ..Layer::default() };
        Picture { layers: vec![layer], ..Picture::default() }
    }
}
