//! One job on one region of one tenant: all that its templates are filled in from.

use std::sync::Arc;

use serde_json::json;

use super::layers::Settings;
use super::tenant::{Extent, Region, Tenant};
use crate::cypher::{Parameters, Value};
use crate::geo::{self, Bounds, Frame};

#[derive(Clone)]
pub struct Target {
    pub job: String,
    pub tenant: Arc<Tenant>,
    pub region: Region,
    pub settings: Settings,
}

impl Target {
    /// All that `provided` may add to the settings.
    pub const PARAMETERS: [&str; 9] =
        ["tenant", "region", "west", "south", "east", "north", "region_values", "cutoff", "lon_scale"];

    /// The same settings, over other nodes.
    pub fn over(&self, extent: Extent) -> Self {
        Self { region: Region { name: self.region.name.clone(), extent }, ..self.clone() }
    }

    /// The flat frame that the region's geometry gives, if it has one that is not too tall.
    pub fn frame(&self) -> Option<Frame> {
        self.region.bounds().map(Frame::fitting).filter(|frame| *frame != Frame::Sphere)
    }

    /// The values that the runner gives every step, as far as they are known without data.
    pub fn provided(&self) -> Parameters {
        let mut values = self.settings.own();
        let mut provide = |name: &str, value: Value| values.insert(name.into(), value);
        provide("tenant", self.tenant.id.clone());
        provide("region", (&self.region.name).into());
        let Bounds { west, south, east, north } = self.region.bounds().unwrap_or(Bounds::WORLD);
        for (name, degrees) in [("west", west), ("south", south), ("east", east), ("north", north)] {
            provide(name, degrees.into());
        }
        if let Extent::Values(_, region_values) = &self.region.extent {
            provide("region_values", region_values.iter().collect());
        }
        if let Some(radius_m) = self.settings.number("radius_m") {
            provide("cutoff", geo::cutoff(radius_m).into());
        }
        if let Some(Frame::Flat { lon_scale, .. }) = self.frame() {
            provide("lon_scale", lon_scale.into());
        }
        values
    }

    /// The templates' Jinja variables. A job's own setting hides a schema name, so that a new name breaks no job.
    pub fn variables(&self) -> serde_json::Map<String, serde_json::Value> {
        let (selection, property) = match &self.region.extent {
            Extent::Everything | Extent::Retired => ("everything", None),
            Extent::Area(..) => ("bounds", None),
            Extent::Values(property, _) => ("property", Some(property)),
            Extent::Unplaced(property) => ("unplaced", Some(property)),
        };
        let region = json!({ "selection": selection, "region_property": property });
        [json!(self.settings.free()), json!(self.tenant.schema), json!(self.settings.all()), region]
            .into_iter()
            .filter_map(|layer| layer.as_object().cloned())
            .flatten()
            .collect()
    }
}
