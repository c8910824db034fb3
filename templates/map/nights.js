// Steps through the last nights, and tells a cluster's story. An earlier night colours the points that the map has, so it lacks
// the deliveries that have left since.

/**
 * @typedef {Omit<PackedCluster, keyof PackedPoints> & {turnover: [joined: number, left: number] | null, firstSeen: string | null}} EarlierCluster
 * On the first night it has neither a place nor a colour, since the map's own clusters are drawn.
 */
/**
 * `moved` has the points that stood otherwise than on the next night: in the cluster `to`, in none (null), or not yet there (false).
 * @typedef {{title: string, runs: string[], clusters: EarlierCluster[], moved: {to: string | null | false, points: number[]}[]}} PackedNight
 */

const latest = data;
/** Newest first. */
const nights = data.nights ?? [];
let nightShown = 0;

/** Builds an earlier night's result, with its points in the spare room. @param {number} index @returns {Packed} */
function resultOfNight(index) {
  /** @type {Map<number, string | null | false>} */
  const moved = new Map();
  for (const night of nights.slice(0, index + 1)) for (const { to, points } of night.moved) for (const at of points) moved.set(at, to);
  /** @type {Map<string | null | false, number[]>} */
  const members = new Map();
  for (const group of [...latest.clusters, ...latest.layers]) {
    const own = "id" in group ? group.id : null;
    for (let at = group.points[0]; at < group.points[1]; at++) {
      const then = moved.get(at);
      const id = then === undefined ? own : then;
      if (!members.get(id)?.push(at)) members.set(id, [at]);
    }
  }
  let end = spareStart;
  /** @param {string | null} id @returns {PackedPoints} */
  const pointsOf = (id) => {
    const start = end;
    for (const at of members.get(id) ?? []) [xs[end], ys[end++]] = [xs[at], ys[at]];
    return { points: [start, end], counts: null, keys: null };
  };
  const clusters = nights[index].clusters.map((cluster) => ({ ...cluster, ...pointsOf(cluster.id) })).sort((a, b) => b.size - a.size);
  const unassigned = pointsOf(null);
  /** @type {Packed["layers"]} */
  const layers = [{ ...unassigned, name: "Unassigned points", tone: "muted", count: lengthOf([unassigned.points]) }];
  return { ...latest, clusters, layers: layers.filter((layer) => layer.count), changes: [], undrawn: [] };
}

/** @param {number} index */
function showNight(index) {
  if (index !== nightShown) {
    nightShown = index;
    putOnMap(index ? resultOfNight(index) : latest);
    showTotals();
    showContents();
  }
  const { title, runs } = nights[index];
  pageFields = index ? [`night=${encodeURIComponent(runs[0])}`] : [];
  Object.assign(element("night"), { textContent: title, title: runs.join("\n") });
  element("earlier").toggleAttribute("disabled", index === nights.length - 1);
  element("later").toggleAttribute("disabled", index === 0);
}

/** Makes the rows of a table of a cluster's size on each night, and of how many deliveries joined and left it. @param {string} id */
function storyOf(id) {
  const own = latest.clusters.find((cluster) => cluster.id === id);
  const entries = nights.map((night) => (night.runs.length ? night.clusters.find((cluster) => cluster.id === id) : own && { size: own.size, turnover: null, firstSeen: null }));
  if (nights.length < 2 || !entries.some(Boolean)) return [];
  // The story begins with the last night on which the cluster was not there yet.
  const rows = entries.slice(0, entries.findLastIndex(Boolean) + 2).map((entry, index) => {
    const figures = [entry?.size, ...(entry?.turnover ?? [undefined, undefined])].map((count) => (count === undefined ? "–" : countText(count)));
    return Object.assign(make("tr", make("th", nights[index].title), ...figures.map((figure) => make("td", figure))), { ariaCurrent: String(index === nightShown) });
  });
  const firstSeen = entries.find((entry) => entry?.firstSeen)?.firstSeen;
  const since = firstSeen ? [make("tr", Object.assign(make("th", `First seen on ${firstSeen.slice(0, 10)}`), { colSpan: 4 }))] : [];
  return [make("tr", ...["Night", "Size", "Joined", "Left"].map((name) => make("th", name))), ...rows, ...since];
}

function startNights() {
  if (nights.length < 2) return;
  element("nights").hidden = false;
  for (const [id, key, step] of /** @type {const} */ ([["earlier", "[", 1], ["later", "]", -1]])) {
    shortcuts[key] = () => keepingChoice(() => showNight(clamp(nightShown + step, 0, nights.length - 1)));
    element(id).addEventListener("click", shortcuts[key]);
  }
  showPageOf = (fields) => showNight(Math.max(0, nights.findIndex((night) => night.runs.includes(fields.get("night") ?? ""))));
}
