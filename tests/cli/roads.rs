//! Zones, depots and snapping on a road network.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::harness::*;

const SIDE: usize = 12;
/// The river runs just north of this row of streets. Its one bridge is at the western edge.
const SOUTH_BANK: usize = 3;

/// Streets 100 m apart, with a delivery 20 m east and 10 m north of each junction. In a query, `@` is the deliveries'
/// label and tenant, and `@Road` the road nodes' label.
struct RiverTown {
    project: Project,
    name: String,
}

fn junction(node: usize) -> Place {
    offset(BERLIN, 100.0 * (node % SIDE) as f64, 100.0 * (node / SIDE) as f64)
}

impl RiverTown {
    fn new() -> Self {
        let (server, name) = (Server::shared(), unique("Town"));
        let nodes: Vec<_> = (0..SIDE * SIDE).map(junction).collect();
        let streets = grid_of_streets(SIDE, |column, row| row != SOUTH_BANK || column == 0);
        server.add_roads(&format!("{name}Road"), "STREET", &nodes, &streets);
        server.add(&name, &name, &Vec::from_iter(nodes.iter().map(|&node| offset(node, 20.0, 10.0))));
        let town = Self { project: Project::new(server), name };
        let settings = "jobs.zones.distance = 'road'\n[schema]\nlabel = '@'\nevent_label = '@'\nroad_label = '@Road'\nroad_type = 'STREET'";
        town.project.write("gdsrun.toml", settings.replace('@', &town.name));
        town
    }

    fn query(&self, cypher: &str) -> Value {
        Server::shared().value(&cypher.replace('@', &self.name))
    }

    fn line(&self, line: &str) -> Output {
        self.project.line(&format!("{line} --tenant {}", self.name))
    }

    #[track_caller]
    fn report(&self, line: &str) -> Value {
        self.line(&format!("{line} --json")).exits(0).json()["regions"][0].take()
    }

    fn zones(&self) -> Vec<String> {
        serde_json::from_value(self.query("MATCH (d:@) WITH d ORDER BY d.id RETURN collect(d.zone_id)"))
            .unwrap()
    }

    /// Depots at these junctions, which are their keys. `more` has their further columns.
    fn depots(&self, junctions: &[usize], more: &str) {
        let rows: Vec<_> =
            junctions.iter().map(|&node| json!([node, junction(node).0, junction(node).1])).collect();
        let cypher = format!(
            "UNWIND {} AS d RETURN d[0] AS key, d[1] AS latitude, d[2] AS longitude, {more}",
            json!(rows)
        );
        self.project.write("queries/zones/depots.cypher", cypher);
    }

    fn select(&self, more: &str) {
        let select = include_str!("../../queries/zones/select.cypher");
        self.project.write(
            "queries/zones/select.cypher",
            select.replace("AS zone_id", &format!("AS zone_id, {more}")),
        );
    }
}

#[test]
fn zones_cross_the_river_only_at_its_bridge_and_last() {
    let town = RiverTown::new();
    let report = town.report("run zones --set capacity=27 --map zones.html");
    assert!(
        report["in_pieces"] == 0 && report["unreached"] == 0 && report["steps"]["louvain"].is_null(),
        "{report}"
    );
    let zones = town.zones();
    let (south, north) = zones.split_at((SOUTH_BANK + 1) * SIDE);
    assert!(south.iter().all(|zone| !north.contains(zone) || *zone == north[0]), "{zones:?}");
    let map = town.project.read("zones.html");
    let bytes_of_roads = map.split(r#""roads": ["#).nth(1).and_then(|rest| rest.split(']').next()).unwrap();
    let (start, end) = bytes_of_roads.split_once(", ").unwrap();
    assert_ne!(start, end, "the map draws the roads");
    assert_eq!(town.report("run zones --set capacity=27")["unchanged"], true);

    Server::shared().add(&town.name, &town.name, &[offset(BERLIN, -3_000.0, 0.0)]);
    let report = town.report("run zones --set capacity=27");
    assert!(
        report["unreached"] == 1 && report["warnings"].to_string().contains("no road reaches 1 delivery"),
        "{report}"
    );
    assert_eq!(town.zones(), [&zones[..], &zones[..1]].concat());
}

#[test]
fn a_depot_serves_by_road_and_a_new_bridge_changes_that() {
    let town = RiverTown::new();
    // The first lies on the north bank, far from the bridge.
    town.depots(&[59, 0], "144 AS capacity");
    town.report("run zones");
    assert_eq!(town.zones()[47], "0");
    town.query("MATCH (a:@Road {id: 47}), (b:@Road {id: 59}) CREATE (a)-[r:STREET {metres: 100, oneway: true}]->(b) RETURN 1");
    assert_eq!(town.report("run zones")["moved"], 0, "it leads the wrong way");
    town.query("MATCH (:@Road {id: 47})-[r]->(:@Road {id: 59}) SET r.oneway = false RETURN 1");
    town.report("run zones");
    assert_eq!(town.zones()[47], "59");
}

#[test]
fn open_chooses_a_depot_on_each_bank_and_keeps_a_required_one() {
    let town = RiverTown::new();
    town.depots(&[0, 17, 29, 53, 101, 143], "144 AS capacity");
    let report = town.report("run zones --set open=2");
    assert_eq!(HashSet::<String>::from_iter(town.zones()).len(), 2);
    let saves = report["saves"].as_object().unwrap();
    assert!(
        saves["101"].as_f64() > Some(50_000.0) && saves.keys().any(|key| ["17", "29"].contains(&&**key)),
        "{report}"
    );
    town.depots(&[0, 17, 29, 53, 101, 143], "144 AS capacity, d[0] = 143 AS required");
    assert!(town.report("run zones --set open=2 --force")["saves"].get("143").is_some());
}

#[test]
fn pinned_deliveries_stay_in_their_zone_through_a_redraw() {
    for distance in ["road", "straight --set neighbours=exact"] {
        let town = RiverTown::new();
        town.report(&format!("run zones --set capacity=40 --set distance={distance}"));
        let before = town.zones();
        town.select(&format!("CASE d.id WHEN 0 THEN '{}' WHEN 5 THEN true END AS pinned", before[143]));
        for capacity in [40, 60] {
            town.report(&format!("run zones --set capacity={capacity} --set distance={distance}"));
            assert_eq!([&town.zones()[0], &town.zones()[5]], [&before[143], &before[5]]);
        }
    }
}

#[test]
fn several_capacities_all_hold_at_night_and_at_noon() {
    let town = RiverTown::new();
    town.select("CASE WHEN d.id < 24 THEN 10 ELSE 1 END AS kg, 1 AS stops");
    town.project.edit("gdsrun.toml", "\n", "\njobs.zones.capacity = { kg = 100, stops = 30 }\n");
    let fullest = "MATCH (d:@) WHERE d.zone_id IS NOT NULL
                   WITH d.zone_id AS zone, sum(CASE WHEN d.id < 24 THEN 10 ELSE 1 END) AS kg, count(*) AS stops
                   RETURN [max(kg) <= 100, max(stops), count(*) <= 9]";
    let report = town.report("run zones");
    let stops =
        report["loads"].as_object().unwrap().values().map(|loads| loads["stops"].as_u64().unwrap()).max();
    assert_eq!(town.query(fullest), json!([true, stops.unwrap().min(30), true]), "{report}");
    Server::shared().add(&town.name, &town.name, &disc(junction(130), 5.0, 30));
    town.report("run zones --new-only");
    assert_eq!(town.query(fullest), json!([true, 30, true]));
}

#[test]
fn what_cannot_be_driven_or_kept_is_refused_and_the_stored_zones_stay() {
    let town = RiverTown::new();
    town.depots(&[59, 0], "100 AS capacity");
    town.report("run zones");
    let stored = town.zones();
    town.line("run zones --set open=3").exits(2).says("gives this region 2 depots");
    town.line("run zones --set open=1").exits(1).says("can hold the load");
    town.line("run zones --set capacity={kg=1}").exits(2).says("no column `kg`");
    for (pin, status, cause) in [("'95'", 2, "no zone of this region"), ("59", 1, "have a load of 144")] {
        town.select(&format!("{pin} AS pinned"));
        town.line("run zones").exits(status).says(cause);
    }
    town.select("null AS pinned");
    for (change, cause) in [
        ("SET r.oneway = 'yes'", "`oneway` is 'yes' for the road from 0 to 1"),
        ("SET r.metres = -1", "`cost` is -1"),
        ("REMOVE r.metres", "`cost` is null"),
        ("MATCH (:@Road)-[all]->() DELETE all", "there are no roads"),
    ] {
        town.query(&format!(
            "MATCH (:@Road {{id: 0}})-[r]->(:@Road {{id: 1}}) WITH r {change} RETURN count(*)"
        ));
        town.line("run zones").exits(2).says(cause);
    }
    town.line("run snap --set to=segment").exits(2).says("there are no roads");
    assert_eq!(town.zones(), stored);
}

#[test]
fn events_snap_to_segments_follow_a_moved_road_and_are_restored() {
    let town = RiverTown::new();
    let link = "MATCH (e:@ {id: 13})-[link:SNAPPED_TO]->(road)
                RETURN [road.id, link.other_key, round(link.metres), round(point.distance(link.foot, road.location))]";
    town.report("run snap");
    assert_eq!(town.query(link), json!([13, null, 22.0, null]));
    let run = town.line("run snap --set to=segment --json -o run.csv").exits(0).json();
    assert_eq!(town.query(link), json!([13, 14, 10.0, 20.0]));
    assert_eq!(town.report("run snap --set to=segment")["step_rows"]["select"], Value::Null);
    town.line("export --job snap -o stored.csv").exits(0);
    let lines = |file: &str| HashSet::<String>::from_iter(town.project.read(file).lines().map(String::from));
    assert!(
        lines("run.csv") == lines("stored.csv") && town.project.read("run.csv").contains("foot_latitude")
    );

    town.query("MATCH (r:@Road {id: 14}) SET r.location = point({latitude: r.location.y + 0.0002, longitude: r.location.x}) RETURN 1");
    town.report("run snap --set to=segment");
    assert_eq!(town.query(link), json!([13, 14, 5.0, 22.0]));
    town.line(&format!("restore snap --to {}", run["run_id"].as_str().unwrap())).exits(0);
    assert_eq!(town.query(link), json!([13, 14, 10.0, 20.0]));
}

#[test]
fn a_long_segment_is_found_far_from_both_its_ends() {
    let town = RiverTown::new();
    let ends = [-30_000.0, 40_000.0]
        .map(|north| offset(BERLIN, 0.0, north))
        .map(|(north, _)| (north, offset(BERLIN, 22.0, 0.0).1));
    Server::shared().add(&format!("{}Road", town.name), "anyone", &ends);
    town.query("MATCH (a:@Road {id: 144}), (b:@Road {id: 145}) CREATE (a)-[:STREET]->(b) RETURN 1");
    town.report("run snap --set to=segment");
    assert_eq!(
        town.query("MATCH (:@ {id: 0})-[link]->(road) RETURN [road.id, round(link.metres)]"),
        json!([144, 2.0])
    );
}
