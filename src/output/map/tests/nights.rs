//! Tests of a map's last nights.

use super::*;

/// Last night `north-2` was not there yet: its deliveries were in `north-1`, but for one that had not come.
fn with_nights() -> Map {
    let mut map = result(&[(1, WEST), (2, EAST)]);
    let group = |id, size, turnover| EarlierGroup {
        cluster: Cluster { points: Vec::new(), ..square(id, size, WEST) },
        turnover,
        first_seen: None,
    };
    let night = |day: u32, groups, members| Night {
        as_of: format!("2026-03-0{day}T02:00:00Z").parse().unwrap(),
        run_ids: vec![format!("run{day}")],
        groups,
        members,
        ..Night::default()
    };
    let earlier = (122..242)
        .map(|delivery| (delivery, Standing::In("north-1".into())))
        .chain([(121, Standing::NotSelected)]);
    map.nights = vec![
        night(
            2,
            vec![group("north-1", 121, Some([0, 120])), group("north-2", 121, Some([121, 0]))],
            Vec::new(),
        ),
        night(1, vec![group("north-1", 241, None)], earlier.collect()),
    ];
    map
}

const STORY: &str = "texts('#story tr')";
const POINTS: &str = "clusters.map((cluster) => [cluster.id, lengthOf([cluster.points])])";

#[test]
fn stepping_back_regroups_the_points_and_keeps_the_chosen_one() {
    let mut page = Page::open(&with_nights().html(), DESKTOP, "#at=60,10.01");
    page.expect(TITLE, json!(["north-2"]));
    page.click("one('#earlier')");
    page.expect("texts('#night, #details h2')", json!(["north-1", "2026-03-01 02:00"]));
    page.expect(POINTS, json!([["north-1", 241]]));
    page.reload();
    page.expect(POINT, json!(["north-1", "60.00000°N, 10.01000°E", "1", "[10.009999999999991, 60.0]"]));
    page.press("]");
    page.expect(POINTS, json!([["north-1", 121], ["north-2", 121]]));
    page.expect("location.hash.includes('night')", json!(false));
}

#[test]
fn a_card_tells_its_clusters_story() {
    let mut page = Page::open(&with_nights().html(), DESKTOP, "#cluster=north-1");
    page.expect(
        STORY,
        json!(["Night Size Joined Left", "2026-03-02 02:00 121 0 120", "2026-03-01 02:00 241 – –"]),
    );
    page.eval("location.hash = '#night=run1&cluster=north-2'");
    page.expect("texts('#news')", json!(["There is no such cluster on this night."]));
    page.expect(
        STORY,
        json!(["Night Size Joined Left", "2026-03-02 02:00 121 121 0", "2026-03-01 02:00 – – –"]),
    );
}

#[test]
fn the_nights_fit_a_narrow_phone_and_a_first_run_has_none() {
    expect_controls_to_fit(&with_nights().html());
    open(&town()).expect("texts('#nights')", json!([]));
}
