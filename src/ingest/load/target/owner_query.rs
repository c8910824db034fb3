//! The query that finds out whose nodes or relationships some rows name.

use crate::cypher::Query;
use crate::cypher::templates::built_in;
use crate::error::Result;
use crate::ingest::compare::Configured;
use crate::text::shown;

/// A lookup by a key that does not include the tenant, and so could find any tenant's data.
pub struct OwnerQuery {
    /// It takes a batch as `$columns` and `$tenants`, and returns the first row that finds another tenant's data.
    pub query: Query,
    /// The places of the key's parts among a row's values.
    pub places: Vec<usize>,
    /// What the key finds, as a message names it.
    pub subject: String,
}

impl OwnerQuery {
    /// Looks for nodes of `label` by the properties `keys`.
    pub(super) fn of_nodes(
        label: &str,
        keys: &[String],
        places: Vec<usize>,
        configured: &Configured,
    ) -> Result<Self> {
        let names = serde_json::json!({
            "ends": [{ "label": label, "keys": keys, "first": 0 }],
            "type": null,
            "tenant_properties": configured.tenant_properties(),
        });
        Ok(Self {
            query: built_in("load/owners", names)?.query(),
            places,
            subject: format!("{} node", shown(label)),
        })
    }
}
