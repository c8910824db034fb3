//! A region's sites, divided into clusters that have no ids yet.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::geo::{self, Position, Sites};
use crate::results::picture::Cluster;

/// The clusters that a run has found. A *group* is a cluster before it has an id. Groups are numbered from 0,
/// the largest first.
#[derive(Default)]
pub struct Groups {
    /// Each site's group, or `None` if it is unassigned.
    pub of_site: Vec<Option<u32>>,
    /// How many deliveries each group has.
    pub sizes: Vec<u64>,
}

/// What the sites of one label add up to.
#[derive(Clone, Copy)]
struct LabelTotal {
    deliveries: u64,
    /// The lowest site number, which orders groups of equal size.
    first_site: u32,
}

/// The distinct positions of one group, and how many deliveries each has.
#[derive(Clone, Default)]
struct GroupPositions {
    points: Vec<Position>,
    weights: Vec<u32>,
}

impl Groups {
    /// Makes a group of each label whose sites have at least `least` deliveries together. Every label must be
    /// less than the number of sites.
    pub fn new(labels: &[Option<u32>], weights: &[u32], least: u64) -> Self {
        let mut totals = vec![LabelTotal { deliveries: 0, first_site: u32::MAX }; labels.len()];
        for (site, (label, &weight)) in labels.iter().zip(weights).enumerate() {
            if let Some(label) = label {
                let total = &mut totals[*label as usize];
                total.deliveries += u64::from(weight);
                total.first_site = total.first_site.min(site as u32);
            }
        }
        let mut kept: Vec<usize> =
            (0..labels.len()).filter(|&label| totals[label].deliveries >= least.max(1)).collect();
        kept.sort_unstable_by_key(|&label| (Reverse(totals[label].deliveries), totals[label].first_site));
        let mut group_of_label = vec![None; labels.len()];
        for (group, &label) in kept.iter().enumerate() {
            group_of_label[label] = Some(group as u32);
        }
        Self {
            of_site: labels.iter().map(|label| group_of_label[(*label)? as usize]).collect(),
            sizes: kept.iter().map(|&label| totals[label].deliveries).collect(),
        }
    }

    /// Computes each group's centroid and outline. `id` and `region` are left empty.
    pub fn describe(&self, sites: &Sites) -> Vec<Cluster> {
        let mut members = vec![GroupPositions::default(); self.sizes.len()];
        for (site, group) in self.of_site.iter().enumerate() {
            if let Some(group) = group {
                let GroupPositions { points, weights } = &mut members[*group as usize];
                // Sites that differ only in their features follow one another.
                if points.last() == Some(&sites.positions[site])
                    && let Some(weight) = weights.last_mut()
                {
                    *weight += sites.weights[site];
                } else {
                    points.push(sites.positions[site]);
                    weights.push(sites.weights[site]);
                }
            }
        }
        let describe = |(GroupPositions { points, weights }, &size): (GroupPositions, &u64)| Cluster {
            size,
            centroid: geo::centroid(&points, &weights),
            outline: geo::outline(&points),
            points,
            ..Cluster::default()
        };
        members.into_par_iter().zip(&self.sizes).map(describe).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn groups_are_the_heavy_labels_by_size(
            sites in prop::collection::vec((prop::option::of(0u32..6), 1u32..4), 6..40),
            least in 1u64..8,
        ) {
            let (labels, weights): (Vec<_>, Vec<_>) = sites.iter().copied().unzip();
            let groups = Groups::new(&labels, &weights, least);
            prop_assert!(groups.sizes.is_sorted_by(|a, b| a >= b));
            for (site, label) in labels.iter().enumerate() {
                let weight: u64 = sites.iter().filter(|other| other.0 == *label).map(|other| u64::from(other.1)).sum();
                let expected = label.and(Some(weight)).filter(|&weight| weight >= least);
                prop_assert_eq!(groups.of_site[site].map(|group| groups.sizes[group as usize]), expected);
            }
        }
    }
}
