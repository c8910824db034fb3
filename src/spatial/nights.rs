//! A tenant's clusters or zones on each of the last nights, from the history, for a map to step through.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::described;
use crate::cypher::Value;
use crate::error::Result;
use crate::history::{Entry, Log, Origin, Sheet, Sheets};
use crate::results::picture::{EarlierGroup, Night, Picture, Standing};
use crate::results::{Output, Shape, packed};
use crate::run::Session;
use crate::run::past::History;

const MOST_NIGHTS: usize = 14;

/// One of a region's entries.
struct Visit<'a> {
    region: &'a str,
    /// Its place in the region's log.
    place: usize,
    entry: &'a Entry,
}

/// Reads the last nights of the `regions`, newest first. `is_later` tells the entries that are to be left out.
pub async fn read(
    session: &Session,
    regions: &[(String, Output)],
    is_later: impl Fn(&str, &Entry) -> bool,
) -> Result<Vec<Night>> {
    let history = History::read(session).await?;
    let logs = regions.iter().filter_map(|(region, _)| history.logs.get_key_value(region));
    let visits = logs.flat_map(|(region, log)| {
        log.entries.iter().enumerate().map(move |(place, entry)| Visit { region, place, entry })
    });
    let visits = by_night(
        visits.filter(|visit| visit.entry.number > 0 && !is_later(visit.region, visit.entry)).collect(),
    );

    let mut nights: Vec<_> = visits.iter().map(|visits| night_of(visits)).collect();
    let mut first_member = 0;
    for (region, Output { picture, .. }) in regions {
        if let Some(log) = history.logs.get(region) {
            // On a night without a run of its own, a region stood as its last one had left it.
            let own = |night: usize| {
                visits[night..].iter().flatten().find(|visit| visit.region == region).map(|visit| visit.place)
            };
            let has_run = |night: usize| visits[night].iter().any(|visit| visit.region == region);
            let places: Vec<_> =
                (0..visits.len().min(MOST_NIGHTS)).map(|night| (own(night), has_run(night))).collect();
            let has_expired = log.entries.last().is_some_and(|oldest| oldest.about.origin != Origin::Nothing);
            nights.truncate(places.iter().take_while(|(place, _)| place.is_some() || !has_expired).count());
            let filling = Filling::new(session, region, picture, first_member);
            filling.fill(log, &places, &mut nights).await?;
        }
        first_member += picture.members.as_ref().map_or(0, Vec::len);
    }
    Ok(nights)
}

/// Sorts entries into nights, newest first. Runs that follow one another share a night unless they share a region, so a
/// scheduler's run for each region makes one.
fn by_night(mut visits: Vec<Visit>) -> Vec<Vec<Visit>> {
    let ends = visits
        .iter()
        .map(|visit| (visit.entry.about.run_id.clone(), visit.entry.recorded_at))
        .into_grouping_map()
        .max();
    visits.sort_by_cached_key(|visit| {
        Reverse((ends[&visit.entry.about.run_id], visit.entry.about.run_id.clone()))
    });
    let mut nights: Vec<Vec<Visit>> = Vec::new();
    let mut taken = BTreeSet::new();
    for (_, run) in &visits.into_iter().chunk_by(|visit| visit.entry.about.run_id.clone()) {
        let run: Vec<_> = run.collect();
        if nights.is_empty() || run.iter().any(|visit| taken.contains(visit.region)) {
            nights.push(Vec::new());
            taken.clear();
        }
        taken.extend(run.iter().map(|visit| visit.region));
        let last = nights.len() - 1;
        nights[last].extend(run);
    }
    nights
}

fn night_of(visits: &[Visit]) -> Night {
    let abouts = || visits.iter().map(|visit| &visit.entry.about);
    Night {
        as_of: visits[0].entry.about.as_of,
        run_ids: abouts().map(|about| about.run_id.clone()).dedup().collect(),
        is_a_restore: abouts().any(|about| about.restores.is_some()),
        ..Night::default()
    }
}

/// Adds one region to the nights.
struct Filling<'a> {
    region: &'a str,
    of_groups: Shape,
    of_members: Shape,
    /// The packed key and the place of each of the members that are drawn, in the order of a sheet.
    keys: Vec<(Vec<u8>, usize)>,
    /// The packed id that each of them had on the night that was added last.
    ids: Vec<Option<Vec<u8>>>,
}

impl<'a> Filling<'a> {
    fn new(session: &Session, region: &'a str, picture: &Picture, first_member: usize) -> Self {
        let (mut of_groups, mut of_members): (Vec<_>, Vec<_>) =
            session.shapes().into_iter().partition(Shape::is_groups);
        let members = picture.members.as_deref().unwrap_or_default();
        let keys: Vec<_> =
            members.iter().map(|member| packed::pack(&member.key)).zip(first_member..).sorted().collect();
        let id = |place: usize| {
            Value::from(
                members[place - first_member].cluster.map(|group| &picture.clusters[group as usize].id),
            )
        };
        let ids = keys.iter().map(|(_, place)| Some(packed::pack(&id(*place)))).collect();
        Self { region, of_groups: of_groups.remove(0), of_members: of_members.remove(0), keys, ids }
    }

    /// For each night, `places` has the region's entry if it had one, and whether that is of the night itself.
    async fn fill(mut self, log: &Log, places: &[(Option<usize>, bool)], nights: &mut [Night]) -> Result<()> {
        let mut pending = places.iter().zip(nights).peekable();
        let mut outcome = Ok(());
        let mut add = |at: Option<usize>, before: Option<&Sheets>, sheets: &Sheets| {
            while let Some(((_, has_run), night)) = pending.next_if(|((place, _), _)| *place == at) {
                let added = self.add(night, if *has_run { before } else { Some(sheets) }, sheets);
                outcome = outcome.clone().and(added);
            }
        };
        let count = places
            .iter()
            .filter_map(|(place, _)| *place)
            .max()
            .map_or(0, |last| last + 2)
            .min(log.entries.len());
        let mut place = 0;
        let oldest = log.rewind(count, |_, before, after| {
            add(Some(place), Some(before), after);
            place += 1;
        });
        let oldest = oldest.await?;
        add(Some(place), None, &oldest);
        add(None, None, &Sheets::new());
        outcome
    }

    fn add(&mut self, night: &mut Night, before: Option<&Sheets>, sheets: &Sheets) -> Result<()> {
        fn sheet<'s>(sheets: &'s Sheets, shape: &Shape) -> &'s Sheet {
            sheets.get(&shape.sheet_name()).unwrap_or(Sheet::EMPTY)
        }
        let members = sheet(sheets, &self.of_members);
        let mut turnovers: HashMap<&[u8], [u64; 2]> = HashMap::new();
        for row in before.into_iter().flat_map(|before| sheet(before, &self.of_members).differences(members))
        {
            for (side, id) in [row.after, row.before].into_iter().enumerate() {
                turnovers.entry(id.unwrap_or(packed::NULL)).or_default()[side] += 1;
            }
        }
        let is_zone = self.of_groups.properties().contains(&"geometry".into());
        for (id, properties) in sheet(sheets, &self.of_groups).results() {
            let properties = packed::unpack(properties).into_entries();
            let (first_seen, turnover) = (
                properties.get("first_seen").cloned(),
                before.map(|_| turnovers.get(id).copied().unwrap_or_default()),
            );
            let cluster =
                described::group(packed::unpack(id).plain(), self.region.into(), properties, is_zone)?;
            night.groups.extend(cluster.map(|cluster| EarlierGroup { cluster, turnover, first_seen }));
        }

        let mut rows = members.rows().peekable();
        for ((key, place), later) in self.keys.iter().zip(&mut self.ids) {
            while rows.next_if(|(name, _)| *name < &key[..]).is_some() {}
            let id = rows.peek().filter(|(name, _)| name == key).and_then(|(_, id)| *id);
            if id != later.as_deref() {
                *later = id.map(Vec::from);
                let standing = match id.map(packed::unpack) {
                    None => Standing::NotSelected,
                    Some(Value::Null) => Standing::Unassigned,
                    Some(id) => Standing::In(id.plain()),
                };
                night.members.push((*place, standing));
            }
        }
        Ok(())
    }
}
