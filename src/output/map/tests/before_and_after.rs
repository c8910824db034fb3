//! Tests of the map that compares two results.

use super::*;

/// The edit splits `EAST` from `WEST`, drops the cluster at `STRAY`, and only renumbers the one at `SOUTH`.
fn edited() -> String {
    let before = result(&[(1, WEST), (1, EAST), (2, SOUTH), (3, STRAY)]);
    comparison::html(Some(before), result(&[(1, SOUTH), (2, WEST), (3, EAST)]))
}

const SIDE: &str = "texts('#sides [aria-pressed=true]')";
const LAYERS: &str = "texts('#legend label:has(b)')";

#[test]
fn a_comparison_opens_on_the_differences_with_both_totals() {
    let mut page = Page::open(&edited(), DESKTOP, "");
    page.expect(
        "texts('#verdict, #totals tr')",
        json!(["242 deliveries differ.", "Before After", "Clusters 3 3", "Clustered 484 363"]),
    );
    page.expect(
        LAYERS,
        json!([
            "Unchanged 242",
            "Changed cluster 121",
            "Gained a cluster 0",
            "Lost its cluster 121",
            "Changes 2"
        ]),
    );
    page.expect(
        "texts('#change-list .row')",
        json!([
            "north-3 (before) is gone; it had 121 deliveries",
            "north-3 split from north-2 with 121 deliveries"
        ]),
    );
}

#[test]
fn matched_clusters_have_one_id_and_colour_on_both_sides() {
    let mut page = Page::open(&edited(), DESKTOP, "#side=before&at=59.997,10.005");
    page.expect(TITLE, json!(["north-1"]));
    let colour = page.eval("selection.cluster.colour");
    page.press("a");
    page.expect(SIDE, json!(["After"]));
    page.expect("[selection.id, selection.cluster.colour]", json!(["north-1", colour]));
}

#[test]
fn switching_sides_keeps_the_view_and_the_point_and_enters_the_link() {
    let mut page = Page::open(&edited(), PHONE, "#side=after&at=60,10.01");
    page.expect(TITLE, json!(["north-3"]));
    page.expect(
        "all('#sides button').every((one) => Math.min(one.offsetWidth, one.offsetHeight) >= 44)",
        json!(true),
    );
    page.press("+");
    let view = page.eval("view");
    page.click("one('#sides button')");
    page.expect(TITLE, json!(["north-2"]));
    page.expect("view", view);
    page.reload();
    page.expect(SIDE, json!(["Before"]));
    page.expect(TITLE, json!(["north-2"]));
}

#[test]
fn the_differences_find_an_unchanged_key_and_say_what_moves_where() {
    let mut page = Page::open(&edited(), DESKTOP, "#at=60,10.01");
    page.expect(
        "texts('#details h2, #point-facts dd').slice(0, 4)",
        json!(["Changed cluster", "60.00000°N, 10.01000°E", "north-2", "north-3"]),
    );
    search(&mut page, "[10.0, 60.0]");
    page.expect(ROWS, json!(["Delivery [10.0, 60.0] Unchanged"]));
    page.eval("location.hash = '#cluster=north-2'");
    page.expect("texts('#news')", json!(["north-3 split from north-2 with 121 deliveries."]));
}

#[test]
fn the_list_keeps_its_place_on_the_other_side() {
    let mut page = Page::open(&comparison::html(Some(many()), many()), DESKTOP, "#side=after");
    page.eval("one('#list').scrollTop = 4400");
    page.press("b");
    page.expect(SIDE, json!(["Before"]));
    page.expect("one('#list').scrollTop", json!(4400));
}

#[test]
fn the_sides_fit_a_narrow_phone() {
    expect_controls_to_fit(&edited());
}

#[test]
fn other_jobs_are_compared_by_position_and_their_names_stay_text() {
    let side = |points, end| Map {
        layers: vec![layer("</script><b>", points)],
        links: vec![[WEST, end]],
        ..Map::default()
    };
    let html =
        comparison::html(Some(side(vec![WEST, EAST, GONE], EAST)), side(vec![WEST, EAST, SOUTH], STRAY));
    let mut page = Page::open(&html, DESKTOP, "");
    page.expect(LAYERS, json!(["Unchanged 1", "Changed layer or link 1", "Only after 1", "Only before 1"]));
    page.expect("texts('#totals tr')", json!(["Before After", "</script><b> 3 3"]));
}

#[test]
fn a_comparison_says_when_there_was_no_earlier_result() {
    let mut page = Page::open(&comparison::html(None, result(&[(1, WEST)])), DESKTOP, "#side=before");
    page.expect(
        "texts('#verdict, #empty')",
        json!(["There is no earlier result.", "There are no points to show."]),
    );
}

#[test]
fn an_ordinary_map_has_none_of_a_comparisons_code() {
    let html = town().html();
    assert!(!html.contains("startComparison") && !html.contains("#sides") && !html.contains("id=\"sides\""));
}
