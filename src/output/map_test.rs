//! Opens maps in headless Chromium, found as `$CHROMIUM` or on `PATH`. The base map stays off throughout.

use std::process::Command;

use serde_json::Value;

use super::*;
use crate::results::picture::Tone;

/// Goes before the page's own script, to catch its errors and to give the checks their verbs.
const PROBE: &str = r#"<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a resource failed"), true);
addEventListener("securitypolicyviolation", (event) => problems.push(`blocked ${event.blockedURI}`));
// Virtual time runs timers, but need not run frames.
window.requestAnimationFrame = (callback) => setTimeout(callback);
const settle = () => new Promise((done) => setTimeout(done, 500));
const one = (selector) => document.querySelector(selector);
const texts = (selector) => [...document.querySelectorAll(selector)].map((found) => found.textContent);
const inked = (id) => {
  const canvas = one(id);
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).filter(Boolean).length;
};
const touch = (type, pointerId, x, y) => {
  const { left, top } = one("main").getBoundingClientRect();
  one("main > div").dispatchEvent(new PointerEvent(type, { pointerId, clientX: left + x, clientY: top + y, bubbles: true }));
};
addEventListener("load", async () => {
  const seen = {};
  try { await settle(); CHECKS; await settle(); } catch (error) { problems.push(String(error)); }
  problems.push(...performance.getEntriesByType("resource").map((entry) => entry.name), ...tiles.keys());
  const bytes = new TextEncoder().encode(JSON.stringify({ seen, problems }));
  document.body.textContent = `RESULT:${btoa(String.fromCharCode(...bytes))}:`;
});
</script>"#;

/// Runs `checks` in the page and gives what they put in `seen`. Any script error or request fails the test.
fn browse(map: &Map, checks: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("map.html");
    let probe = PROBE.replace("CHECKS", checks);
    std::fs::write(&page, map.html().replacen("</head>", &format!("{probe}</head>"), 1)).unwrap();
    let output = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--window-size=1200,800", "--virtual-time-budget=30000", "--dump-dom"])
        .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&page)
        .output()
        .expect("the map's tests need `chromium` on PATH, or its path in $CHROMIUM");
    let dom = String::from_utf8_lossy(&output.stdout);
    let Some((_, result)) = dom.split_once("<body>RESULT:") else {
        panic!("the page gave no result: {}", String::from_utf8_lossy(&output.stderr));
    };
    let result = STANDARD.decode(result.split(':').next().unwrap()).unwrap();
    let result: Value = serde_json::from_slice(&result).unwrap();
    assert_eq!(result["problems"], json!([]));
    result["seen"].clone()
}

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
    }
}

fn layer(name: &str, points: Vec<[f64; 2]>) -> Layer {
    Layer { name: name.into(), tone: Tone::Muted, count: points.len() as u64, points }
}

#[test]
fn draws_lists_and_answers_clicks_with_names_as_text() {
    let name = "</script><!--<script><b>&'\"{{ x }}";
    let spot = [10.005, 60.002];
    let map = Map {
        title: name.into(),
        borders: vec![Border {
            name: name.into(),
            rings: vec![vec![[9.9, 59.9], [10.1, 59.9], [10.0, 60.1]]],
        }],
        clusters: vec![
            square("middle", 300, [10.0, 60.0]),
            Cluster { outline: vec![spot], points: vec![spot], ..square("spot", 7, spot) },
            Cluster { region: name.into(), ..square(name, 1200, [10.01, 60.0]) },
        ],
        layers: vec![layer(name, vec![[10.004, 60.0], [-70.0, -30.0], [f64::NAN, 0.0]])],
        links: Vec::new(),
    };
    let seen = browse(
        &map,
        r##"
        seen.drawn = inked("#points");
        seen.names = [document.title, ...texts("h1"), texts("#legend label")[1]];
        seen.list = texts(".row span");
        seen.scales = texts("#scale");
        seen.closed = [one("#details").hidden, one("#attribution").hidden, !one("#base-map").checked];
        const at = clusters[1].centroid[0];
        for (const type of ["pointerdown", "pointerup"]) touch(type, 1, pixelX(xs[at]), pixelY(ys[at]));
        seen.tapped = texts("#details h2, #details dd");
        one("#zoom-out").click(); await settle();
        seen.scales.push(...texts("#scale"));
        one(".row").click();
        seen.clicked = one("#details").hidden ? [] : texts("#details h2, #details dd");
        for (const box of document.querySelectorAll("#legend input")) box.click();
        await settle();
        seen.left = inked("#points")"##,
    );
    assert!(seen["drawn"].as_u64().unwrap() > 243 * 9, "{seen}");
    assert_eq!(seen["names"], json!([name, name, format!("{name}3")]));
    assert_eq!(seen["list"], json!([name, "middle", "spot"]));
    assert_eq!(seen["closed"], json!([true, true, true]));
    assert_eq!(seen["scales"], json!(["100 m", "200 m"]), "the point in Chile is not framed");
    assert_eq!(seen["tapped"], json!(["middle", "north", "300", "60.00000°N, 10.00000°E", "111 m × 223 m"]));
    assert_eq!(seen["clicked"], json!([name, name, "1,200", "60.00000°N, 10.01000°E", "111 m × 223 m"]));
    assert_eq!(seen["left"], 0);
}

#[test]
fn a_cluster_across_the_antimeridian_is_one_piece_and_gestures_move_it() {
    let map = Map { clusters: vec![square("fiji", 121, [-179.9998, -16.8])], ..Map::default() };
    let seen = browse(
        &map,
        r##"
        one(".row").click();
        seen.facts = texts("#details dd").slice(2);
        const [x, scale] = [pixelX(xs[0]), view.scale];
        touch("pointerdown", 1, 100, 100); touch("pointermove", 1, 140, 100); touch("pointerup", 1, 140, 100);
        dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
        seen.moved = Math.round(pixelX(xs[0]) - x);
        touch("pointerdown", 1, 100, 100); touch("pointerdown", 2, 200, 100); touch("pointermove", 2, 400, 100);
        one("#map").dispatchEvent(new WheelEvent("wheel", { deltaY: -250 }));
        seen.grown = Math.round(view.scale / scale);
        one("#reset").click();
        seen.tiles = tilesInView(2).map((tile) => tile.name)"##,
    );
    assert_eq!(seen["facts"], json!(["16.80000°S, 179.99980°W", "213 m × 223 m"]));
    assert_eq!([&seen["moved"], &seen["grown"]], [130, 6]);
    assert_eq!(seen["tiles"], json!(["2/3/2", "2/0/2"]));
}

#[test]
fn a_long_list_scrolls_to_its_end_with_few_rows() {
    let clusters = (0..20_000u32).map(|at| Cluster {
        id: format!("c{at}"),
        size: at.into(),
        centroid: [f64::from(at % 200) * 1e-3, f64::from(at / 200) * 1e-3],
        ..Cluster::default()
    });
    let seen = browse(
        &Map { clusters: clusters.collect(), ..Map::default() },
        r##"
        seen.first = texts(".row span")[0];
        one("#list").scrollTop = 1e9; one("#list").dispatchEvent(new Event("scroll"));
        seen.last = texts(".row span").at(-1);
        seen.few = texts(".row").length < 50"##,
    );
    assert_eq!(seen, json!({ "first": "c19999", "last": "c0", "few": true }));
}

#[test]
fn links_show_when_zoomed_in_and_no_clusters_means_no_list() {
    let ends = [[5.0, 50.0], [5.0005, 50.0005]];
    let map = Map { layers: vec![layer("Events", ends.to_vec())], links: vec![ends], ..Map::default() };
    let seen = browse(
        &map,
        r##"
        seen.hidden = [one("#clusters").hidden, one("#empty").hidden];
        seen.near = inked("#shapes") > 50;
        for (let step = 0; step < 5; step++) one("#zoom-out").click();
        await settle();
        seen.far = inked("#shapes")"##,
    );
    assert_eq!(seen, json!({ "hidden": [true, true], "near": true, "far": 0 }));
}

#[test]
fn a_slow_map_slides_during_a_gesture_and_is_drawn_at_rest() {
    let map = Map { clusters: vec![square("only", 121, [5.0, 50.0])], ..Map::default() };
    let seen = browse(
        &map,
        r##"
        const left = () => Math.round(one("#points").getBoundingClientRect().x - one("main").offsetLeft);
        drawn.milliseconds = 100;
        pan(40, 0); update();
        seen.during = [left(), drawn.x === view.x];
        await settle();
        seen.after = [left(), drawn.x === view.x]"##,
    );
    assert_eq!(seen, json!({ "during": [40, false], "after": [0, true] }));
}

#[test]
fn an_empty_map_says_so() {
    let seen = browse(&Map::default(), r#"seen.text = one("main").innerText.trim()"#);
    assert_eq!(seen["text"], "There are no points to show.");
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
