//! Joins the template, its style, its scripts and a map's data into one HTML file.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::colours::colours;
use super::contents::Map;
use super::nights;
use super::packing::{Packer, meridian};

const USUAL_TILES: &str = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";
const PAGE: &str = include_str!("../../../templates/map/page.html");
const STYLE: &str = include_str!("../../../templates/map/map.css");
const SCRIPT: &str = concat!(
    include_str!("../../../templates/map/data.js"),
    include_str!("../../../templates/map/view.js"),
    include_str!("../../../templates/map/points.js"),
    include_str!("../../../templates/map/shapes.js"),
    include_str!("../../../templates/map/zones.js"),
    include_str!("../../../templates/map/labels.js"),
    include_str!("../../../templates/map/markers.js"),
    include_str!("../../../templates/map/tiles.js"),
    include_str!("../../../templates/map/pick.js"),
    include_str!("../../../templates/map/selection.js"),
    include_str!("../../../templates/map/panel.js"),
    include_str!("../../../templates/map/card.js"),
    include_str!("../../../templates/map/list.js"),
    include_str!("../../../templates/map/search.js"),
    include_str!("../../../templates/map/nights.js"),
    include_str!("../../../templates/map/main.js"),
);

impl Map {
    /// Renders the map as a complete HTML page.
    pub fn html(&self) -> String {
        let order = self.largest_first();
        let mut packer = Packer { meridian: meridian(self.positions()), bytes: Vec::new() };
        let colours =
            colours(&order.iter().map(|&index| &self.clusters[index]).collect::<Vec<_>>(), packer.meridian);
        let mut data = self.data(order.into_iter().zip(colours), &mut packer);
        data["nights"] = nights::describe(self, &data, &mut packer).into();
        page(self, &data, &packer, None)
    }
}

/// Fills in the page. `comparison` is the style and the script that only a comparison's page has.
pub fn page(
    map: &Map,
    data: &serde_json::Value,
    packer: &Packer,
    comparison: Option<(&str, &str)>,
) -> String {
    let (style, script) = comparison.unwrap_or_default();
    let tiles = map.tiles.as_deref().unwrap_or(USUAL_TILES);
    let values = context! {
        title => &map.title,
        tiles => tiles,
        tile_server => tiles.splitn(4, '/').take(3).join("/"),
        style => [STYLE, style].concat(),
        script => [SCRIPT, script].concat(),
        is_comparison => comparison.is_some(),
        data => Serde(data),
        positions => STANDARD.encode(&packer.bytes),
    };
    Environment::new()
        .render_named_str("page.html", PAGE, values)
        .expect("the embedded page renders whatever the data")
}
