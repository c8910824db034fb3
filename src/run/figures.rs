//! The numbers in a region's report.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use crate::cypher::{Parameters, Value};
use crate::publish::guard::Removal;

/// The numbers in one region's report. The runner's own are fields, and each is left out of the report until
/// it is known.
#[derive(Default)]
pub struct Figures {
    /// How many nodes the region has selected.
    pub points: Option<u64>,
    /// How many selected nodes have no usable position.
    pub invalid: Option<u64>,
    pub place: Option<Place>,
    pub memory: Option<Memory>,
    pub removal: Option<Removal>,
    /// The outcome of each test.
    pub tests: Vec<Value>,
    /// The steps that write by themselves, and so have no guard, history or restore.
    pub unguarded_steps: Vec<String>,
    /// How many rows each step has returned.
    pub step_rows: BTreeMap<String, u64>,
    /// Whether the job found nothing to compute on, although the region may have nodes.
    pub found_nothing: bool,
    /// The job's own figures, which the runner only passes on.
    pub of_the_job: Parameters,
}

/// The values that follow from a region's latitude and settings.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Place {
    pub latitude: Option<f64>,
    /// This is `None` if no single scale fits the region, so that each part gets its own.
    pub lon_scale: Option<f64>,
    pub cutoff: Option<f64>,
}

/// How much of the GDS server's heap a region needs, in bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    /// This is `None` for a job without an estimate.
    pub needed: Option<u64>,
    /// Only a plan looks at the server's room.
    pub room: Option<Room>,
}

/// How many bytes of the GDS server's heap are free now, and how many could ever be reserved.
#[derive(Clone, Copy)]
pub struct Room {
    pub free: u64,
    pub capacity: u64,
}

impl Figures {
    /// The names of the figures that the runner adds after a job's steps have run.
    pub const RESERVED: [&str; 3] = ["stored", "tests", "unguarded_steps"];

    pub fn is_empty(&self) -> bool {
        self.points == Some(0) || self.found_nothing
    }

    /// Returns all figures by their names in the report.
    pub fn all(&self) -> Parameters {
        let mut all = Parameters::new();
        let mut add = |name: &str, value: Value| all.insert(name.into(), value);
        if let Some(points) = self.points {
            add("points", points.into());
        }
        if let Some(invalid) = self.invalid {
            add("invalid", invalid.into());
        }
        if let Some(Place { latitude, lon_scale, cutoff }) = self.place {
            add("latitude", latitude.into());
            add("lon_scale", lon_scale.into());
            add("cutoff", cutoff.into());
        }
        if let Some(Memory { needed, room }) = self.memory {
            add("memory_needed", needed.into());
            if let Some(Room { free, capacity }) = room {
                add("memory_free", free.into());
                add("memory_capacity", capacity.into());
            }
        }
        if let Some(Removal { stored, removed, departed }) = self.removal {
            add("stored", stored.into());
            add("removed", (removed + departed).into());
        }
        if !self.tests.is_empty() {
            add("tests", Value::List(self.tests.clone()));
        }
        if !self.unguarded_steps.is_empty() {
            add("unguarded_steps", self.unguarded_steps.iter().collect());
        }
        add("step_rows", Value::map(self.step_rows.iter().map(|(step, &rows)| (step.as_str(), rows.into()))));
        all.extend(self.of_the_job.clone());
        all
    }
}

impl Serialize for Figures {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.all().serialize(out)
    }
}
