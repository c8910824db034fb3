// Switches between a result before an edit, the result after it, and their differences.
// Only a comparison's page has this file. It runs after main.js has drawn the differences.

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
/** Whether the legend shows each layer, by name, so that a layer stays hidden on the other side. @type {Map<string, boolean>} */
const shownByName = new Map();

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
  for (const layer of layers) shownByName.set(layer.name, layer.shown);
  data = sides[side];
  ({ clusters, zones, layers, clustersById, changes, changesById, borders } = contentsOf(data));
  for (const [index, layer] of layers.entries()) {
    layer.shown = shownByName.get(layer.name) ?? true;
    if (side === "differences") Object.assign(layer, { colour: DIFFERENCE_COLOURS[index], isBold: index > 0 });
  }
  anchors.clear();
  pageFields = side === "differences" ? [] : [`side=${side}`];

  for (const button of sideButtons) button.ariaPressed = String(button.value === side);
  element("totals").dataset.side = side;
  element("empty").hidden = clusters.length > 0 || lengthOf([...layers.map((layer) => layer.points), data.links]) > 0;
  element("switches").replaceChildren(element("base-map-switch"));
  showLegend();
  changeList.setRows(changes.map(rowOfChange));
  showResults();
}

/** Goes to a side and keeps what is chosen. A chosen point stays chosen, whichever cluster it has there. @param {Side} side */
function switchTo(side) {
  const { id, place } = selection;
  showSide(side);
  if (place) showSelection(choiceOfPlace(place));
  else showSelection(id === undefined ? {} : choiceOfId(id));
  history.replaceState(null, "", addressOf(selection));
}

/** Shows the side that the URL names, and then what it names on that side. */
function followSideLink() {
  const side = new URLSearchParams(location.hash.slice(1)).get("side");
  showSide(side === "before" || side === "after" ? side : "differences");
  showSelection(choiceOfFragment(location.hash));
  frameSelection();
}

function startComparison() {
  for (const button of sideButtons) {
    const press = () => switchTo(/** @type {Side} */ (button.value));
    button.addEventListener("click", press);
    shortcuts[button.value[0]] = press;
  }
  addEventListener("hashchange", followSideLink);
  showBothTotals();
  followSideLink();
  draw();
}

startComparison();
