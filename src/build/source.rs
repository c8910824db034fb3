//! Loads what is new in a source since it was last loaded completely.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::graph::BuildNode;
use super::inspection::Inspection;
use super::report::TaskOutcome;
use crate::coordination::activity;
use crate::coordination::ledger::{self, FORMAT};
use crate::cypher::Value;
use crate::cypher::templates::built_in;
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::formats::parts;
use crate::ingest::load::{self, Earlier, Mirror, Options, Reader, Rows, Watcher};
use crate::process::blocking;
use crate::project::Project;
use crate::run::{Connections, Mode, Request};
use crate::text;

/// The guard on deletions looks back over this many loads.
const SIZES_KEPT: usize = 7;

/// The record of a source's last loads, which is stored as a `GdsrunSource` node.
#[derive(Default, Deserialize)]
struct SourceRecord {
    format: Option<i64>,
    /// For each part, a digest of its bytes, and of everything else that decides what its rows become.
    parts: BTreeSet<String>,
    /// Whether some key stood in several rows.
    has_repeats: bool,
    /// With `delete_missing`, how many rows each tenant had in the last loads, as JSON.
    sizes: String,
    /// Whether every row of those parts has been loaded. If not, only the rows of `tenants` have.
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
    let mut options =
        Options { dry_run: request.mode != Mode::Write, ..Options::of_source(project, &node.name)? };
    let (rows, tenants) = match &source.tenant_column {
        Some(column) => (Rows::ByColumn(column, tenants), tenants),
        None => (Rows::Of(source.tenant.as_deref()), &[][..]),
    };
    let db = database(project, connections, &node.name).await?;
    let parts = fingerprints(project, connections, node, &options).await?;
    let inspection = Inspection::of(project, &node.name)?;
    let old = SourceRecord::read(&db, &key).await?;
    let mut sizes: BTreeMap<String, Vec<u64>> = serde_json::from_str(&old.sizes).unwrap_or_default();

    // If the count has dropped, the deleted nodes or relationships may have come from this source, so it is loaded again.
    let still_holds = !old.parts.is_empty() && total(project, &db, &options).await? >= old.total;
    let covers = old.is_whole || !tenants.is_empty() && tenants.iter().all(|name| old.tenants.contains(name));
    let kept = || parts.iter().filter(|(_, digest)| still_holds && old.parts.contains(*digest));
    let is_same = kept().count() == parts.len() && parts.len() == old.parts.len() && still_holds;
    let is_unchanged = is_same && covers && !reload;
    if is_unchanged && inspection.is_empty() {
        return Ok(TaskOutcome::Unchanged);
    }
    if covers && !reload {
        let unchanged: BTreeSet<_> = kept().map(|(file, _)| file.clone()).collect();
        options.earlier =
            Earlier { are_all: unchanged.len() == old.parts.len(), unchanged, had_repeats: old.has_repeats };
    }
    options.mirror = (source.delete_missing && !is_unchanged)
        .then(|| Mirror { force: request.force, sizes: sizes.clone() });

    let reset = (!is_same).then(|| SourceRecord { sizes: old.sizes.clone(), ..SourceRecord::default() });
    let watch = Watch { inspection, request, db: &db, key: &key, reset, tests: Mutex::default() };
    let mut report = load::run(project, &connections.databases, options.clone(), rows, &watch).await?;
    report.tests = watch.tests.into_inner().unwrap_or_else(PoisonError::into_inner);
    if is_unchanged {
        return Ok(TaskOutcome::Unchanged);
    }
    if !options.dry_run {
        for (tenant, &size) in &report.sizes {
            let recent = sizes.entry(tenant.clone()).or_default();
            recent.insert(0, size);
            recent.truncate(SIZES_KEPT);
        }
        let mut record = if is_same { old } else { SourceRecord::default() };
        record.parts = parts.into_values().collect();
        record.has_repeats |= report.has_repeats;
        record.sizes = json!(sizes).to_string();
        record.is_whole |= tenants.is_empty();
        record.tenants.extend(tenants.iter().cloned());
        record.total = total(project, &db, &options).await?;
        record.load_id = Some(activity::new_run_id());
        record.save(&db, &key).await?;
    }
    Ok(TaskOutcome::Loaded(report.into()))
}

/// A build's say in one load.
struct Watch<'a> {
    inspection: Inspection,
    request: &'a Request,
    db: &'a Db,
    key: &'a str,
    /// The record that stands while rows are being written, since a load that breaks off leaves data that matches neither the
    /// old parts nor the new ones. A load that is refused leaves the record as it was.
    reset: Option<SourceRecord>,
    tests: Mutex<Vec<Value>>,
}

#[async_trait]
impl Watcher for Watch<'_> {
    async fn inspect(&self, db: &Db, reader: &Arc<Reader>) -> Result<()> {
        let outcomes = self.inspection.run(db, reader, self.request.now()).await?;
        *self.tests.lock().unwrap_or_else(PoisonError::into_inner) = outcomes;
        Ok(())
    }

    async fn before_write(&self) -> Result<()> {
        match &self.reset {
            Some(record) => record.save(self.db, self.key).await,
            None => Ok(()),
        }
    }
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

/// Returns for each part a digest of everything that decides what its load writes. A query and a pipe have none, since there
/// is no way to tell whether they have changed.
async fn fingerprints(
    project: &Project,
    connections: &Connections,
    node: &BuildNode,
    options: &Options,
) -> Result<BTreeMap<PathBuf, String>> {
    if options.query.is_some() || !parts::are_lasting(&options.path) {
        return Ok(BTreeMap::new());
    }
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
    let (path, config) = (options.path.clone(), json!(project.config.sources[&node.name]));
    let root = path.ancestors().find(|folder| folder.exists()).map(PathBuf::from).unwrap_or_default();
    let of_part = move |file: PathBuf| {
        // A part's folders may give it columns, so its name counts. That of a source's single file is empty.
        let name = file.strip_prefix(&root).unwrap_or(&file).display();
        let bytes = format!("{name}{}", parts::fingerprint(&file)?);
        Ok((file, text::digest(json!([bytes, config, earlier, places]).to_string())))
    };
    blocking(move || parts::list(&path)?.into_iter().map(of_part).collect()).await?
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
        db.ensure(&[Wanted::unique("GdsrunSource", &["key"])]).await?;
        let saving = (built_in("load/source_save", ())?.query().with("key", key))
            .with("format", FORMAT)
            .with("fingerprint", Some(self.parts.iter().join(" ")).filter(|all| !all.is_empty()))
            .with("has_repeats", self.has_repeats)
            .with("sizes", &self.sizes)
            .with("is_whole", self.is_whole)
            .with_list("tenants", &self.tenants)
            .with("total", self.total)
            .with("load_id", self.load_id.as_ref());
        db.write(&saving).await.map(drop)
    }
}
