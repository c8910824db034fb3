//! Loads a source, unless its file is as it was at the last whole load.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::graph::Node;
use super::report::Outcome;
use crate::coordination::activity;
use crate::coordination::ledger::{self, FORMAT};
use crate::cypher::templates::built_in;
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::ingest::load::{self, Options, Rows};
use crate::process::blocking;
use crate::project::Project;
use crate::run::{Connections, Mode, Request};
use crate::text;

/// What a `GdsrunSource` node says of a source's last loads.
#[derive(Default, Deserialize)]
struct Record {
    format: Option<i64>,
    /// A digest of the file, and of all that decides what its rows become.
    fingerprint: Option<String>,
    /// All of that file has been loaded. Otherwise only the rows of `tenants` have.
    is_whole: bool,
    tenants: BTreeSet<String>,
    /// How many nodes or relationships the label or type had afterwards.
    total: u64,
    load_id: Option<String>,
}

/// Projects that share a database may have sources of one name, but hardly of one meaning too.
pub fn key(project: &Project, name: &str) -> String {
    let source = &project.config.sources[name];
    json!([name, source.label, source.relationship, source.tenant]).to_string()
}

/// `tenants` are those whose rows a tenant column is to choose; if there are none, all.
pub async fn load(
    project: &Project,
    connections: &Connections,
    node: &Node,
    tenants: &[String],
    request: &Request,
) -> Result<Outcome> {
    let (source, key) = (&project.config.sources[&node.name], key(project, &node.name));
    let options =
        Options { dry_run: request.mode != Mode::Write, ..Options::of_source(project, &node.name)? };
    let (rows, tenants) = match &source.tenant_column {
        Some(column) => (Rows::ByColumn(column, tenants), tenants),
        None => (Rows::Of(source.tenant.as_deref()), &[][..]),
    };
    let db = database(project, connections, &node.name).await?;
    let fingerprint = fingerprint(project, connections, node, &options).await?;
    let mut record = Record::read(&db, &key).await?;
    // Whatever has been deleted since may have come from this file.
    let still_holds = fingerprint.is_some()
        && record.fingerprint == fingerprint
        && total(&db, &options).await? >= record.total;
    let covers =
        record.is_whole || !tenants.is_empty() && tenants.iter().all(|name| record.tenants.contains(name));
    if still_holds && covers && !request.force {
        return Ok(Outcome::Unchanged);
    }
    if options.dry_run {
        return Ok(Outcome::Loaded(load::run(project, &connections.databases, options, rows).await?.into()));
    }

    // The old record goes first, since a load that breaks off leaves the rows of neither file.
    if !still_holds {
        db.ensure(&[Wanted::unique("GdsrunSource", &["key"])]).await?;
        record = Record { fingerprint, ..Record::default() };
        record.save(&db, &key).await?;
    }
    let report = load::run(project, &connections.databases, options.clone(), rows).await?;
    record.is_whole |= tenants.is_empty();
    record.tenants.extend(tenants.iter().cloned());
    record.total = total(&db, &options).await?;
    record.load_id = Some(activity::new_run_id());
    record.save(&db, &key).await?;
    Ok(Outcome::Loaded(report.into()))
}

/// The database that has the source's record.
async fn database(project: &Project, connections: &Connections, name: &str) -> Result<Db> {
    let tenant =
        project.config.sources[name].tenant.as_ref().and_then(|name| project.config.tenants.get(name));
    connections.databases.get(tenant.and_then(|tenant| tenant.database.as_deref())).await
}

/// `None` for a query or a pipe, of which nobody can tell whether it has changed.
async fn fingerprint(
    project: &Project,
    connections: &Connections,
    node: &Node,
    options: &Options,
) -> Result<Option<String>> {
    let path = options.path.clone();
    let Some(file) = blocking(move || load::fingerprint(&path)).await?? else { return Ok(None) };
    // A source may correct or connect the rows of those that it needs, so it follows each of their loads.
    let mut earlier = Vec::new();
    for name in node.above.iter().filter(|name| project.config.sources.contains_key(*name)) {
        earlier.push(
            Record::read(&database(project, connections, name).await?, &key(project, name)).await?.load_id,
        );
    }
    let mut places = vec![json!(project.schema(None)?.tenant_property())];
    for name in project.declared_tenants() {
        let tenant = project.tenant(Some(name))?;
        places.push(json!([name, tenant.id, tenant.database, tenant.schema.tenant_property()]));
    }
    Ok(Some(text::digest(json!([file, project.config.sources[&node.name], earlier, places]).to_string())))
}

async fn total(db: &Db, options: &Options) -> Result<u64> {
    if options.ends.is_none() {
        return db.count(&options.name).await;
    }
    db.read_one(
        &built_in("load/count_relationships", json!({ "type": options.name }))?.query(),
        "relationships",
    )
    .await
}

impl Record {
    async fn read(db: &Db, key: &str) -> Result<Self> {
        let record: Self = db
            .read_as(&built_in("load/source", ())?.query().with("key", key))
            .await?
            .pop()
            .unwrap_or_default();
        ledger::check_format(record.format.unwrap_or(FORMAT)).map(|()| record)
    }

    async fn save(&self, db: &Db, key: &str) -> Result<()> {
        let saving = (built_in("load/source_save", ())?.query().with("key", key))
            .with("format", FORMAT)
            .with("fingerprint", self.fingerprint.as_ref())
            .with("is_whole", self.is_whole)
            .with_list("tenants", &self.tenants)
            .with("total", self.total)
            .with("load_id", self.load_id.as_ref());
        db.write(&saving).await.map(drop)
    }
}
