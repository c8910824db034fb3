//! Customers without positions, and a job of the project's own that only computes.

use serde_json::{Value, json};

use super::{Output, Project, Server, unique};

/// The tenant, the customers' label and the job all have one `name`, for which `@` stands in any text.
pub struct Shop {
    pub project: Project,
    pub name: String,
    server: &'static Server,
}

impl Shop {
    /// The customers have `n` from 0 to 5 and an `email` from c0 to c5. The first three are in the country NL, and
    /// the others in DE. The job's only step is `compute`, after it has matched each customer `c` of a country.
    pub fn new(result: &str, compute: &str) -> Self {
        let (server, name) = (Server::shared(), unique("Shop"));
        let shop = Self { project: Project::new(server), name, server };
        shop.query(
            "UNWIND range(0, 5) AS n CREATE (:@ {tenant_id: '@', n: n, email: 'c' + toString(n), country: ['NL', 'DE'][n / 3]})",
        );
        let manifest =
            "label = '@'\nkey = 'email'\npartition = 'country'\nsteps = [{ file = 'compute.cypher' }]";
        shop.project.job(&shop.name, &shop.fill(&format!("{manifest}\n[result]\n{result}")), &[]);
        shop.compute(compute);
        shop
    }

    pub fn fill(&self, text: &str) -> String {
        text.replace('@', &self.name)
    }

    pub fn compute(&self, cypher: &str) {
        let matching = "MATCH (c:@) WHERE {{ in_tenant('c') }} AND {{ in_region('c') }}";
        self.project
            .write(self.fill("queries/@/compute.cypher"), self.fill(&format!("{matching}\n{cypher}")));
    }

    pub fn edit_manifest(&self, old: &str, new: &str) {
        self.project.edit(&self.fill("queries/@/job.toml"), old, &self.fill(new));
    }

    #[track_caller]
    pub fn query(&self, cypher: &str) -> Vec<Value> {
        self.server.query(&self.fill(cypher))
    }

    #[track_caller]
    pub fn value(&self, cypher: &str) -> Value {
        self.server.value(&self.fill(cypher))
    }

    /// Runs a command, such as `run @`, for the shop's tenant.
    pub fn line(&self, line: &str) -> Output {
        self.project.line(&self.fill(&format!("{line} --tenant @")))
    }

    /// Runs the job, and gives its `rows`, `written` and `removed` over all regions.
    #[track_caller]
    pub fn run(&self) -> [u64; 3] {
        let report = self.line("run @ --json").exits(0).json();
        let regions = report["regions"].as_array().unwrap();
        ["rows", "written", "removed"]
            .map(|figure| regions.iter().map(|region| region[figure].as_u64().unwrap()).sum())
    }

    /// One property of each of the tenant's customers, in the order of `n`.
    pub fn stored(&self, property: &str) -> Value {
        let rows =
            self.query(&format!("MATCH (c:@ {{tenant_id: '@'}}) RETURN c.{property} AS value ORDER BY c.n"));
        json!(rows.iter().map(|row| &row["value"]).collect::<Vec<_>>())
    }
}
