//! Tests of inspecting single points.

use super::*;

#[test]
fn a_click_on_a_point_tells_its_deliveries() {
    let mut page = open(&town());
    click_position(&mut page, WEST);
    page.expect(POINT, json!(["north-1", "60.00000°N, 10.00000°E", "2", "A1 A2"]));
}

#[test]
fn keys_inspect_the_middle_point_and_step_to_the_next() {
    let mut page = Page::open(&town().html(), DESKTOP, "#cluster=north-1");
    page.eval("surface.focus()");
    for (key, latitude) in [("Enter", "60.00000"), ("n", "60.00020"), ("p", "60.00000")] {
        page.press(key);
        page.expect(&format!("{POINT}[1]"), json!(format!("{latitude}°N, 10.00000°E")));
    }
}

#[test]
fn a_map_with_too_many_keys_only_counts_deliveries() {
    let mut map = town();
    map.deliveries[0].key = "k".repeat(MAX_KEY_BYTES);
    let mut page = open(&map);
    click_position(&mut page, WEST);
    page.expect(&format!("{POINT}.slice(2)"), json!(["2", "left out of a map this large"]));
}

#[test]
fn hidden_points_are_neither_drawn_nor_picked() {
    let mut page = open(&town());
    page.expect("inked('#points') > 363 * 9", json!(true));
    for name in ["Clustered points", "Unassigned", "Outlines"] {
        click_switch(&mut page, name);
    }
    page.expect("inked('#points')", json!(0));
    for position in [WEST, STRAY] {
        click_position(&mut page, position);
        page.expect(TITLE, json!([]));
    }
}

#[test]
fn an_outline_picks_its_cluster_but_no_hidden_point() {
    let mut page = open(&town());
    click_switch(&mut page, "Clustered points");
    click_position(&mut page, WEST);
    page.expect(POINT, json!(["north-1"]));
}

#[test]
fn the_legend_agrees_with_the_map_after_back() {
    let mut page = open(&town());
    click_switch(&mut page, "Clustered points");
    page.leave_and_come_back();
    page.expect("one('#legend input').checked === parts.clusters.shown", json!(true));
}
