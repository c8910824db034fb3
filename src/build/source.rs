//! Loads a source, unless its file is unchanged since it was last loaded completely.

use std::collections::BTreeSet;

use futures_util::FutureExt;
use serde::Deserialize;
use serde_json::json;

use super::graph::BuildNode;
use super::report::TaskOutcome;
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

/// The record of a source's last loads, which is stored as a `GdsrunSource` node.
#[derive(Default, Deserialize)]
struct SourceRecord {
    format: Option<i64>,
    /// A digest of the file, and of everything else that decides what its rows become.
    fingerprint: Option<String>,
    /// Whether every row of that file has been loaded. If not, only the rows of `tenants` have.
    is_whole: bool,
    tenants: BTreeSet<String>,
    /// How many nodes or relationships the label or type had afterwards.
    total: u64,
    /// A new id for each load, by which the sources that need this one notice that it has loaded again.
    load_id: Option<String>,
}

/// Returns the key of the source's record and lock. Projects that share a database may use the same source
/// name, so the key also has the label or relationship type, and the tenant.
pub fn key(project: &Project, name: &str) -> String {
    let source = &project.config.sources[name];
    json!([name, source.label, source.relationship, source.tenant]).to_string()
}

/// Loads the source `node`, unless its record shows that there is nothing new and `reload` is off. If the
/// source has a tenant column, only the rows of `tenants` are loaded, or all rows if that list is empty.
pub async fn load(
    project: &Project,
    connections: &Connections,
    node: &BuildNode,
    tenants: &[String],
    request: &Request,
    reload: bool,
) -> Result<TaskOutcome> {
    let source = &project.config.sources[&node.name];
    let key = key(project, &node.name);
    let options =
        Options { dry_run: request.mode != Mode::Write, ..Options::of_source(project, &node.name)? };
    let (rows, tenants) = match &source.tenant_column {
        Some(column) => (Rows::ByColumn(column, tenants), tenants),
        None => (Rows::Of(source.tenant.as_deref()), &[][..]),
    };
    let db = database(project, connections, &node.name).await?;
    let fingerprint = fingerprint(project, connections, node, &options).await?;
    let mut record = SourceRecord::read(&db, &key).await?;
    // If the count has dropped, the deleted nodes or relationships may have come from this file, so it is
    // loaded again.
    let still_holds = fingerprint.is_some()
        && record.fingerprint == fingerprint
        && total(project, &db, &options).await? >= record.total;
    let covers =
        record.is_whole || !tenants.is_empty() && tenants.iter().all(|name| record.tenants.contains(name));
    if still_holds && covers && !reload {
        return Ok(TaskOutcome::Unchanged);
    }
    if options.dry_run {
        return Ok(TaskOutcome::Loaded(
            load::run(project, &connections.databases, options, rows, None).await?.into(),
        ));
    }

    if !still_holds {
        record = SourceRecord { fingerprint, ..SourceRecord::default() };
    }
    // The old record is reset before the first row is written, since a load that breaks off leaves data that
    // matches neither the old file nor the new one. A load that is refused leaves the record as it was.
    let reset = (!still_holds).then(|| {
        async {
            db.ensure(&[Wanted::unique("GdsrunSource", &["key"])]).await?;
            record.save(&db, &key).await
        }
        .boxed()
    });
    let report = load::run(project, &connections.databases, options.clone(), rows, reset).await?;
    record.is_whole |= tenants.is_empty();
    record.tenants.extend(tenants.iter().cloned());
    record.total = total(project, &db, &options).await?;
    record.load_id = Some(activity::new_run_id());
    record.save(&db, &key).await?;
    Ok(TaskOutcome::Loaded(report.into()))
}

/// Returns whether the database has nothing of the label or type that the source `name` loads.
pub async fn is_target_empty(project: &Project, connections: &Connections, name: &str) -> Result<bool> {
    Ok(total(project, &database(project, connections, name).await?, &Options::of_source(project, name)?)
        .await?
        == 0)
}

/// Returns the database that holds the source's record.
async fn database(project: &Project, connections: &Connections, name: &str) -> Result<Db> {
    let tenant =
        project.config.sources[name].tenant.as_ref().and_then(|name| project.config.tenants.get(name));
    connections.databases.get(tenant.and_then(|tenant| tenant.database.as_deref())).await
}

/// Returns a digest of everything that decides what the load writes. Returns `None` for a query or a pipe,
/// since there is no way to tell whether those have changed.
async fn fingerprint(
    project: &Project,
    connections: &Connections,
    node: &BuildNode,
    options: &Options,
) -> Result<Option<String>> {
    let path = options.path.clone();
    let Some(file) = blocking(move || load::fingerprint(&path)).await?? else { return Ok(None) };
    // A source may correct or connect the rows of the sources that it needs, so it is loaded again whenever
    // one of them has been.
    let mut earlier = Vec::new();
    for name in node.ancestors.iter().filter(|name| project.config.sources.contains_key(*name)) {
        earlier.push(
            SourceRecord::read(&database(project, connections, name).await?, &key(project, name))
                .await?
                .load_id,
        );
    }
    let mut places = vec![json!(project.schema(None)?.tenant_property())];
    for name in project.declared_tenants() {
        let tenant = project.tenant(Some(name))?;
        places.push(json!([name, tenant.id, tenant.database, tenant.schema.tenant_property()]));
    }
    Ok(Some(text::digest(json!([file, project.config.sources[&node.name], earlier, places]).to_string())))
}

/// Counts the nodes of the source's label, or the relationships of its type.
async fn total(project: &Project, db: &Db, options: &Options) -> Result<u64> {
    let [_, segments] = options.of_roads(&project.schema(None)?);
    let options = if options.is_of_roads() { &segments } else { options };
    if options.ends.is_none() {
        return db.count(&options.name).await;
    }
    db.read_one(
        &built_in("load/count_relationships", json!({ "type": options.name }))?.query(),
        "relationships",
    )
    .await
}

impl SourceRecord {
    async fn read(db: &Db, key: &str) -> Result<Self> {
        let record: Self = db
            .read_as(&built_in("load/source", ())?.query().with("key", key))
            .await?
            .pop()
            .unwrap_or_default();
        ledger::check_format(record.format.unwrap_or(FORMAT))?;
        Ok(record)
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
