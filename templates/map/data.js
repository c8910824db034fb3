// What src/output/map/data.rs packed, projected once to Web Mercator: the world is 1 wide, x grows eastwards from
// the data's own meridian, and y southwards from the equator. These files are joined into one script.

/** @typedef {[start: number, end: number]} Span A range of `xs` and `ys`. */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/**
 * The points of a cluster or layer. `counts` and `keys` have one entry for each point, and tell which deliveries are there.
 * @typedef {{points: Span, counts: number[] | null, keys: string[][] | null}} PackedPoints
 */
/** @typedef {PackedPoints & {id: string, region: string, size: number, colour: number, centroid: Span, outline: Span, zone?: PackedZone}} PackedCluster */
/** @typedef {{rings: Span[], depot: Span, load: number, capacity: number | null, kinds: Record<string, {load: number, capacity: number}>, pieces: number}} PackedZone JSON has null for an infinite capacity. */
/** @typedef {"pocket" | "grew" | "shrank" | "split" | "merged" | "gone"} ChangeKind */
/** @typedef {(typeof clusters)[number]} Cluster */
/** @typedef {(typeof layers)[number]} Layer */
/** @typedef {(typeof changes)[number]} Change */
/** @typedef {{x: number, y: number}} Place A position in the projection. */
/** @typedef {{group: Cluster | Layer, at: number}} Point One dot; `at` is its index in `xs` and `ys`. */

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @typedef {{
 *   meridian: number, unitsPerDegree: number, palette: string[], clusters: PackedCluster[], links: Span,
 *   roads: Span, areRoadsFromOsm: boolean,
 *   layers: (PackedPoints & {name: string, tone: keyof typeof TONES, count: number})[],
 *   changes: {id: string, region: string, kind: ChangeKind, sentence: string, parents: string[], position: Span}[],
 *   nights?: PackedNight[],
 *   undrawn: {name: string, count: number}[],
 *   borders: {name: string, rings: Span[]}[],
 * }} Packed
 */

/** What is on the map. `putOnMap` replaces it. @type {Packed} */
let data = JSON.parse(element("data").textContent);

const TONES = { muted: "#6b7891", normal: "#4fd2f7", alert: "#ff5d5d" };
const BORDER_COLOUR = "#51648a";
const LINK_COLOUR = "#c3cee2";
const ROAD_COLOUR = "#8fa0bd";
const EQUATOR_METRES = 40075017;
const RADIANS = Math.PI / 180;
const MERCATOR_LIMIT = 89.9;

/** After the packed positions comes room for all points once more, in the order of an earlier night's clusters. */
const { xs, ys, spareStart } = unpack(atob(element("positions").textContent));

/** @param {string} bytes */
function unpack(bytes) {
  /** @param {number} at */
  const degrees = (at) =>
    (bytes.charCodeAt(at) | (bytes.charCodeAt(at + 1) << 8) | (bytes.charCodeAt(at + 2) << 16) | (bytes.charCodeAt(at + 3) << 24)) /
    data.unitsPerDegree;
  const spareStart = bytes.length / 8;
  const spare = data.nights?.length ? lengthOf([...data.clusters, ...data.layers].map((group) => group.points)) : 0;
  const xs = new Float64Array(spareStart + spare);
  const ys = new Float64Array(xs.length);
  for (let at = 0; at < spareStart; at++) {
    xs[at] = degrees(at * 8) / 360;
    ys[at] = yOf(degrees(at * 8 + 4));
  }
  return { xs, ys, spareStart };
}

/** @param {number} value @param {number} low @param {number} high */
function clamp(value, low, high) {
  return Math.min(high, Math.max(low, value));
}

/** @param {number} longitude */
function xOf(longitude) {
  return ((longitude - data.meridian + 540) % 360) / 360 - 0.5;
}

/** @param {number} latitude */
function yOf(latitude) {
  return -Math.asinh(Math.tan(clamp(latitude, -MERCATOR_LIMIT, MERCATOR_LIMIT) * RADIANS)) / (2 * Math.PI);
}

/** @param {number} at @returns {Place} */
function placeAt(at) {
  return { x: xs[at], y: ys[at] };
}

/** @param {Place} place @returns {Box} */
function boxAt({ x, y }) {
  return { left: x, right: x, top: y, bottom: y };
}

/** @param {number} x */
function longitudeAt(x) {
  return ((x * 360 + data.meridian + 540) % 360) - 180;
}

/** @param {number} y */
function latitudeAt(y) {
  return Math.atan(Math.sinh(-y * 2 * Math.PI)) / RADIANS;
}

/** The metres in one unit of the projection. @param {number} y */
function metresAt(y) {
  return EQUATOR_METRES * Math.cos(latitudeAt(y) * RADIANS);
}

/** @param {Span[]} spans @returns {Box} */
function boxOf(spans) {
  const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [start, end] of spans) {
    for (let at = start; at < end; at++) {
      box.left = Math.min(box.left, xs[at]);
      box.right = Math.max(box.right, xs[at]);
      box.top = Math.min(box.top, ys[at]);
      box.bottom = Math.max(box.bottom, ys[at]);
    }
  }
  return box;
}

/** @param {Span[]} spans */
function lengthOf(spans) {
  return spans.reduce((sum, [start, end]) => sum + end - start, 0);
}

/** @param {PackedZone} packed */
function unpackZone({ rings, depot, load, capacity: limit, kinds, pieces }) {
  const capacity = limit ?? Infinity;
  const share = load ? load / capacity : 0;
  // A sum of fractional weights may pass the capacity by a rounding error alone.
  const isOver = share > 1 + 1e-9;
  return { rings, load, capacity, kinds, pieces, share, isOver, box: boxOf(rings), depot: lengthOf([depot]) ? placeAt(depot[0]) : undefined };
}

/** A zone's polygons may reach far into empty land, so its box is that of its points and depot. @param {PackedCluster} cluster */
function boxOfCluster({ points, outline, centroid, zone }) {
  return boxOf(zone ? [lengthOf([points]) ? points : outline, zone.depot] : [points, outline, centroid]);
}

/** @param {Packed} packed */
function contentsOf(packed) {
  /** Largest first. */
  const clusters = packed.clusters.map((cluster) => ({
    ...cluster,
    colour: packed.palette[cluster.colour],
    box: boxOfCluster(cluster),
    zone: cluster.zone && unpackZone(cluster.zone),
  }));
  const zones = clusters.flatMap((cluster) => (cluster.zone ? [{ cluster, zone: cluster.zone }] : []));
  const layers = packed.layers.map((layer) => ({ ...layer, colour: TONES[layer.tone], shown: true, isBold: false }));
  const clustersById = new Map(clusters.map((cluster) => [cluster.id, cluster]));
  /** The most important change comes first. A cluster that is gone has a change and nothing else. */
  const changes = packed.changes.map((change) => ({ ...change, cluster: clustersById.get(change.id) }));
  const changesById = new Map(changes.map((change) => [change.id, change]));
  const borders = packed.borders.map(({ name, rings }) => ({
    name,
    rings: rings.map((span) => ({ span, box: boxOf([span]) })),
  }));
  return { clusters, zones, layers, clustersById, changes, changesById, borders };
}

let { clusters, zones, layers, clustersById, changes, changesById, borders } = contentsOf(data);

/** The groups that know their points' keys. Those of an earlier night, or of the differences, do not. @type {(Cluster | Layer)[]} */
// eslint-disable-next-line prefer-const -- comparison.js replaces them.
let keyedGroups = [...clusters, ...layers];

/** Whether the legend shows each layer, by name, so that a layer stays hidden in another view. @type {Map<string, boolean>} */
const shownByName = new Map();

/** Puts another result on the map, and leaves the view where it is. @param {Packed} packed */
function putOnMap(packed) {
  for (const layer of layers) shownByName.set(layer.name, layer.shown);
  data = packed;
  ({ clusters, zones, layers, clustersById, changes, changesById, borders } = contentsOf(data));
  for (const layer of layers) layer.shown = shownByName.get(layer.name) ?? true;
  anchors.clear();
}

/** What the legend has switched on, besides layers. */
const parts = {
  clusters: { shown: true },
  zones: { shown: true },
  depots: { shown: true },
  outlines: { shown: true },
  changes: { shown: true },
  borders: { shown: true },
  links: { shown: true },
  roads: { shown: true },
};
