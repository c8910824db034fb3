//! Tests of what a map lists and draws.

use super::*;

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
fn a_cluster_across_the_antimeridian_is_one_piece() {
    let map = Map { clusters: vec![square("fiji", 121, [-179.9998, -16.8])], ..Map::default() };
    let mut page = Page::open(&map.html(), DESKTOP, "#cluster=fiji");
    page.expect(&format!("{CARD}.slice(3)"), json!(["16.80000°S, 179.99980°W", "213 m × 223 m"]));
    page.expect("tilesInView(2).map((tile) => tile.name)", json!(["2/3/2", "2/0/2"]));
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
        let mut cells: Vec<_> = (0..15).flat_map(|x| (0..15).map(move |y| [x, y])).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut cells);
        let squares: Vec<_> =
            cells.iter().map(|cell| square("", 1, cell.map(|at| f64::from(at) * 0.0025))).collect();
        let colours = colours(&Vec::from_iter(&squares), 0.0);
        for (at, a) in cells.iter().enumerate() {
            for (other, b) in cells[..at].iter().enumerate() {
                let adjacent = i32::abs(a[0] - b[0]) + i32::abs(a[1] - b[1]) == 1;
                assert!(!adjacent || colours[at] != colours[other], "seed {seed}: {a:?} and {b:?}");
            }
        }
    }
}
