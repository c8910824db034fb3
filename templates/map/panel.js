// Everything that is text: totals, legend, list, details and the scale bar. Data only ever becomes text nodes.

const ROW_HEIGHT = 36;
/** The rows that exist, by rank: only those near the visible part of the list. @type {Map<number, HTMLElement>} */
const rows = new Map();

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

function showTotals() {
  /** @param {number} count @param {string} name */
  const add = (count, name) => element("totals").append(make("p", make("b", countText(count)), name));
  if (clusters.length) {
    add(clusters.length, clusters.length === 1 ? "Cluster" : "Clusters");
    add(clusters.reduce((sum, cluster) => sum + cluster.size, 0), "Clustered");
  }
  for (const layer of layers) add(layer.count, layer.name);
}

function showLegend() {
  /** @param {{shown: boolean}} part @param {string} name @param {string} colour @param {"dot" | "line"} shape @param {number} [count] */
  const add = (part, name, colour, shape, count) => {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
    box.addEventListener("change", () => {
      part.shown = box.checked;
      redraw();
    });
    const swatch = Object.assign(make("i"), { className: shape });
    swatch.style.background = colour;
    const label = make("label", box, swatch, name);
    if (count !== undefined) label.append(make("b", countText(count)));
    element("legend").append(label);
  };
  if (clusters.length) add(parts.clusters, "Clusters", `conic-gradient(${data.palette.join()})`, "dot");
  for (const layer of layers) add(layer, layer.name, layer.colour, "dot", layer.count);
  if (clusters.length) add(parts.outlines, "Outlines", `linear-gradient(90deg, ${data.palette.join()})`, "line");
  if (lengthOf([data.links])) add(parts.links, "Links, when zoomed in", LINK_COLOUR, "line");
  if (borders.length) add(parts.borders, "Region borders", BORDER_COLOUR, "line");
}

/** @param {Cluster} cluster */
function rowOf(cluster) {
  const row = make("button", make("span", cluster.id), make("b", countText(cluster.size)));
  Object.assign(row, { className: "row", title: cluster.id });
  row.style.cssText = `top: ${cluster.rank * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px; --colour: ${cluster.colour};
    --share: ${(100 * cluster.size) / Math.max(1, clusters[0].size)}%`;
  row.addEventListener("click", () => {
    select(cluster);
    frame(cluster.box, 0.55);
  });
  return row;
}

function showRows() {
  const SPARE = 5;
  const { scrollTop } = element("list");
  const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE);
  const end = Math.min(clusters.length, Math.ceil((scrollTop + innerHeight) / ROW_HEIGHT) + SPARE);
  for (const [rank, row] of rows) {
    if (rank >= first && rank < end) continue;
    row.remove();
    rows.delete(rank);
  }
  // Rows that stay are not rebuilt or moved, which would lose the keyboard's focus.
  for (let rank = end - 1; rank >= first; rank--) {
    const row = rows.get(rank) ?? rowOf(clusters[rank]);
    if (!rows.has(rank)) element("rows").insertBefore(row, rows.get(rank + 1) ?? null);
    rows.set(rank, row);
    row.ariaCurrent = String(clusters[rank] === selection.cluster);
  }
}

/** @param {Cluster | undefined} cluster */
function select(cluster) {
  selection.cluster = cluster;
  element("details").hidden = !cluster;
  if (cluster) {
    const { box, centroid: [at, end] } = cluster;
    const metres = metresAt((box.top + box.bottom) / 2);
    const facts = {
      Region: cluster.region,
      Size: countText(cluster.size),
      Centroid: at < end ? `${angleText(latitudeAt(ys[at]), "NS")}, ${angleText(longitudeAt(xs[at]), "EW")}` : "unknown",
      Extent: [box.right - box.left, box.bottom - box.top].map((side) => distanceText(Math.max(0, side * metres))).join(" × "),
    };
    element("details").style.setProperty("--colour", cluster.colour);
    element("details-id").textContent = cluster.id;
    element("facts").replaceChildren(...Object.entries(facts).flatMap(([name, fact]) => [make("dt", name), make("dd", fact)]));
    const list = element("list");
    const top = cluster.rank * ROW_HEIGHT;
    list.scrollTop = clamp(list.scrollTop, top + ROW_HEIGHT - list.clientHeight, top);
  }
  showRows();
  redraw();
}

/** @param {number} degrees @param {string} sides The letters for positive and negative. */
function angleText(degrees, sides) {
  return `${Math.abs(degrees).toFixed(5)}°${sides[degrees < 0 ? 1 : 0]}`;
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
