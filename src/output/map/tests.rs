//! Uses maps in headless Chromium as a person would. The base map stays off throughout.

use serde_json::json;

use super::browser::{DESKTOP, PHONE, Page};
use super::colours::colours;
use super::contents::Delivery;
use super::data::MAX_KEY_BYTES;
use super::packing::east_of;
use super::{Border, Map, comparison};
use crate::cypher::Value;
use crate::results::change::{Change, ChangeKind};
use crate::results::picture::{Cluster, Layer, Member, Picture, Tone, Zone};

/// A square of 11 by 11 points, 0.002° wide.
fn square(id: &str, size: u64, [x, y]: [f64; 2]) -> Cluster {
    let at = |across: i32, up: i32| [east_of(0.0, x + f64::from(across) * 2e-4), y + f64::from(up) * 2e-4];
    Cluster {
        id: id.into(),
        region: "north".into(),
        size,
        centroid: at(0, 0),
        outline: vec![at(-5, -5), at(5, -5), at(5, 5), at(-5, 5)],
        points: (-5..=5).flat_map(|across| (-5..=5).map(move |up| at(across, up))).collect(),
        zone: None,
    }
}

fn layer(name: &str, points: Vec<[f64; 2]>) -> Layer {
    Layer { name: name.into(), tone: Tone::Muted, count: points.len() as u64, points }
}

fn change(id: &str, kind: ChangeKind, [before, size]: [u64; 2], [longitude, latitude]: [f64; 2]) -> Change {
    Change {
        id: id.into(),
        kind,
        size,
        previous_size: Some(before),
        parents: Vec::new(),
        latitude: Some(latitude),
        longitude: Some(longitude),
    }
}

const WEST: [f64; 2] = [10.0, 60.0];
const EAST: [f64; 2] = [10.01, 60.0];
const SOUTH: [f64; 2] = [10.005, 59.997];
const STRAY: [f64; 2] = [10.005, 60.0];
const GONE: [f64; 2] = [10.005, 60.001];

/// Three clusters, of which one grew and one shrank, a stray point, and a cluster that is gone.
fn town() -> Map {
    let delivery = |key: &str, position, cluster| Delivery { key: key.into(), position, cluster };
    Map {
        title: "Town".into(),
        clusters: vec![
            square("north-1", 300, WEST),
            square("north-12", 1200, EAST),
            Cluster { region: "Brasília".into(), ..square("b-1", 200, SOUTH) },
        ],
        layers: vec![layer("Unassigned", vec![[f64::NAN, 0.0], STRAY])],
        changes: vec![
            ("Brasília".into(), vec![change("b-1", ChangeKind::Shrank, [250, 200], SOUTH)]),
            (
                "north".into(),
                vec![
                    change("north-12", ChangeKind::Grew, [900, 1200], EAST),
                    change("north-7", ChangeKind::Gone, [80, 0], GONE),
                ],
            ),
        ],
        deliveries: vec![
            delivery("A1", WEST, Some(0)),
            delivery("A2", WEST, Some(0)),
            delivery("Z9", STRAY, None),
        ],
        undrawn: vec![("Outside all regions".into(), 17)],
        ..Map::default()
    }
}

/// Clusters `c0` to `c1999`, which grow in size with their number.
fn many() -> Map {
    let clusters = (0..2000u32).map(|at| Cluster {
        id: format!("c{at}"),
        size: at.into(),
        centroid: [f64::from(at % 50) * 1e-3, f64::from(at / 50) * 1e-3],
        ..Cluster::default()
    });
    Map { clusters: clusters.collect(), ..Map::default() }
}

fn open(map: &Map) -> Page {
    Page::open(&map.html(), DESKTOP, "")
}

/// Gives the window's pixel for a position.
fn pixel(page: &mut Page, [longitude, latitude]: [f64; 2]) -> [f64; 2] {
    let pixel = format!("[pixelX(xOf({longitude})) + one('main').offsetLeft, pixelY(yOf({latitude}))]");
    serde_json::from_value(page.eval(&pixel)).unwrap()
}

fn click_position(page: &mut Page, position: [f64; 2]) {
    let pixel = pixel(page, position);
    page.click_at(pixel);
}

fn click_marker(page: &mut Page, position: [f64; 2]) {
    let [x, y] = pixel(page, position);
    page.click_at([x, y - 22.0]);
}

fn click_switch(page: &mut Page, name: &str) {
    page.click(&format!("all('#legend label').find((label) => label.innerText.startsWith({name:?}))"));
}

fn search(page: &mut Page, query: &str) {
    page.press("/");
    page.type_text(query);
}

/// Expressions for the text that is on show in parts of the page.
const CARD: &str = "texts('#details :is(h2, #news, dd)')";
const TITLE: &str = "texts('#details h2')";
const ROWS: &str = "texts('#list .row span')";
const POINT: &str = "texts('#details h2, #point-facts dd')";

#[test]
fn the_list_starts_with_the_largest_cluster() {
    open(&town()).expect(ROWS, json!(["north-12", "north-1", "b-1"]));
}

#[test]
fn a_row_opens_its_clusters_card() {
    let mut page = open(&town());
    page.click("all('#list .row')[1]");
    page.expect(CARD, json!(["north-1", "north", "300", "60.00000°N, 10.00000°E", "111 m × 223 m"]));
}

#[test]
fn names_and_keys_stay_text() {
    let name = "</script><!--<script><b>&'\"{{ x }}#%+";
    let map = Map {
        title: name.into(),
        borders: vec![Border { name: name.into(), rings: vec![vec![WEST, EAST, SOUTH]] }],
        clusters: vec![Cluster { region: name.into(), ..square(name, 5, WEST) }],
        layers: vec![layer(name, vec![STRAY])],
        changes: vec![(
            name.into(),
            vec![Change { parents: vec![name.into()], ..change(name, ChangeKind::Split, [0, 5], WEST) }],
        )],
        deliveries: vec![Delivery { key: name.into(), position: WEST, cluster: Some(0) }],
        ..Map::default()
    };
    let mut page = open(&map);
    click_position(&mut page, WEST);
    page.reload();
    let places = "h1, #list .row span, #details h2, #facts dd:first-of-type, #point-facts dd:last-child";
    page.expect(&format!("[document.title, ...texts('{places}')]"), json!(vec![name; 6]));
    page.expect("texts('#news')", json!([format!("This cluster split from {name} with 5 deliveries.")]));
}

#[test]
fn the_first_view_leaves_out_a_far_point() {
    let mut map = town();
    map.layers[0].points.push([-70.0, -30.0]);
    open(&map).expect("texts('#scale')", json!(["100 m"]));
}

#[test]
fn totals_name_the_points_outside_all_regions() {
    let totals = ["3 Clusters", "1,700 Clustered", "2 Unassigned", "17 Outside all regions (not drawn)"];
    open(&town()).expect("texts('#totals p')", json!(totals));
}

#[test]
fn an_exports_points_outside_all_regions_are_a_layer_of_their_own() {
    let mut map = Map::default();
    for (region, position) in [("north", WEST), ("south", SOUTH), ("", STRAY)] {
        let layers = vec![Layer::unassigned(1, vec![position])];
        map.add(region, &Picture { layers, members: Some(Vec::new()), ..Picture::default() });
    }
    open(&map).expect("texts('#totals p')", json!(["2 Unassigned", "1 Outside all regions"]));
}

#[test]
fn a_later_regions_deliveries_stay_with_their_own_cluster() {
    let mut map = town();
    let members = vec![Member { key: Value::Integer(42), position: [10.02, 60.0], cluster: Some(0) }];
    let clusters = vec![square("far-1", 500, [10.02, 60.0])];
    map.add("far", &Picture { clusters, members: Some(members), ..Picture::default() });
    let mut page = Page::open(&map.html(), DESKTOP, "#at=60,10.02");
    page.expect(POINT, json!(["far-1", "60.00000°N, 10.02000°E", "1", "42"]));
}

#[test]
fn search_finds_part_of_an_id() {
    let mut page = open(&town());
    search(&mut page, "H-1");
    page.expect(ROWS, json!(["north-12", "north-1"]));
}

#[test]
fn search_puts_an_exact_id_first() {
    let mut page = open(&town());
    search(&mut page, "north-1");
    page.expect(ROWS, json!(["north-1", "north-12"]));
}

#[test]
fn search_finds_a_region_without_its_accents() {
    let mut page = open(&town());
    search(&mut page, "brasilia");
    page.press("Enter");
    page.expect(TITLE, json!(["b-1"]));
}

#[test]
fn search_goes_to_a_position() {
    let mut page = open(&town());
    search(&mut page, "-15.8, -47.9");
    page.press("Enter");
    page.expect(CARD, json!(["No point here", "15.80000°S, 47.90000°W"]));
    page.expect("placeText(view)", json!("15.80000°S, 47.90000°W"));
}

#[test]
fn search_finds_a_delivery_by_its_key() {
    let mut page = open(&town());
    search(&mut page, "Z9");
    page.press("Enter");
    page.expect(POINT, json!(["Unassigned", "60.00000°N, 10.00500°E", "1", "Z9"]));
}

#[test]
fn search_says_when_nothing_matches() {
    let mut page = open(&town());
    search(&mut page, "95, 10");
    page.press("Enter");
    page.expect("texts('#lists :is(h2, .row), #details')", json!(["NO MATCHES"]));
}

#[test]
fn a_link_opens_on_its_cluster() {
    let mut page = Page::open(&town().html(), DESKTOP, "#cluster=b-1");
    page.expect(TITLE, json!(["b-1"]));
    page.expect("placeText(view)", json!("59.99700°N, 10.00500°E"));
}

#[test]
fn a_link_to_an_unknown_cluster_says_so() {
    let mut page = Page::open(&town().html(), DESKTOP, "#cluster=old%");
    page.expect(CARD, json!(["old%", "This map has no cluster with this id."]));
}

#[test]
fn back_and_forward_retrace_the_choices() {
    let mut page = open(&town());
    page.click("all('#list .row')[0]");
    page.click("all('#list .row')[1]");
    for (step, title) in [(-1, json!(["north-12"])), (-1, json!([])), (2, json!(["north-1"]))] {
        page.eval(&format!("history.go({step})"));
        page.expect(TITLE, title);
    }
}

#[test]
fn the_card_copies_its_link() {
    let mut page = open(&town());
    page.allow_clipboard();
    page.click("one('#list .row')");
    page.click("one('#copy')");
    page.expect("texts('#copied')", json!(["The link is copied."]));
    page.expect(
        "navigator.clipboard.readText().then((link) => link.split('.html')[1])",
        json!("#cluster=north-12"),
    );
}

#[test]
fn the_card_offers_its_link_where_there_is_no_clipboard() {
    let mut page = Page::open(&town().html(), DESKTOP, "#cluster=b-1");
    page.eval("delete Navigator.prototype.clipboard");
    page.click("one('#copy')");
    page.expect("String(getSelection()) === location.href", json!(true));
}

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

#[test]
fn a_long_list_is_one_tab_stop() {
    let mut page = open(&many());
    for stop in ["search", "list", "map"] {
        page.press("Tab");
        page.expect("document.activeElement.id", json!(stop));
    }
}

#[test]
fn keys_reach_the_end_of_a_long_list_with_few_rows() {
    let mut page = open(&many());
    for key in ["Tab", "Tab", "End", "ArrowUp", "Enter"] {
        page.press(key);
    }
    page.expect(TITLE, json!(["c1"]));
    page.expect(&format!("[{ROWS}.at(-1), {ROWS}.length < 50]"), json!(["c0", true]));
}

#[test]
fn arrows_pan_after_a_row_is_chosen() {
    let mut page = open(&town());
    page.click("one('#list .row')");
    let [before, _] = pixel(&mut page, EAST);
    page.press("ArrowLeft");
    assert_eq!((pixel(&mut page, EAST)[0] - before).round(), 90.0);
}

#[test]
fn nothing_covers_the_chosen_cluster() {
    for screen in [PHONE, DESKTOP] {
        let mut page = Page::open(&town().html(), screen, "#cluster=north-12");
        for corner in square("", 0, EAST).outline {
            let [x, y] = pixel(&mut page, corner);
            page.expect(&format!("document.elementFromPoint({x}, {y}).id"), json!("map"));
        }
    }
}

#[test]
fn a_phones_list_keeps_its_place_while_the_card_is_open() {
    let mut page = Page::open(&many().html(), PHONE, "");
    page.eval("one('#list').scrollTop = 100 * ROW_HEIGHT");
    page.click("one('#list-101')");
    page.click("one('#close')");
    page.expect("one('#list').scrollTop / ROW_HEIGHT", json!(100));
}

#[test]
fn a_tap_inspects_a_point() {
    let mut page = Page::open(&town().html(), PHONE, "");
    click_position(&mut page, STRAY);
    page.expect(TITLE, json!(["Unassigned"]));
}

#[test]
fn a_phones_targets_are_large_enough_for_a_finger() {
    let small = "all('button, summary, label, .row, #search')
        .filter((target) => target.checkVisibility() && Math.min(target.offsetWidth, target.offsetHeight) < 44)
        .map((target) => target.outerHTML)";
    let mut page = Page::open(&town().html(), PHONE, "");
    for target in ["#changes summary", "#change-list .row", "#legend summary"] {
        page.expect(small, json!([]));
        page.click(&format!("one('{target}')"));
    }
    page.expect("[one('#legend').open, one('#details').hidden]", json!([true, false]));
    page.expect(small, json!([]));
}

#[test]
fn a_rings_label_sits_on_the_ring_and_not_on_its_core() {
    let mut ring = square("ring", 40, WEST);
    ring.points.retain(|point| (point[0] - WEST[0]).abs().max((point[1] - WEST[1]).abs()) > 9e-4);
    let core = Cluster { outline: vec![WEST], points: vec![WEST], ..square("core", 9, WEST) };
    let mut page = open(&Map { clusters: vec![ring, core], ..Map::default() });
    page.expect(
        "labelsInView().map(({ text, x, y }) => [text, choiceAt(x, y, 1).point.group.id])",
        json!([["ring", "ring"]]),
    );
}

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

#[test]
fn a_cluster_across_the_antimeridian_is_one_piece() {
    let map = Map { clusters: vec![square("fiji", 121, [-179.9998, -16.8])], ..Map::default() };
    let mut page = Page::open(&map.html(), DESKTOP, "#cluster=fiji");
    page.expect(&format!("{CARD}.slice(3)"), json!(["16.80000°S, 179.99980°W", "213 m × 223 m"]));
    page.expect("tilesInView(2).map((tile) => tile.name)", json!(["2/3/2", "2/0/2"]));
}

#[test]
fn dragging_pans_and_picks_nothing() {
    let mut page = open(&town());
    let [x, y] = pixel(&mut page, WEST);
    page.drag([x, y], [x + 40.0, y]);
    assert_eq!((pixel(&mut page, WEST)[0] - x).round(), 40.0);
    page.expect(TITLE, json!([]));
}

#[test]
fn the_wheel_zooms() {
    let mut page = open(&town());
    let before = page.eval("view.scale");
    page.wheel([700.0, 300.0], -250.0);
    page.expect(&format!("view.scale / {before}"), json!(2));
}

#[test]
fn a_pinch_zooms() {
    let mut page = Page::open(&town().html(), PHONE, "");
    let before = page.eval("view.scale");
    page.touch("touchStart", &[[50.0, 200.0], [150.0, 200.0]]);
    page.touch("touchMove", &[[50.0, 200.0], [350.0, 200.0]]);
    // Lifting the fingers at this speed would start a fling, which swallows the next test's first tap.
    page.touch("touchCancel", &[]);
    page.expect(&format!("Math.round(view.scale / {before})"), json!(3));
}

#[test]
fn links_show_only_when_zoomed_in() {
    let ends = [[5.0, 50.0], [5.0005, 50.0005]];
    let mut page =
        open(&Map { layers: vec![layer("Events", ends.to_vec())], links: vec![ends], ..Map::default() });
    page.expect("inked('#shapes') > 50", json!(true));
    for _ in 0..5 {
        page.press("-");
    }
    page.expect("inked('#shapes')", json!(0));
}

#[test]
fn a_slow_map_slides_during_a_gesture_and_is_drawn_at_rest() {
    let mut page = open(&town());
    let state =
        "[Math.round(one('#points').getBoundingClientRect().x - one('main').offsetLeft), drawn.x === view.x]";
    let during = page.eval(&format!("drawn.milliseconds = 100; pan(40, 0); update(); {state}"));
    assert_eq!(during, json!([40, false]));
    page.expect(state, json!([0, true]));
}

#[test]
fn an_empty_map_says_so_and_has_no_lists() {
    open(&Map::default()).expect("texts('#empty, #lists > *')", json!(["There are no points to show."]));
}

#[test]
fn neighbours_in_a_grid_never_share_a_colour() {
    for seed in 0..5 {
        let mut cells = Vec::from_iter((0..15).flat_map(|x| (0..15).map(move |y| [x, y])));
        fastrand::Rng::with_seed(seed).shuffle(&mut cells);
        let squares =
            Vec::from_iter(cells.iter().map(|cell| square("", 1, cell.map(|at| f64::from(at) * 0.0025))));
        let colours = colours(&Vec::from_iter(&squares), 0.0);
        for (at, a) in cells.iter().enumerate() {
            for (other, b) in cells[..at].iter().enumerate() {
                let adjacent = i32::abs(a[0] - b[0]) + i32::abs(a[1] - b[1]) == 1;
                assert!(!adjacent || colours[at] != colours[other], "seed {seed}: {a:?} and {b:?}");
            }
        }
    }
}

/// A result with a square at each position, and a delivery at each of the square's points.
/// Squares with the same number make one cluster. The numbers must count up from 1.
fn result(squares: &[(usize, [f64; 2])]) -> Map {
    let mut map = Map { title: "Town".into(), ..Map::default() };
    for &(number, middle) in squares {
        let part = square(&format!("north-{number}"), 121, middle);
        map.deliveries.extend(part.points.iter().map(|&position| Delivery {
            key: format!("{position:?}"),
            position,
            cluster: Some(number - 1),
        }));
        match map.clusters.get_mut(number - 1) {
            Some(cluster) => {
                cluster.size += part.size;
                cluster.points.extend(part.points);
            }
            None => map.clusters.push(part),
        }
    }
    map
}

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
        cluster.zone = Some(Zone { pieces: polygons.len() as u64, polygons, load, capacity: 200.0, depot });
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
