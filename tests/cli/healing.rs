//! Groups that return take their old ids, moved deliveries find their place, and `--new-only` adds to a stored result.

use serde_json::json;

use crate::harness::*;

/// The kinds of job that give ids to groups. Zones go on from the stored ones.
fn with_groups(kind: usize) -> Trial {
    let trial = Trial::new(KINDS[kind], "");
    trial.project.edit("gdsrun.toml", "redraw = true, ", "");
    trial.run("").exits(0);
    trial
}

const CLUSTER: usize = 0;
const ZONES: usize = 1;
const SEGMENTS: usize = 4;

fn add(trial: &Trial, places: &[Place]) {
    Server::shared().add(&trial.tenant, &trial.tenant, places);
}

#[test]
fn after_a_night_of_blank_positions_every_delivery_has_its_id_back() {
    for kind in [CLUSTER, ZONES, SEGMENTS] {
        let trial = with_groups(kind);
        let before = trial.stored();
        trial.change("d.id < 60 OR d.id % 5 = 0", "SET d.kept = d.location REMOVE d.location");
        trial.run("").exits(0);
        assert_eq!(trial.results(), 144);
        trial.change("d.kept IS NOT NULL", "SET d.location = d.kept");
        trial.run("").exits(0);
        assert_eq!(trial.stored(), before, "{}", trial.kind.name);
    }
}

#[test]
fn nodes_that_are_deleted_and_made_again_keep_their_ids() {
    for kind in [CLUSTER, ZONES, SEGMENTS] {
        let trial = with_groups(kind);
        let before = trial.stored();
        trial.change("true", "CREATE (:@ {tenant_id: '@', id: d.id, location: d.location}) DELETE d");
        trial.run("").exits(0);
        assert_eq!(trial.stored(), before, "{}", trial.kind.name);
    }
}

#[test]
fn a_group_of_wholly_new_deliveries_takes_the_id_of_its_ground_even_after_it_has_gone() {
    for kind in [CLUSTER, ZONES] {
        let trial = with_groups(kind);
        let before = trial.stored();
        let marking =
            "MATCH (c:Cluster {tenant_id: '@', id: 'all-1'}) CREATE (:@Driver {id: 1})-[:SERVES]->(c)";
        Server::shared().query(&trial.fill(marking));
        let renew = "CREATE (:@ {tenant_id: '@', id: d.id + 1000, location: d.location}) DELETE d";
        if kind == CLUSTER {
            trial.change("d.cluster_id = 'all-1'", "SET d.tenant_id = 'away'");
            trial.run("").exits(0).says("SERVES");
            Server::shared().query(&trial.fill("MATCH (d:@) SET d.tenant_id = '@'"));
        }
        trial.change("true", renew);
        trial.run("").exits(0);
        assert_eq!(trial.stored(), before, "{}", trial.kind.name);
        let served = Server::shared().value(&trial.fill("MATCH (:@Driver)-->(c) RETURN collect(c.id)"));
        assert_eq!(served, if kind == CLUSTER { json!(["all-1"]) } else { json!([]) });
    }
}

#[test]
fn corrected_addresses_join_the_group_where_they_now_lie() {
    for kind in [CLUSTER, ZONES] {
        let trial = with_groups(kind);
        let before = trial.stored();
        trial.change("d.id < 8", "WITH d MATCH (other:@ {id: d.id + 200}) SET d.location = point({x: other.location.x + 1e-6, y: other.location.y, crs: 'wgs-84'})");
        trial.run("").exits(0);
        let after = trial.stored();
        assert_eq!((&after[..8], &after[8..]), (&before[200..208], &before[8..]), "{}", trial.kind.name);
    }
}

#[test]
fn a_new_town_gets_zones_of_its_own() {
    let trial = with_groups(ZONES);
    add(&trial, &disc(offset(BERLIN, 0.0, 100_000.0), 300.0, 30));
    trial.run("").exits(0);
    let stored = trial.stored();
    assert!(stored[240..].iter().all(|zone| !stored[..240].contains(zone)), "{stored:?}");
}

#[test]
fn a_depot_that_was_idle_gets_the_deliveries_that_come_near_it() {
    let trial = Trial::new(KINDS[ZONES], "");
    trial.project.edit("gdsrun.toml", "redraw = true, ", "");
    let depots = "UNWIND [['town', 52.5], ['north', 53.5]] AS d RETURN d[0] AS key, d[1] AS latitude, 13.5 AS longitude, 999 AS capacity";
    trial.step("depots", depots);
    trial.run("").exits(0);
    add(&trial, &disc((53.5, 13.5), 300.0, 5));
    trial.run("").exits(0);
    assert_eq!(trial.stored()[239..], ["town", "north", "north", "north", "north", "north"]);
}

#[test]
fn a_users_communities_follow_a_change_only_once_it_has_stood() {
    let shop = Shop::new(
        "community = 'segment'\ninertia = 1",
        "RETURN id(c) AS node, coalesce(c.faction, 0) AS community",
    );
    let night = |day: u32| {
        shop.line(&format!("run @ --as-of 2026-01-{day:02}")).exits(0);
        shop.stored("segment")[2].clone()
    };
    assert_eq!(night(1), "NL-1");
    shop.query("MATCH (c:@ {n: 2}) SET c.faction = 1");
    assert_eq!([2, 2, 6, 10].map(night), ["NL-1", "NL-1", "NL-1", "NL-2"]);
}

#[test]
fn new_only_places_new_deliveries_where_they_lie_and_changes_nothing_else() {
    for kind in [CLUSTER, ZONES] {
        let trial = with_groups(kind);
        let before = trial.stored();
        add(&trial, &[disc(BERLIN, 10.0, 14), vec![offset(BERLIN, 0.0, 50_000.0)]].concat());
        // The selection has lost a clump since the night.
        trial.select_only("NOT 180 <= d.id < 240");
        let report = trial.run("--new-only --json").exits(0).json();
        let added = if kind == CLUSTER { 14 } else { 10 };
        assert_eq!([&report["regions"][0]["added"], &report["regions"][0]["waiting"]], [added, 15 - added]);
        let after = trial.stored();
        assert_eq!(after[..240], before[..]);
        assert_eq!(after[240..].iter().filter(|id| **id == before[0]).count(), added);
        let sizes =
            Server::shared().value(&trial.fill("MATCH (g:Cluster|Zone {tenant_id: '@'}) RETURN sum(g.size)"));
        assert_eq!(sizes, 240 + added);

        trial.select_only("true");
        trial.run("").exits(0);
        assert_eq!(trial.results(), if kind == CLUSTER { 254 } else { 255 });
    }
    Trial::new(KINDS[CLUSTER], "").run("--new-only").exits(1).says("run the job without it first");
    Trial::new(KINDS[SEGMENTS], "").run("--new-only").exits(2).says("has neither");
}
