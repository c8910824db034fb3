// The panel lists every change and cluster, or else what the search box has found.

const searchBox = /** @type {HTMLInputElement} */ (element("search"));
const changeList = new List(element("change-list"));
const resultList = new List(element("list"));

/** Drops case and accents, so that "brasilia" finds "Brasília". @param {string} text */
function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/** Reads a latitude and a longitude, such as `(-15.79, -47.88)` or `15.79°S, 47.88°W`. @param {string} text @returns {Place | undefined} */
function parsePlace(text) {
  const bare = text.trim().replace(/^\((.*)\)$/, "$1").trim();
  const found = /^([-+]?\d+(?:\.\d*)?)°?\s*([NS])?[\s,;]+([-+]?\d+(?:\.\d*)?)°?\s*([EW])?$/.exec(bare.toUpperCase().replaceAll("−", "-"));
  if (!found) return undefined;
  const latitude = found[2] === "S" ? -Math.abs(Number(found[1])) : Number(found[1]);
  const longitude = found[4] === "W" ? -Math.abs(Number(found[3])) : Number(found[3]);
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { x: xOf(longitude), y: yOf(latitude) } : undefined;
}

/** Finds the points that hold a delivery with exactly this key. @param {string} key @returns {Row[]} */
function rowsOfKey(key) {
  /** @type {Map<string, Row>} */
  const found = new Map();
  for (const keyed of keyedGroups) {
    const index = keyed.keys?.findIndex((keys) => keys.includes(key)) ?? -1;
    if (index < 0) continue;
    const at = keyed.points[0] + index;
    const own = "id" in keyed ? clustersById.get(keyed.id) : layers.find((layer) => layer.name === keyed.name);
    const choice = own?.points[0] === keyed.points[0] && own.keys ? choiceOfPoint({ group: own, at }) : choiceOfPlace(placeAt(at));
    const group = choice.point?.group;
    found.set(fragmentOf(choice), { choice, text: `Delivery ${key}`, note: group && nameOf(group), colour: group?.colour });
  }
  return [...found.values()];
}

/**
 * Keeps the items whose id or region contains the query. One with exactly that id comes first.
 * @template {{id: string, region: string}} Item
 * @param {Item[]} items @param {string} query
 */
function matching(items, query) {
  if (!query) return items;
  const wanted = folded(query);
  const found = items.filter(({ id, region }) => folded(id).includes(wanted) || folded(region).includes(wanted));
  return found.sort((a, b) => Number(folded(b.id) === wanted) - Number(folded(a.id) === wanted));
}

/** @param {Change} change @returns {Row} */
function rowOfChange({ id, kind, sentence }) {
  return { choice: choiceOfId(id), text: id, note: sentence, kind, colour: MARKERS[kind].colour };
}

/** @param {Cluster} cluster @returns {Row} */
function rowOfCluster(cluster) {
  const { id, size, colour, zone } = cluster;
  return zone ? rowOfZone(cluster, zone) : { choice: choiceOfId(id), text: id, size, colour };
}

function showResults() {
  const listed = zones.length ? clusters.toSorted((a, b) => (b.zone?.share ?? 0) - (a.zone?.share ?? 0)) : clusters;
  const query = searchBox.value.trim();
  const place = parsePlace(query);
  /** @type {Row[]} */
  const rows = [
    ...(place ? [{ choice: choiceOfPlace(place), text: `Go to ${placeText(place)}` }] : []),
    ...(query ? rowsOfKey(query) : []),
    // A cluster that is gone can be searched for too.
    ...matching(query ? [...listed, ...changes.filter((change) => !change.cluster)] : listed, query).map((item) =>
      "kind" in item ? rowOfChange(item) : rowOfCluster(item),
    ),
  ];
  element("changes").hidden = !changes.length || query !== "";
  element("clusters").hidden = !clusters.length && !query;
  const matches = rows.length === 1 ? "1 match" : `${rows.length ? countText(rows.length) : "No"} matches`;
  element("list-title").textContent = query ? matches : zones.length ? "Zones by share of capacity" : "Clusters by size";
  resultList.setRows(rows);
}

function focusSearch() {
  searchBox.focus();
  searchBox.select();
}

function startSearch() {
  searchBox.addEventListener("input", () => {
    // On a small screen the card takes the lists' place, and has to give it back.
    if (!element("lists").offsetParent) choose({});
    showResults();
  });
  searchBox.addEventListener("keydown", (event) => {
    const [first] = resultList.rows;
    if (event.isComposing) return;
    if (event.key === "Enter" && first && searchBox.value.trim()) goTo(first.choice);
    else if (event.key === "ArrowDown" && first) resultList.box.focus();
    else if (event.key === "Escape" && !searchBox.value) surface.focus();
    else return;
    event.preventDefault();
  });
  element("changes").toggleAttribute("open", !isSmallScreen.matches);
  showLists();
}

function showLists() {
  element("changes-title").textContent = `What changed (${countText(changes.length)})`;
  changeList.setRows(changes.map(rowOfChange));
  showResults();
}
