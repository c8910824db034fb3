//! Tests of zones and depots on a map.

use super::*;

const DEPOT: [f64; 2] = [10.003, 60.002];

/// The zone `north-1` has a hole, which is a second piece of the overloaded `north-2`. A third zone has only a depot.
fn zoned() -> Map {
    let ring = |west, south, east, north| {
        vec![[west, south], [east, south], [east, north], [west, north], [west, south]]
    };
    let hole = ring(10.002, 59.998, 10.004, 59.999);
    let west = vec![vec![ring(9.0, 59.0, 10.005, 61.0), hole.iter().rev().copied().collect()]];
    let east = vec![vec![ring(10.005, 59.0, 11.0, 61.0)], vec![hole]];
    let mut map = result(&[(1, WEST), (2, EAST)]);
    map.clusters.push(Cluster { id: "idle".into(), centroid: [f64::NAN; 2], ..Cluster::default() });
    let zones = [(west, 150.0, None), (east, 250.0, Some(EAST)), (Vec::new(), 0.0, Some(DEPOT))];
    for (cluster, (polygons, load, depot)) in map.clusters.iter_mut().zip(zones) {
        cluster.zone = Some(Zone {
            pieces: polygons.len() as u64,
            polygons,
            load,
            capacity: 200.0,
            depot,
            ..Zone::default()
        });
    }
    map
}

#[test]
fn a_click_inside_a_zone_selects_it_and_respects_holes() {
    let mut page = open(&zoned());
    for (position, id) in [([10.004, 60.0], "north-1"), ([10.003, 59.9985], "north-2")] {
        click_position(&mut page, position);
        page.expect(TITLE, json!([id]));
    }
}

#[test]
fn an_overloaded_zone_says_so_in_the_list_and_the_card() {
    let mut page = Page::open(&zoned().html(), DESKTOP, "#cluster=north-2");
    page.expect(
        "texts('#list-title, #list-0')",
        json!(["ZONES BY SHARE OF CAPACITY", "north-2 250 of 200 · 2 pieces ▲ 125%"]),
    );
    page.expect(
        &format!("{CARD}.slice(1, 7)"),
        json!(["north", "121", "250", "200", "125% ▲ over by 50", "2"]),
    );
}

#[test]
fn a_depot_selects_its_empty_zone_until_it_is_hidden() {
    let mut page = open(&zoned());
    click_position(&mut page, DEPOT);
    page.expect(TITLE, json!(["idle"]));
    click_switch(&mut page, "Depots");
    click_position(&mut page, DEPOT);
    page.expect(TITLE, json!(["north-1"]));
}

#[test]
fn the_first_view_of_zones_frames_their_points() {
    open(&zoned()).expect("texts('#scale')", json!(["100 m"]));
}

#[test]
fn a_comparison_of_zones_matches_an_empty_zone_by_its_depot() {
    let mut page = Page::open(&comparison::html(Some(zoned()), zoned()), DESKTOP, "#cluster=idle");
    page.press("b");
    page.expect("[selection.cluster.id, changes.length]", json!(["idle", 0]));
    page.expect("texts('#totals tr')", json!(["Before After", "Zones 3 3", "Deliveries 242 242"]));
}

#[test]
fn a_typed_position_finds_the_zone_that_holds_it() {
    let mut page = open(&zoned());
    search(&mut page, "(60.5, 10.5)");
    page.press("Enter");
    page.expect(POINT, json!(["north-2", "60.50000°N, 10.50000°E"]));
}
