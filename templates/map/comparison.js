// Switches between a result before an edit, the result after it, and their differences.
// Only a comparison's page has this file. It runs before main.js draws the first view.

/** @typedef {"before" | "after" | "differences"} Side */
/** @typedef {{before: Packed, after: Packed, hasBefore: boolean, hasDeliveries: boolean}} Comparison */

const { comparison } = /** @type {Packed & {comparison: Comparison}} */ (data);
/** The colours of the unchanged, altered, added and removed points, in the order of src/output/map/differences.rs. */
const DIFFERENCE_COLOURS = ["#465269", "#ffd84d", "#4fd2f7", "#ff5d5d"];
/** @type {Record<Side, Packed>} */
const sides = {
  before: { ...comparison.before, changes: data.changes },
  after: { ...comparison.after, changes: data.changes },
  differences: data,
};
const sideButtons = [...element("sides").querySelectorAll("button")];
/** The groups of the two results, in which a point can be looked up whichever side is shown. */
const [groupsBefore, groupsAfter] = [sides.before, sides.after].map(contentsOf).map((side) => [...side.clusters, ...side.layers]);

/** Gives a side's totals by name. @param {Packed} side */
function totalsOf(side) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  if (comparison.hasDeliveries) {
    const hasZones = [sides.before, sides.after].some((packed) => packed.clusters.some((cluster) => cluster.zone));
    totals.set(hasZones ? "Zones" : "Clusters", side.clusters.length);
    totals.set(hasZones ? "Deliveries" : "Clustered", side.clusters.reduce((sum, cluster) => sum + cluster.size, 0));
  }
  for (const { name, count } of side.layers) totals.set(name, count);
  for (const { name, count } of side.undrawn) totals.set(`${name} (not drawn)`, count);
  return totals;
}

/** Says in one sentence how much differs. */
function verdict() {
  if (!comparison.hasBefore) return "There is no earlier result.";
  const count = sides.differences.layers.slice(1).reduce((sum, layer) => sum + layer.count, 0);
  const [one, many] = comparison.hasDeliveries ? ["delivery", "deliveries"] : ["position", "positions"];
  return count > 1 ? `${countText(count)} ${many} differ.` : `${count || "No"} ${one} differs.`;
}

function showBothTotals() {
  const [before, after] = [sides.before, sides.after].map(totalsOf);
  /** @param {string} text @param {"row" | "col"} scope */
  const heading = (text, scope) => Object.assign(make("th", text), { scope });
  const table = make("table", make("tr", make("td"), heading("Before", "col"), heading("After", "col")));
  for (const name of new Set([...after.keys(), ...before.keys()])) {
    const [earlier, later] = [before, after].map((totals) => countText(totals.get(name) ?? 0));
    const row = make("tr", heading(name, "row"), make("td", comparison.hasBefore ? earlier : "–"), make("td", later));
    row.classList.toggle("differs", earlier !== later);
    table.append(row);
  }
  element("totals").replaceChildren(Object.assign(make("p", verdict()), { id: "verdict" }), table);
}

/** Puts a side on the map and in the panel, and leaves the view where it is. @param {Side} side */
function showSide(side) {
  putOnMap(sides[side]);
  for (const [index, layer] of side === "differences" ? layers.entries() : []) Object.assign(layer, { colour: DIFFERENCE_COLOURS[index], isBold: index > 0 });
  keyedGroups = { before: groupsBefore, after: groupsAfter, differences: [...groupsAfter, ...groupsBefore] }[side];
  pageFields = side === "differences" ? [] : [`side=${side}`];

  for (const button of sideButtons) button.ariaPressed = String(button.value === side);
  element("totals").dataset.side = side;
  showContents();
}

/** Says where a point is in each of the two results. @param {Place} place @returns {Facts} */
function sidesOfPoint(place) {
  const [Before, After] = [groupsBefore, groupsAfter].map((groups) => {
    const point = pointAt(groups, place);
    return point ? nameOf(point.group) : "not there";
  });
  return { Before, After };
}

function startComparison() {
  for (const button of sideButtons) {
    const press = () => keepingChoice(() => showSide(/** @type {Side} */ (button.value)));
    button.addEventListener("click", press);
    shortcuts[button.value[0]] = press;
  }
  showPageOf = (fields) => {
    const side = fields.get("side");
    showSide(side === "before" || side === "after" ? side : "differences");
  };
  morePointFacts = sidesOfPoint;
  showBothTotals();
}

starters.push(startComparison);
