//! Which nodes hold which community id, read once for all regions of a run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tokio::sync::OnceCell;

use crate::cypher::Query;
use crate::db::{Db, Row};
use crate::error::Result;

/// The nodes of a whole tenant that held each id, at some moment after the run began.
pub struct Holdings(BTreeMap<String, Vec<i64>>);

/// One region's access to the run's `Holdings`.
#[derive(Clone)]
pub struct SharedHoldings {
    pub holdings: Arc<OnceCell<Holdings>>,
    /// When the region's last write had ended, as the run found it. A later write makes the holdings useless here.
    pub written_at: String,
}

impl Holdings {
    /// Reads the holdings with `query`, which must return each `id` with its `nodes`.
    pub async fn read(db: &Db, query: &Query) -> Result<Self> {
        let mut by_id = BTreeMap::new();
        let take = |row: Row| {
            by_id.insert(row.get("id")?, row.get("nodes")?);
            Ok(())
        };
        db.each(query, take).await?;
        Ok(Self(by_id))
    }

    /// Each node that held one of `names` or an id that begins with `prefix`, with that id.
    pub fn of_region<'a>(
        &'a self,
        prefix: &'a str,
        names: &'a BTreeSet<String>,
    ) -> impl Iterator<Item = (i64, &'a str)> {
        let numbered = self.0.range(prefix.to_owned()..).take_while(move |(id, _)| id.starts_with(prefix));
        let named = names.iter().filter_map(|name| self.0.get_key_value(name));
        numbered.chain(named).flat_map(|(id, nodes)| nodes.iter().map(|&node| (node, id.as_str())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_gets_the_holders_of_its_prefix_and_of_its_names() {
        let ids = [
            ("a-1", vec![1, 2]),
            ("a-2", vec![3]),
            ("ab-1", vec![4]),
            ("Depot", vec![5]),
            ("Other", vec![6]),
        ];
        let holdings = Holdings(ids.map(|(id, nodes)| (id.to_owned(), nodes)).into());
        let names = BTreeSet::from(["Depot".to_owned(), "Unused".to_owned()]);
        let found = Vec::from_iter(holdings.of_region("a-", &names));
        assert_eq!(found, [(1, "a-1"), (2, "a-1"), (3, "a-2"), (5, "Depot")]);
    }
}
