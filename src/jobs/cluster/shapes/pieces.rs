//! Cuts communities into pieces around the peaks of density, and finds the saddles between those pieces.

use rayon::prelude::*;

use super::basin::Basin;
use super::density::SiteGraph;
use crate::geo::DisjointSets;

/// A *saddle* is the lowest link between two pieces: the densest place at which one can cross from one to the
/// other. The dip in density there is called a *valley*, and a higher saddle means a deeper valley.
#[derive(Clone, Copy)]
pub struct Saddle {
    /// The sparsity at the link.
    pub height: f32,
    pub pieces: [u32; 2],
}

/// The sites seen as a landscape whose height is sparsity, so that dense places are basins.
pub struct Terrain<'a> {
    pub graph: &'a SiteGraph<'a>,
    pub sparsity: &'a [f32],
    /// How many of its nearest neighbours each site is linked to.
    pub links: usize,
    /// Each site's cluster, if links between different clusters are to be ignored.
    pub within: Option<&'a [u32]>,
}

/// The sites, divided into pieces. A *piece* is the set of sites, of one community, that lead
/// to the same peak of density by stepping to ever denser neighbours.
pub struct Pieces {
    /// Every site with its piece, sorted by piece.
    members: Vec<SiteInPiece>,
    /// Each site's piece. Pieces are numbered from 0.
    pub of_site: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SiteInPiece {
    piece: u32,
    site: u32,
}

impl Terrain<'_> {
    fn links(&self, site: usize) -> impl Iterator<Item = (usize, f32)> {
        let inside = move |other: usize| self.within.is_none_or(|clusters| clusters[other] == clusters[site]);
        self.graph.near(site, self.links).filter(move |&(other, _)| inside(other))
    }

    /// Divides the sites into pieces. A site joins its nearest denser neighbour, unless that neighbour has
    /// another community.
    pub fn pieces(&self, communities: &[u32]) -> Pieces {
        let mut sets = DisjointSets::new(communities.len());
        for (site, &own) in self.sparsity.iter().enumerate() {
            let denser = self.links(site).find(|&(other, _)| self.sparsity[other] < own);
            if let Some((other, _)) = denser.filter(|&(other, _)| communities[other] == communities[site]) {
                sets.join(site, other);
            }
        }
        let of_site = sets.into_numbers();
        let mut members: Vec<_> =
            of_site.iter().zip(0..).map(|(&piece, site)| SiteInPiece { piece, site }).collect();
        members.par_sort_unstable();
        Pieces { members, of_site }
    }

    /// Returns each piece's basin. [`Basin::of_site`] explains `lean`.
    pub fn basins(&self, pieces: &Pieces, lean: f32) -> Vec<Basin> {
        let of_site = |&SiteInPiece { site, .. }: &SiteInPiece| {
            Basin::of_site(self.graph, site as usize, self.sparsity[site as usize], lean)
        };
        pieces
            .members
            .chunk_by(|a, b| a.piece == b.piece)
            .filter_map(|members| members.iter().map(of_site).reduce(Basin::with))
            .collect()
    }

    /// Returns the saddles in the order in which to try them: the lowest first.
    ///
    /// A link's height is the sparsity of its sparser end, or `gap(site, other, metres)` if that is greater.
    pub fn saddles(&self, pieces: &Pieces, gap: impl Fn(usize, usize, f32) -> f32) -> Vec<Saddle> {
        let mut saddles = Vec::new();
        let mut own = Vec::new();
        for members in pieces.members.chunk_by(|a, b| a.piece == b.piece) {
            for &SiteInPiece { piece, site } in members {
                let site = site as usize;
                for (other, metres) in self.links(site).filter(|&(other, _)| pieces.of_site[other] != piece) {
                    let height = self.sparsity[site].max(self.sparsity[other]).max(gap(site, other, metres));
                    own.push(Saddle { height, pieces: [piece, pieces.of_site[other]] });
                }
            }
            own.sort_unstable_by(|a, b| a.pieces[1].cmp(&b.pieces[1]).then(a.height.total_cmp(&b.height)));
            own.dedup_by_key(|saddle| saddle.pieces);
            saddles.append(&mut own);
        }
        saddles.par_sort_unstable_by(|a, b| a.height.total_cmp(&b.height).then(a.pieces.cmp(&b.pieces)));
        saddles
    }
}
