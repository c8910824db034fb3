// These functions find what is at a pixel or a position. A click can only pick what is drawn.

/**
 * Finds the point nearest to a place. Of two on one spot, it gives the later, which is drawn on top.
 * @param {(Cluster | Layer)[]} groups @param {Place} place @param {number} reach In units of the projection.
 * @returns {Point | undefined}
 */
function nearestPoint(groups, { x, y }, reach) {
  let nearest;
  let least = reach * reach;
  for (const group of groups) {
    for (let at = group.points[0], end = group.points[1]; at < end; at++) {
      const squared = (xs[at] - x) ** 2 + (ys[at] - y) ** 2;
      if (squared > least) continue;
      least = squared;
      nearest = { group, at };
    }
  }
  return nearest;
}

/** The layers and clusters whose points are on screen, in the order in which they are drawn. */
function shownGroups() {
  const shownClusters = parts.clusters.shown ? clusters.filter((cluster) => inView(cluster.box)) : [];
  return [...layers.filter((layer) => layer.shown), ...shownClusters];
}

/**
 * Picks the marker or depot at a pixel, or else the nearest point, or else the zone or smallest outline around it.
 * @param {number} x @param {number} y @param {number} reach How many pixels a click may miss by. @returns {Choice}
 */
function choiceAt(x, y, reach) {
  /** @param {number} radius */
  const markerWithin = (radius) => markersInView().find((marker) => Math.hypot(marker.x - x, marker.y - y) <= radius);
  const place = { x: view.x + (x - view.width / 2) / view.scale, y: view.y + (y - view.height / 2) / view.scale };
  const zone = zoneAt(x, y);
  // A click inside a zone never goes to a neighbour's point just across the border.
  const groups = shownGroups().filter((group) => !zone || group === zone || "name" in group);
  const point = nearestPoint(groups, place, reach / view.scale);
  const marker = markerWithin(point ? MARKER_RADIUS : Math.max(MARKER_RADIUS, reach));
  if (marker) return choiceOfId(marker.change.id);
  const depot = depotsInView().findLast((depot) => Math.hypot(depot.x - x, depot.y - y) <= depot.radius + 2);
  if (depot) return choiceOfId(depot.cluster.id);
  if (point) return choiceOfPoint(point);
  const cluster = zone ?? outlinedClusters().findLast(({ outline }) => encloses(outline, x, y));
  return cluster ? choiceOfId(cluster.id) : {};
}

/** Picks the point on screen that is nearest to the crosshair. @returns {Choice} */
function choiceInMiddle() {
  const point = nearestPoint(shownGroups(), view, Math.min(view.width, view.height) / 2 / view.scale);
  return point ? choiceOfPoint(point) : {};
}

/** @param {Span} ring @param {number} x @param {number} y */
function encloses([start, end], x, y) {
  let inside = false;
  for (let at = start, last = end - 1; at < end; last = at++) {
    const [fromY, toY] = [pixelY(ys[last]), pixelY(ys[at])];
    if (fromY > y === toY > y) continue;
    if (x < pixelX(xs[last] + ((xs[at] - xs[last]) * (y - fromY)) / (toY - fromY))) inside = !inside;
  }
  return inside;
}

/** Finds the point of some groups that is at exactly this place. @param {(Cluster | Layer)[]} groups @param {Place} place */
function pointAt(groups, place) {
  return nearestPoint(groups, place, 0);
}

/** @param {Cluster | Layer} group */
function nameOf(group) {
  return "id" in group ? group.id : group.name;
}
