use serde_json::{Value, json};

use crate::harness::{BERLIN, Output, Place, Project, Server, Signal, disc, offset, signal, unique, until};

/// Events and roads under labels that no other test uses. In a query, `EVENT` and `ROAD` stand for the
/// labels.
struct City<'a> {
    server: &'a Server,
    project: Project,
    events: String,
    roads: String,
}

impl<'a> City<'a> {
    fn new(server: &'a Server, events: &[Place], roads: &[Place], regions: &str) -> Self {
        let city =
            Self { server, project: Project::new(server), events: unique("Event"), roads: unique("Road") };
        server.add(&city.events, &city.events, events);
        server.add(&city.roads, "anyone", roads);
        // Negated keys sort in the opposite order to node ids, which shows that ties are broken by key.
        city.query("MATCH (r:ROAD) WHERE r.id < 1000 SET r.id = -r.id RETURN count(r)");
        let schema = format!("[schema]\nevent_label = '{}'\nroad_label = '{}'", city.events, city.roads);
        city.project
            .write("gdsrun.toml", format!("{schema}\n[tenants.{}]\nid = '{0}'\n{regions}", city.events));
        city
    }

    fn query(&self, cypher: &str) -> Value {
        self.server.value(&cypher.replace("EVENT", &self.events).replace("ROAD", &self.roads))
    }

    fn line(&self, more: &str) -> String {
        format!("run snap --tenant {} --json {more}", self.events)
    }

    /// Runs the job and returns the named figures of its first region.
    #[track_caller]
    fn snap<const N: usize>(&self, more: &str, figures: [&str; N]) -> [Value; N] {
        let report = self.project.line(&self.line(more)).exits(0).json();
        figures.map(|name| report["regions"][0][name].clone())
    }

    #[track_caller]
    fn assert_exact(&self, radius_m: f64) {
        let Self { events, roads, .. } = self;
        let wrong = format!(
            "MATCH (e:{events} {{tenant_id: '{events}'}})
             WITH e, [(e)-[link:SNAPPED_TO]->(r) | [r.id, abs(link.metres - point.distance(e.location, r.location)) < 1e-6]] AS found,
                  COLLECT {{ MATCH (r:{roads}) WITH r, point.distance(e.location, r.location) AS metres WHERE metres <= $radius_m
                             RETURN [r.id, true] ORDER BY metres, r.id LIMIT 1 }} AS expected
             WHERE found <> expected OR e.snap_run_id IS NULL
             RETURN e.id AS id, found, expected"
        );
        assert_eq!(self.server.query_with(&wrong, json!({ "radius_m": radius_m })), [Value::Null; 0]);
    }
}

/// The points lie on a lattice, so many distances are equal. The centres lie on borders of regions and tiles.
#[test]
fn it_agrees_with_brute_force_anywhere() {
    let halves =
        "regions.boxes = { south = [-180, -90, 180, 45], west = [-180, 45, 0, 90], east = [0, 45, 180, 90] }";
    for (seed, regions) in [(1, ""), (2, halves)] {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut around = |count: usize, reach: i32, step: f64| {
            let centres = [(45.0, 0.0), (-17.0, 180.0), (78.25, -180.0), (89.9985, 10.0), (-1.0, 22.5)];
            let mut shift = || f64::from(random.i32(-reach..=reach)) * step;
            centres
                .repeat(count)
                .into_iter()
                .map(|(north, east): Place| {
                    ((north + shift()).min(90.0), (east + shift() + 180.0).rem_euclid(360.0) - 180.0)
                })
                .collect::<Vec<_>>()
        };
        let (mut events, roads) = (around(60, 12, 1.0 / 8192.0), around(20, 4, 1.0 / 4096.0));
        events.extend((1..150).map(|at| (f64::from(at) / 3.0 - 60.0, 100.0)));
        let city = City::new(Server::shared(), &events, &roads, regions);
        let at_a_road = "MATCH (e:EVENT) WITH COLLECT { MATCH (r:ROAD) RETURN point.distance(e.location, r.location) AS metres ORDER BY metres LIMIT 1 }[0] AS metres
                         WHERE 30 < metres < 60 RETURN max(metres)";
        let radius_m = city.query(at_a_road).as_f64().unwrap();
        for radius_m in [radius_m, radius_m.next_down(), 20_000.0] {
            city.snap(&format!("--set radius_m={radius_m:?} --set batch_size=40 --set resnap=changed"), []);
            city.assert_exact(radius_m);
        }
    }
}

#[test]
fn stamps_find_late_arrivals_and_resnap_finds_changes() {
    let roads = [BERLIN, offset(BERLIN, 1000.0, 0.0), offset(BERLIN, 1030.0, 0.0)];
    let events = [
        offset(BERLIN, 0.0, 10.0),
        offset(BERLIN, 0.0, 30.0),
        offset(BERLIN, 990.0, 0.0),
        offset(BERLIN, 500.0, 0.0),
    ];
    let city = City::new(Server::shared(), &events, &roads, "");
    city.server.add(&city.events, "other", &events);
    let figures = ["snapped", "unmatched", "skipped", "written"];
    // A dry run draws a map and writes nothing.
    assert_eq!(city.snap("--dry-run --map map.html", figures), [3, 1, 0, 0]);
    assert!(city.project.read("map.html").contains("Unmatched"));
    // The first run stamps every event, so later runs see only the events that have arrived since.
    assert_eq!(city.snap("", ["written", "median_m", "largest_m"]), [4.0, 10.0, 30.0]);
    assert_eq!(city.snap("", figures), [0, 0, 0, 0]);
    city.server.add(&city.events, &city.events, &[BERLIN]);
    assert_eq!(city.snap("", figures), [1, 0, 0, 1]);

    // `resnap=changed` repairs a lost link and, by force, a doubled one. `resnap=all` writes every event again.
    city.query("MATCH (r:ROAD {id: -1}) DETACH DELETE r RETURN 1");
    city.query("MATCH (e:EVENT {id: 0, tenant_id: 'EVENT'})-->(r) CREATE (e)-[:SNAPPED_TO]->(r) RETURN 1");
    assert_eq!(city.snap("--set resnap=changed --force", figures), [4, 1, 3, 2]);
    assert_eq!(
        city.snap("--set resnap=all --set pause_ms=5 --set batch_size=2", ["written", "batches"]),
        [5, 3]
    );
    city.assert_exact(60.0);
    assert_eq!(city.query("MATCH (e:EVENT {tenant_id: 'other'}) RETURN count(e.snap_run_id)"), 0);

    // A changed radius applies to the stamped events too, and a sweep compares radii.
    assert_eq!(city.snap("--set radius_m=20", figures), [2, 3, 3, 2]);
    city.assert_exact(20.0);
    let sweep = city
        .project
        .line(&format!("sweep snap --tenant {} --vary radius_m=20,600 --json", city.events))
        .exits(0)
        .json();
    assert_eq!([0, 1].map(|trial| &sweep["trials"][trial]["regions"][0]["snapped"]), [2, 5]);
}

#[test]
fn no_roads_stamps_nothing_and_unusable_positions_stop_nothing() {
    let city = City::new(
        Server::shared(),
        &[BERLIN, (0.0, 0.0)],
        &[],
        "regions.boxes = { a = [0, 60, 1, 61], b = [-1, -1, 14, 53] }",
    );
    city.query("UNWIND [null, 'here', point({x: 1, y: 2})] AS at CREATE (:EVENT {tenant_id: 'EVENT', location: at}) RETURN count(*)");
    let stamped = || city.query("MATCH (e:EVENT) RETURN count(e.snap_run_id)");
    city.project.line(&city.line("")).exits(2).says("there are no roads");
    assert_eq!(stamped(), 0);
    city.server.add(&city.roads, "anyone", &[BERLIN]);
    let report = city.project.line(&city.line("")).exits(0).json();
    assert_eq!([&report["invalid"], &report["regions"][1]["snapped"], &stamped()], [4, 1, 5]);
}

#[test]
fn a_killed_run_shows_what_it_wrote_and_the_next_does_the_rest() {
    let city = City::new(Server::shared(), &disc(BERLIN, 300.0, 400), &disc(BERLIN, 200.0, 30), "");
    let stamped = || city.query("MATCH (e:EVENT) RETURN count(e.snap_run_id)");
    let child = city.project.start(&city.line("--set batch_size=150 --set pause_ms=600000"));
    until(120, || stamped() != 0);
    signal(&child, Signal::KILL);
    Output::after(child).exits(-9);
    let last = || {
        city.project.line(&format!("runs --tenant {} --json", city.events)).exits(0).json()["runs"][0].take()
    };
    until(60, || last()["status"] == "abandoned");
    let written = stamped().as_u64().unwrap();
    assert!(written <= 150 && last()["written"] == written, "{written} in {}", last());
    let resumed = city.project.line(&city.line("")).exits(0).says("finishing the write of run");
    assert!(resumed.json()["regions"][0]["points"] == 0 && last()["written"] == 400 - written, "{resumed}");
    city.assert_exact(60.0);
}

#[test]
fn a_batch_that_is_too_large_is_halved_on_a_server_without_gds() {
    let server = Server::bare();
    let city = City::new(&server, &disc(BERLIN, 50.0, 1_000), &[BERLIN], "");
    city.project.line("init").exits(0);
    city.project.edit(
        "queries/snap/write.cypher",
        "RETURN count(*) AS written",
        "RETURN size(collect([n IN range(1, 5000) | n + i])) AS written",
    );
    let [written, batches] = city.snap("", ["written", "batches"]);
    assert!(written == 1_000 && batches != 1, "{written} in {batches}");
    city.assert_exact(60.0);
}

/// From 50,000 nodes up, rows are read packed into lists, unless that exceeds the server's memory limit.
#[test]
fn many_events_and_roads_are_all_read() {
    let lattice = |east: f64| {
        (0..50_000)
            .map(|at| offset(BERLIN, f64::from(at / 250 * 30) + east, f64::from(at % 250 * 30)))
            .collect::<Vec<_>>()
    };
    let server = Server::bare();
    let city = City::new(&server, &lattice(5.0), &lattice(0.0), "");
    city.query("MATCH (n:EVENT|ROAD) WHERE n.id % 70 = 0 REMOVE n.id RETURN count(n)");
    assert_eq!(city.snap("", ["snapped", "written"]), [50_000; 2]);
    assert_eq!(
        city.query("MATCH (:EVENT)-[link]->(r) WHERE link.metres < 6 RETURN count(DISTINCT r)"),
        50_000
    );
    // Of all the stored links, only the one that has lost its road is written again.
    city.query("MATCH (:EVENT {id: 1})-->(r) DETACH DELETE r RETURN 1");
    assert_eq!(city.snap("--set resnap=changed", ["skipped", "written"]), [49_999, 1]);

    // Long keys make the packed list exceed the memory limit, so the events are read row by row.
    for part in 0..10 {
        city.query(&format!(
            "MATCH (e:EVENT) WHERE id(e) % 10 = {part} SET e.id = range(1, 100) RETURN count(e)"
        ));
    }
    let again = city.project.line(&city.line("--set resnap=all --dry-run --verbose")).exits(0);
    assert_eq!(again.says("not packed").json()["regions"][0]["snapped"], 50_000);
}

#[test]
fn an_edited_roads_step_chooses_the_roads() {
    let city = City::new(Server::shared(), &[BERLIN], &[BERLIN, offset(BERLIN, 20.0, 0.0)], "");
    city.project.line("init").exits(0);
    city.project.edit("queries/snap/roads.cypher", "\nWITH road,", "\n  AND road.id <> 0\nWITH road,");
    city.project.line("check").exits(0);
    assert_eq!(city.snap("", ["largest_m"]), [20.0]);
    city.project.line(&city.line("-o out.geojson")).exits(2).says("no outlines");
}

#[test]
fn the_next_night_mends_what_a_bad_feed_or_road_import_has_left() {
    let roads: Vec<_> = (0..3).map(|road| offset(BERLIN, 1000.0 * f64::from(road), 0.0)).collect();
    let events: Vec<_> = roads.iter().flat_map(|&road| disc(road, 20.0, 120)).collect();
    let city = City::new(Server::shared(), &events, &roads, "");
    city.query("MATCH (e:EVENT) WHERE e.id < 10 SET e.good = e.location REMOVE e.location RETURN count(*)");
    assert_eq!(city.snap("", ["snapped", "invalid"]), [350, 10]);
    assert_eq!(city.snap("", ["points", "written"]), [0, 0]);

    city.query("MATCH (e:EVENT) WHERE e.id < 10 SET e.location = e.good RETURN count(*)");
    city.query("MATCH (:EVENT {id: 20})-[link]->() DELETE link RETURN 1");
    city.query("MATCH (e:EVENT), (first:EVENT {id: 0}) WHERE e.id >= 240 SET e.location = first.good RETURN count(*)");
    assert_eq!(city.snap("", ["points", "written"]), [131, 131]);
    city.assert_exact(60.0);
}
