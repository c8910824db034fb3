//! Compares a command's flags with what is stored and with the settings, before anything is written.
//!
//! A mismatch that would overwrite, merge or double data is an error. One that is only suspicious is a warning.
//! `profile` reads what a label is like, `configured` holds what the settings say, and `spelling` finds names that
//! were probably meant. `audit`, `dedupe` and `load` hold the rules of one command each, and share `flags` and `keys`.

pub mod audit;
mod configured;
pub mod dedupe;
mod flags;
mod keys;
pub mod load;
mod profile;
mod spelling;

pub use self::configured::Configured;
pub use self::flags::{require_property, warn_of_idle_tenant};
pub use self::keys::distinct;
pub use self::profile::Profile;
