// The totals, the legend and the scale bar. Here and in the other files, data only ever becomes text nodes.

/** This is the condition under which map.css uses its compact layout. */
const isSmallScreen = matchMedia("(max-width: 700px), (max-height: 500px)");

/** @param {string} tag @param {(Node | string)[]} children */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {number} count */
function countText(count) {
  return count.toLocaleString("en");
}

/** @param {number} metres */
function distanceText(metres) {
  return metres < 999.5 ? `${Math.round(metres)} m` : `${countText(Number((metres / 1000).toFixed(1)))} km`;
}

/** @param {Place} place */
function placeText({ x, y }) {
  /** @param {number} degrees @param {string} sides The letters for positive and negative. */
  const angle = (degrees, sides) => `${Math.abs(degrees).toFixed(5)}°${sides[degrees < 0 ? 1 : 0]}`;
  return `${angle(latitudeAt(y), "NS")}, ${angle(longitudeAt(x), "EW")}`;
}

function showTotals() {
  element("totals").replaceChildren();
  /** @param {number} count @param {string} name */
  const add = (count, name) => element("totals").append(make("p", make("b", countText(count)), name));
  if (zones.length) {
    add(zones.length, zones.length === 1 ? "Zone" : "Zones");
    add(clusters.reduce((sum, cluster) => sum + cluster.size, 0), "Deliveries");
    const over = zones.filter(({ zone }) => zone.isOver).length;
    if (over) add(over, "Over capacity");
  } else if (clusters.length) {
    add(clusters.length, clusters.length === 1 ? "Cluster" : "Clusters");
    add(clusters.reduce((sum, cluster) => sum + cluster.size, 0), "Clustered");
  }
  for (const layer of layers) add(layer.count, layer.name);
  for (const { count, name } of data.undrawn) {
    element("totals").append(Object.assign(make("p", make("b", countText(count)), ` ${name} (not drawn)`), { className: "undrawn" }));
  }
}

function showLegend() {
  /** @param {{shown: boolean}} part @param {string} name @param {string} colour @param {"dot" | "line" | "house"} shape @param {number} [count] */
  const add = (part, name, colour, shape, count) => {
    // Without `autocomplete`, Back would restore the box's last state on a page that shows everything again.
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: part.shown, autocomplete: "off" });
    box.addEventListener("change", () => {
      part.shown = box.checked;
      redraw();
    });
    const swatch = Object.assign(make("i"), { className: shape });
    swatch.style.background = colour;
    const label = make("label", box, swatch, name);
    if (count !== undefined) label.append(make("b", countText(count)));
    element("base-map-switch").before(label);
  };
  if (lengthOf(clusters.map((cluster) => cluster.points))) add(parts.clusters, zones.length ? "Deliveries" : "Clustered points", `conic-gradient(${data.palette.join()})`, "dot");
  for (const layer of layers) add(layer, layer.name, layer.colour, "dot", layer.count);
  if (zones.length) add(parts.zones, "Zones", ZONE_BORDER_COLOUR, "line");
  if (zones.some(({ zone }) => zone.depot)) add(parts.depots, "Depots", "#ffffff", "house");
  if (zones.length) element("base-map-switch").before(zoneKey());
  if (clusters.length > zones.length) add(parts.outlines, "Outlines", `linear-gradient(90deg, ${data.palette.join()})`, "line");
  if (lengthOf([data.roads])) add(parts.roads, "Roads", ROAD_COLOUR, "line");
  if (lengthOf([data.links])) add(parts.links, "Links, when zoomed in", LINK_COLOUR, "line");
  if (borders.length) add(parts.borders, "Region borders", BORDER_COLOUR, "line");
  if (changes.length) {
    add(parts.changes, "Changes", "#ffffff", "dot", changes.length);
    const kinds = [...new Set(changes.map((change) => change.kind))];
    const key = make("p", ...kinds.map((kind) => make("span", iconOf(kind), MARKERS[kind].name)));
    element("base-map-switch").before(Object.assign(key, { id: "kinds" }));
  }
}

/** On a small screen the legend folds away behind a button. */
function foldLegend() {
  element("legend").toggleAttribute("open", !isSmallScreen.matches);
}

function showScale() {
  const MAX_PIXELS = 140;
  const metresPerPixel = metresAt(view.y) / view.scale;
  const most = Math.max(1, MAX_PIXELS * metresPerPixel);
  const power = 10 ** Math.floor(Math.log10(most));
  const metres = power * ([5, 2].find((step) => step * power <= most) ?? 1);
  element("scale").style.width = `${metres / metresPerPixel}px`;
  element("scale").textContent = distanceText(metres);
}

/** Brings the legend and the lists up to date with what is on the map. The lists keep their place. */
function showContents() {
  element("empty").hidden = clusters.length > 0 || lengthOf([...layers.map((layer) => layer.points), data.links]) > 0;
  element("switches").replaceChildren(element("base-map-switch"));
  showLegend();
  changeList.keepingPlace(() => resultList.keepingPlace(showLists));
}
