//! A project's copies of built-in templates: whether the user has edited one, and which of several applies.

use super::folder::Project;
use crate::cypher::stamp::{self, CopyStatus};
use crate::cypher::templates::{original, own_source};
use crate::error::Result;

impl Project {
    /// Compares the project's file `name`, such as `cluster/select.cypher`, with the built-in one. A file that
    /// has no built-in counterpart counts as edited.
    pub fn copy(&self, name: &str) -> Result<CopyStatus> {
        let Some(own) = own_source(&self.queries(), name)? else { return Ok(CopyStatus::default()) };
        Ok(stamp::compare(&own, original(name).map_or("", |original| original.text)))
    }

    /// Returns the template to render for the step `name`, such as `cluster/knn.cypher`. For a step that jobs
    /// share, that is the job's own copy if there is one, unless only the shared copy has been edited.
    pub fn template(&self, name: &str) -> Result<String> {
        let shared = original(name).map_or(name, |original| original.name);
        let has_own = self.queries().join(name).exists();
        let is_own = has_own && (self.copy(name)?.edited || !self.copy(shared)?.edited);
        Ok(if is_own { name } else { shared }.into())
    }
}
