//! What the regions of one run have in common.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{Mutex, OnceCell};

use super::request::Request;
use super::restoration::Restoration;
use super::session::Session;
use super::step::Step;
use crate::coordination::ledger::Entries;
use crate::coordination::{Gate, Ledger, Presence};
use crate::cypher::Parameters;
use crate::project::Target;
use crate::stop::Stop;
use crate::store::Holdings;

/// A value of any type, which the first region to need it reads.
type Reading = Arc<OnceCell<Arc<dyn Any + Send + Sync>>>;

/// The state that all regions of one run share.
pub struct Run {
    pub session: Arc<Session>,
    pub request: Request,
    pub stop: Stop,
    pub presence: Arc<Presence>,
    pub ledger: Ledger,
    /// What the ledger held when the run began.
    pub entries: Entries,
    /// Whether the regions differ from the last run's.
    pub is_repartitioned: bool,
    /// The run's own parameters, `$now` and `$run_id`.
    pub parameters: Parameters,
    pub gate: Option<Arc<Gate>>,
    /// In a run of many regions, which nodes held which community ids. The first region that needs this reads
    /// it.
    pub holdings: Option<Arc<OnceCell<Holdings>>>,
    /// What `Context::once_a_run` has read.
    pub readings: Mutex<HashMap<TypeId, Reading>>,
    /// The results that the run puts back, if it is a restore.
    pub restoration: Option<Restoration>,
}

/// A region with its rendered steps and tests, ready to run.
pub struct Planned {
    pub target: Target,
    pub steps: Vec<Step>,
    pub tests: Vec<Step>,
}
