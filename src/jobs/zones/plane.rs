//! Converts between positions on the earth and the flat coordinates in which zones are planned.

use geo::orient::Direction;
use geo::{
    Area, BooleanOps, BoundingRect, Intersects, LineString, MultiPolygon, Orient, Polygon, Rect, Winding,
    unary_union,
};

use super::plan::PlanePoint;
use crate::geo::{Areas, Bounds, METRES_PER_DEGREE, Position, near};

/// A flat projection of one region, in metres. It is linear in longitude and latitude, so a straight border
/// is straight in GeoJSON too.
#[derive(Clone, Copy)]
pub struct Plane {
    origin: Position,
    /// The metres in a degree of longitude, and in one of latitude.
    scale: [f64; 2],
}

impl Plane {
    /// Chooses the projection for these positions.
    pub fn around(positions: &[Position]) -> Self {
        let middle = Bounds::around(positions.iter().copied()).map_or([0.0; 2], |bounds| bounds.centre());
        // The scale is taken at the mean latitude, so that distances are right where most deliveries are,
        // however far off a few may lie.
        let latitude =
            positions.iter().map(|position| position[1]).sum::<f64>() / positions.len().max(1) as f64;
        let shrunk = latitude.to_radians().cos().max(0.01);
        Self { origin: [middle[0], latitude], scale: [shrunk * METRES_PER_DEGREE, METRES_PER_DEGREE] }
    }

    /// Projects a position. Its longitude is first moved by whole turns to lie near the origin's.
    pub fn point(&self, [longitude, latitude]: Position) -> PlanePoint {
        self.unwrapped([near(longitude, self.origin[0]), latitude])
    }

    /// Projects a position with its longitude as given, even if that lies beyond ±180°.
    fn unwrapped(&self, position: Position) -> PlanePoint {
        [0, 1].map(|axis| (position[axis] - self.origin[axis]) * self.scale[axis])
    }

    /// Converts a point back to a position, whose longitude may lie beyond ±180°.
    fn position(&self, point: PlanePoint) -> Position {
        [0, 1].map(|axis| self.origin[axis] + point[axis] / self.scale[axis])
    }

    /// Projects a region's area, without the parts that belong to regions earlier in the list.
    pub fn region(&self, areas: &Areas, region: usize) -> MultiPolygon {
        let own = self.area(areas, region);
        let earlier = (0..region).map(|other| self.area(areas, other));
        let bounds = own.bounding_rect();
        let overlapping = earlier.filter(|other| {
            other.bounding_rect().zip(bounds).is_some_and(|(one, other)| one.intersects(&other))
        });
        overlapping.fold(unary_union(&own), |rest, other| rest.difference(&unary_union(&other)))
    }

    /// Projects a region's rings as they are drawn. A clockwise ring is a hole in the polygon before it.
    fn area(&self, areas: &Areas, region: usize) -> MultiPolygon {
        let mut polygons = Vec::<Polygon>::new();
        let mut shift = 0.0;
        for ring in areas.rings(region) {
            let is_hole = LineString::from_iter(ring.iter().chain(ring.first()).copied()).is_cw();
            if !is_hole {
                let longitudes = || ring.iter().map(|corner| corner[0]);
                let middle =
                    longitudes().fold(f64::MAX, f64::min).midpoint(longitudes().fold(f64::MIN, f64::max));
                shift = near(middle, self.origin[0]) - middle;
            }
            let line = LineString::from_iter(
                ring.iter().map(|&[longitude, latitude]| self.unwrapped([longitude + shift, latitude])),
            );
            if is_hole && let Some(outer) = polygons.last_mut() {
                outer.interiors_push(line);
            } else {
                polygons.push(Polygon::new(line, Vec::new()));
            }
        }
        MultiPolygon(polygons)
    }

    /// Converts an area to the coordinates of a GeoJSON MultiPolygon: closed rings, the outer ones
    /// counter-clockwise, cut at ±180° and at the poles.
    pub fn polygons(&self, area: &MultiPolygon) -> Vec<Vec<Vec<Position>>> {
        let Some(bounds) = area.bounding_rect() else { return Vec::new() };
        let mut polygons = Vec::new();
        for turn in [-360.0, 0.0, 360.0] {
            let globe =
                Rect::new(self.unwrapped([turn - 180.0, -90.0]), self.unwrapped([turn + 180.0, 90.0]));
            let (low, high) = (bounds.min(), bounds.max());
            let part = if globe.intersects(&low) && globe.intersects(&high) {
                area.clone()
            } else if globe.intersects(&bounds) {
                // Clipping rounds to a share of the larger shape, so the window is no larger than it has to be.
                let [west, south] = [globe.min().x.max(low.x - 1.0), globe.min().y.max(low.y - 1.0)];
                area.intersection(
                    &Rect::new(
                        [west, south],
                        [globe.max().x.min(high.x + 1.0), globe.max().y.min(high.y + 1.0)],
                    )
                    .to_polygon(),
                )
            } else {
                continue;
            };
            let corner = |point: &geo::Coord| {
                let [longitude, latitude] = self.position([point.x, point.y]);
                [(longitude - turn).clamp(-180.0, 180.0), latitude.clamp(-90.0, 90.0)]
            };
            for polygon in part.orient(Direction::Default) {
                let rings = [polygon.exterior()].into_iter().chain(polygon.interiors());
                polygons.push(rings.map(|ring| ring.coords().map(corner).collect()).collect());
            }
        }
        polygons
    }

    /// Returns the outer ring of the largest polygon, without repeating its first corner at the end.
    pub fn outline(&self, area: &MultiPolygon) -> Vec<Position> {
        let largest = area.iter().max_by(|a, b| a.unsigned_area().total_cmp(&b.unsigned_area()));
        let corners = largest
            .into_iter()
            .flat_map(|polygon| polygon.exterior().lines())
            .map(|edge| self.position(edge.start.into()));
        corners.map(|[longitude, latitude]| [near(longitude, 0.0), latitude.clamp(-90.0, 90.0)]).collect()
    }
}
