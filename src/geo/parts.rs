//! Divides a region's sites into parts, along gaps that no cluster can cross.
//!
//! The sites are first grouped into *pieces*, which cannot be cut because their sites may be neighbours.
//! Pieces at similar latitudes form a *pool*, and each pool's pieces are packed into as few parts as
//! possible.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;

use super::bounds::Bounds;
use super::frame::{Frame, TOLERANCE, lon_scale};
use super::sets::DisjointSets;
use super::sphere::{Position, on_sphere};

/// A group of sites that can be clustered on its own, because no other site is within the radius of any of
/// them.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// The indexes of the part's sites, in ascending order.
    pub sites: Vec<u32>,
    /// The coordinate system in which the part's distances are measured.
    pub frame: Frame,
}

/// Divides `sites` into few parts. Where the gaps between sites allow it, each part has a flat frame and at
/// most `max_sites` sites. Two sites that are within 1.01 times `radius_m` of each other always share a part.
pub fn parts(sites: &[Position], radius_m: f64, max_sites: usize) -> Vec<Part> {
    if sites.len() <= max_sites {
        let Some(bounds) = Bounds::around(sites.iter().copied()) else { return Vec::new() };
        if let frame @ Frame::Flat { .. } = Frame::fitting(bounds) {
            return vec![Part { sites: (0..sites.len() as u32).collect(), frame }];
        }
    }
    let (piece_of_site, pieces) = pieces(sites, radius_m);
    let mut part_of_piece = vec![0; pieces.len()];
    let mut sizes = Vec::new();
    for mut pool in pools(&pieces, sites.len()) {
        // Pack the pieces from largest to smallest, each into the fullest part that has room for it.
        pool.sort_unstable_by_key(|&piece| (Reverse(pieces[piece as usize].sites), piece));
        let mut rooms = BTreeSet::new();
        for piece in pool {
            let size = pieces[piece as usize].sites;
            let (room, part) = rooms.range((size, 0)..).next().copied().unwrap_or((max_sites, sizes.len()));
            rooms.remove(&(room, part));
            rooms.insert((room.saturating_sub(size), part));
            sizes.resize(sizes.len().max(part + 1), 0);
            sizes[part] += size;
            part_of_piece[piece as usize] = part as u32;
        }
    }
    let mut members: Vec<Vec<u32>> = sizes.into_iter().map(Vec::with_capacity).collect();
    for (site, piece) in piece_of_site.into_iter().enumerate() {
        members[part_of_piece[piece as usize] as usize].push(site as u32);
    }
    let framed = |members: Vec<u32>| {
        let bounds = Bounds::around(members.iter().map(|&site| sites[site as usize]));
        Part { frame: bounds.map_or(Frame::Sphere, Frame::fitting), sites: members }
    };
    members.into_iter().map(framed).collect()
}

/// A range of latitudes, and the number of sites that are counted in it.
#[derive(Clone, Copy)]
struct Band {
    sites: usize,
    south: f64,
    north: f64,
}

impl Band {
    const EMPTY: Band = Band { sites: 0, south: 90.0, north: -90.0 };

    /// Returns the smallest band that covers both bands, with the sites of both.
    fn with(self, other: Band) -> Band {
        let (south, north) = (self.south.min(other.south), self.north.max(other.north));
        Band { sites: self.sites + other.sites, south, north }
    }

    /// Whether the band is narrow enough for one flat frame.
    fn is_flat(self) -> bool {
        lon_scale(self.south, self.north).is_some()
    }
}

/// The pieces whose middles lie in one thin strip of latitude.
struct Strip {
    band: Band,
    pieces: Vec<u32>,
}

/// Groups the sites into pieces. Space is divided into cubes a little wider than the radius, and a piece is a
/// set of occupied cubes that touch. Working in three dimensions means that ±180° and the poles need no
/// special case.
///
/// Returns the index of each site's piece, and each piece's band.
fn pieces(sites: &[Position], radius_m: f64) -> (Vec<u32>, Vec<Band>) {
    // With a side of a centimetre or more, a cube's coordinates fit in 32 bits. The added micrometre covers
    // rounding errors.
    let side = (radius_m * TOLERANCE + 1e-6).max(0.01);
    let cube = |p: Position| on_sphere(p).map(|metres| (metres / side).floor() as i32);
    let mut order: Vec<([i32; 3], u32)> =
        sites.par_iter().enumerate().map(|(site, &p)| (cube(p), site as u32)).collect();
    order.par_sort_unstable();

    let mut sets = DisjointSets::new(sites.len());
    order.dedup_by(|later, first| {
        let is_same = later.0 == first.0;
        if is_same {
            sets.join(first.1 as usize, later.1 as usize);
        }
        is_same
    });
    // Join each cube to the adjacent ones. These five rows of cubes hold the half of its neighbours that sort
    // after it; the other half join it on their own turn.
    for [dx, dy] in [[0, 0], [0, 1], [1, -1], [1, 0], [1, 1]] {
        let mut start = 0;
        for &([x, y, z], site) in &order {
            while order.get(start).is_some_and(|other| other.0 < [x + dx, y + dy, z - 1]) {
                start += 1;
            }
            for other in order[start..].iter().take_while(|other| other.0 <= [x + dx, y + dy, z + 1]) {
                sets.join(site as usize, other.1 as usize);
            }
        }
    }
    drop(order);

    let piece_of_site = sets.into_numbers();
    let count = piece_of_site.iter().max().map_or(0, |&last| last as usize + 1);
    let mut pieces = vec![Band::EMPTY; count];
    for (&piece, &[_, latitude]) in piece_of_site.iter().zip(sites) {
        let piece = &mut pieces[piece as usize];
        *piece = piece.with(Band { sites: 1, south: latitude, north: latitude });
    }
    (piece_of_site, pieces)
}

/// Groups the pieces into pools whose members may share a frame: one pool for each well-filled band of
/// latitude, and a last one for all other pieces.
fn pools(pieces: &[Band], sites: usize) -> Vec<Vec<u32>> {
    const STRIP_DEGREES: f64 = 0.02;
    let least_for_a_band = (sites / 50).clamp(32, 50_000);
    let (mut flat, mut rest): (Vec<u32>, Vec<u32>) =
        (0..pieces.len() as u32).partition(|&piece| pieces[piece as usize].is_flat());
    let row = |piece: u32| {
        let Band { south, north, .. } = pieces[piece as usize];
        (south.midpoint(north) / STRIP_DEGREES).floor() as i32
    };
    flat.par_sort_by_cached_key(|&piece| row(piece));

    // Thin strips show where the sites are, even if a small radius leaves every site on its own.
    let mut strips: Vec<Strip> = Vec::new();
    for piece in flat {
        let band = pieces[piece as usize];
        match strips.last_mut() {
            Some(strip) if row(strip.pieces[0]) == row(piece) && strip.band.with(band).is_flat() => {
                strip.band = strip.band.with(band);
                strip.pieces.push(piece);
            }
            _ => strips.push(Strip { band, pieces: vec![piece] }),
        }
    }

    // A band grows from the fullest strip towards its fuller side, so that a few stray sites do not split a
    // city. A strip that has joined a band is left without pieces.
    let mut seeds: Vec<usize> = (0..strips.len()).collect();
    seeds.sort_by_key(|&strip| Reverse(strips[strip].band.sites));
    let mut pools = Vec::new();
    for seed in seeds {
        let mut band = strips[seed].band;
        let mut pool = std::mem::take(&mut strips[seed].pieces);
        if pool.is_empty() {
            continue;
        }
        let (mut first, mut last) = (seed, seed);
        while let Some(next) = [first.wrapping_sub(1), last + 1]
            .into_iter()
            .filter(|&at| {
                strips.get(at).is_some_and(|next| !next.pieces.is_empty() && band.with(next.band).is_flat())
            })
            .max_by_key(|&at| strips[at].band.sites)
        {
            band = band.with(strips[next].band);
            pool.extend(std::mem::take(&mut strips[next].pieces));
            first = first.min(next);
            last = last.max(next);
        }
        if band.sites >= least_for_a_band { pools.push(pool) } else { rest.extend(pool) }
    }
    pools.push(rest);
    pools
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::sphere::distance;
    use super::super::sphere::tests::{anywhere, chord, walk};
    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(150))]

        #[test]
        fn near_sites_share_a_part_and_keep_their_distance(
            centres in prop::collection::vec(anywhere(), 1..4),
            steps in prop::collection::vec((0.0..1.0, 0.0..15.0), 1..50),
            power in -2.5..4.69,
            max_sites in 1..100usize,
        ) {
            let radius = 10f64.powf(power);
            let around = |&centre| steps.iter().map(move |&(bearing, radii)| walk(centre, bearing, radii * radius));
            let sites: Vec<Position> = centres.iter().flat_map(around).collect();
            let parts = parts(&sites, radius, max_sites);
            let (piece_of, _) = pieces(&sites, radius);
            let mut part_of = vec![None; sites.len()];
            for (number, part) in parts.iter().enumerate() {
                let is_one_piece = part.sites.iter().all(|&s| piece_of[s as usize] == piece_of[part.sites[0] as usize]);
                prop_assert!(part.sites.is_sorted() && (part.sites.len() <= max_sites || is_one_piece));
                for &site in &part.sites {
                    prop_assert_eq!(part_of[site as usize].replace(number), None);
                }
            }
            for (i, &a) in sites.iter().enumerate() {
                let frame = parts[part_of[i].unwrap()].frame;
                for (j, &b) in sites[..i].iter().enumerate().filter(|(_, b)| distance(a, **b) <= radius * 1.01) {
                    prop_assert_eq!(part_of[i], part_of[j]);
                    let error = chord(frame.metres(a), frame.metres(b)) - distance(a, b);
                    prop_assert!(error.abs() <= distance(a, b) * 0.01 + 1e-7);
                }
            }
        }
    }

    fn line(start: Position, bearing: f64, sites: u32, step_m: f64) -> Vec<Position> {
        (0..sites).map(|site| walk(start, bearing, f64::from(site) * step_m)).collect()
    }

    /// The size of each part, and whether it is flat.
    fn shape(sites: &[Position], radius_m: f64, max_sites: usize) -> Vec<(usize, bool)> {
        parts(sites, radius_m, max_sites).iter().map(|p| (p.sites.len(), p.frame != Frame::Sphere)).collect()
    }

    #[test]
    fn cities_are_flat_and_specks_share_the_sphere() {
        let specks = vec![[3.0, 39.4], [9.0, -30.0], [100.0, 70.0], [0.0, 90.0]];
        let sites =
            [line([-74.0, 40.5], 0.0, 500, 100.0), line([180.0, 60.0], 0.1, 200, 9.0), specks].concat();
        for radius in [0.5, 200.0] {
            let mut found = shape(&sites, radius, 1000);
            found.sort_unstable();
            assert_eq!(found, [(4, false), (200, true), (500, true)]);
        }
    }

    #[test]
    fn only_gaps_allow_a_cut() {
        let road = line([10.0, 50.0], 0.0, 100, 100.0);
        assert_eq!(shape(&road, 100.0, 100), [(100, true)]);
        assert_eq!(shape(&road, 100.0, 40), [(100, true)]);
        assert_eq!(shape(&road, 20.0, 40), [(40, true), (40, true), (20, true)]);
        assert_eq!(shape(&line([10.0, 50.0], 0.0, 100, 5000.0), 5000.0, 1000), [(100, false)]);
        assert_eq!(shape(&line([0.0, 0.0], 0.25, 1001, 40_000.0), 50_000.0, 2000), [(1001, false)]);
        assert_eq!(shape(&[], 1.0, 0), []);
    }
}
