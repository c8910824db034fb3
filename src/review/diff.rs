//! What an edit changes, and for whom.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use serde::Serialize;
use similar::TextDiff;

use super::cases::{Case, Cases, OF_THE_PLACE};
use super::overview::Overview;
use crate::cypher;
use crate::error::Result;
use crate::project::Project;
use crate::run::step::Step;

/// Changes that the same tenants and regions get.
#[derive(Serialize)]
pub struct Group {
    pub job: String,
    /// For people.
    pub whom: String,
    pub affected: Vec<Affected>,
    pub changes: Vec<Change>,
}

/// Null stands for any that has no settings of its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Affected {
    tenant: Option<String>,
    region: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Change {
    Added,
    Removed,
    /// `name` is a `$parameter`, or a fact such as `geometry`.
    Value {
        name: String,
        before: Option<String>,
        after: Option<String>,
    },
    Cypher {
        step: String,
        diff: String,
    },
}

/// All that differs between two versions of a project.
pub struct Difference {
    pub groups: Vec<Group>,
    /// The lines of a unified diff of the sources, the graph and the targets.
    pub of_the_build: Vec<String>,
    pub overview: Overview,
}

/// `past` is the project at `reference`, unless that cannot be opened.
pub fn between(past: &Result<Arc<Project>>, project: &Project, reference: &str) -> Result<Difference> {
    let (now, overview) = (Cases::all(project).complete()?, Overview::of(project)?);
    // The change under review may be the very one that mends the project.
    let mut then = match past {
        Ok(past) => Cases::all(past),
        Err(error) => Cases { errors: vec![error.clone()], ..Cases::default() },
    };
    let before =
        past.iter().flat_map(|past| Overview::of(past).map_err(|error| then.errors.push(error))).next();
    for error in then.errors {
        tracing::warn!("at {reference}, {}; what it spoiled is shown as new", error.message);
    }
    let jobs = BTreeSet::from_iter(then.rendered.iter().chain(&now).map(|case| case.job.name()));
    let groups =
        jobs.into_iter().flat_map(|job| groups(job, &by_place(&then.rendered, job), &by_place(&now, job)));
    let before = before.unwrap_or_default().lines;
    let only_in = |sign: char, one: &[String], other: &[String]| {
        let other = BTreeSet::from_iter(other);
        Vec::from_iter(one.iter().filter(|line| !other.contains(line)).map(|line| format!("{sign} {line}")))
    };
    let of_the_build =
        [only_in('-', &before, &overview.lines), only_in('+', &overview.lines, &before)].concat();
    Ok(Difference { groups: groups.collect(), of_the_build, overview })
}

impl Group {
    /// Whether the tenant is among those that it concerns. `is_declared` says that it has settings of its own.
    pub fn concerns(&self, tenant: &str, is_declared: bool) -> bool {
        self.affected.iter().any(|place| place.tenant.as_ref().map_or(!is_declared, |name| name == tenant))
    }
}

type ByPlace<'a> = BTreeMap<Affected, &'a Case>;

fn by_place<'a>(cases: &'a [Case], job: &str) -> ByPlace<'a> {
    let of_job = cases.iter().filter(|case| case.job.name() == job);
    of_job.map(|case| (Affected { tenant: case.tenant.clone(), region: case.region.clone() }, case)).collect()
}

fn groups(job: &str, then: &ByPlace, now: &ByPlace) -> Vec<Group> {
    let all = BTreeSet::from_iter(then.keys().chain(now.keys()));
    let mut affected: BTreeMap<Change, Vec<Affected>> = BTreeMap::new();
    for &place in &all {
        for change in changes(place, then, now) {
            affected.entry(change).or_default().push(place.clone());
        }
    }
    let mut grouped: BTreeMap<Vec<Affected>, Vec<Change>> = BTreeMap::new();
    for (change, places) in affected {
        grouped.entry(places).or_default().push(change);
    }
    let group = |(affected, changes): (Vec<_>, _)| Group {
        job: job.into(),
        whom: whom(&affected, &all),
        affected,
        changes,
    };
    grouped.into_iter().map(group).collect()
}

fn changes(place: &Affected, then: &ByPlace, now: &ByPlace) -> Vec<Change> {
    // What a tenant or region without an entry gets.
    let fallback = |cases: &'_ ByPlace| {
        let alike = |other: &&Affected| other.tenant == place.tenant && other.region.is_none();
        cases.keys().find(alike).or(cases.keys().find(|other| other.tenant.is_none())).cloned()
    };
    let (presence, before, after) = match (then.get(place), now.get(place)) {
        (None, after) => (Some(Change::Added), fallback(then).map(|other| then[&other]), after.copied()),
        (_, None) => return vec![Change::Removed],
        (before, after) => (None, before.copied(), after.copied()),
    };
    let [mut old, mut new] = [before, after].map(|case| case.map(values).unwrap_or_default());
    for values in [&mut old, &mut new].into_iter().filter(|_| presence.is_some()) {
        let of_place = |name: &str| name == "tenant" || OF_THE_PLACE.contains(&name);
        values.retain(|name, _| {
            name == "database" || name.strip_prefix('$').is_some_and(|name| !of_place(name))
        });
    }
    let values = differing(old, new).map(|(name, before, after)| Change::Value { name, before, after });
    let [old, new] = [before, after].map(|case| case.map(texts).unwrap_or_default());
    let steps = differing(old, new).map(|(step, before, after)| {
        let [before, after] = [before, after].map(Option::unwrap_or_default);
        Change::Cypher { step, diff: TextDiff::from_lines(&before, &after).unified_diff().to_string() }
    });
    presence.into_iter().chain(values).chain(steps).collect()
}

type Named = BTreeMap<String, String>;

fn values(case: &Case) -> Named {
    let parameters = case.parameters().into_iter().map(|(name, value)| (format!("${name}"), value));
    let mut values =
        Named::from_iter(parameters.chain(case.facts().into_iter().map(|(name, fact)| (name.into(), fact))));
    let step = |step: &Step| {
        format!("{}{}", step.declaration.name, if step.declaration.writes { " (writes)" } else { "" })
    };
    values.insert("steps".into(), Vec::from_iter(case.steps.iter().map(step)).join(", "));
    values
}

fn texts(case: &Case) -> Named {
    let text = |step: &Step| format!("{}\n", step.query.statement.text());
    case.steps.iter().map(|step| (step.declaration.name.clone(), text(step))).collect()
}

fn differing(
    mut old: Named,
    mut new: Named,
) -> impl Iterator<Item = (String, Option<String>, Option<String>)> {
    let names = BTreeSet::from_iter(old.keys().chain(new.keys()).cloned());
    let sides = names.into_iter().map(move |name| (name.clone(), old.remove(&name), new.remove(&name)));
    sides.filter(|(_, before, after)| before != after)
}

fn whom(affected: &[Affected], all: &BTreeSet<&Affected>) -> String {
    if affected.len() == all.len() {
        return "every tenant".into();
    }
    let name = |name: &Option<String>, others: &str| name.as_deref().map_or(others.into(), cypher::string);
    let of_tenant = |places: &[Affected]| {
        let tenant = name(&places[0].tenant, "tenants without settings of their own");
        if places.len() == all.iter().filter(|other| other.tenant == places[0].tenant).count() {
            return tenant;
        }
        let regions = places.iter().map(|place| name(&place.region, "regions without settings of their own"));
        format!("{tenant} in {}", Vec::from_iter(regions).join(", "))
    };
    Vec::from_iter(affected.chunk_by(|a, b| a.tenant == b.tenant).map(of_tenant)).join("; ")
}

impl Change {
    /// As lines of a unified diff.
    pub fn lines(&self) -> Vec<String> {
        match self {
            Change::Added => vec!["+ new in the settings".into()],
            Change::Removed => vec!["- no longer in the settings".into()],
            Change::Value { name, before, after } => {
                let line = |(sign, value): (char, &Option<String>)| {
                    Some(format!("{sign} {name} = {}", value.as_ref()?))
                };
                [('-', before), ('+', after)].into_iter().filter_map(line).collect()
            }
            Change::Cypher { step, diff } => {
                let named = |line: &str| {
                    if line.starts_with("@@") { format!("{line} {step}.cypher") } else { line.into() }
                };
                diff.lines().map(named).collect()
            }
        }
    }
}
