//! Tells the stored values that a job has written from those of others, which it must not change.
//!
//! A job owns what it wrote, and not a name. The history says what that is. Nearly every value is found in the region's
//! newest entry; the others are [`Doubt`]s, for which the histories of all regions are recalled.

use std::collections::HashSet;
use std::fmt;

use itertools::Itertools;
use rayon::slice::ParallelSliceMut;

use crate::cypher::{Parameters, Value};
use crate::history::{Head, Recall, Sheet};
use crate::results::packed::{self, NULL};
use crate::results::{ChangeSet, Delta, Item, Kind, NO_NODE, Standing, ids};
use crate::text;

/// What is on record of a job's earlier writes, besides the other regions' histories.
pub struct Record<'a> {
    pub head: &'a Head,
    /// What the region's last run has claimed, such as `Customer.rank`.
    pub claims: &'a [String],
    /// What regions claim whose result is still in format 1, which kept no history.
    pub claims_without_history: Vec<&'a String>,
    /// The regions that have given ids to groups.
    pub regions: Vec<String>,
    pub is_restore: bool,
    /// Whether this region removes the values of nodes that lie in no region and that no region's history ends with.
    pub clears_orphans: bool,
}

/// The items of one node, group or pair whose stored value is not the one that the history ends with.
pub struct Doubt<'a> {
    /// Indexes into a delta's items. Only a pair with several relationships has more than one.
    places: Vec<usize>,
    /// The value that the region's history ends with.
    last: Option<&'a [u8]>,
}

/// The values of others that are in the way of one result.
pub struct Foreign {
    /// The result's title.
    result: String,
    count: u64,
    /// The key and the stored value of the first.
    example: (Value, Value),
}

impl fmt::Display for Foreign {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { result, count, example: (key, value) } = self;
        let value = match value {
            Value::Null => "the node".into(),
            Value::List(items) if items.len() == 1 => text::shown(&items[0].to_string()),
            value => text::shown(&value.to_string()),
        };
        let values = text::plural(*count, "value");
        write!(
            out,
            "{values} of `{result}` that this job has not written, such as {value} with the key {key}"
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ruling {
    Own,
    /// The value is another's, and the job can do without touching it.
    Leave,
    /// The job would overwrite or remove another's value.
    Foreign,
}

/// One delta's stored values on trial.
struct Hearing<'a> {
    record: &'a Record<'a>,
    recall: &'a Recall,
    sheet_name: String,
}

impl<'a> Record<'a> {
    /// Lists the doubts about each delta of a change set.
    pub fn doubts(&self, set: &ChangeSet) -> Vec<Vec<Doubt<'a>>> {
        let prefixes: HashSet<_> = self.regions.iter().map(|region| ids::prefix(region)).collect();
        let groups = set.deltas.iter().filter(|delta| delta.shape.is_groups());
        let names: HashSet<_> = groups
            .flat_map(|delta| {
                delta.items.iter().filter(|item| item.before.is_some()).map(|item| delta.bytes(item.name))
            })
            .collect();
        let is_given_id = |id: &[u8]| {
            let text = packed::unpack(id).plain();
            let prefix = text.trim_end_matches(|letter: char| letter.is_ascii_digit());
            names.contains(id) || prefixes.contains(prefix) && ids::number(&text, prefix).is_some()
        };
        let doubts_about = |delta: &Delta| {
            let mut doubts = differing(delta, self.head.sheet(&delta.shape));
            // A node that is new to the region may have been given one of the job's ids by anyone, as a copy has.
            if matches!(delta.shape.kind, Kind::Members { .. }) {
                let held = |doubt: &Doubt| delta.items[doubt.places[0]].before.map(|id| delta.bytes(id));
                doubts.retain(|doubt| doubt.last.is_some() || !held(doubt).is_some_and(is_given_id));
            }
            doubts
        };
        set.deltas.iter().map(doubts_about).collect()
    }

    /// Takes out of a change set whatever is another's and can stay. Returns what is another's and is in the way.
    pub fn settle(&self, set: &mut ChangeSet, doubts: Vec<Vec<Doubt>>, recall: &Recall) -> Vec<Foreign> {
        let mut all = Vec::new();
        for (delta, doubts) in set.deltas.iter_mut().zip(doubts) {
            let hearing = Hearing { record: self, recall, sheet_name: delta.shape.sheet_name() };
            let (mut left, mut foreign) = (HashSet::new(), None);
            for doubt in &doubts {
                let Item { name, before, .. } = delta.items[doubt.places[0]];
                let (place, ruling) = hearing.rule(delta, doubt);
                // A restore goes on where a run refuses, but it removes nothing of another's.
                let stays = ruling == Ruling::Foreign && self.is_restore && can_stay(delta, place);
                let is_kept = |other: &usize| *other == place && ruling != Ruling::Leave && !stays;
                left.extend(doubt.places.iter().copied().filter(|other| !is_kept(other)));
                if ruling == Ruling::Foreign {
                    let first = || Foreign {
                        result: delta.shape.title(),
                        count: 0,
                        example: (delta.value(name), delta.value(before)),
                    };
                    foreign.get_or_insert_with(first).count += 1;
                }
            }
            if !left.is_empty() {
                let kept = delta.items.iter().enumerate().filter(|(place, _)| !left.contains(place));
                delta.items = kept.map(|(_, item)| *item).collect();
            }
            all.extend(foreign);
        }
        all
    }
}

/// Whether an item is only to be removed, and is no id or node of a group, which must go together.
fn can_stay(delta: &Delta, place: usize) -> bool {
    let is_of_groups = matches!(delta.shape.kind, Kind::Members { .. } | Kind::Groups { .. });
    !is_of_groups && !delta.is_result(delta.items[place].after)
}

/// Finds the items that are to change, and whose stored value is not the sheet's.
fn differing<'a>(delta: &Delta, sheet: &'a Sheet) -> Vec<Doubt<'a>> {
    let are_pairs = matches!(delta.shape.kind, Kind::Relationships { .. });
    let is_concerned = |item: &Item| match delta.shape.kind {
        // Even a relationship that stays as it is would be the job's to delete from then on.
        Kind::Relationships { .. } => item.before.is_some(),
        Kind::Groups { .. } if item.before.is_none() => item.node != NO_NODE,
        _ => delta.is_result(item.before) && delta.differs(item),
    };
    let identity = |&place: &usize| {
        let item = &delta.items[place];
        (delta.bytes(item.name), item.node, item.other)
    };
    let mut places: Vec<_> = delta.items.iter().positions(is_concerned).collect();
    places.par_sort_unstable_by_key(identity);

    let mut rows = sheet.rows().peekable();
    let mut doubts = Vec::new();
    for same in places.chunk_by(|one, other| are_pairs && identity(one) == identity(other)) {
        let Item { name, before, .. } = delta.items[same[0]];
        let name = delta.bytes(name);
        while rows.next_if(|row| row.0 < name).is_some() {}
        let last = rows.peek().filter(|row| row.0 == name).and_then(|row| row.1);
        if same.len() > 1 || last.is_none() || last != before.map(|before| delta.bytes(before)) {
            doubts.push(Doubt { places: same.to_vec(), last });
        }
    }
    doubts
}

impl Hearing<'_> {
    /// Returns the one of a doubt's items that stands for the result, and whose its stored value is.
    fn rule(&self, delta: &mut Delta, doubt: &Doubt) -> (usize, Ruling) {
        let first = delta.items[doubt.places[0]];
        let name = delta.bytes(first.name);
        let known = self.recall.values(&self.sheet_name, name).into_iter().chain(doubt.last);
        let written: Vec<_> = known.map(|value| delta.shape.fields(packed::unpack(value))).collect();
        let trusted = self.trusted_claims(delta, doubt);
        // The job has not considered such a node, so it only tidies up what it has left there.
        let is_unplaced = first.standing == Standing::Dropped
            && !matches!(delta.shape.kind, Kind::Members { .. })
            && !self.record.is_restore;
        let is_for_another_region = is_unplaced
            && doubt.last.is_none()
            && (!self.record.clears_orphans || self.recall.is_current(&self.sheet_name, name));

        let (place, ruling) = match delta.shape.kind {
            Kind::Relationships { .. } => rule_on_pair(delta, &doubt.places, &written, !trusted.is_empty()),
            _ if is_own(delta, &first, &written, &trusted) => (doubt.places[0], Ruling::Own),
            _ => (doubt.places[0], Ruling::Foreign),
        };
        let is_left = is_for_another_region || is_unplaced && ruling == Ruling::Foreign;
        (place, if is_left { Ruling::Leave } else { ruling })
    }

    /// The claims under which a value counts as the job's, because the history cannot know of it.
    fn trusted_claims(&self, delta: &Delta, doubt: &Doubt) -> Vec<String> {
        let Record { head, claims, claims_without_history, .. } = self.record;
        let lacks_keys = head.entry.as_ref().is_some_and(|entry| entry.about.unnamed > 0)
            || delta.bytes(delta.items[doubt.places[0]].name) == NULL;
        let is_unlisted = !head.sheets.contains_key(&self.sheet_name) || lacks_keys;
        let is_trusted =
            |claim: &String| claims_without_history.contains(&claim) || is_unlisted && claims.contains(claim);
        delta.shape.claims().into_iter().filter(|claim| doubt.last.is_none() && is_trusted(claim)).collect()
    }
}

/// Whether the job has written each stored field that an item changes.
fn is_own(delta: &Delta, item: &Item, written: &[Parameters], trusted: &[String]) -> bool {
    let shape = &delta.shape;
    // What a group's node says of its members is the job's to keep right, if the job has made that node.
    if shape.is_groups() {
        return !written.is_empty() || !trusted.is_empty();
    }
    let is_trusted = |field: &String| match shape.kind {
        Kind::Properties(_) => trusted.contains(&format!("{}.{field}", shape.nodes.label)),
        _ => !trusted.is_empty(),
    };
    let after = shape.fields(delta.value(item.after));
    shape.fields(delta.value(item.before)).iter().all(|(field, stored)| {
        *stored == Value::Null
            || is_trusted(field)
            || written.iter().chain([&after]).any(|known| holds(known, field, stored))
    })
}

fn holds(fields: &Parameters, name: &str, value: &Value) -> bool {
    fields.get(name).is_some_and(|held| packed::pack(held) == packed::pack(value))
}

/// Chooses the job's own among the relationships of one pair, and gives it the wanted value. Its value before keeps only
/// the properties that are the job's to change.
fn rule_on_pair(
    delta: &mut Delta,
    places: &[usize],
    written: &[Parameters],
    is_trusted: bool,
) -> (usize, Ruling) {
    let stored_at = |place: usize| delta.value(delta.items[place].before).into_entries();
    let after = places.iter().find_map(|&place| delta.items[place].after);
    // The job's relationship has all that the job wrote. Others may have added more.
    let candidates = places.iter().cartesian_product(written).filter_map(|(&place, written)| {
        let stored = stored_at(place);
        let has_all = written.iter().all(|(name, value)| holds(&stored, name, value));
        has_all.then(|| (stored.len() - written.len(), place, written.clone()))
    });
    let own = candidates
        .min_by_key(|&(added, place, _)| (added, place))
        .map(|(_, place, written)| (place, written))
        .or_else(|| is_trusted.then(|| (places[0], stored_at(places[0]))));
    let is_found = own.is_some();
    if !is_found && after.is_none() {
        return (places[0], Ruling::Leave);
    }

    let (place, written) = own.unwrap_or((places[0], Parameters::new()));
    let (stored, wanted) = (stored_at(place), delta.value(after).into_entries());
    let is_lost = |name: &String, value: &Value| {
        !written.contains_key(name)
            && (after.is_none() || wanted.contains_key(name) && !holds(&wanted, name, value))
    };
    let is_own = is_found && !stored.iter().any(|(name, value)| is_lost(name, value));
    let has_a_copy = places.iter().any(|&other| other != place && stored_at(other) == stored);
    let mut before = stored;
    before.retain(|name, _| written.contains_key(name) || wanted.contains_key(name));
    let before = Some(delta.pack(&Value::Map(before)));
    let item = &mut delta.items[place];
    (item.before, item.after, item.is_forced) = (before, after, item.is_forced || has_a_copy);
    (place, if is_own { Ruling::Own } else { Ruling::Foreign })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::results::{Nodes, Shape};

    /// Settles one result whose node with the key N has the Nth of the values: written, stored and computed.
    fn settled(values: &[[Option<i64>; 3]], claims: &[String], is_recorded: bool) -> u64 {
        let shape = Shape::new(Nodes::new("N", "id"), Kind::Properties(vec!["score".into()]));
        let delta = |before: usize, after: usize| {
            let mut delta = Delta::new(shape.clone());
            for (key, values) in (0..).zip(values) {
                let [before, after] =
                    [before, after].map(|at| values[at].map(|value| delta.pack(&Value::from_iter([value]))));
                let item = Item { before, after, ..Item::new(key, delta.pack(&key.into())) };
                delta.items.push(item);
            }
            delta
        };
        let mut head = Head::default();
        head.sheets.extend(is_recorded.then(|| (shape.sheet_name(), Sheet::of(&delta(0, 0)).0)));
        let record = Record {
            head: &head,
            claims,
            claims_without_history: Vec::new(),
            regions: Vec::new(),
            is_restore: false,
            clears_orphans: false,
        };
        let mut set = ChangeSet::of(vec![delta(1, 2)]);
        let doubts = record.doubts(&set);
        record.settle(&mut set, doubts, &Recall::default()).iter().map(|foreign| foreign.count).sum()
    }

    #[test]
    fn a_claim_stands_in_for_the_history_only_where_there_is_none() {
        let (values, claims) = ([[None, Some(1), Some(2)]], ["N.score".to_owned()]);
        assert_eq!(settled(&values, &claims, false), 0);
        assert_eq!(settled(&values, &claims, true), 1);
        assert_eq!(settled(&values, &["N.rank".to_owned()], false), 1);
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_value_is_in_the_way_if_it_would_change_and_the_job_did_not_write_it(
            values in prop::collection::vec(prop::array::uniform3(prop::option::of(0..3i64)), 0..300),
        ) {
            let is_in_the_way = |[written, stored, computed]: &&[Option<i64>; 3]| {
                stored.is_some() && stored != written && stored != computed
            };
            prop_assert_eq!(settled(&values, &[], true), values.iter().filter(is_in_the_way).count() as u64);
        }
    }
}
