//! A region's sites, divided into clusters that have no ids yet.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::geo::{self, Position, Sites};
use crate::results::picture::Cluster;

#[derive(Default)]
pub struct Groups {
    /// Each site's group, or `None` if it is unassigned.
    pub of_site: Vec<Option<u32>>,
    /// The deliveries in each group, largest first.
    pub sizes: Vec<u64>,
}

impl Groups {
    /// Sites of one label, which is a site's number, form a group if they weigh at least `least`.
    pub fn new(labels: &[Option<u32>], weights: &[u32], least: u64) -> Self {
        let mut totals = vec![(0u64, u32::MAX); labels.len()];
        for (site, (label, &weight)) in labels.iter().zip(weights).enumerate() {
            if let Some(label) = label {
                let (total, first) = &mut totals[*label as usize];
                (*total, *first) = (*total + u64::from(weight), (site as u32).min(*first));
            }
        }
        let mut kept: Vec<usize> =
            (0..labels.len()).filter(|&label| totals[label].0 >= least.max(1)).collect();
        kept.sort_unstable_by_key(|&label| (Reverse(totals[label].0), totals[label].1));
        let mut group_of_label = vec![None; labels.len()];
        for (group, &label) in kept.iter().enumerate() {
            group_of_label[label] = Some(group as u32);
        }
        Self {
            of_site: labels.iter().map(|label| group_of_label[(*label)? as usize]).collect(),
            sizes: kept.iter().map(|&label| totals[label].0).collect(),
        }
    }

    /// Each group's place and outline; `id` and `region` are left empty.
    pub fn describe(&self, sites: &Sites) -> Vec<Cluster> {
        let mut members: Vec<(Vec<Position>, Vec<u32>)> = vec![Default::default(); self.sizes.len()];
        for (site, group) in self.of_site.iter().enumerate() {
            if let Some(group) = group {
                let (points, weights) = &mut members[*group as usize];
                // Sites that differ only in their features follow one another.
                match weights.last_mut().filter(|_| points.last() == Some(&sites.positions[site])) {
                    Some(weight) => *weight += sites.weights[site],
                    None => {
                        points.push(sites.positions[site]);
                        weights.push(sites.weights[site]);
                    }
                }
            }
        }
        let describe = |((points, weights), &size): ((Vec<Position>, Vec<u32>), &u64)| Cluster {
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
