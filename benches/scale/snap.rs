//! `run snap`, beside reading the events and writing an id to each with no work between.

use crate::cluster::{create, read_and_write, towns};
use crate::harness::{Project, Server, offset, unique};
use crate::{print, timed};

const WARM_UP: usize = 100_000;

/// One road node for ten events.
pub fn measure(server: &Server, sizes: &[usize]) {
    server.query("CREATE INDEX FOR (d:Delivery) ON (d.tenant_id)");
    for (round, &size) in [WARM_UP].iter().chain(sizes).enumerate() {
        let (project, roads, places) = (Project::new(server), unique("Road"), towns(size));
        let tenant = create(server, "Delivery", &places);
        create(
            server,
            &roads,
            &places.iter().step_by(10).map(|&place| offset(place, 10.0, 5.0)).collect::<Vec<_>>(),
        );
        project.write("gdsrun.toml", format!("[schema]\nevent_label = 'Delivery'\nroad_label = '{roads}'"));
        server.query(&format!("CREATE POINT INDEX FOR (r:{roads}) ON (r.location)"));
        server.query("CALL db.awaitIndexes(600)");
        let (bare, ()) = timed(|| read_and_write(server, &tenant));
        let (seconds, report) =
            timed(|| project.line(&format!("run snap --tenant {tenant} --json")).exits(0).json());
        if round > 0 {
            print("bare", size, bare, bare, &serde_json::Value::Null);
            print("snap", size, seconds, bare, &report);
        }
    }
}
