//! Uses maps in headless Chromium as a person would. The base map stays off throughout.

mod before_and_after;
mod changes;
mod contents;
mod finding;
mod input;
mod nights;
mod points;
mod zones;

use serde_json::json;

use super::browser::{DESKTOP, NARROW_PHONE, PHONE, Page};
use super::colours::colours;
use super::contents::Delivery;
use super::data::MAX_KEY_BYTES;
use super::packing::east_of;
use super::{Border, Map, comparison};
use crate::cypher::Value;
use crate::results::change::{Change, ChangeKind};
use crate::results::picture::{Cluster, EarlierGroup, Layer, Member, Night, Picture, Standing, Tone, Zone};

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

/// Opens a page on the narrowest phone, and expects its controls to lie on the screen, clear of one another.
fn expect_controls_to_fit(html: &str) {
    let mut page = Page::open(html, NARROW_PHONE, "");
    let fit = "all('main > .card:not([hidden]), main button, #scale').map((one) => [one, one.getBoundingClientRect()]).every(([one, a], _, others) =>
        a.left >= 0 && a.right <= 320 && one.scrollWidth <= one.clientWidth + 1 && others.every(([other, b]) =>
          one.contains(other) || other.contains(one) || a.right <= b.left + 1 || b.right <= a.left + 1 || a.bottom <= b.top + 1 || b.bottom <= a.top + 1))";
    page.expect(fit, json!(true));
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
