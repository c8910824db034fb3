//! The group that each point comes from: the one whose id it holds, or else the one that the history knows for its key.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::ground::{self, Ground};
use super::past::Past;
use super::selection::Selection;
use crate::error::Result;
use crate::geo::Sites;
use crate::results::ids;
use crate::run::Context;
use crate::store::CommunityStore;

/// Each point's *prior*. A point that lies outside its group's ground has been moved, and so has none.
#[derive(Default)]
pub struct Priors {
    /// The distinct ids.
    pub ids: Vec<String>,
    /// For each point, an index into `ids`.
    pub of_point: Vec<Option<u32>>,
    pub grounds: Vec<Ground>,
    /// How many points are new to the region, or have moved.
    pub new: usize,
}

impl Priors {
    /// A repeated run takes the ids as the points hold them.
    pub async fn read(
        context: &Context,
        selection: &Selection,
        (store, past): (&CommunityStore, &Past),
        is_a_repeat: bool,
    ) -> Result<Self> {
        let of_point = selection.points.iter().map(|point| point.held).collect();
        let mut priors = Self { ids: selection.ids.clone(), of_point, ..Self::default() };
        if is_a_repeat || !store.has_a_past() {
            return Ok(priors);
        }
        context.step("history");
        let without: Vec<_> = priors.of_point.iter().positions(Option::is_none).collect();
        let last_ids = context.last_ids(&context.shapes()[0], selection, &without).await?;
        let mut places: HashMap<_, _> = selection.ids.iter().cloned().zip(0u32..).collect();
        for (point, id) in without.into_iter().zip(last_ids) {
            priors.new += usize::from(id.is_none());
            priors.of_point[point] = id.flatten().map(|id| {
                *places.entry(id).or_insert_with_key(|id| {
                    priors.ids.push(id.clone());
                    priors.ids.len() as u32 - 1
                })
            });
        }

        context.step("sites");
        priors.grounds = Ground::of(&store.nodes);
        let prefix = ids::prefix(&context.target.region.name);
        let lapsed = ground::by_number(&[], past.lapsed(), &prefix);
        let stored: HashMap<_, _> = priors.grounds.iter().map(|ground| (&ground.id, ground.bounds)).collect();
        let of_id = |id: &String| stored.get(id).or_else(|| lapsed.get(&ids::number(id, &prefix)?)).copied();
        let bounds: Vec<_> = priors.ids.iter().map(of_id).collect();
        for (prior, point) in priors.of_point.iter_mut().zip(&selection.points) {
            let has_moved =
                |id: &mut u32| bounds[*id as usize].is_some_and(|bounds| !bounds.contains(point.position));
            priors.new += usize::from(prior.take_if(has_moved).is_some());
        }
        Ok(priors)
    }

    /// For each point, the number that `number` gives for its prior.
    pub fn of_points(
        &self,
        number: impl Fn(&str) -> Option<i64>,
    ) -> impl Iterator<Item = Option<i64>> + Clone {
        let numbers: Vec<_> = self.ids.iter().map(|id| number(id)).collect();
        self.of_point.iter().map(move |id| numbers[(*id)? as usize])
    }

    /// For each site, the number that most of its points have.
    pub fn of_sites(&self, sites: &Sites, number: impl Fn(&str) -> Option<i64>) -> Vec<Option<i64>> {
        let of_points = self.of_points(number);
        let numbered = || {
            sites.of_point.iter().zip(of_points.clone()).filter_map(|(&site, id)| Some((site as usize, id?)))
        };
        let mut held = vec![None; sites.positions.len()];
        let mut disputed: BTreeMap<usize, BTreeMap<i64, u32>> = BTreeMap::new();
        for (site, id) in numbered() {
            if *held[site].get_or_insert(id) != id {
                disputed.entry(site).or_default();
            }
        }
        for (site, id) in numbered() {
            if let Some(votes) = disputed.get_mut(&site) {
                *votes.entry(id).or_default() += 1;
            }
        }
        for (site, votes) in disputed {
            held[site] = votes.into_iter().max_by_key(|&(id, votes)| (votes, Reverse(id))).map(|(id, _)| id);
        }
        held
    }
}
