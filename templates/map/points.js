// Points go straight into a pixel buffer: a canvas path for each would take seconds at half a million.

const pointContext = contextOf("points");
let image = new ImageData(1, 1);
/** The colour of the last dot centred on each pixel, so that a pile of points costs one dot. */
let centres = new Uint32Array(1);

/** `#rrggbb` as a little-endian pixel, without alpha. @param {string} colour */
function pixelOf(colour) {
  const value = parseInt(colour.slice(1), 16);
  return ((value & 0xff) << 16) | (value & 0xff00) | (value >> 16);
}

/** A disc with a soft edge, as offsets into the buffer and their alphas. @param {number} radius @param {number} opacity */
function dotOf(radius, opacity) {
  const reach = Math.ceil(radius - 0.5);
  const offsets = [];
  const alphas = [];
  for (let y = -reach; y <= reach; y++) {
    for (let x = -reach; x <= reach; x++) {
      const cover = Math.min(1, radius + 0.5 - Math.hypot(x, y));
      if (cover < 0.1) continue;
      offsets.push(y * image.width + x);
      alphas.push(255 * cover * opacity);
    }
  }
  return { reach, offsets: Int32Array.from(offsets), alphas: Uint8Array.from(alphas) };
}

/**
 * @param {{pixels: Uint32Array, width: number, height: number}} buffer
 * @param {Span} span @param {number} colour @param {ReturnType<typeof dotOf>} dot
 */
function plot({ pixels, width, height }, span, colour, { reach, offsets, alphas }) {
  const scale = view.scale * view.density;
  const left = pixelX(0) * view.density;
  const top = pixelY(0) * view.density;
  for (let at = span[0], end = span[1]; at < end; at++) {
    const x = xs[at] * scale + left;
    const y = ys[at] * scale + top;
    if (x < reach || y < reach || x >= width - reach || y >= height - reach) continue;
    const centre = (y | 0) * width + (x | 0);
    if (centres[centre] === colour) continue;
    centres[centre] = colour;
    for (let part = 0; part < offsets.length; part++) {
      const target = centre + offsets[part];
      const below = pixels[target] >>> 24;
      const alpha = alphas[part];
      const shown = alpha * 2 >= below ? colour : pixels[target] & 0xffffff;
      pixels[target] = ((below + ((alpha * (255 - below)) >> 8)) << 24) | shown;
    }
  }
}

/** Dots grow as the view closes in, and shrink when the screen is crowded. @param {Span[]} spans */
function dotRadius(spans) {
  const STRIDE = 16;
  let visible = 1;
  let at = 0;
  for (const [start, end] of spans) {
    for (at += start; at < end; at += STRIDE) {
      if (Math.abs(xs[at] - view.x) * view.scale * 2 < view.width && Math.abs(ys[at] - view.y) * view.scale * 2 < view.height) {
        visible += STRIDE;
      }
    }
    at -= end;
  }
  const byZoom = 3 * (view.scale / metresAt(view.y)) ** 0.42;
  const byCrowd = 0.3 * Math.sqrt((view.width * view.height) / visible);
  const least = visible < 2000 ? 1.8 : 1;
  return clamp(Math.min(Math.max(byZoom, least), byCrowd), 0.5, 4.5) * view.density;
}

function drawPoints() {
  const { width, height } = pointContext.canvas;
  if (image.width !== width || image.height !== height) {
    image = new ImageData(width, height);
    centres = new Uint32Array(width * height);
  }
  const buffer = { pixels: new Uint32Array(image.data.buffer).fill(0), width, height };
  centres.fill(0);

  const shownLayers = layers.filter((layer) => layer.shown);
  const shownClusters = parts.clusters.shown ? clusters.filter((cluster) => inView(cluster.box)) : [];
  const radius = dotRadius([...shownLayers, ...shownClusters].map((group) => group.points));
  const bright = dotOf(radius, 0.9);
  const dim = selection.cluster ? dotOf(radius, 0.35) : bright;
  const bold = dotOf(Math.max(radius, 2.5 * view.density), 1);
  for (const layer of shownLayers) plot(buffer, layer.points, pixelOf(layer.colour), layer.isBold ? bold : bright);
  for (const cluster of shownClusters) {
    plot(buffer, cluster.points, pixelOf(cluster.colour), cluster === selection.cluster ? bright : dim);
  }
  pointContext.putImageData(image, 0, 0);
}
