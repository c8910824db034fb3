// Roads, borders, outlines and links are drawn under the points.

const shapeContext = contextOf("shapes");
// Past these the screen is a tangle, and drawing is slow.
const MAX_OUTLINES = 600;
const MAX_LINKS = 20000;
const MAX_ROADS = 150000;

/** Adds a ring, without the vertices that are too close together or too far off screen to matter. @param {Path2D} path @param {Span} ring */
function trace(path, [start, end]) {
  const MARGIN = 20;
  /** @param {number} at */
  const sideOfScreen = (at) => {
    const [x, y] = [pixelX(xs[at]), pixelY(ys[at])];
    return +(x < -MARGIN) | (+(x > view.width + MARGIN) << 1) | (+(y < -MARGIN) << 2) | (+(y > view.height + MARGIN) << 3);
  };
  if (start === end) return;
  let last = start;
  path.moveTo(pixelX(xs[start]), pixelY(ys[start]));
  for (let at = start + 1; at < end; at++) {
    if ((Math.abs(xs[at] - xs[last]) + Math.abs(ys[at] - ys[last])) * view.scale < 1.5) continue;
    if (at + 1 < end && sideOfScreen(last) & sideOfScreen(at) & sideOfScreen(at + 1)) continue;
    path.lineTo(pixelX(xs[at]), pixelY(ys[at]));
    last = at;
  }
  path.closePath();
}

/** @param {Path2D} path @param {string} fill @param {string} stroke @param {number} width */
function paint(path, fill, stroke, width) {
  Object.assign(shapeContext, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, lineJoin: "round" });
  shapeContext.fill(path, "evenodd");
  shapeContext.stroke(path);
}

/** @param {Cluster} cluster */
function drawOutline(cluster) {
  const { box, colour } = cluster;
  if (cluster.zone) return paint(pathOfZone(cluster.zone), "#00000000", "#ffffff", 3);
  const path = new Path2D();
  if (sideOf(box) < 6) path.arc(pixelX(box.left), pixelY(box.top), 9, 0, 2 * Math.PI);
  else trace(path, cluster.outline);
  if (cluster === selection.cluster) paint(path, `${colour}24`, colour, 1.8);
  else paint(path, `${colour}12`, colour + (selection.cluster ? "38" : "70"), 1);
}

/** Draws the segments that are in view, unless there are too many. @param {Span} span @param {number} most @param {string} colour */
function drawSegments([start, end], most, colour) {
  const visible = [];
  for (let at = start; at < end; at += 2) {
    const [left, right] = [Math.min(xs[at], xs[at + 1]), Math.max(xs[at], xs[at + 1])];
    const [top, bottom] = [Math.min(ys[at], ys[at + 1]), Math.max(ys[at], ys[at + 1])];
    if (inView({ left, right, top, bottom }) && visible.push(at) > most) return;
  }
  Object.assign(shapeContext, { strokeStyle: colour, lineWidth: 1 / view.density });
  shapeContext.beginPath();
  for (const at of visible) {
    shapeContext.moveTo(pixelX(xs[at]), pixelY(ys[at]));
    shapeContext.lineTo(pixelX(xs[at + 1]), pixelY(ys[at + 1]));
  }
  shapeContext.stroke();
}

function drawLinks() {
  const METRES_PER_PIXEL = 4;
  if (metresAt(view.y) / view.scale <= METRES_PER_PIXEL) drawSegments(data.links, MAX_LINKS, `${LINK_COLOUR}90`);
}

/** The clusters whose outlines are on screen, largest first. */
function outlinedClusters() {
  if (!parts.outlines.shown) return [];
  // A cluster on a single spot has no outline to grow, so it gets a circle once streets are in sight.
  const close = metresAt(view.y) / view.scale < 4;
  return clusters.filter((cluster) => !cluster.zone && inView(cluster.box) && (close || sideOf(cluster.box) >= 10)).slice(0, MAX_OUTLINES);
}

function drawShapes() {
  shapeContext.clearRect(0, 0, view.width, view.height);
  drawZones();
  if (parts.roads.shown) drawSegments(data.roads, MAX_ROADS, `${ROAD_COLOUR}80`);
  for (const border of parts.borders.shown ? borders : []) {
    const path = new Path2D();
    for (const ring of border.rings) if (inView(ring.box)) trace(path, ring.span);
    // A tint would shift the zones' shades away from the legend's.
    paint(path, zones.length ? "#00000000" : "#6f9dff10", BORDER_COLOUR, 1);
  }
  if (parts.links.shown) drawLinks();
  for (const cluster of outlinedClusters()) if (cluster !== selection.cluster) drawOutline(cluster);
  if (selection.cluster) drawOutline(selection.cluster);
}
