// Wires the controls and draws the first view.

let updatePending = false;
let restTimer = 0;
/** The view that the canvases hold, and how long it took to draw. */
const drawn = { ...view, milliseconds: 0 };
/** What each key does. @type {Record<string, (() => void) | undefined>} */
const shortcuts = {};
/** What else to do before the first view. @type {(() => void)[]} */
const starters = [];

/** @param {string} transform */
function moveCanvases(transform) {
  for (const canvas of surface.querySelectorAll("canvas")) canvas.style.transform = transform;
  showScale();
}

function draw() {
  const started = performance.now();
  clearTimeout(restTimer);
  drawTiles();
  drawShapes();
  drawPoints();
  drawLabels();
  drawMarkers();
  moveCanvases("");
  Object.assign(drawn, view, { milliseconds: performance.now() - started });
}

/** Where drawing takes longer than a frame, a gesture moves the last picture, and it is drawn afresh at rest. */
function update() {
  const SLOW_MILLISECONDS = 12;
  const PAUSE_MILLISECONDS = 120;
  updatePending = false;
  const right = (drawn.x - view.x) * view.scale;
  const down = (drawn.y - view.y) * view.scale;
  const growth = view.scale / drawn.scale;
  const moved = right !== 0 || down !== 0 || growth !== 1;
  const near = Math.abs(right) < view.width / 2 && Math.abs(down) < view.height / 2 && Math.abs(Math.log2(growth)) < 1.5;
  if (drawn.milliseconds < SLOW_MILLISECONDS || !moved || !near) return draw();
  moveCanvases(`translate(${right}px, ${down}px) scale(${growth})`);
  clearTimeout(restTimer);
  restTimer = setTimeout(draw, PAUSE_MILLISECONDS);
}

/** Updates once before the next frame, however many events ask. */
function redraw() {
  if (!updatePending) requestAnimationFrame(update);
  updatePending = true;
  rememberSoon();
}

function start() {
  const STEP_PIXELS = 90;
  const spans = [...clusters, ...layers].map((group) => group.points);
  const shapes = [...clusters.flatMap((cluster) => [cluster.outline, cluster.centroid]), ...changes.map((change) => change.position), data.links];
  const empty = lengthOf([...spans, ...shapes]) === 0;
  const depots = data.clusters.flatMap(({ zone }) => (zone ? [zone.depot] : []));
  shapes.push(...depots);
  const home = lengthOf(spans) ? bulkOf([...spans, ...depots]) : boxOf([...shapes, ...data.borders.flatMap((border) => border.rings)]);
  const reset = () => frame(home, 0.9);

  Object.assign(shortcuts, {
    ArrowLeft: () => pan(STEP_PIXELS, 0),
    ArrowRight: () => pan(-STEP_PIXELS, 0),
    ArrowUp: () => pan(0, STEP_PIXELS),
    ArrowDown: () => pan(0, -STEP_PIXELS),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(0.5),
    0: reset,
    Escape: closeCard,
    "/": focusSearch,
    n: () => stepPoint(1),
    p: () => stepPoint(-1),
  });
  addEventListener("keydown", (event) => {
    const action = shortcuts[event.key];
    const isTyping = event.target === searchBox;
    if (!action || isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  surface.addEventListener("keydown", (event) => {
    if (event.key === "Enter") choose(choiceInMiddle());
  });
  listenForGestures((x, y, isTouch) => choose(choiceAt(x, y, isTouch ? 22 : 10), true));
  element("zoom-in").addEventListener("click", () => zoom(2));
  element("zoom-out").addEventListener("click", () => zoom(0.5));
  element("reset").addEventListener("click", reset);
  element("close").addEventListener("click", closeCard);
  element("copy").addEventListener("click", copyLink);
  addEventListener("popstate", () => followLink(reset));
  baseMap.addEventListener("change", redraw);
  addEventListener("resize", () => {
    measure();
    draw();
  });

  element("empty").hidden = !empty;
  element("scale").hidden = empty && !borders.length;
  if (zones.length) searchBox.ariaLabel = "Search by zone id, region, delivery key, or latitude and longitude";
  showTotals();
  showLegend();
  foldLegend();
  isSmallScreen.addEventListener("change", foldLegend);
  startSearch();
  startNights();
  for (const startMore of starters) startMore();
  measure();
  reset();
  followLink(reset);
  draw();
}
