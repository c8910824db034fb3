//! Compares two versions of a project: which Cypher and parameters differ, and for which tenants and regions.

use std::collections::{BTreeMap, BTreeSet};

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use similar::TextDiff;

use super::cases::{Case, Cases, OF_THE_PLACE};
use super::overview::Overview;
use crate::cypher;
use crate::error::Result;
use crate::project::Project;
use crate::run::step::Step;

/// The changes to one job that affect exactly the same tenants and regions.
#[derive(Serialize)]
pub struct ChangeGroup {
    pub job: String,
    /// The affected tenants and regions in words, such as `every tenant`.
    pub whom: String,
    pub affected: Vec<Affected>,
    pub changes: Vec<CaseChange>,
}

/// A tenant and region that a change affects. `None` stands for any tenant or region without settings of its
/// own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Affected {
    tenant: Option<String>,
    region: Option<String>,
}

/// One difference between the two versions of a case.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum CaseChange {
    /// The case exists only in the new version.
    Added,
    /// The case exists only in the old version.
    Removed,
    /// A value differs. `name` is a `$parameter`, or a fact such as `geometry`.
    Value { name: String, before: Option<String>, after: Option<String> },
    /// The text of a step differs. `diff` is a unified diff of it.
    Cypher { step: String, diff: String },
}

/// All that differs between two versions of a project.
pub struct ProjectDiff {
    pub groups: Vec<ChangeGroup>,
    /// The lines of a unified diff of the sources, the graph and the targets.
    pub of_the_build: Vec<String>,
    pub overview: Overview,
}

/// Compares `project` with `past`, which is the project at the commit `reference` or the error from opening
/// it.
pub fn between(past: &Result<Arc<Project>>, project: &Project, reference: &str) -> Result<ProjectDiff> {
    let now = Cases::all(project).complete()?;
    let overview = Overview::of(project)?;
    // Errors in the earlier version are only warnings, since the change under review may be the one that
    // fixes them.
    let mut then = match past {
        Ok(past) => Cases::all(past),
        Err(error) => Cases { errors: vec![error.clone()], ..Cases::default() },
    };
    let mut before = Vec::new();
    if let Ok(past) = past {
        match Overview::of(past) {
            Ok(earlier) => before = earlier.lines,
            Err(error) => then.errors.push(error),
        }
    }
    for error in then.errors {
        tracing::warn!("at {reference}, {}; what it spoiled is shown as new", error.message);
    }
    let jobs: BTreeSet<_> = then.rendered.iter().chain(&now).map(|case| case.job.name()).collect();
    let groups =
        jobs.into_iter().flat_map(|job| groups(job, &by_place(&then.rendered, job), &by_place(&now, job)));
    let only_in = |sign: char, one: &[String], other: &[String]| {
        let other = BTreeSet::from_iter(other);
        one.iter()
            .filter(|line| !other.contains(line))
            .map(|line| format!("{sign} {line}"))
            .collect::<Vec<_>>()
    };
    let of_the_build =
        [only_in('-', &before, &overview.lines), only_in('+', &overview.lines, &before)].concat();
    Ok(ProjectDiff { groups: groups.collect(), of_the_build, overview })
}

impl ChangeGroup {
    /// Returns whether these changes affect `tenant`. `is_declared` says whether the tenant has settings of
    /// its own.
    pub fn concerns(&self, tenant: &str, is_declared: bool) -> bool {
        self.affected.iter().any(|place| place.tenant.as_ref().map_or(!is_declared, |name| name == tenant))
    }
}

/// The cases of one job, by tenant and region.
type ByPlace<'a> = BTreeMap<Affected, &'a Case>;

fn by_place<'a>(cases: &'a [Case], job: &str) -> ByPlace<'a> {
    let of_job = cases.iter().filter(|case| case.job.name() == job);
    of_job.map(|case| (Affected { tenant: case.tenant.clone(), region: case.region.clone() }, case)).collect()
}

/// Finds the changes to one job, and groups those that affect the same tenants and regions.
fn groups(job: &str, then: &ByPlace, now: &ByPlace) -> Vec<ChangeGroup> {
    let all: BTreeSet<_> = then.keys().chain(now.keys()).collect();
    let mut affected: BTreeMap<CaseChange, Vec<Affected>> = BTreeMap::new();
    for &place in &all {
        for change in changes(place, then, now) {
            affected.entry(change).or_default().push(place.clone());
        }
    }
    let mut grouped: BTreeMap<Vec<Affected>, Vec<CaseChange>> = BTreeMap::new();
    for (change, places) in affected {
        grouped.entry(places).or_default().push(change);
    }
    let group = |(affected, changes): (Vec<_>, _)| ChangeGroup {
        job: job.into(),
        whom: whom(&affected, &all),
        affected,
        changes,
    };
    grouped.into_iter().map(group).collect()
}

/// Lists the changes for one tenant and region.
fn changes(place: &Affected, then: &ByPlace, now: &ByPlace) -> Vec<CaseChange> {
    // A case that is new is compared with the one that applied before, which is that of a region or tenant
    // without an entry.
    let fallback = |cases: &'_ ByPlace| {
        let alike = |other: &&Affected| other.tenant == place.tenant && other.region.is_none();
        cases.keys().find(alike).or(cases.keys().find(|other| other.tenant.is_none())).cloned()
    };
    let (presence, before, after) = match (then.get(place), now.get(place)) {
        (None, after) => (Some(CaseChange::Added), fallback(then).map(|other| then[&other]), after.copied()),
        (_, None) => return vec![CaseChange::Removed],
        (before, after) => (None, before.copied(), after.copied()),
    };
    let [mut old, mut new] = [before, after].map(|case| case.map(values).unwrap_or_default());
    if presence.is_some() {
        // A new case always differs from its fallback in what describes its own tenant and region.
        let of_place = |name: &str| name == "tenant" || OF_THE_PLACE.contains(&name);
        for values in [&mut old, &mut new] {
            values.retain(|name, _| {
                name == "database" || name.strip_prefix('$').is_some_and(|name| !of_place(name))
            });
        }
    }
    let values = differing(old, new).map(|(name, before, after)| CaseChange::Value { name, before, after });
    let [old, new] = [before, after].map(|case| case.map(texts).unwrap_or_default());
    let steps = differing(old, new).map(|(step, before, after)| {
        let [before, after] = [before, after].map(Option::unwrap_or_default);
        CaseChange::Cypher { step, diff: TextDiff::from_lines(&before, &after).unified_diff().to_string() }
    });
    presence.into_iter().chain(values).chain(steps).collect()
}

type TextByName = BTreeMap<String, String>;

/// Returns a case's parameters, its facts and its list of steps.
fn values(case: &Case) -> TextByName {
    let parameters = case.parameters().into_iter().map(|(name, value)| (format!("${name}"), value));
    let mut values = TextByName::from_iter(
        parameters.chain(case.facts().into_iter().map(|(name, fact)| (name.into(), fact))),
    );
    let step = |step: &Step| {
        format!("{}{}", step.declaration.name, if step.declaration.writes { " (writes)" } else { "" })
    };
    values.insert("steps".into(), case.steps.iter().map(step).join(", "));
    values
}

/// Returns the Cypher of each of a case's steps.
fn texts(case: &Case) -> TextByName {
    let text = |step: &Step| format!("{}\n", step.query.statement.text());
    case.steps.iter().map(|step| (step.declaration.name.clone(), text(step))).collect()
}

/// Lists each name whose text differs, with its old and its new text.
fn differing(
    mut old: TextByName,
    mut new: TextByName,
) -> impl Iterator<Item = (String, Option<String>, Option<String>)> {
    let names: BTreeSet<_> = old.keys().chain(new.keys()).cloned().collect();
    let sides = names.into_iter().map(move |name| (name.clone(), old.remove(&name), new.remove(&name)));
    sides.filter(|(_, before, after)| before != after)
}

/// Describes the affected tenants and regions in words. A tenant's regions are named only if some are
/// unaffected.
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
        let mut regions =
            places.iter().map(|place| name(&place.region, "regions without settings of their own"));
        format!("{tenant} in {}", regions.join(", "))
    };
    affected.chunk_by(|a, b| a.tenant == b.tenant).map(of_tenant).join("; ")
}

impl CaseChange {
    /// Formats the change as lines of a unified diff.
    pub fn lines(&self) -> Vec<String> {
        match self {
            CaseChange::Added => vec!["+ new in the settings".into()],
            CaseChange::Removed => vec!["- no longer in the settings".into()],
            CaseChange::Value { name, before, after } => {
                let line = |(sign, value): (char, &Option<String>)| {
                    Some(format!("{sign} {name} = {}", value.as_ref()?))
                };
                [('-', before), ('+', after)].into_iter().filter_map(line).collect()
            }
            CaseChange::Cypher { step, diff } => {
                let named = |line: &str| {
                    if line.starts_with("@@") { format!("{line} {step}.cypher") } else { line.into() }
                };
                diff.lines().map(named).collect()
            }
        }
    }
}
