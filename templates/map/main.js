// Wires the controls and draws the first view.

let drawPending = false;

function draw() {
  drawPending = false;
  drawTiles();
  drawShapes();
  drawPoints();
  drawLabels();
  showScale();
}

/** Draws once before the next frame, however many events ask. */
function redraw() {
  if (!drawPending) requestAnimationFrame(draw);
  drawPending = true;
}

function start() {
  const STEP_PIXELS = 90;
  const spans = [...clusters, ...layers].map((group) => group.points);
  const shapes = [...clusters.flatMap((cluster) => [cluster.outline, cluster.centroid]), data.links];
  const empty = lengthOf([...spans, ...shapes]) === 0;
  const home = lengthOf(spans) ? bulkOf(spans) : boxOf([...shapes, ...data.borders.flatMap((border) => border.rings)]);
  const reset = () => frame(home, 0.9);

  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => pan(STEP_PIXELS, 0),
    ArrowRight: () => pan(-STEP_PIXELS, 0),
    ArrowUp: () => pan(0, STEP_PIXELS),
    ArrowDown: () => pan(0, -STEP_PIXELS),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(0.5),
    0: reset,
    Escape: () => select(undefined),
  };
  addEventListener("keydown", (event) => {
    const action = keys[event.key];
    const scrollsList = event.key.startsWith("Arrow") && element("list").contains(document.activeElement);
    if (!action || scrollsList || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  listenForGestures((x, y) => select(clusterAt(x, y)));
  element("zoom-in").addEventListener("click", () => zoom(2));
  element("zoom-out").addEventListener("click", () => zoom(0.5));
  element("reset").addEventListener("click", reset);
  element("close").addEventListener("click", () => select(undefined));
  element("list").addEventListener("scroll", showRows);
  baseMap.addEventListener("change", redraw);
  addEventListener("resize", () => {
    measure();
    showRows();
    draw();
  });

  element("empty").hidden = !empty;
  element("scale").hidden = empty && !borders.length;
  element("clusters").hidden = !clusters.length;
  element("rows").style.height = `${clusters.length * ROW_HEIGHT}px`;
  showTotals();
  showLegend();
  showRows();
  measure();
  reset();
  draw();
}

start();
