//! What the database remembers of each writing run, and what can be told of those that never ended.

use std::io::{BufReader, Read};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::ledger::{self, FORMAT, Ledger};
use super::presence::Presence;
use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::text;

const USUALLY_KEPT: u32 = 500;
/// A record with more regions than this keeps their reports compressed.
const MOST_PLAIN_REGIONS: usize = 10;
const RUNNING: &str = "running";

/// One run, as `gdsrun runs` lists it.
#[derive(Serialize)]
pub struct Record {
    pub run_id: String,
    pub job: String,
    pub tenant: String,
    /// Either `running`, `abandoned`, or the status of the region that decided the exit status.
    pub status: String,
    pub exit_status: Option<u8>,
    pub dry_run: bool,
    pub started_at: DateTime<Utc>,
    pub seconds: Option<f64>,
    /// The process and its host.
    pub holder: String,
    /// How many nodes the run's committed batches wrote.
    pub written: u64,
    /// The regions as in the run's report. Until the run has ended, they hold only names, settings and
    /// hashes.
    pub regions: Vec<serde_json::Value>,
}

/// A row of record/list.cypher or record/live.cypher.
#[derive(Deserialize)]
struct RecordRow {
    /// Whether this is the presence of a build, which has no record of its own although it writes.
    #[serde(default)]
    takes_turns: bool,
    format: i64,
    run_id: String,
    job: String,
    tenant: String,
    holder: String,
    started: i64,
    finished: Option<i64>,
    status: Option<String>,
    exit_status: Option<u8>,
    written: u64,
    regions: String,
    #[serde(default)]
    packed_regions: Option<String>,
}

/// A region whose last write began, and whose run is dead.
#[derive(Deserialize, Serialize)]
pub struct Unfinished {
    pub job: String,
    pub tenant: String,
    pub region: String,
    pub run_id: String,
}

impl Unfinished {
    /// The command that completes the region's write.
    pub fn command(&self) -> String {
        let [job, tenant, region] =
            [&self.job, &self.tenant, &self.region].map(|name| text::shell_word(name));
        format!("gdsrun run {job} --tenant={tenant} --region={region}")
    }
}

/// Which runs to list. A field that is `None` admits every run.
pub struct Filter<'a> {
    pub id: Option<&'a str>,
    pub job: Option<&'a str>,
    pub tenant: Option<&'a str>,
    pub limit: usize,
}

impl Filter<'_> {
    pub fn admits(&self, job: &str, tenant: &str, id: &str) -> bool {
        [(self.job, job), (self.tenant, tenant), (self.id, id)]
            .iter()
            .all(|(wanted, found)| wanted.is_none_or(|wanted| wanted == *found))
    }
}

/// Records that a run begins, and keeps only the newest `keep` records of its ledger.
pub async fn start(
    presence: &Presence,
    ledger: &Ledger,
    regions: serde_json::Value,
    keep: Option<u32>,
) -> Result<()> {
    let start = runner("record/start")
        .with("id", &presence.run_id)
        .with("format", FORMAT)
        .with("owner", &ledger.key)
        .with("job", &ledger.job)
        .with("tenant", &ledger.tenant)
        .with("holder", &presence.holder)
        .with_all(&stored_regions(regions));
    presence.data.write(&start).await?;

    let live = live(&presence.data).await?.into_iter().map(|live| live.run_id);
    let prune = runner("record/prune")
        .with("owner", &ledger.key)
        .with("keep", keep.unwrap_or(USUALLY_KEPT))
        .with_list("live", live);
    match presence.data.write(&prune).await {
        // Another run has pruned the same records.
        Err(error) if error.has_code("EntityNotFound") => Ok(()),
        outcome => outcome.map(drop),
    }
}

/// The properties `regions` and `packed_regions` of a record.
///
/// Many reports repeat nearly all of each other's text. So `regions` then has only each name and status, and
/// `packed_regions` has the whole JSON, compressed with zlib and in Base64.
fn stored_regions(regions: serde_json::Value) -> Parameters {
    let mut plain = regions.to_string();
    let mut packed = None;
    if let Some(all) = regions.as_array().filter(|all| all.len() > MOST_PLAIN_REGIONS) {
        let mut compressed = Vec::new();
        if ZlibEncoder::new(plain.as_bytes(), Compression::default()).read_to_end(&mut compressed).is_ok() {
            let brief =
                all.iter().map(|region| json!({ "name": region["name"], "status": region["status"] }));
            plain = serde_json::Value::from_iter(brief).to_string();
            packed = Some(BASE64_STANDARD.encode(compressed));
        }
    }
    Parameters::from([("regions".into(), plain.into()), ("packed_regions".into(), packed.into())])
}

fn unpack(packed: &str) -> std::io::Result<Vec<serde_json::Value>> {
    let compressed = BASE64_STANDARD.decode(packed).map_err(std::io::Error::other)?;
    Ok(serde_json::from_reader(BufReader::new(ZlibDecoder::new(&compressed[..])))?)
}

/// The statement that adds a batch to the run's record. It is sent in that batch's own transaction.
pub(super) fn batch(run_id: &str, written: u64) -> Query {
    runner("record/batch").with("format", FORMAT).with("id", run_id).with("written", written)
}

/// Records how the run ended. Its work is done by now, so a failure to record that is only a warning.
pub async fn finish(presence: &Presence, status: &str, exit_status: u8, regions: serde_json::Value) {
    let finish = runner("record/finish")
        .with("id", &presence.run_id)
        .with("status", status)
        .with("exit_status", u32::from(exit_status))
        .with_all(&stored_regions(regions));
    let limit = Duration::from_secs(if exit_status == 0 { 30 } else { 2 });
    let outcome = tokio::time::timeout(limit, presence.data.write(&finish)).await;
    if let Err(cause) = outcome.unwrap_or_else(|_| Err(Error::later("the server does not answer"))) {
        tracing::warn!("`gdsrun runs` will show this run as abandoned: {}", cause.message);
    }
}

async fn live(db: &Db) -> Result<Vec<RecordRow>> {
    db.read_as(&runner("record/live")).await
}

/// The newest recorded runs and all live ones. `db` must be the member that takes the writes.
pub async fn list(db: &Db, filter: &Filter<'_>) -> Result<Vec<Record>> {
    let list = runner("record/list")
        .with("id", filter.id)
        .with("job", filter.job)
        .with("tenant", filter.tenant)
        .with("limit", filter.limit);
    // The live runs are listed before and after the records, since a run may end or start in between.
    let mut present = live(db).await?;
    let recorded: Vec<RecordRow> = db.read_as(&list).await?;
    present.extend(live(db).await?);

    let mut records: Vec<Record> = Vec::new();
    for mut stored in recorded {
        let is_alive = present.iter().any(|live| live.run_id == stored.run_id);
        stored.status.get_or_insert(if is_alive { RUNNING } else { "abandoned" }.into());
        records.push(stored.open(false)?);
    }
    for live in present.into_iter().filter(|live| filter.admits(&live.job, &live.tenant, &live.run_id)) {
        if !records.iter().any(|record| record.run_id == live.run_id) {
            let is_recorded = !db.read(&list.clone().with("id", &live.run_id)).await?.is_empty();
            let is_dry = !is_recorded && !live.takes_turns;
            records.push(live.open(is_dry)?);
        }
    }
    Ok(records)
}

/// The regions whose last write was begun, and not finished, by a run that is no longer alive.
pub async fn unfinished(db: &Db) -> Result<Vec<Unfinished>> {
    let mut present = live(db).await?;
    let mut regions: Vec<Unfinished> = db.read_as(&runner("record/unfinished")).await?;
    present.extend(live(db).await?);
    regions.retain(|region| !present.iter().any(|live| live.run_id == region.run_id));
    Ok(regions)
}

impl RecordRow {
    fn open(self, dry_run: bool) -> Result<Record> {
        ledger::check_format(self.format)?;
        let Self { run_id, job, tenant, holder, exit_status, written, .. } = self;
        let regions = match &self.packed_regions {
            Some(packed) => unpack(packed),
            None => serde_json::from_str(&self.regions).map_err(std::io::Error::from),
        };
        Ok(Record {
            regions: regions
                .map_err(|cause| Error::failed(format!("the record of run {run_id} is damaged: {cause}")))?,
            status: self.status.unwrap_or_default(),
            started_at: DateTime::from_timestamp_millis(self.started).unwrap_or_default(),
            seconds: self.finished.map(|finished| (finished - self.started) as f64 / 1000.0),
            run_id,
            job,
            tenant,
            holder,
            exit_status,
            dry_run,
            written,
        })
    }
}
