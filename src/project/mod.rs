//! A project's folder: its settings, tenants, regions and jobs' manifests. Nothing here needs a server, and
//! nothing knows a particular job: the built-in ones describe themselves in a [`catalog`].
//!
//! [`Project::open`] reads gdsrun.toml into a [`config::Config`], and each job.toml into a
//! [`manifest::Manifest`]. The [`Project`] then gives a [`Tenant`], which has a [`Schema`] of label and
//! property names and a [`Scheme`] that divides it into [`Region`]s. For one job on one region, it merges the
//! layers of [`Settings`] into a [`Target`], from which the job's templates are filled in.

pub mod catalog;
pub mod config;
mod conform;
mod copies;
mod document;
mod folder;
mod layers;
pub mod limits;
pub mod manifest;
mod open;
pub mod reserved;
mod result;
mod schema;
pub mod source;
mod target;
mod tenant;

pub use folder::{FILE, NO_TENANT, Project, RenderedStep};
pub use layers::{Override, SettingRules, Settings};
pub use result::ResultTable;
pub use schema::{Location, Schema};
pub use target::Target;
pub use tenant::{Extent, Region, Scheme, Tenant};
