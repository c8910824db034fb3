//! A project that goes from a file of three tenants, through the cluster job, to a job of its own.

use serde_json::{Value, json};

use super::{BERLIN, Project, Server, town, unique};

const SETTINGS: &str = r#"
schema = { label = "LABEL", cluster_label = "LABELCluster" }
jobs.cluster = { neighbours = "exact", batch_size = 100 }

[sources.deliveries]
path = "deliveries.csv"
label = "LABEL"
key = "id"
point = { location = "lat,lon" }
tenant_column = "account"

[build]
deliveries = []
cluster = ["deliveries"]
crowding = ["cluster"]
"#;

pub struct Pipeline<'a> {
    pub server: &'a Server,
    pub project: Project,
    /// Its nodes have a label of their own, so its tenants are all the tenants that it finds.
    pub label: String,
    /// They have 600, 400 and 200 deliveries.
    pub tenants: [String; 3],
}

impl<'a> Pipeline<'a> {
    pub fn new(server: &'a Server) -> Self {
        let (project, label, tenants) =
            (Project::new(server), unique("Parcel"), [(); 3].map(|()| unique("tenant")));
        // A label that has no nodes yet must not look like a slip for another test's.
        let label = format!("{label}_{:016x}", fastrand::u64(..));
        let mut rows = String::from("id,account,lat,lon\n");
        for (tenant, count) in tenants.iter().zip([600, 400, 200]) {
            for (id, (latitude, longitude)) in town(BERLIN, count).iter().enumerate() {
                rows += &format!("{id},{tenant},{latitude},{longitude}\n");
            }
        }
        project.write("deliveries.csv", rows);
        project.write("gdsrun.toml", SETTINGS.replace("LABEL", &label));
        let crowd = r#"MATCH (d:{{ label | name }}) WHERE {{ in_tenant("d") }}
                       MATCH (c:{{ cluster_label | name }} {tenant_id: $tenant, id: d.cluster_id})
                       RETURN id(d) AS node, c.size AS crowd"#;
        project.job(
            "crowding",
            "steps = [{ file = 'size.cypher' }]\nresult.properties = ['crowd']",
            &[("size", crowd)],
        );
        Self { server, project, label, tenants }
    }

    /// Each task as `NAME STATUS`, with the number of its tenant after the name, and `=` if it was unchanged.
    #[track_caller]
    pub fn build(&self, arguments: &str, exit_status: i32) -> Vec<String> {
        let report = self.project.line(&format!("build --json {arguments}")).exits(exit_status).json();
        let describe = |task: &Value| {
            let number =
                self.tenants.iter().position(|tenant| task["tenant"] == *tenant).map(|at| at.to_string());
            let (name, status) = (task["name"].as_str().unwrap(), task["status"].as_str().unwrap());
            format!(
                "{name}{} {status}{}",
                number.unwrap_or_default(),
                if task["unchanged"] == true { "=" } else { "" }
            )
        };
        report["tasks"].as_array().unwrap().iter().map(describe).collect()
    }

    /// For each tenant, how many nodes it has, how many of them have a cluster, and the sum of their `crowd`.
    pub fn stored(&self) -> Vec<[u64; 3]> {
        let of_tenant = |tenant: &String| {
            let query = format!(
                "MATCH (d:{} {{tenant_id: $tenant}}) RETURN [count(d), count(d.cluster_id), sum(d.crowd)] AS counts",
                self.label
            );
            serde_json::from_value(
                self.server.query_with(&query, json!({ "tenant": tenant }))[0]["counts"].take(),
            )
            .unwrap()
        };
        self.tenants.iter().map(of_tenant).collect()
    }
}
