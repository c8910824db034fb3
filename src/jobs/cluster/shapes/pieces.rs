//! Communities cut into pieces around the peaks of density, and the saddles between those pieces.

use rayon::prelude::*;

use super::basin::Basin;
use super::density::Graph;
use crate::geo::Sets;

/// The neighbours through which pieces form and touch.
pub const LINKS: usize = 10;

/// The lowest link between two pieces.
#[derive(Clone, Copy)]
pub struct Saddle {
    pub height: f32,
    /// Its pieces have different priors.
    crosses_priors: bool,
    pub pieces: [u32; 2],
}

/// Sparsity as a height, so that dense places are basins.
pub struct Terrain<'a> {
    pub graph: &'a Graph<'a>,
    pub sparsity: &'a [f32],
    /// How many of each site's neighbours it is linked to.
    pub links: usize,
    /// No link leaves one of these clusters.
    pub within: Option<&'a [u32]>,
}

pub struct Pieces {
    /// Sorted by piece, each with its piece.
    members: Vec<(u32, u32)>,
    pub of_site: Vec<u32>,
}

impl Terrain<'_> {
    fn links(&self, site: usize) -> impl Iterator<Item = (usize, f32)> {
        let inside = move |other: usize| self.within.is_none_or(|clusters| clusters[other] == clusters[site]);
        self.graph.near(site, self.links).filter(move |&(other, _)| inside(other))
    }

    /// A site joins its nearest denser neighbour, unless that one has another community or another prior.
    pub fn pieces(&self, communities: &[u32]) -> Pieces {
        let mut sets = Sets::new(communities.len());
        let side = |site: usize| (communities[site], self.graph.inertia.prior(site));
        for (site, &own) in self.sparsity.iter().enumerate() {
            let denser = self.links(site).find(|&(other, _)| self.sparsity[other] < own);
            if let Some((other, _)) = denser.filter(|&(other, _)| side(other) == side(site)) {
                sets.join(site, other);
            }
        }
        let of_site = sets.into_numbers();
        let mut members = Vec::from_iter(of_site.iter().copied().zip(0..));
        members.par_sort_unstable();
        Pieces { members, of_site }
    }

    pub fn basins(&self, pieces: &Pieces, lean: f32) -> Vec<Basin> {
        let of_site = |&(_, site): &(u32, u32)| {
            Basin::of_site(self.graph, site as usize, self.sparsity[site as usize], lean)
        };
        pieces
            .members
            .chunk_by(|a, b| a.0 == b.0)
            .filter_map(|members| members.iter().map(of_site).reduce(Basin::with))
            .collect()
    }

    /// Those within a prior first, and then the lowest first. A link is as high as its sparser end, or as `gap` makes of its ends and its length.
    pub fn saddles(&self, pieces: &Pieces, gap: impl Fn(usize, usize, f32) -> f32) -> Vec<Saddle> {
        let (mut saddles, mut own) = (Vec::new(), Vec::new());
        for members in pieces.members.chunk_by(|a, b| a.0 == b.0) {
            for (piece, site) in members.iter().map(|&(piece, site)| (piece, site as usize)) {
                for (other, metres) in self.links(site).filter(|&(other, _)| pieces.of_site[other] != piece) {
                    let height = self.sparsity[site].max(self.sparsity[other]).max(gap(site, other, metres));
                    let crosses_priors = self.graph.inertia.prior(site) != self.graph.inertia.prior(other);
                    own.push(Saddle { height, crosses_priors, pieces: [piece, pieces.of_site[other]] });
                }
            }
            own.sort_unstable_by(|a, b| a.pieces[1].cmp(&b.pieces[1]).then(a.height.total_cmp(&b.height)));
            own.dedup_by_key(|saddle| saddle.pieces);
            saddles.append(&mut own);
        }
        saddles.par_sort_unstable_by(|a, b| {
            a.crosses_priors
                .cmp(&b.crosses_priors)
                .then(a.height.total_cmp(&b.height))
                .then(a.pieces.cmp(&b.pieces))
        });
        saddles
    }
}
