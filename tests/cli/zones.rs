//! The zones job on a real server. Its method has property tests of its own.

use serde_json::{Value, json};

use crate::harness::*;

const SELECT: &str = "queries/zones/select.cypher";

struct Town {
    project: Project,
    tenant: String,
}

impl Town {
    fn of(places: &[Place]) -> Self {
        let project = Project::new(Server::shared());
        project.write("gdsrun.toml", "jobs.zones.neighbours = 'exact'\n");
        Self { project, tenant: Server::shared().tenant(places) }
    }

    fn run(&self, arguments: &str) -> Output {
        self.project.line(&format!("run zones --tenant {} {arguments}", self.tenant))
    }

    fn report(&self, arguments: &str) -> Value {
        self.run(&format!("--json {arguments}")).exits(0).json()["regions"][0].take()
    }

    /// Returns each zone's id and number of deliveries, and asserts that the zone's node has the same number.
    #[track_caller]
    fn sizes(&self) -> Vec<(String, u64)> {
        let ask = |cypher| Server::shared().query_with(cypher, json!({ "tenant": self.tenant }));
        let nodes = ask(
            "MATCH (z:Zone {tenant_id: $tenant}) WHERE z.size > 0 RETURN z.id AS id, z.size AS size ORDER BY id",
        );
        let members = "MATCH (d:Delivery {tenant_id: $tenant}) WHERE d.zone_id IS NOT NULL RETURN d.zone_id AS id, count(*) AS size ORDER BY id";
        assert_eq!(nodes, ask(members));
        nodes
            .iter()
            .map(|zone| (zone["id"].as_str().unwrap().into(), zone["size"].as_u64().unwrap()))
            .collect()
    }

    fn select(&self, old: &str, new: &str) {
        self.project.write(SELECT, include_str!("../../queries/zones/select.cypher"));
        self.project.edit(SELECT, old, new);
    }

    /// Each depot is given as its name, its distance east of the centre in metres, and its capacity.
    fn depots(&self, depots: &[(&str, f64, u64)]) {
        let rows = depots
            .iter()
            .map(|(key, east, capacity)| format!("['{key}', {}, {capacity}]", offset(BERLIN, *east, 0.0).1));
        let rows = Vec::from_iter(rows).join(", ");
        let cypher = format!(
            "UNWIND [{rows}] AS depot RETURN depot[0] AS key, 52.5 AS latitude, depot[1] AS longitude, depot[2] AS capacity"
        );
        self.project.write("queries/zones/depots.cypher", cypher);
    }
}

#[test]
fn every_delivery_gets_a_zone_within_the_capacity_and_the_export_is_what_the_run_drew() {
    let town = Town::of(&town(BERLIN, 900));
    assert_eq!(town.report("--set capacity=200 --set neighbours=gds -o run.geojson -o run.html")["zones"], 5);
    let sizes: Vec<_> = town.sizes().into_iter().map(|(_, size)| size).collect();
    assert!(sizes.iter().sum::<u64>() == 900 && sizes.iter().all(|&size| size <= 200), "{sizes:?}");
    town.project
        .line(&format!("export --job zones --tenant {} -o stored.geojson -o stored.csv", town.tenant))
        .exits(0);
    let features = |file| {
        std::collections::BTreeSet::from_iter(
            town.project.read(file).lines().map(|line| line.trim_end_matches(',').to_owned()),
        )
    };
    assert_eq!(features("stored.geojson"), features("run.geojson"));
    assert!(town.project.read("stored.csv").starts_with(r#""key","region","zone_id","#));
}

#[test]
fn a_later_night_needs_no_graph_and_moves_only_what_the_capacity_demands() {
    let town = Town::of(&disc(BERLIN, 1000.0, 680));
    town.report("--set capacity=200");
    assert_eq!(town.report("--set capacity=200")["unchanged"], true);
    Server::shared().add("Delivery", &town.tenant, &disc(offset(BERLIN, 500.0, 500.0), 50.0, 60));
    let report = town.report("--set capacity=200");
    assert!(
        report["steps"]["louvain"].is_null() && report["kept"] == 4 && report["heaviest"] == 200,
        "{report}"
    );
    assert!((1..80).contains(&report["moved"].as_u64().unwrap()), "{report}");
}

#[test]
fn weights_make_the_load_and_a_position_that_is_too_heavy_is_a_zone_of_its_own() {
    let town = Town::of(&disc(BERLIN, 500.0, 101));
    town.select("AS zone_id", "AS zone_id, CASE d.id WHEN 7 THEN 50 ELSE 0.1 END AS weight");
    let report = town.run("--json --set capacity=2.5 --set fill=1").exits(0).says("has a load of 50").json();
    assert_eq!(
        report["regions"][0]["loads"],
        json!({ "all-1": 2.5, "all-2": 2.5, "all-3": 2.5, "all-4": 2.5, "all-5": 50 })
    );
}

#[test]
fn depots_name_their_zones_and_a_depot_that_closes_leaves_no_id_behind() {
    let town = Town::of(&disc(BERLIN, 1000.0, 300));
    town.depots(&[("east", 500.0, 100), ("west", -500.0, 250), ("far", 90_000.0, 50)]);
    assert_eq!(town.report("")["loads"]["far"], 0);
    let sizes = town.sizes();
    assert!(sizes[0].0 == "east" && (90..=100).contains(&sizes[0].1), "{sizes:?}");
    town.depots(&[("west", -500.0, 300)]);
    town.select("WHERE ", "WHERE d.id < 280 AND ");
    assert_eq!(town.report("")["gone"], 2);
    assert_eq!(town.sizes(), [("west".into(), 280)]);
}

#[test]
fn what_no_zones_can_meet_is_refused_and_the_stored_ones_stay() {
    let town = Town::of(&disc(BERLIN, 500.0, 40));
    town.report("--set count=2");
    let stored = town.sizes();
    town.run("").exits(2).says("--set capacity=");
    town.run("--set count=41").exits(2).says("only 40 positions");
    for weight in ["-1", "null", "'heavy'", "0.0 / 0.0"] {
        town.select("AS zone_id", &format!("AS zone_id, {weight} AS weight"));
        town.run("--set count=2").exits(2).says("`weight` is").says("with the key");
    }
    town.select("", "");
    town.depots(&[("small", 0.0, 39)]);
    town.run("").exits(1).says("can hold 39, and the load is 40");
    town.depots(&[]);
    town.run("--set count=2").exits(1).says("no depot");
    assert_eq!(town.sizes(), stored);
}

#[test]
fn outlines_fill_their_drawn_region_and_no_more() {
    let town = Town::of(&disc(BERLIN, 500.0, 60));
    let boxes = "{ west = [13.3, 52.4, 13.4, 52.6], rest = [13.3, 52.4, 13.5, 52.6] }";
    town.project.edit("gdsrun.toml", "\n", &format!("\ntenants.{}.regions.boxes = {boxes}", town.tenant));
    town.report("--set count=2 -o zones.geojson");
    let file: geojson::FeatureCollection = town.project.read("zones.geojson").parse().unwrap();
    let area = |feature: geojson::Feature| {
        geo::Area::unsigned_area(&geo::MultiPolygon::<f64>::try_from(feature).unwrap())
    };
    assert!((file.features.into_iter().map(area).sum::<f64>() - 0.04).abs() < 1e-6);
}

#[test]
fn a_zone_id_of_the_users_own_is_not_overwritten_unasked() {
    let town = Town::of(&[BERLIN]);
    Server::shared().set(&town.tenant, 0..1, "zone_id", "'tariff A'");
    town.run("--set capacity=5").exits(1).says("has not written");
    assert_eq!(town.report("--set capacity=5 --force")["zones"], 1);
}

#[test]
fn a_job_of_the_users_may_store_zone_ids() {
    let project = Project::offline();
    project.job(
        "tariffs",
        "steps = [{ file = 'a.cypher' }]\nresult.community = 'zone_id'",
        &[("a", "RETURN 1 AS node, 1 AS community")],
    );
    project.line("check --offline").exits(0);
    project.line("run zones --tenant a").exits(2).says("both store");
}
