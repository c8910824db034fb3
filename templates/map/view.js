// Which part of the world is on screen, and the gestures that change it.

const surface = element("map");

/** `x` and `y` are at the middle of the screen; `scale` is the world's width in CSS pixels. */
const view = { x: 0, y: 0, scale: 512, width: 1, height: 1, density: 1 };
const MIN_SCALE = 256;
const MAX_SCALE = 2 ** 30;
/** A lone point is framed with this much around it. */
const MIN_FRAME_METRES = 250;

/** @param {number} x */
function pixelX(x) {
  return (x - view.x) * view.scale + view.width / 2;
}

/** @param {number} y */
function pixelY(y) {
  return (y - view.y) * view.scale + view.height / 2;
}

/** @param {Box} box */
function inView(box) {
  const margin = 12;
  return (
    pixelX(box.right) > -margin && pixelX(box.left) < view.width + margin &&
    pixelY(box.bottom) > -margin && pixelY(box.top) < view.height + margin
  );
}

/** A box's longer side, in pixels. @param {Box} box */
function sideOf(box) {
  return Math.max(box.right - box.left, box.bottom - box.top) * view.scale;
}

/** @param {string} id */
function contextOf(id) {
  return /** @type {CanvasRenderingContext2D} */ (/** @type {HTMLCanvasElement} */ (element(id)).getContext("2d"));
}

function measure() {
  view.width = Math.max(1, surface.clientWidth);
  view.height = Math.max(1, surface.clientHeight);
  view.density = clamp(devicePixelRatio, 1, 2);
  for (const canvas of surface.querySelectorAll("canvas")) {
    canvas.width = Math.round(view.width * view.density);
    canvas.height = Math.round(view.height * view.density);
    contextOf(canvas.id).scale(view.density, view.density);
  }
}

/** The pixels, from the map's top left corner, that the card keeps for itself. It keeps none while it is in the panel. */
function cardCorner() {
  const GAP = 16;
  const card = element("details").getBoundingClientRect();
  const map = surface.getBoundingClientRect();
  if (card.right <= map.left || card.top >= map.bottom) return undefined;
  return { right: card.right - map.left + GAP, bottom: card.bottom - map.top + GAP };
}

/** Puts a box in the middle, clear of the card. @param {Box} box @param {number} share How much of the screen it may fill. */
function frame(box, share) {
  if (box.left > box.right) return;
  view.x = (box.left + box.right) / 2;
  view.y = (box.top + box.bottom) / 2;
  const least = MIN_FRAME_METRES / metresAt(view.y);
  const width = Math.max(box.right - box.left, least);
  const height = Math.max(box.bottom - box.top, least);
  const card = cardCorner();
  const clear = card ? Math.max((view.width - 2 * card.right) / width, (view.height - 2 * card.bottom) / height) : Infinity;
  view.scale = clamp(Math.min((share * view.width) / width, (share * view.height) / height, clear), MIN_SCALE, MAX_SCALE);
  redraw();
}

/** Pans just enough to bring a place on screen and out from under the card. @param {Place} place */
function reveal(place) {
  const MARGIN = 16;
  const [x, y] = [pixelX(place.x), pixelY(place.y)];
  const card = cardCorner();
  const toY = clamp(y, MARGIN, view.height - MARGIN);
  const toX = clamp(x, card && toY < card.bottom ? card.right : MARGIN, view.width - MARGIN);
  pan(toX - x, toY - y);
}

/** The box around the points, but for those far from the middle 94%. @param {Span[]} spans @returns {Box} */
function bulkOf(spans) {
  const stride = Math.ceil(lengthOf(spans) / 50000);
  /** @type {number[]} */
  const sample = [];
  let seen = 0;
  for (const [start, end] of spans) {
    for (let at = start; at < end; at++) if (seen++ % stride === 0) sample.push(at);
  }
  const [across, down] = [xs, ys].map((axis) => {
    const sorted = Float64Array.from(sample, (at) => axis[at]).sort();
    const cut = sorted.length < 10 ? 0 : Math.ceil(sorted.length * 0.03);
    return { low: sorted[cut], high: sorted[sorted.length - 1 - cut] };
  });
  const slack = Math.max(across.high - across.low, down.high - down.low) / 2;
  const near = sample.filter(
    (at) =>
      xs[at] >= across.low - slack && xs[at] <= across.high + slack &&
      ys[at] >= down.low - slack && ys[at] <= down.high + slack,
  );
  return boxOf(near.map((at) => [at, at + 1]));
}

/** Moves the map by this many pixels. @param {number} right @param {number} down */
function pan(right, down) {
  view.x = clamp(view.x - right / view.scale, -0.5, 0.5);
  view.y = clamp(view.y - down / view.scale, -1.2, 1.2);
  redraw();
}

/** Zooms, keeping what is at the given pixel in place. @param {number} factor */
function zoom(factor, x = view.width / 2, y = view.height / 2) {
  const before = view.scale;
  view.scale = clamp(before * factor, MIN_SCALE, MAX_SCALE);
  const growth = view.scale / before - 1;
  pan((view.width / 2 - x) * growth, (view.height / 2 - y) * growth);
}

/** @param {(x: number, y: number, isTouch: boolean) => void} onTap */
function listenForGestures(onTap) {
  const TAP_PIXELS = 5;
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  let travelled = 0;
  /** @param {MouseEvent} event */
  const place = (event) => {
    const { left, top } = surface.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, place(event));
  });
  addEventListener("pointermove", (event) => {
    const from = pointers.get(event.pointerId);
    if (!from) return;
    const to = place(event);
    const other = [...pointers.values()].find((pointer) => pointer !== from);
    pointers.set(event.pointerId, to);
    travelled += Math.hypot(to.x - from.x, to.y - from.y);
    pan((to.x - from.x) / pointers.size, (to.y - from.y) / pointers.size);
    if (other) {
      const [before, after] = [from, to].map(({ x, y }) => Math.max(1, Math.hypot(x - other.x, y - other.y)));
      zoom(after / before, (to.x + other.x) / 2, (to.y + other.y) / 2);
    }
  });
  addEventListener("pointerup", (event) => {
    const { x, y } = place(event);
    if (pointers.delete(event.pointerId) && travelled < TAP_PIXELS) onTap(x, y, event.pointerType === "touch");
  });
  addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  surface.addEventListener("dblclick", (event) => zoom(2, place(event).x, place(event).y));
  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad arrives as small wheel steps with Ctrl held.
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
      zoom(2 ** clamp(-pixels / 250, -1, 1), place(event).x, place(event).y);
    },
    { passive: false },
  );
}
