// Markers show what has changed since the last run, and a ring shows the chosen point.

/**
 * Each kind has a symbol of its own, so that it can be told without its colour. The paths are 16 units square.
 * @type {Record<ChangeKind, {name: string, colour: string, path: string}>}
 */
const MARKERS = {
  pocket: { name: "New pocket", colour: "#f7dc5c", path: "M8 3v10M3 8h10" },
  grew: { name: "Grew", colour: "#7ee787", path: "M8 13V3M4 7l4-4 4 4" },
  shrank: { name: "Shrank", colour: "#ffa14f", path: "M8 3v10M4 9l4 4 4-4" },
  split: { name: "Split", colour: "#4fd2f7", path: "M8 14V9L3.5 3.5M8 9l4.5-5.5" },
  merged: { name: "Merged", colour: "#c9a7ff", path: "M2 4l4 4-4 4M14 4l-4 4 4 4" },
  gone: { name: "Gone", colour: "#ff7a85", path: "M4 4l8 8M12 4l-8 8" },
};
const MARKER_RADIUS = 11;
/** A marker stands this many pixels above its place, like a pin, so that it hides neither the place nor its name. */
const MARKER_LIFT = 22;
const MAX_MARKERS = 100;

/** Makes a kind's symbol for use in text. @param {ChangeKind} kind */
function iconOf(kind) {
  const [icon, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  path.setAttribute("d", MARKERS[kind].path);
  icon.setAttribute("viewBox", "0 0 16 16");
  icon.classList.add("icon");
  icon.ariaHidden = "true";
  icon.style.color = MARKERS[kind].colour;
  icon.append(path);
  return icon;
}

/** Lays out the markers. Where two would overlap, the chosen or else the more important change gets the room. */
function markersInView() {
  /** @type {{change: Change, x: number, y: number}[]} */
  const placed = [];
  if (!parts.changes.shown) return placed;
  for (const change of selection.change ? [selection.change, ...changes] : changes) {
    const place = change.cluster ? anchorOf(change.cluster) : placeAt(change.position[0]);
    if (!inView(boxAt(place))) continue;
    const [x, y] = [pixelX(place.x), pixelY(place.y) - MARKER_LIFT];
    if (placed.some((other) => Math.hypot(other.x - x, other.y - y) < 2 * MARKER_RADIUS + 2)) continue;
    if (placed.push({ change, x, y }) === MAX_MARKERS) break;
  }
  return placed;
}

/** Draws on the labels' canvas, after the labels. */
function drawMarkers() {
  const context = labelContext;
  for (const { change, x, y } of markersInView()) {
    const { colour, path } = MARKERS[change.kind];
    context.save();
    context.translate(x, y);
    Object.assign(context, { fillStyle: colour, strokeStyle: change === selection.change ? "#ffffff" : "#0a0f1a", lineWidth: 2 });
    context.beginPath();
    context.arc(0, 0, MARKER_RADIUS, 0.65 * Math.PI, 0.35 * Math.PI);
    context.lineTo(0, MARKER_LIFT - 4);
    context.closePath();
    context.fill();
    context.stroke();
    context.translate(-8, -8);
    Object.assign(context, { strokeStyle: "#0a0f1a", lineCap: "round" });
    context.stroke(new Path2D(path));
    context.restore();
  }
  if (!selection.place) return;
  const ring = new Path2D();
  ring.arc(pixelX(selection.place.x), pixelY(selection.place.y), 8, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "#0a0f1a", lineWidth: 5 }).stroke(ring);
  Object.assign(context, { strokeStyle: "#ffffff", lineWidth: 2 }).stroke(ring);
}
