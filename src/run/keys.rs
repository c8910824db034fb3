//! Puts the nodes' keys beside the node ids in a step's rows, since people know their nodes by those.

use std::collections::HashMap;

use serde_json::json;

use super::session::Session;
use crate::cypher::Value;
use crate::cypher::templates::built_in;
use crate::error::Result;
use crate::results::Table;
use crate::store::NODES_A_QUERY;

/// Each column that holds node ids, with the name of the column for their keys.
const COLUMNS: [(&str, &str); 3] = [("node", "key"), ("nodeId", "key"), ("other", "other_key")];

impl Session {
    pub async fn add_keys(&self, table: &mut Table) -> Result<()> {
        let (schema, shapes) = (&self.tenant.schema, self.shapes());
        let of_results =
            shapes.iter().flat_map(|shape| [&shape.nodes].into_iter().chain(shape.link().map(|(_, to)| to)));
        let mut kinds: Vec<_> = of_results.map(|nodes| [nodes.label.as_str(), &nodes.key]).collect();
        kinds.push([self.job.label(schema), &schema.key]);
        let asking = built_in("runner/selection/keys", json!({ "kinds": kinds }))?.query();
        for (of_ids, of_keys) in COLUMNS {
            let place = |name: &str| table.columns.iter().position(|column| column == name);
            let (Some(at), None) = (place(of_ids), place(of_keys)) else { continue };
            let id = |row: &[Value]| if let Value::Integer(id) = row[at] { Some(id) } else { None };
            let (ids, mut keys): (Vec<_>, _) = (table.rows().filter_map(id).collect(), HashMap::new());
            for ids in ids.chunks(NODES_A_QUERY) {
                for row in self.data.read(&asking.clone().with_list("nodes", ids.iter().copied())).await? {
                    keys.insert(row.get::<i64>("node")?, row.value("key")?);
                }
            }
            let mut wider =
                Table::new([&table.columns[..=at], &[of_keys.into()], &table.columns[at + 1..]].concat());
            for row in table.rows() {
                wider.push(
                    [&row[..=at], &[id(row).and_then(|id| keys.get(&id)).into()], &row[at + 1..]].concat(),
                );
            }
            wider.total = table.total;
            *table = wider;
        }
        Ok(())
    }
}
