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
/** The fields that every link has besides its choice, such as a comparison's side or a night. @type {string[]} */
// eslint-disable-next-line prefer-const -- Other files set them.
let pageFields = [];
/** Shows the view that a link's fields name, such as a side or a night. @type {(fields: URLSearchParams) => void} */
// eslint-disable-next-line prefer-const -- Other files set it.
let showPageOf = () => {};
let settlingTimer = 0;
let rememberTimer = 0;

/** @param {string} id @returns {Choice} */
function choiceOfId(id) {
  return { id, cluster: clustersById.get(id), change: changesById.get(id) };
}

/** @param {Point} point @returns {Choice} */
function choiceOfPoint(point) {
  return { ...("id" in point.group ? choiceOfId(point.group.id) : {}), point, place: placeAt(point.at) };
}

/**
 * Chooses the point within a metre of a place, which allows for the card's rounding, or else the place with its zone, if any.
 * @param {Place} place @param {(Cluster | Layer)[]} groups @returns {Choice}
 */
function choiceOfPlace(place, groups = [...layers, ...clusters]) {
  const point = nearestPoint(groups, place, 1 / metresAt(place.y));
  if (point) return choiceOfPoint(point);
  const zone = zoneAt(pixelX(place.x), pixelY(place.y), zones);
  return { ...(zone && choiceOfId(zone.id)), place };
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
  const ids = [...clustersById.keys(), ...changesById.keys()];
  const choice = choiceOfId(ids.includes(id) ? id : (ids.find((known) => folded(known) === folded(id)) ?? id));
  return place && choice.cluster ? { ...choiceOfPlace(place, [choice.cluster]), ...choice } : choice;
}

/** @param {Choice} choice */
function showSelection(choice) {
  selection = choice;
  showCard();
  for (const list of [changeList, resultList]) list.showSelection();
  redraw();
}

/** Enters the choice and the view in the browser's history, in a new step or in the present one. @param {"pushState" | "replaceState"} how */
function remember(how = "replaceState") {
  clearTimeout(rememberTimer);
  // A map that a notebook embeds has no address of its own.
  if (location.protocol !== "about:") history[how]({ x: view.x, y: view.y, scale: view.scale }, "", addressOf(selection));
}

/** Browsers limit how often the history may be changed, so a view that moves is entered once it rests. */
function rememberSoon() {
  const REST = 300;
  clearTimeout(rememberTimer);
  rememberTimer = setTimeout(remember, REST);
}

/**
 * Shows a choice, and makes it a step for Back.
 * @param {Choice} choice @param {boolean} mayBeDouble Whether a second click may follow, which must still find the map where it is.
 */
function choose(choice, mayBeDouble = false) {
  const DOUBLE_CLICK_MILLISECONDS = 450;
  // Looking at one point after another in the same cluster or layer makes a single step.
  const isSameGroup = choice.point && choice.point.group === selection.point?.group;
  const isSame = fragmentOf(choice) === fragmentOf(selection);
  remember();
  showSelection(choice);
  remember(isSame || isSameGroup ? "replaceState" : "pushState");
  const settle = () => {
    element("details").classList.remove("settling");
    if (choice.place) reveal(choice.place);
  };
  clearTimeout(settlingTimer);
  element("details").classList.add("settling");
  if (mayBeDouble) settlingTimer = setTimeout(settle, DOUBLE_CLICK_MILLISECONDS);
  else settle();
}

/** Lets `change` put another result on the map, and keeps what is chosen, whichever cluster a point has there. @param {() => void} change */
function keepingChoice(change) {
  const { id, place } = selection;
  change();
  if (place) showSelection(choiceOfPlace(place));
  else showSelection(id === undefined ? {} : choiceOfId(id));
  remember();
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

/** Shows what the URL names, in the view that this step of the history had. @param {() => void} showFirstView This is called if there is neither. */
function followLink(showFirstView) {
  clearTimeout(settlingTimer);
  clearTimeout(rememberTimer);
  element("details").classList.remove("settling");
  showPageOf(new URLSearchParams(location.hash.slice(1)));
  showSelection(choiceOfFragment(location.hash));
  if (history.state) Object.assign(view, history.state);
  else if (fragmentOf(selection)) frameSelection();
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
