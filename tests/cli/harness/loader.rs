//! Loads small files into a label of the test's own, and shows what is stored.

use serde_json::Value;

use super::{Output, Project, Server, unique};

pub struct Loader {
    pub project: Project,
    label: String,
}

impl Loader {
    pub fn of_new_label() -> Self {
        Self { project: Project::new(Server::shared()), label: unique("Row") }
    }

    /// `flags` holds no argument with a space.
    pub fn load(&self, file: impl AsRef<[u8]>, flags: &str) -> Output {
        self.project.write("in", file);
        self.project.line(&format!("load in --label {} {flags}", self.label))
    }

    /// What `expression` gives for each node `n`, in the order of the ids.
    #[track_caller]
    pub fn stored(&self, expression: &str) -> Value {
        let listing =
            format!("MATCH (n:{}) WITH n ORDER BY n.id RETURN collect([{expression}]) AS all", self.label);
        let Value::Array(rows) = Server::shared().value(&listing) else { panic!("collect gives a list") };
        rows.into_iter().map(|row| row[0].clone()).collect()
    }
}
