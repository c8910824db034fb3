//! `restore` puts back exactly what was there, for each kind of result.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::*;

fn id(report: &Value) -> String {
    report["run_id"].as_str().unwrap().into()
}

/// A town that a border between two drawn regions runs through.
struct Town {
    project: Project,
    tenant: String,
}

impl Town {
    fn new() -> Self {
        let server = Server::shared();
        let town = Self { project: Project::new(server), tenant: server.tenant(&town(BERLIN, 900)) };
        let regions = "regions.boxes = { west = [13.0, 52.0, 13.4, 53.0], east = [13.4, 52.0, 14.0, 53.0] }";
        town.project
            .write("gdsrun.toml", format!("jobs.zones.capacity = 150\n[tenants.{}]\n{regions}", town.tenant));
        town
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.project.line(&format!("{line} --tenant {} --json", self.tenant)).exits(0).json()
    }

    fn value(&self, cypher: &str) -> Value {
        Server::shared().value(&cypher.replace('@', &self.tenant))
    }

    /// Each delivery's id, and every property of the groups' nodes.
    fn state(&self, label: &str, property: &str) -> Value {
        self.value(&format!(
            "RETURN [COLLECT {{ MATCH (d:Delivery {{tenant_id: '@'}}) RETURN [d.id, d.{property}] ORDER BY d.id }},
                     COLLECT {{ MATCH (g:{label} {{tenant_id: '@'}}) UNWIND keys(g) AS name
                                RETURN [g.id, name, toStringList([] + g[name])] ORDER BY g.id, name }}]"
        ))
    }

    fn file(&self, job: &str, name: &str, more: &str) -> Vec<String> {
        self.json(&format!("export --job {job} -o {name} {more}"));
        let mut lines: Vec<_> = self.project.read(name).lines().map(String::from).collect();
        lines.sort();
        lines
    }

    fn shift(&self, degrees: f64) {
        let moved = format!("point({{latitude: d.location.y, longitude: d.location.x + {degrees}}})");
        Server::shared().set(&self.tenant, 0..450, "location", &moved);
    }
}

#[test]
fn clusters_and_zones_come_back_after_a_feed_moved_deliveries_between_regions() {
    for (job, label, property) in [("cluster", "Cluster", "cluster_id"), ("zones", "Zone", "zone_id")] {
        let town = Town::new();
        let good = id(&town.json(&format!("run {job}")));
        let (state, outlines) = (town.state(label, property), town.file(job, "then.geojson", ""));
        town.shift(0.125);
        let bad = id(&town.json(&format!("run {job} --force")));
        let bad_state = town.state(label, property);
        assert_ne!(bad_state, state);
        assert_eq!(town.file(job, "then.geojson", &format!("--at {good}")), outlines);

        let dry = town.json(&format!("restore {job} --to {good} --dry-run"));
        assert_eq!(town.state(label, property), bad_state);
        let real = town.json(&format!("restore {job} --to {good}"));
        assert_eq!(town.state(label, property), state, "{job}");
        assert_eq!(dry["regions"][0]["written"], real["regions"][0]["written"]);
        assert_eq!(town.json(&format!("history {job}"))["runs"][0]["restores"], good);
        town.json(&format!("restore {job} --to {bad}"));
        assert_eq!(town.state(label, property), bad_state, "{job}");

        town.json(&format!("restore {job} --to {}", id(&real)));
        town.shift(-0.125);
        let next = town.json(&format!("run {job}"));
        assert_eq!(json!([next["regions"][0]["moved"], next["regions"][1]["moved"]]), json!([0, 0]), "{job}");
    }
}

#[test]
fn an_earlier_export_has_the_nodes_of_that_time_and_no_id_is_given_twice() {
    let (town, server) = (Town::new(), Server::shared());
    let first = id(&town.json("run cluster"));
    let mut rows = town.file("cluster", "rows.csv", "");
    let pocket = |north: f64| {
        server.add("Delivery", &town.tenant, &disc(offset(BERLIN, 500.0, north), 30.0, 20));
        town.json("run cluster");
        server.clusters(&town.tenant).pop().unwrap().unwrap()
    };
    town.value("MATCH (d:Delivery {tenant_id: '@', id: 1}) DELETE d RETURN 1");
    let given = pocket(9_000.0);
    for row in rows.iter_mut().filter(|row| row.starts_with("1,")) {
        *row = format!(r#"{},"","""#, row.rsplitn(3, ',').last().unwrap());
    }
    assert_eq!(town.file("cluster", "rows.csv", &format!("--at {first}")), rows);
    assert!(!town.file("cluster", "map.html", &format!("--at {first}")).concat().contains(&given));

    let restored = town.json(&format!("restore cluster --to {first}"));
    let total = |name: &str| {
        restored["regions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|region| region[name].as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!(["gone", "removed", "written"].map(total), [1, 20, 0]);
    town.value("MATCH (d:Delivery {tenant_id: '@'}) WHERE d.id >= 900 DELETE d RETURN count(*)");
    assert_ne!(pocket(-9_000.0), given);
}

#[test]
fn what_users_added_to_a_deleted_cluster_comes_back_with_it() {
    let town = Town::new();
    let good = id(&town.json("run cluster"));
    town.value(
        "MATCH (a:Cluster {tenant_id: '@', id: 'west-1'}), (b:Cluster {tenant_id: '@', id: 'west-2'})
         SET a:Favourite, a.name = 'Old town'
         CREATE (:Driver@ {id: 7, shift: 1})-[:SERVES {since: duration('P1M2D')}]->(a), (a)-[:NEAR]->(b),
                (b)-[:NOTED]->(:Note@ {text: 'steep'}), (b)-[:NOTED]->(:Note@ {text: 'soon gone'}) RETURN 1",
    );
    let added = "MATCH (c:Cluster {tenant_id: '@'})-[r]-(other) WITH * ORDER BY c.id, type(r), other.text
                 RETURN collect([c.id, c:Favourite, c.name, type(r), startNode(r) = c, toString(r.since), coalesce(other.id, other.text)])";
    let mut expected = town.value(added);
    town.json("run cluster --set min_cluster_size=1000 --force");
    assert_eq!(town.value(added), json!([]));
    // The driver is loaded again, and the notes' node ids go to other nodes.
    town.value("MATCH (n:Driver@|Note@) WHERE n.id = 7 OR n.text = 'soon gone' DELETE n RETURN count(*)");
    town.value("CREATE (:Note@ {text: 'other'}), (:Driver@ {id: 8}), (:Driver@ {id: 7, shift: 2}) RETURN 1");
    let restoring = town.project.line(&format!("restore cluster --to {good} --tenant {}", town.tenant));
    restoring.exits(0).says("1 relationship of yours not put back");
    expected.as_array_mut().unwrap().retain(|link| link[6] != "soon gone");
    assert_eq!(town.value(added), expected);
    town.json(&format!("restore cluster --to {good}"));
    assert_eq!(town.value(added), expected);
}

#[test]
fn the_history_has_what_an_edited_write_stored_and_a_restore_runs_that_write() {
    let town = Town::new();
    town.project.run(&["init"]).exits(0);
    let setting = "SET d.{{ cluster_id | name }} = $cluster_ids[i],";
    let edited = "SET d.{{ cluster_id | name }} = CASE WHEN d.id < 10 THEN null ELSE $cluster_ids[i] END, d.copy = $cluster_ids[i],";
    town.project.edit("queries/cluster/write.cypher", setting, edited);
    town.project.edit(
        "queries/cluster/clusters.cypher",
        "c.size = cluster.size",
        "c.size = cluster.size + 1, c.double = 2 * cluster.size",
    );
    let good = id(&town.json("run cluster"));
    let (rows, state) = (town.file("cluster", "rows.csv", ""), town.state("Cluster", "cluster_id"));
    town.json("run cluster --set radius_m=15 --force");
    assert_eq!(town.file("cluster", "rows.csv", &format!("--at {good}")), rows);
    town.json(&format!("restore cluster --to {good}"));
    let without_double = |mut state: Value| {
        state[1].as_array_mut().unwrap().retain(|property| property[1] != "double");
        state
    };
    assert_eq!(without_double(town.state("Cluster", "cluster_id")), without_double(state));
    let strays = "MATCH (d:Delivery {tenant_id: '@'}) WHERE d.id >= 10 AND coalesce(d.copy, '') <> coalesce(d.cluster_id, '') RETURN count(*)";
    assert_eq!(town.value(strays), 0);
}

#[test]
fn snap_gets_its_links_back_and_later_events_are_pending_again() {
    let (server, name) = (Server::shared(), unique("Event"));
    let project = Project::new(server);
    project.write("gdsrun.toml", format!("[schema]\nevent_label = '{name}'\nroad_label = 'Road{name}'"));
    server.add(&name, &name, &disc(BERLIN, 300.0, 200));
    server.add(&format!("Road{name}"), "anyone", &disc(BERLIN, 200.0, 40));
    let json = |line: &str| project.line(&format!("{line} --tenant {name} --json")).exits(0).json();
    let query = |cypher: &str| server.value(&cypher.replace('@', &name));
    let links = "MATCH (e:@) WHERE e.snap_run_id IS NOT NULL WITH e ORDER BY e.id
                 RETURN collect([e.id, [(e)-[link:SNAPPED_TO]->(road) | [road.id, link.metres]]])";
    json("run snap");
    query("MATCH (e:@ {id: 0}) DETACH DELETE e RETURN 1");
    server.add(&name, &name, &disc(BERLIN, 100.0, 10));
    let good = id(&json("run snap"));
    let then = query(links);
    server.add(&name, &name, &disc(BERLIN, 150.0, 5));
    let slip = format!("run snap --tenant {name} --set resnap=changed --set radius_m=0");
    project.edit("gdsrun.toml", "[schema]", "max_removed = 0.5\n[schema]");
    project.line(&slip).exits(1).says("would remove");
    json("run snap --set resnap=changed --set radius_m=10 --force");

    assert_eq!(json(&format!("export --job snap --at {good} -o then.csv"))["rows"], 209);
    assert_eq!(json(&format!("restore snap --to {good}"))["regions"][0]["gone"], 0);
    assert_eq!(query(links), then);
    let next = json("run snap");
    assert_eq!((&next["regions"][0]["points"], &next["regions"][0]["warnings"]), (&json!(5), &json!([])));
}

#[test]
fn values_of_every_type_come_back_also_after_someone_erased_them() {
    let values = [
        "duration('P1Y2M3DT4.000000005S')",
        "time('01:02:03+05:45')",
        "datetime('2026-03-29T03:30[Europe/Berlin]')",
        "[point({x: 1, y: 2, z: 3})]",
        "point({latitude: 1, longitude: 2, height: 3})",
        "[0.0 / 0.0, 1e308]",
    ];
    let shop =
        Shop::new("properties = ['v']", &format!("RETURN id(c) AS node, [{}][c.n] AS v", values.join(", ")));
    let good = id(&shop.line("run @ --json").exits(0).json());
    let stored = || {
        shop.value("MATCH (c:@) WITH c ORDER BY c.n RETURN collect([valueType(c.v), toStringList([] + c.v)])")
    };
    let then = stored();
    assert_eq!(then[2][1], json!(["2026-03-29T03:30:00+02:00[Europe/Berlin]"]));
    shop.query("MATCH (c:@) REMOVE c.v");
    shop.line(&format!("restore @ --to {good}")).exits(0);
    assert_eq!(stored(), then);
    assert_eq!(shop.run(), [6, 0, 0]);
}

/// A seeded sequence of changes to the data, runs and restores, of a job that has a result of each kind.
#[test]
fn after_any_sequence_of_runs_and_restores_every_earlier_result_reads_back_exactly() {
    for seed in 0..2 {
        let random = &mut Rng::with_seed(seed);
        let compute = "MATCH (o:@) WHERE o.n = (c.n + $salt) % 9 AND (c.n + $salt) % 4 > 0
                       RETURN id(c) AS node, id(o) AS other, (c.n * $salt) % 3 AS community, (c.n + $salt) / 3 AS score";
        let shop = Shop::new("properties = ['score']", compute);
        shop.edit_manifest("[result]", "settings.salt = 0\n[[result]]\nrelationship = 'TO'\n[[result]]\ncommunity = 'group'\ncommunity_label = 'Group@'\n[[result]]");
        shop.project.write("gdsrun.toml", if seed == 0 { "" } else { "transaction_memory = '1B'" });
        // The rows leave out the region, since a restore gives a node its result wherever it is now.
        let export = |more: &str| {
            shop.line(&format!("export --job @ -o rows.jsonl {more}")).exits(0);
            let row = |line: &str| {
                let mut row: Value = serde_json::from_str(line).unwrap();
                row.as_object_mut().unwrap().retain(|name, value| name != "region" && !value.is_null());
                row.to_string()
            };
            let mut rows: Vec<_> = shop.project.read("rows.jsonl").lines().map(row).collect();
            // A restore leaves a score of the test's own on a node that had none.
            rows.retain(|row| !row.contains("\"score\":-1"));
            rows.sort();
            rows
        };
        let mut results: Vec<(String, Vec<String>)> = Vec::new();
        let mut deleted: Vec<String> = Vec::new();
        for step in 0..12 {
            let (n, country) = (random.u8(..9), ["NL", "DE", "FR"][random.usize(..3)]);
            match random.u8(..4) {
                0 => deleted.extend(shop.query(&format!("MATCH (c:@ {{n: {n}}}) WITH c, c.email AS key DETACH DELETE c RETURN key")).iter().map(|row| row["key"].to_string())),
                1 => drop(shop.query(&format!("MERGE (c:@ {{n: {n}}}) ON CREATE SET c.tenant_id = '@', c.email = 'new{step}' SET c.country = '{country}'"))),
                2 => drop(shop.query(&format!("MATCH (c:@ {{n: {n}}}) SET c.score = -1 REMOVE c.group"))),
                _ => {}
            }
            let report = match random.choice(&results).filter(|_| random.u8(..3) == 0) {
                Some((target, rows)) => {
                    let report = shop.line(&format!("restore @ --json --to {target}")).exits(0).json();
                    let left: Vec<_> = rows
                        .iter()
                        .filter(|row| deleted.iter().all(|key| !row.contains(key)))
                        .cloned()
                        .collect();
                    assert_eq!(export(""), left, "seed {seed}, step {step}");
                    report
                }
                None => {
                    shop.line(&format!("run @ --json --force --set salt={}", random.u8(..5))).exits(0).json()
                }
            };
            results.push((id(&report), export("")));
        }
        assert!(results.iter().any(|(_, rows)| *rows != results[0].1));
        for (step, (run, rows)) in results.iter().enumerate() {
            assert_eq!(export(&format!("--at {run}")), *rows, "seed {seed}, step {step}");
        }
    }
}
