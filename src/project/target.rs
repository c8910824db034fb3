//! One job on one region of one tenant, and the parameters and Jinja variables that its templates get.

use std::sync::Arc;

use serde_json::json;

use super::layers::Settings;
use super::reserved;
use super::tenant::{Extent, Region, Tenant};
use crate::cypher::{Parameters, Value};
use crate::geo::{Bounds, Frame};

/// A *target* is one job on one region of one tenant, with its merged settings. It is unrelated to the
/// `[targets]` of gdsrun.toml, which are deployments.
#[derive(Clone)]
pub struct Target {
    pub job: String,
    pub tenant: Arc<Tenant>,
    pub region: Region,
    pub settings: Settings,
    /// The parameters that are derived from the settings.
    pub derived: Parameters,
    /// Whether the server should start from the tenant's nodes instead of the region's, which suits a small
    /// tenant. The macro `in_region` is then written so that no index can answer it.
    pub is_read_by_tenant: bool,
    /// Whether the macros are to take one share of the tenant's nodes, and to trust their positions.
    pub is_read_in_shares: bool,
}

impl Target {
    /// Returns a copy with the same settings and region name that covers other nodes.
    pub fn over(&self, extent: Extent) -> Self {
        Self { region: Region { name: self.region.name.clone(), extent }, ..self.clone() }
    }

    /// Returns the region's flat frame, if the region is drawn and its bounds allow one.
    pub fn frame(&self) -> Option<Frame> {
        self.region.bounds().map(Frame::fitting).filter(|frame| *frame != Frame::Sphere)
    }

    /// Returns the parameters that the runner gives every step, as far as they are known without reading
    /// data.
    pub fn provided(&self) -> Parameters {
        let mut values = self.settings.own();
        values.extend(self.derived.clone());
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
        if let Some(Frame::Flat { lon_scale, .. }) = self.frame() {
            provide("lon_scale", lon_scale.into());
        }
        values
    }

    /// Returns the templates' Jinja variables.
    pub fn variables(&self) -> serde_json::Map<String, serde_json::Value> {
        let (selection, property) = match &self.region.extent {
            Extent::Everything if self.is_read_in_shares => ("share", None),
            Extent::Everything | Extent::Retired => ("everything", None),
            Extent::Area(..) => ("bounds", None),
            Extent::Values(property, _) => ("property", Some(property)),
            Extent::Unplaced(property) => ("unplaced", Some(property)),
        };
        let region = json!({ "selection": selection, "region_property": property, "region_without_index": self.is_read_by_tenant });
        [json!(self.settings.free()), json!(self.settings.all()), json!(self.tenant.schema), region]
            .into_iter()
            .filter_map(|layer| layer.as_object().cloned())
            .flatten()
            .collect()
    }

    /// Returns the user's own settings and `params` that are named like a key of `[schema]`. Each can be a
    /// parameter, but as a Jinja variable its name has two meanings.
    pub fn namesakes_of_the_schema(&self) -> Parameters {
        let is_a_jobs_key = |name: &str| self.tenant.schema.catalog.names().any(|own| own.key == name);
        let mut settings = self.settings.own();
        settings.retain(|name, _| is_a_jobs_key(name) || reserved::OF_THE_SCHEMA.contains(&name.as_str()));
        settings.extend(self.settings.free().into_iter().filter(|(name, _)| is_a_jobs_key(name)));
        settings
    }

    /// Returns the variables for the runner's own statements, in which `tenant` is false if the job's data
    /// has no tenants.
    pub fn runners_variables(&self, has_tenants: bool) -> serde_json::Map<String, serde_json::Value> {
        let mut variables = self.variables();
        if !has_tenants {
            variables.insert("tenant".into(), false.into());
        }
        variables
    }
}
