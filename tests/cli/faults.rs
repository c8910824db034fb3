//! Seeded faults at random moments of a run. `FAULTS=200 cargo test faults` tries more of them.

use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::*;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Sigterm,
    Kill,
    Cut,
    Terminate,
    Restart,
}

/// All that a run stores for a tenant, but its times.
fn state(server: &Server, tenant: &str) -> Value {
    let clusters = "MATCH (c:Cluster {tenant_id: $tenant}) WITH c ORDER BY c.id
                    RETURN c.id AS id, c.size AS size, [at IN c.outline + c.centroid | [at.x, at.y]] AS corners";
    json!([server.clusters(tenant), server.query_with(clusters, json!({ "tenant": tenant }))])
}

#[test]
fn after_any_fault_one_more_run_gives_the_undisturbed_result() {
    use Fault::*;
    let faults: usize = std::env::var("FAULTS").map_or(6, |count| count.parse().unwrap());
    let (server, places) = (Server::alone(), town(BERLIN, 1_500));
    let (project, proxy) = (Project::new(&server), Proxy::to(&server));
    project.write("gdsrun.toml", "jobs.cluster.batch_size = 50");
    // Every other run has earlier clusters to replace.
    let new_tenant = |has_past: bool| {
        let tenant = server.tenant(&places);
        has_past.then(|| project.cluster(&tenant, &["--set", "radius_m=15"]));
        tenant
    };
    let bystanders = [false, true].map(new_tenant);
    let expected = bystanders.each_ref().map(|tenant| {
        project.cluster(tenant, &[]);
        state(&server, tenant)
    });
    let stamps = || {
        let latest =
            "MATCH (d:Delivery) WHERE d.tenant_id IN $tenants RETURN toString(max(d.clustered_at)) AS latest";
        server.query_with(latest, json!({ "tenants": bystanders }))
    };
    let (stamped, mut random) = (stamps(), fastrand::Rng::with_seed(1));
    let (mut usual, mut landed, mut attempt) = (std::time::Duration::from_millis(500), 0, 0);

    while landed < faults {
        let fault =
            [Sigterm, Kill, Cut, Terminate, Kill, Restart, Sigterm, Terminate, Cut, Kill][landed % 10];
        let has_past = random.bool();
        let tenant = new_tenant(has_past);
        attempt += 1;
        assert!(attempt < 5 * faults, "the runs end before their faults");

        let mut child =
            start(&mut project.command(&["run", "cluster", "--tenant", &tenant, "--uri", &proxy.uri]));
        std::thread::sleep(usual.mul_f64(random.f64()));
        if child.try_wait().unwrap().is_none() {
            landed += 1;
            match fault {
                Sigterm => signal(&child, Signal::TERM),
                Kill => child.kill().unwrap(),
                Cut => proxy.cut(),
                Terminate => server
                    .terminate(random.choice([None, Some("work"), Some("lease"), Some("presence")]).unwrap()),
                Restart => server.restart(),
            }
        }
        let output = Output::after(child);
        let allowed: &[i32] = match fault {
            // The signal may come before gdsrun listens, when it has done nothing yet.
            Sigterm => &[0, 143, -15],
            Kill => &[0, -9],
            _ => &[0, 75],
        };
        assert!(allowed.contains(&output.status), "{fault:?}, attempt {attempt}\n{output}");

        let start = Instant::now();
        project.cluster(&tenant, &["--wait", "10s"]);
        usual = if matches!(fault, Restart) { usual } else { (usual + start.elapsed().mul_f64(1.3)) / 2 };
        assert!(
            state(&server, &tenant) == expected[usize::from(has_past)],
            "{fault:?}, attempt {attempt}\n{output}"
        );
        assert_eq!(server.graphs(), [""; 0], "{fault:?}, attempt {attempt}");
        assert!(
            bystanders.each_ref().map(|tenant| state(&server, tenant)) == expected && stamps() == stamped
        );
        proxy.cut();
    }
}
