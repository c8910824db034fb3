// Zones are service areas that tile a region. Their shade tells their load, and their points' colour tells them apart.

/** @typedef {NonNullable<Cluster["zone"]>} Zone */

/** The shades of an idle zone and of the fullest one, as red, green and blue. Both are darker than any point. */
const ZONE_SHADES = [[13, 22, 40], [48, 86, 140]];
const ZONE_BORDER_COLOUR = "#c9d6ec";
const OVER_MARK = "▲";
const DEPOT_RADIUS = 9;
/** A house, centred on the origin. */
const DEPOT_SHAPE = "M0-9l9 8h-2.5v8h-13v-8H-9z";
const hatching = makeHatching();

function makeHatching() {
  const tile = Object.assign(document.createElement("canvas"), { width: 12, height: 12 });
  const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  Object.assign(context, { strokeStyle: "#ffffff48", lineWidth: 1.5 }).stroke(new Path2D("M-6 6L6-6M0 12L12 0M6 18L18 6"));
  return /** @type {CanvasPattern} */ (shapeContext.createPattern(tile, "repeat"));
}

/** Gives the word for one of this map's clusters. */
function clusterNoun() {
  return zones.length ? "zone" : "cluster";
}

/** Gives the shade for a share of capacity. The scale ends at 100%. @param {number} share */
function shadeOf(share) {
  const [idle, full] = ZONE_SHADES;
  return `rgb(${idle.map((low, channel) => Math.round(low + (full[channel] - low) * clamp(share, 0, 1))).join()})`;
}

/** @param {number} amount */
function amountText(amount) {
  return amount.toLocaleString("en", amount < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });
}

/** Rounding never makes an overloaded zone read as 100%. @param {Zone} zone */
function shareText({ share, isOver }) {
  return Number.isFinite(share) ? `${countText(Math.max(Math.round(share * 100), isOver ? 101 : 0))}%` : "∞";
}

/** @param {Zone} zone */
function markedShareText(zone) {
  return zone.isOver ? `${OVER_MARK} ${shareText(zone)}` : shareText(zone);
}

/** @param {Cluster} cluster @param {Zone} zone @returns {Facts} */
function zoneFacts({ region, size }, zone) {
  const { load, capacity, kinds, pieces, depot } = zone;
  /** @param {(kind: {load: number, capacity: number}) => number} amount */
  const each = (amount) => Object.entries(kinds).map(([name, kind]) => `${amountText(amount(kind))} ${name}`).join(", ");
  return {
    Region: region,
    Deliveries: countText(size),
    Load: each((kind) => kind.load) || amountText(load),
    Capacity: each((kind) => kind.capacity) || (Number.isFinite(capacity) ? amountText(capacity) : "unlimited"),
    Share: shareText(zone) + (zone.isOver ? ` ${OVER_MARK} over by ${amountText(load - capacity)}` : ""),
    Pieces: pieces > 1 ? countText(pieces) : undefined,
    Depot: depot && placeText(depot),
  };
}

/** @param {Cluster} cluster @param {Zone} zone @returns {Row} */
function rowOfZone({ id, colour }, zone) {
  const pieces = zone.pieces > 1 ? ` · ${countText(zone.pieces)} pieces` : "";
  return { choice: choiceOfId(id), text: id, note: `${amountText(zone.load)} of ${amountText(zone.capacity)}${pieces}`, colour, zone };
}

/** Makes the legend's scale of shades, and its key to the hatching if a zone has any. */
function zoneKey() {
  const ramp = Object.assign(make("i"), { className: "ramp" });
  ramp.style.background = `linear-gradient(90deg, ${shadeOf(0)}, ${shadeOf(1)})`;
  const key = Object.assign(make("p", make("span", "Load 0%", ramp, "100% of capacity")), { id: "shades" });
  if (zones.some(({ zone }) => zone.isOver)) {
    const swatch = Object.assign(make("i"), { className: "hatched" });
    swatch.style.backgroundColor = shadeOf(1);
    key.append(make("span", swatch, `${OVER_MARK} Over capacity`));
  }
  return key;
}

function zonesInView() {
  return parts.zones.shown ? zones.filter(({ zone }) => inView(zone.box)) : [];
}

/** Finds the zone at a pixel, among those that are drawn unless others are given. @param {number} x @param {number} y */
function zoneAt(x, y, among = zonesInView()) {
  return among.find(({ zone }) => zone.rings.filter((ring) => encloses(ring, x, y)).length % 2 === 1)?.cluster;
}

/** @param {Zone} zone */
function pathOfZone(zone) {
  const path = new Path2D();
  for (const ring of zone.rings) trace(path, ring);
  return path;
}

function drawZones() {
  const context = shapeContext;
  const shapes = zonesInView().map(({ zone }) => ({ zone, path: pathOfZone(zone) }));
  context.save();
  // The streets of the base map have to show through.
  context.globalAlpha = baseMap.checked ? 0.5 : 1;
  for (const { zone, path } of shapes) {
    Object.assign(context, { fillStyle: shadeOf(zone.share) }).fill(path, "evenodd");
    if (zone.isOver) Object.assign(context, { fillStyle: hatching }).fill(path, "evenodd");
  }
  // The borders come after all the fills, so that no fill covers half of a neighbour's border.
  Object.assign(context, { globalAlpha: 0.7, strokeStyle: ZONE_BORDER_COLOUR, lineWidth: shapes.length > 200 ? 0.6 : 1.2, lineJoin: "round" });
  for (const { path } of shapes) context.stroke(path);
  context.restore();
}

/** Lays out the depots. They shrink when many are on screen, so that they leave the zones visible. */
function depotsInView() {
  const found = (parts.depots.shown ? zones : []).flatMap(({ cluster, zone: { depot } }) =>
    depot && inView(boxAt(depot)) ? [{ cluster, x: pixelX(depot.x), y: pixelY(depot.y) }] : [],
  );
  const radius = clamp(0.08 * Math.sqrt((view.width * view.height) / found.length), 3, DEPOT_RADIUS);
  return found.map((depot) => ({ ...depot, radius: depot.cluster === selection.cluster ? DEPOT_RADIUS + 2 : radius }));
}

/** A depot has its zone's colour. A dashed line leads to the zone if that is chosen or the depot stands outside it. */
function drawDepots() {
  const context = labelContext;
  const house = new Path2D(DEPOT_SHAPE);
  for (const { cluster, x, y, radius } of depotsInView()) {
    context.save();
    if (cluster.size && (cluster === selection.cluster || !cluster.zone?.rings.reduce((inside, ring) => inside !== encloses(ring, x, y), false))) {
      const anchor = anchorOf(cluster);
      context.setLineDash([5, 4]);
      Object.assign(context, { strokeStyle: cluster.colour, lineWidth: 1.5 }).stroke(new Path2D(`M${x} ${y}L${pixelX(anchor.x)} ${pixelY(anchor.y)}`));
      context.setLineDash([]);
    }
    context.translate(x, y);
    context.scale(radius / DEPOT_RADIUS, radius / DEPOT_RADIUS);
    Object.assign(context, { strokeStyle: "#0a0f1a", lineWidth: 6 }).stroke(house);
    Object.assign(context, { fillStyle: cluster.colour }).fill(house);
    Object.assign(context, { strokeStyle: "#ffffff", lineWidth: 1.5 }).stroke(house);
    context.restore();
  }
}
