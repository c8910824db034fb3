// The card describes the chosen cluster, change or point.

/** @typedef {Record<string, string | undefined>} Facts The card leaves out a fact that is undefined or empty. */

/** @param {Cluster} cluster @returns {Facts} */
function clusterFacts({ region, size, box, centroid: [at, end] }) {
  const metres = metresAt((box.top + box.bottom) / 2);
  return {
    Region: region,
    Size: countText(size),
    Centroid: at < end ? placeText(placeAt(at)) : "unknown",
    Extent: [box.right - box.left, box.bottom - box.top].map((side) => distanceText(Math.max(0, side * metres))).join(" × "),
  };
}

/** What a comparison has to say about a point. @type {(place: Place) => Facts} */
// eslint-disable-next-line prefer-const -- comparison.js sets it.
let morePointFacts = () => ({});

/** @param {Point} point @returns {Facts} */
function pointFacts(point) {
  const MAX_KEYS = 200;
  const { group, at } = (point.group.counts ? point : pointAt(keyedGroups, placeAt(point.at))) ?? point;
  const count = group.counts?.[at - group.points[0]];
  const keys = group.keys?.[at - group.points[0]] ?? [];
  const shown = keys.length > MAX_KEYS ? [...keys.slice(0, MAX_KEYS), `and ${countText(keys.length - MAX_KEYS)} more`] : keys;
  return {
    Point: placeText(placeAt(at)),
    ...morePointFacts(placeAt(at)),
    Deliveries: count ? countText(count) : undefined,
    [count === 1 ? "Key" : "Keys"]: count && !group.keys ? "left out of a map this large" : shown.join("\n"),
  };
}

/** @param {string} id @param {Facts} facts */
function showFacts(id, facts) {
  element(id).replaceChildren(...Object.entries(facts).flatMap(([name, fact]) => (fact ? [make("dt", name), make("dd", fact)] : [])));
}

function showCard() {
  const { id, cluster, change, place, point } = selection;
  const layer = point && "name" in point.group ? point.group : undefined;
  const colour = (cluster ?? layer ?? (change && MARKERS[change.kind]))?.colour ?? "#93a1ba";
  element("details").hidden = id === undefined && !place;
  element("details").style.setProperty("--colour", colour);
  element("details-id").textContent = id ?? layer?.name ?? "No point here";
  element("copied").replaceChildren();

  const ofHeirs = changes.filter((other) => id !== undefined && other.id !== id && other.parents.includes(id));
  const sentences = [...(change ? [`This ${clusterNoun()} ${change.sentence}.`] : []), ...ofHeirs.map((heir) => `${heir.id} ${heir.sentence}.`)];
  const story = id === undefined ? [] : storyOf(id);
  const kind = (change ?? ofHeirs[0])?.kind;
  const absence = story.length ? `There is no such ${clusterNoun()} on this night.` : `This map has no ${clusterNoun()} with this id.`;
  if (kind) element("news").replaceChildren(iconOf(kind), sentences.join(" "));
  else element("news").textContent = id !== undefined && !cluster ? absence : "";
  element("story").replaceChildren(...story);

  if (cluster) showFacts("facts", cluster.zone ? zoneFacts(cluster, cluster.zone) : clusterFacts(cluster));
  else showFacts("facts", change ? { Region: change.region, [change.kind === "gone" ? "Was at" : "Will be at"]: placeText(placeAt(change.position[0])) } : {});
  showFacts("point-facts", point ? pointFacts(point) : { Position: place && placeText(place) });
}

function closeCard() {
  if (element("details").contains(document.activeElement)) surface.focus();
  choose({});
}

async function copyLink() {
  try {
    await navigator.clipboard.writeText(location.href);
    element("copied").textContent = "The link is copied.";
  } catch {
    // A page served over plain HTTP has no clipboard, and a browser may refuse it to any page.
    const link = make("span", location.href);
    element("copied").replaceChildren("Copy this link:", link);
    getSelection()?.selectAllChildren(link);
  }
}
