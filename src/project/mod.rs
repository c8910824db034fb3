//! A project's folder: its settings, tenants, regions and jobs' manifests. Nothing here needs a server, and
//! nothing knows a job: the built-in ones describe themselves in a [`catalog`].

pub mod catalog;
pub mod config;
mod conform;
pub mod copies;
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

pub use folder::{FILE, FilledIn, NO_TENANT, Project};
pub use layers::{Override, Rules, Settings};
pub use result::ResultKind;
pub use schema::{Location, Schema};
pub use target::Target;
pub use tenant::{Extent, Region, Scheme, Tenant};
