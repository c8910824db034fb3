// This file keeps what is chosen, and keeps the URL's fragment in step with it: `#cluster=ID&at=LATITUDE,LONGITUDE`.

/**
 * What the card is about. An empty object means that nothing is chosen.
 * @typedef {object} Choice
 * @property {string} [id] A cluster's id. It may be that of a cluster that is gone, or that this map does not have.
 * @property {Cluster} [cluster]
 * @property {Change} [change]
 * @property {Place} [place] The position of `point`, or one that was searched for and has no point.
 * @property {Point} [point]
 */

/** @type {Choice} */
let selection = {};
/** The fields that every link has besides its choice, such as a comparison's side. @type {string[]} */
// eslint-disable-next-line prefer-const
let pageFields = [];

/** @param {string} id @returns {Choice} */
function choiceOfId(id) {
  return { id, cluster: clustersById.get(id), change: changesById.get(id) };
}

/** @param {Point} point @returns {Choice} */
function choiceOfPoint(point) {
  return { ...("id" in point.group ? choiceOfId(point.group.id) : {}), point, place: placeAt(point.at) };
}

/**
 * Chooses the point within a metre of a place, which allows for the card's rounding, or else the bare place.
 * @param {Place} place @param {(Cluster | Layer)[]} groups @returns {Choice}
 */
function choiceOfPlace(place, groups = [...layers, ...clusters]) {
  const point = nearestPoint(groups, place, 1 / metresAt(place.y));
  return point ? choiceOfPoint(point) : { place };
}

/** @param {Choice} choice @param {string[]} leading The fields to put first. */
function fragmentOf({ id, place }, leading = []) {
  const fields = [...leading];
  if (id !== undefined) fields.push(`cluster=${encodeURIComponent(id)}`);
  if (place) fields.push(`at=${latitudeAt(place.y).toFixed(7)},${longitudeAt(place.x).toFixed(7)}`);
  return fields.length ? `#${fields.join("&")}` : "";
}

/** @param {Choice} choice */
function addressOf(choice) {
  return location.href.split("#")[0] + fragmentOf(choice, pageFields);
}

/** @param {string} fragment @returns {Choice} */
function choiceOfFragment(fragment) {
  const fields = new URLSearchParams(fragment.slice(1));
  const id = fields.get("cluster");
  const place = parsePlace(fields.get("at") ?? "");
  if (id === null) return place ? choiceOfPlace(place) : {};
  const choice = choiceOfId(id);
  return place && choice.cluster ? { ...choice, ...choiceOfPlace(place, [choice.cluster]) } : choice;
}

/** @param {Choice} choice */
function showSelection(choice) {
  selection = choice;
  showCard();
  for (const list of [changeList, resultList]) list.showSelection();
  redraw();
}

/** Shows a choice and enters it in the browser's history. @param {Choice} choice */
function choose(choice) {
  // Looking at one point after another in the same cluster or layer makes a single step for Back.
  const isSameGroup = choice.point && choice.point.group === selection.point?.group;
  const isSame = fragmentOf(choice) === fragmentOf(selection);
  showSelection(choice);
  if (choice.place) reveal(choice.place);
  // A map that a notebook embeds has no address of its own.
  if (location.protocol === "about:") return;
  const address = addressOf(choice);
  if (isSame || isSameGroup) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
}

function frameSelection() {
  const { place, cluster, change } = selection;
  const box = place ? boxAt(place) : (cluster?.box ?? (change && boxOf([change.position])));
  if (box) frame(box, 0.55);
}

/** Goes to a choice from the panel, and hands the keyboard to the map so that the arrows pan. @param {Choice} choice */
function goTo(choice) {
  choose(choice);
  frameSelection();
  foldLegend();
  surface.focus();
}

/** Shows what the URL names. @param {() => void} showFirstView This is called if the URL names nothing. */
function followLink(showFirstView) {
  showSelection(choiceOfFragment(location.hash));
  if (fragmentOf(selection)) frameSelection();
  else showFirstView();
}

/** Chooses the next or previous point of the chosen cluster or layer. @param {1 | -1} step */
function stepPoint(step) {
  const group = selection.point?.group ?? selection.cluster;
  if (!group || !lengthOf([group.points])) return;
  const [start, end] = group.points;
  const next = selection.point ? selection.point.at + step : start;
  choose(choiceOfPoint({ group, at: next < start ? end - 1 : next < end ? next : start }));
}
