// The names of regions and clusters are drawn over the points.

const labelContext = contextOf("labels");
const MAX_LABELS = 24;
const MAX_ZONE_LABELS = 150;
/** @type {Map<Cluster, Place>} */
const anchors = new Map();

/**
 * Finds where a cluster's name and marker go, which is its point nearest to its centroid. The centroid itself may lie
 * on a neighbour, as it does when the cluster is a ring.
 * @param {Cluster} cluster
 */
function anchorOf(cluster) {
  let anchor = anchors.get(cluster);
  if (!anchor) {
    const centroid = (!cluster.size && cluster.zone?.depot) || placeAt(cluster.centroid[0]);
    const point = nearestPoint([cluster], centroid, Infinity);
    anchor = point ? placeAt(point.at) : centroid;
    anchors.set(cluster, anchor);
  }
  return anchor;
}

/** @typedef {{text: string, colour: string, font: string, x: number, y: number, half: number}} Label `half` is half its width. */

/** Lays out the names that fit on screen without touching one another, a marker or the chosen point. */
function labelsInView() {
  /** @type {Label[]} */
  const placed = [];
  const chosen = selection.place ? [{ x: pixelX(selection.place.x), y: pixelY(selection.place.y) }] : [];
  const markers = [...markersInView(), ...depotsInView(), ...chosen];
  /** @param {string} text @param {string} colour @param {string} font @param {number} x @param {number} y @returns {boolean} Whether it fits. */
  const place = (text, colour, font, x, y) => {
    labelContext.font = font;
    const half = labelContext.measureText(text).width / 2 + 6;
    if (x < half || x > view.width - half || y < 8 || y > view.height) return false;
    if (placed.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 20)) return false;
    if (markers.some((marker) => Math.abs(marker.x - x) < half + 6 && Math.abs(marker.y - y) < MARKER_RADIUS + 6)) return false;
    placed.push({ text, colour, font, x, y, half });
    return true;
  };
  /** @param {Cluster} cluster @param {string} colour */
  const name = (cluster, colour) => {
    const { x, y } = anchorOf(cluster);
    const { zone } = cluster;
    if (zone) {
      // A depot often stands amid its deliveries, so the name may step aside, but not into another zone.
      const text = zone.isOver ? `${cluster.id} ${markedShareText(zone)}` : cluster.id;
      const isOwn = (/** @type {number} */ drop) => !drop || !cluster.size || (zoneAt(pixelX(x), pixelY(y) + drop) ?? cluster) === cluster;
      [0, 19, -19, 32, -32].some((drop) => isOwn(drop) && place(text, "#ffffff", "600 12px system-ui, sans-serif", pixelX(x), pixelY(y) + drop));
      return;
    }
    // A name would hide a tiny cluster, so it goes just under it.
    const drop = sideOf(cluster.box) < 24 ? 20 : 0;
    place(cluster.id, colour, "600 11px system-ui, sans-serif", pixelX(x), pixelY(y) + drop);
  };

  if (selection.cluster) name(selection.cluster, "#ffffff");
  for (const border of parts.borders.shown ? borders : []) {
    const [box] = border.rings.map((ring) => ring.box).sort((a, b) => sideOf(b) - sideOf(a));
    if (!box || sideOf(box) <= 120) continue;
    place(border.name, "#93a1ba", "600 14px system-ui, sans-serif", pixelX((box.left + box.right) / 2), pixelY(box.top) - 12);
  }
  const named = zones.filter(({ cluster, zone }) => (parts.zones.shown || parts.clusters.shown) && inView(cluster.box) && (zone.isOver || !cluster.size || sideOf(cluster.box) > 32));
  named.sort((a, b) => Number(b.zone.isOver) - Number(a.zone.isOver));
  for (const { cluster } of named.slice(0, MAX_ZONE_LABELS)) if (cluster !== selection.cluster) name(cluster, "#ffffff");
  const large = parts.clusters.shown ? clusters.filter((cluster) => !cluster.zone && sideOf(cluster.box) > 48 && inView(cluster.box)) : [];
  for (const cluster of large.slice(0, MAX_LABELS)) if (cluster !== selection.cluster) name(cluster, cluster.colour);
  return placed;
}

function drawLabels() {
  const context = labelContext;
  context.clearRect(0, 0, view.width, view.height);
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 5, strokeStyle: "#0a0f1a" });
  drawDepots();
  for (const { text, colour, font, x, y } of labelsInView()) {
    Object.assign(context, { font, fillStyle: colour });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}
