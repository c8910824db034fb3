// The optional base map. This is the only code that makes a request, and only while the box is ticked.

const baseMap = /** @type {HTMLInputElement} */ (element("base-map"));
const tileContext = contextOf("tiles");
const MAX_TILE_ZOOM = 19;
const MAX_KEPT_TILES = 400;
/** Tiles are asked for once the view has rested this long, not for each view on the way. */
const REST_MILLISECONDS = 200;
/** @type {Map<string, HTMLImageElement>} */
const tiles = new Map();
let tileTimer = 0;

/** The tiles that cover the screen, and where each goes. @param {number} level */
function tilesInView(level) {
  const count = 2 ** level;
  const size = view.scale / count;
  const left = pixelX(-data.meridian / 360 - 0.5);
  const top = pixelY(-0.5);
  const found = [];
  for (let row = Math.max(0, Math.floor(-top / size)); row < count && top + row * size < view.height; row++) {
    for (let column = Math.floor(-left / size); left + column * size < view.width; column++) {
      const name = `${level}/${((column % count) + count) % count}/${row}`;
      found.push({ name, x: left + column * size, y: top + row * size, size });
    }
  }
  return found;
}

/** @param {string} name */
function requestTile(name) {
  if (!baseMap.checked || tiles.has(name)) return;
  const tile = new Image();
  tile.onload = redraw;
  tile.onerror = () => (element("tile-trouble").hidden = false);
  const [z, x, y] = name.split("/");
  tile.src = (baseMap.dataset.tiles ?? "").replaceAll("{z}", z).replaceAll("{x}", x).replaceAll("{y}", y);
  tiles.set(name, tile);
  for (const oldest of tiles.keys()) if (tiles.size > MAX_KEPT_TILES) tiles.delete(oldest);
}

function drawTiles() {
  clearTimeout(tileTimer);
  tileContext.canvas.hidden = !baseMap.checked;
  element("attribution").hidden = !baseMap.checked && !data.areRoadsFromOsm;
  if (!baseMap.checked) return;
  tileContext.clearRect(0, 0, view.width, view.height);
  const level = clamp(Math.round(Math.log2(view.scale / 256)), 0, MAX_TILE_ZOOM);
  // Coarser tiles from earlier views stand in until the right ones arrive.
  for (let coarser = Math.max(0, level - 3); coarser <= level; coarser++) {
    for (const { name, x, y, size } of tilesInView(coarser)) {
      const tile = tiles.get(name);
      if (tile?.complete && tile.naturalWidth) tileContext.drawImage(tile, x, y, size + 0.5, size + 0.5);
    }
  }
  tileTimer = setTimeout(() => tilesInView(level).forEach(({ name }) => requestTile(name)), REST_MILLISECONDS);
}
