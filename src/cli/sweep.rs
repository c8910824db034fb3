//! `gdsrun sweep`, which tries a job with each combination of some settings' values and compares the results.

use std::collections::HashMap;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::global::Global;
use super::print::{self, cell};
use super::subject;
use crate::cypher::{self, Parameters};
use crate::error::{Error, Kind, Result};
use crate::project::{Override, Region};
use crate::results::Comparable;
use crate::run::report::{RegionReport, Report};
use crate::run::{Job, Mode, Request, Session, execute};

/// The name of the figure that counts the rows in which a trial differs from the first one.
const DIFFERING: &str = "differing";
const MOST_TRIALS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// A setting and the values to try, such as radius_m=50,100,200; repeat it to try every combination
    #[arg(long, value_name = "KEY=A,B,C", required = true)]
    vary: Vec<Variation>,
    #[command(flatten)]
    subject: subject::Args,
    #[command(flatten)]
    time_limits: subject::TimeLimits,
}

/// One `--vary` flag, as one override for each value to try. All of them have the same key.
#[derive(Clone)]
struct Variation(Vec<Override>);

/// The outcome of running the job with one combination of values.
#[derive(Serialize)]
struct Trial {
    /// The value of each varied setting, as it was typed on the command line.
    values: Parameters,
    regions: Vec<RegionReport>,
}

impl FromStr for Variation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let Override { key, value: list } = text.parse().map_err(|_| "write it as KEY=A,B,C")?;
        let mut values = Vec::new();
        let mut start = 0;
        let mut depth = 0;
        // A comma inside brackets or quotes belongs to its value.
        for token in cypher::tokens(&list) {
            depth += token.nesting();
            if depth == 0 && token.is(",") {
                values.push(&list[start..token.span.start]);
                start = token.span.end;
            }
        }
        values.push(&list[start..]);
        if values.iter().any(|value| value.trim().is_empty()) {
            return Err("a value is empty; write it as KEY=A,B,C");
        }
        Ok(Self(
            values
                .into_iter()
                .map(|value| Override { key: key.clone(), value: value.trim().into() })
                .collect(),
        ))
    }
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let combinations = combine(&args.vary)?;
    let stop = args.time_limits.listen()?;
    let (job, session) = stop.guard(args.subject.open(global)).await?;
    let session = Arc::new(Session { memo: Some(Default::default()), ..session });
    let base = Request { mode: Mode::Trial, wait: args.time_limits.wait(), ..args.subject.request() };
    let request = |sets: &[Override]| Request { sets: [&base.sets, sets].concat(), ..base.clone() };
    for sets in &combinations {
        session.project.target(
            session.job.name(),
            &session.tenant,
            Region::everything(),
            &request(sets).sets,
        )?;
    }

    let mut trials = Vec::new();
    let mut firsts = HashMap::new();
    for sets in combinations {
        tracing::info!("{}", sets.iter().map(Override::to_string).join(" "));
        let Report { mut regions, .. } = execute(&job, &session, &request(&sets), &stop).await?;
        compare_with_the_first(&mut regions, &mut firsts);
        trials.push(Trial {
            values: sets.into_iter().map(|set| (set.key, set.value.into())).collect(),
            regions,
        });
        if let Some(reason) = stop.reason() {
            tracing::error!("{reason}");
            break;
        }
    }
    let errors = trials.iter().flat_map(|trial| &trial.regions).filter_map(|region| region.error.clone());
    let exit_status = errors.chain(stop.reason()).map(|error| error.kind).max().map_or(0, Kind::exit_status);
    if global.json {
        let (job, tenant) = (session.job.name(), &session.tenant.name);
        print::json(
            &serde_json::json!({ "job": job, "tenant": tenant, "exit_status": exit_status, "trials": trials }),
        );
    } else {
        show(&trials, &*job);
    }
    Ok(exit_status.into())
}

/// Adds to each region's figures the number of rows that differ from the region's first result. `firsts`
/// keeps those first results, by region name.
fn compare_with_the_first(regions: &mut [RegionReport], firsts: &mut HashMap<String, Comparable>) {
    for region in regions {
        let Some(result) = region.output.comparable.take() else { continue };
        let differing = firsts
            .get(&region.name)
            .map_or(0, |first| Comparable::compare(Some(first), Some(&result)).changed);
        region.figures.of_the_job.entry(DIFFERING.into()).or_insert(differing.into());
        firsts.entry(region.name.clone()).or_insert(result);
    }
}

/// Lists every combination that takes one value from each variation.
fn combine(variations: &[Variation]) -> Result<Vec<Vec<Override>>> {
    let mut combinations: Vec<Vec<Override>> = vec![Vec::new()];
    for Variation(values) in variations {
        if combinations[0].iter().any(|set| set.key == values[0].key) {
            return Err(Error::usage(format!("--vary names `{}` twice", values[0].key))
                .hint("list all its values in one"));
        }
        if combinations.len() * values.len() > MOST_TRIALS {
            return Err(Error::usage(format!("--vary gives more than {MOST_TRIALS} trials"))
                .hint("try fewer values first"));
        }
        combinations = combinations
            .iter()
            .flat_map(|sets| values.iter().map(|set| [&sets[..], std::slice::from_ref(set)].concat()))
            .collect();
    }
    Ok(combinations)
}

/// Prints the trials as a table. The rows are grouped by region, so that those to compare are adjacent.
fn show(trials: &[Trial], job: &dyn Job) {
    let Some(first) = trials.first() else { return };
    let declared = [job.trial_columns(), &[DIFFERING]].concat();
    let mut columns = RegionReport::columns(trials.iter().flat_map(|trial| &trial.regions), &declared, job);
    columns.retain(|column| declared.contains(column) || !job.columns().contains(column));
    let mut rows = Vec::new();
    for at in 0..first.regions.len() {
        for (trial, region) in trials.iter().filter_map(|trial| Some((trial, trial.regions.get(at)?))) {
            let values = trial.values.values().map(|value| value.plain());
            let all = region.figures.all();
            let figures = columns.iter().map(|&column| cell(all.get(column)));
            rows.push(
                [region.name.clone()]
                    .into_iter()
                    .chain(values)
                    .chain([region.status.name().into()])
                    .chain(figures)
                    .collect(),
            );
        }
    }
    let keys: Vec<&str> = first.values.keys().map(String::as_str).collect();
    print::table(&[&["region"], &keys[..], &["status"], &columns].concat(), &rows);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_part_values_except_inside_brackets_and_quotes() {
        let Variation(sets) = "kinds= 1.5, [1, 2],'a,b',exact".parse().unwrap();
        assert_eq!(
            sets.iter().map(|set| &set.value).collect::<Vec<_>>(),
            ["1.5", "[1, 2]", "'a,b'", "exact"]
        );
        assert!("a=1,,2".parse::<Variation>().is_err());
    }
}
