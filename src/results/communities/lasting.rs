//! Makes communities last: each run decides afresh, and a change takes effect once it has persisted.
//!
//! In a city, hundreds of borders are so doubtful that a few new deliveries tip them either way. So where the fresh
//! result has a member elsewhere, that is only a *proposal*, and the member moves when the same proposal has stood for
//! long enough. That time is counted in *turnover*, the share of the members that are new, since the same data
//! twice is no new evidence.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

/// The turnover for which a change of `USUAL_SIZE` members must stand. In a window of 30 days that is six nights.
const WAIT: f32 = 0.2;
const USUAL_SIZE: f32 = 50.0;
/// The wait grows with this power of a change's size, since a large one upsets more. It doubles at 5,000 members.
const GROWTH: f32 = 0.15;
/// No run counts for more turnover than this, so that one night's data does not decide everything.
const MOST_A_RUN: f32 = 0.25;
/// Data can change while its members stay, so this many days count as a whole turnover if there is less.
const DAYS_A_TURNOVER: f32 = 60.0;

/// One member, or several that always go together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Member {
    pub weight: u32,
    /// The number of its stored community.
    pub held: Option<i64>,
    pub proposal: Option<Proposal>,
    /// Its community in tonight's fresh result, in a numbering of that result's own.
    pub fresh: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Nowhere,
    Stored(i64),
    /// In a fresh community that is no stored one.
    New(u32),
}

/// Where the last runs' fresh results have had a member, if that is not its stored place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proposal {
    /// A new community's number means nothing to a later run, so it is 0 here.
    pub place: Place,
    /// The turnover since the first of those runs.
    pub stood: f32,
}

#[derive(Clone, Copy)]
pub struct Patience {
    /// The share of the members that are new since the last run.
    pub turnover: f32,
    pub days: f32,
    /// The `inertia` setting, which scales the wait.
    pub inertia: f32,
    /// The fewest members that a community may have.
    pub least: u64,
}

/// What the members of one fresh community hold.
struct Overlap {
    /// The stored community that it stands for, if any.
    name: Place,
    /// The stored community that most of its members hold. This is `None` if most hold none.
    home: Option<i64>,
}

/// Returns each member's place, and its proposal. `near` lists the members that are nearest to one, where that is known.
pub fn settle<I: Iterator<Item = usize>>(
    members: &[Member],
    patience: Patience,
    near: impl Fn(usize) -> I,
) -> Vec<(Place, Option<Proposal>)> {
    let overlaps = overlaps(members);
    let proposed: Vec<_> = members
        .iter()
        .map(|member| member.fresh.map_or(Place::Nowhere, |fresh| overlaps[&fresh].name))
        .collect();
    // What takes nobody's place need not wait. A newcomer joins the members around it, and shares their proposal.
    let start = |(at, member): (usize, &Member)| {
        let standing = |one: &Member| Some((Place::Stored(one.held?), one.proposal));
        standing(member).unwrap_or_else(|| match member.fresh.and_then(|fresh| overlaps[&fresh].home) {
            Some(home) => near(at)
                .filter(|&other| members[other].fresh == member.fresh)
                .find_map(|other| standing(&members[other]))
                .unwrap_or((Place::Stored(home), None)),
            None => (proposed[at], None),
        })
    };
    let mut settled: Vec<_> = members.iter().enumerate().map(start).collect();

    let step = patience.turnover.max(patience.days / DAYS_A_TURNOVER).clamp(0.0, MOST_A_RUN);
    let mut changes: HashMap<(Place, Place), Vec<usize>> = HashMap::new();
    for (at, (from, proposal)) in settled.iter_mut().enumerate() {
        let to = proposed[at];
        let place = if let Place::New(_) = to { Place::New(0) } else { to };
        let stood = proposal.filter(|last| last.place == place).map_or(0.0, |last| last.stood + step);
        *proposal = (*from != to).then_some(Proposal { place, stood });
        if *from != to {
            changes.entry((*from, to)).or_default().push(at);
        }
    }
    let weight = |some: &[usize]| some.iter().map(|&at| u64::from(members[at].weight)).sum::<u64>();
    for ((_, to), all) in changes {
        let wait = patience.inertia * WAIT * (weight(&all) as f32 / USUAL_SIZE).powf(GROWTH);
        let is_ready = |at: &usize| settled[*at].1.is_some_and(|proposal| proposal.stood >= wait);
        let ready: Vec<_> = all.iter().copied().filter(is_ready).collect();
        // A few members may cross a border, but it takes most of them to found a community.
        if !matches!(to, Place::New(_)) || 2 * weight(&ready) >= weight(&all) {
            for at in ready {
                settled[at] = (to, None);
            }
        }
    }

    let mut sizes: HashMap<Place, u64> = HashMap::new();
    for ((place, _), member) in settled.iter().zip(members) {
        *sizes.entry(*place).or_default() += u64::from(member.weight);
    }
    // A community that has become too small gives way to the fresh result.
    for (own, proposed) in settled.iter_mut().zip(proposed) {
        if sizes[&own.0] < patience.least {
            *own = (proposed, None);
        }
    }
    settled
}

/// Names each fresh community by a stored one. The largest overlaps are matched first, one to one.
fn overlaps(members: &[Member]) -> HashMap<u32, Overlap> {
    let mut shared: HashMap<(u32, Option<i64>), u64> = HashMap::new();
    // For each fresh community, how far its members with a stored one outweigh the others.
    let mut surplus: HashMap<u32, i64> = HashMap::new();
    for member in members {
        if let Some(fresh) = member.fresh {
            *shared.entry((fresh, member.held)).or_default() += u64::from(member.weight);
            *surplus.entry(fresh).or_default() +=
                i64::from(member.weight) * if member.held.is_some() { 1 } else { -1 };
        }
    }
    let (mut overlaps, mut taken) = (HashMap::new(), HashSet::new());
    for ((fresh, held), _) in
        shared.into_iter().sorted_unstable_by_key(|&(pair, weight)| (Reverse(weight), pair))
    {
        let overlap = overlaps.entry(fresh).or_insert(Overlap { name: Place::New(fresh), home: None });
        let Some(held) = held else { continue };
        if surplus[&fresh] >= 0 {
            overlap.home.get_or_insert(held);
        }
        if overlap.name == Place::New(fresh) && taken.insert(held) {
            overlap.name = Place::Stored(held);
        }
    }
    overlaps
}

/// Labels each member by the first one that has the same place.
pub fn labels(settled: &[(Place, Option<Proposal>)]) -> Vec<Option<u32>> {
    let mut firsts = HashMap::new();
    let label = |((place, _), at): (&(Place, _), u32)| {
        (*place != Place::Nowhere).then(|| *firsts.entry(*place).or_insert(at))
    };
    settled.iter().zip(0..).map(label).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NIGHTLY: Patience = Patience { turnover: 1.0 / 30.0, days: 1.0, inertia: 1.0, least: 1 };

    /// Runs one night with these fresh communities, and stores its result in `members`.
    fn night(
        members: &mut [Member],
        fresh: impl Fn(usize) -> Option<u32>,
        patience: Patience,
    ) -> Vec<Option<u32>> {
        members.iter_mut().enumerate().for_each(|(at, member)| member.fresh = fresh(at));
        let next = members.iter().filter_map(|member| member.held).max().unwrap_or(0) + 1;
        let settled = settle(members, patience, |_| std::iter::empty());
        for (member, &(place, proposal)) in members.iter_mut().zip(&settled) {
            member.proposal = proposal;
            member.held = match place {
                Place::Nowhere => None,
                Place::Stored(number) => Some(number),
                Place::New(fresh) => Some(next + i64::from(fresh)),
            };
        }
        labels(&settled)
    }

    fn one_community(size: usize) -> Vec<Member> {
        vec![Member { weight: 1, held: Some(1), ..Member::default() }; size]
    }

    #[test]
    fn a_split_waits_for_a_fifth_of_a_turnover_and_a_large_one_for_longer() {
        let nights_to_split = |size: usize, patience| {
            let mut members = one_community(2 * size + 1);
            (1..100)
                .find(|_| night(&mut members, |at| Some(u32::from(at < size)), patience)[2 * size] != Some(0))
        };
        assert_eq!([40, 2_000].map(|size| nights_to_split(size, NIGHTLY)), [Some(7), Some(12)]);
        assert_eq!(nights_to_split(40, Patience { turnover: 1.0, ..NIGHTLY }), Some(2));
        assert_eq!(nights_to_split(40, Patience { turnover: 0.0, days: 0.0, ..NIGHTLY }), None);
    }

    #[test]
    fn a_change_that_comes_and_goes_never_takes_effect_but_a_pocket_does_at_once() {
        let mut members = one_community(100);
        for number in 0..40 {
            let fresh = |at| Some(u32::from(at < 40 && number % 4 > 0));
            assert!(night(&mut members, fresh, NIGHTLY).iter().all_equal());
        }
        members.extend([Member { weight: 1, ..Member::default() }; 10]);
        assert_eq!(night(&mut members, |at| Some(u32::from(at >= 100)), NIGHTLY)[100..], [Some(100); 10]);
    }

    fn any_members() -> impl Strategy<Value = Vec<Member>> {
        let member = (1..4u32, prop::option::of(1..5i64), prop::option::of(0..4u32));
        prop::collection::vec(
            member.prop_map(|(weight, held, fresh)| Member { weight, held, fresh, proposal: None }),
            0..40,
        )
    }

    fn as_labels(fresh: &[Option<u32>]) -> Vec<Option<u32>> {
        fresh
            .iter()
            .map(|own| own.and(fresh.iter().position(|other| other == own)).map(|at| at as u32))
            .collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_result_that_persists_is_reached_from_any_start(mut members in any_members()) {
            let fresh: Vec<_> = members.iter().map(|member| member.fresh).collect();
            let last = (0..30).map(|_| night(&mut members, |at| fresh[at], NIGHTLY)).last();
            prop_assert_eq!(last, Some(as_labels(&fresh)));
        }

        #[test]
        fn one_night_moves_no_member_that_has_a_community(members in any_members(), turnover in 0.0..=1.0f32) {
            let settled = settle(&members, Patience { turnover, ..NIGHTLY }, |_| std::iter::empty());
            for (member, (place, _)) in members.iter().zip(settled) {
                prop_assert_eq!(member.held.map_or(place, Place::Stored), place);
                prop_assert!(place != Place::Nowhere || member.fresh.is_none());
            }
        }

        #[test]
        fn without_inertia_the_result_is_the_fresh_one(mut members in any_members()) {
            let fresh: Vec<_> = members.iter().map(|member| member.fresh).collect();
            prop_assert_eq!(night(&mut members, |at| fresh[at], Patience { inertia: 0.0, ..NIGHTLY }), as_labels(&fresh));
        }
    }
}
