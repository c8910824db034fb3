//! Tests of the list and the markers of what changed since the last run.

use super::*;

#[test]
fn changes_are_listed_by_rank_across_regions() {
    let rows = [
        "north-12 grew from 900 to 1,200 deliveries",
        "b-1 shrank from 250 to 200 deliveries",
        "north-7 is gone; it had 80 deliveries",
    ];
    open(&town()).expect("texts('#change-list .row')", json!(rows));
}

#[test]
fn each_kind_of_change_has_its_own_symbol() {
    open(&town()).expect("new Set(Object.values(MARKERS).map((marker) => marker.path)).size", json!(6));
}

#[test]
fn a_changed_clusters_card_says_what_happened() {
    let mut page = open(&town());
    click_position(&mut page, EAST);
    page.expect("texts('#news')", json!(["This cluster grew from 900 to 1,200 deliveries."]));
}

#[test]
fn a_cluster_that_is_gone_has_a_marker() {
    let mut page = open(&town());
    click_marker(&mut page, GONE);
    page.expect(
        CARD,
        json!(["north-7", "This cluster is gone; it had 80 deliveries.", "north", "60.00100°N, 10.00500°E"]),
    );
}

#[test]
fn the_legend_hides_the_markers() {
    let mut page = open(&Map { changes: town().changes, ..Map::default() });
    page.expect("inked('#labels') > 0", json!(true));
    click_switch(&mut page, "Changes");
    page.expect("inked('#labels')", json!(0));
    click_marker(&mut page, GONE);
    page.expect(TITLE, json!([]));
}
