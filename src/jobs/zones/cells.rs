//! Computes the sites' Voronoi cells, to find which sites touch and to build the zones' outlines. A site's
//! cell is the area that is nearer to it than to any other site.

use geo::{BooleanOps, BoundingRect, Contains, ConvexHull, LineString, MultiPolygon, Polygon, unary_union};
use rayon::prelude::*;
use spade::handles::{DirectedEdgeHandle, VertexHandle};
use spade::{DelaunayTriangulation, HasPosition, Point2, Triangulation};

use super::plan::{NOWHERE, PlanePoint};

/// How many points approximate the circle that rounds each corner of the widened hull.
const CORNER_POINTS: u32 = 16;

/// A point of the Delaunay triangulation, from which the cells are derived.
struct Vertex {
    point: PlanePoint,
    /// The site's number, or `NOWHERE` for the four far corners that make every site's cell finite.
    site: u32,
}

impl HasPosition for Vertex {
    type Scalar = f64;

    fn position(&self) -> Point2<f64> {
        spade::mitigate_underflow(self.point.into())
    }
}

/// The convex hull of `points`, widened by `margin`.
pub fn hull(points: &[PlanePoint], margin: f64) -> Polygon {
    let corners = LineString::from_iter(points.iter().copied()).convex_hull();
    let around = corners
        .exterior()
        .coords()
        .chain([&points[0].into()])
        .flat_map(|corner| {
            let angles = (0..CORNER_POINTS)
                .map(|step| std::f64::consts::TAU * f64::from(step) / f64::from(CORNER_POINTS));
            angles
                .map(|angle| [corner.x + margin * angle.cos(), corner.y + margin * angle.sin()])
                .collect::<Vec<_>>()
        })
        .collect::<Vec<PlanePoint>>();
    LineString::from_iter(around).convex_hull()
}

/// Triangulates the sites together with four far corners. `area` must hold the sites. The corners lie so far
/// out that every point of `area` is nearer to a site than to a corner.
fn triangulate(sites: impl Iterator<Item = Vertex>, area: &MultiPolygon) -> DelaunayTriangulation<Vertex> {
    let (middle, reach) = area.bounding_rect().map_or(((0.0, 0.0).into(), 1.0), |bounds| {
        (bounds.center(), 2.0 * bounds.width().max(bounds.height()))
    });
    let corner = |[east, north]: PlanePoint| Vertex {
        point: [middle.x + east * reach, middle.y + north * reach],
        site: NOWHERE,
    };
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner);
    DelaunayTriangulation::bulk_load(sites.chain(corners).collect())
        .expect("positions on the earth are finite")
}

/// The Voronoi vertex to the left of a Delaunay edge, where the cells of that triangle's three sites meet.
fn corner(edge: DirectedEdgeHandle<Vertex, (), (), ()>) -> Option<PlanePoint> {
    edge.face().as_inner().map(|face| face.circumcenter().into())
}

/// Returns, for each site, the sites whose cells touch its own, in order around it. A border that lies wholly
/// outside `hull` is listed as `NOWHERE`. `margin` is the one that `hull` was widened by.
pub fn touching(points: &[PlanePoint], hull: &Polygon, margin: f64) -> Vec<Vec<u32>> {
    let sites = points.iter().zip(0..).map(|(&point, site)| Vertex { point, site });
    let triangulation = triangulate(sites, &hull.clone().into());
    let mut touching = vec![Vec::new(); points.len()];
    for vertex in triangulation.vertices().filter(|vertex| vertex.data().site != NOWHERE) {
        let [east, north] = vertex.data().point;
        let is_inside = |[x, y]: PlanePoint| {
            (x - east).abs().max((y - north).abs()) < margin / 2.0 || hull.contains(&geo::Point::new(x, y))
        };
        let neighbour = |edge: DirectedEdgeHandle<Vertex, (), (), ()>| {
            let ends = [corner(edge), corner(edge.rev())];
            // Where both ends lie outside, the border may still cross the hull, and then it does so between the sites.
            let is_between = || {
                ends.iter()
                    .flatten()
                    .zip([edge, edge.rev()])
                    .all(|(&end, side)| side.side_query(end.into()).is_on_left_side())
            };
            if ends.into_iter().flatten().any(is_inside) || is_between() {
                edge.to().data().site
            } else {
                NOWHERE
            }
        };
        touching[vertex.data().site as usize] = vertex.out_edges().map(neighbour).collect();
    }
    touching
}

/// Returns, for each zone, the part of `area` that is nearest to its sites. Together these tile `area`.
pub fn outlines(
    points: &[PlanePoint],
    of_site: &[u32],
    zones: usize,
    area: &MultiPolygon,
) -> Vec<MultiPolygon> {
    let vertex = |site: u32| Vertex { point: points[site as usize], site };
    // A site whose neighbours are all of its own zone shapes no border, and leaving it out spares most of the union.
    let all = triangulate((0..points.len() as u32).map(vertex), area);
    let zone = |vertex: VertexHandle<Vertex>| of_site.get(vertex.data().site as usize);
    let bordering = all
        .vertices()
        .filter(|&own| zone(own).is_some() && own.out_edges().any(|edge| zone(edge.to()) != zone(own)));
    let triangulation = triangulate(bordering.map(|own| vertex(own.data().site)), area);

    let mut cells = vec![Vec::new(); zones];
    for own in triangulation.vertices() {
        if let Some(&zone) = zone(own) {
            cells[zone as usize].push(Polygon::new(own.out_edges().filter_map(corner).collect(), Vec::new()));
        }
    }
    cells.into_par_iter().map(|cells| unary_union(&cells).intersection(area)).collect()
}
