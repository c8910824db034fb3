//! The pipelines and models of a user's job in one region, and the scores of its trainings.

use std::collections::BTreeMap;

use super::spec::Custom;
use crate::coordination::ledger::{Kept, RegionState};
use crate::cypher::{self, Parameters, Statement, Value, calls};
use crate::error::{Error, Result};
use crate::project::manifest::Manifest;
use crate::run::Context;

/// The kind of each model that a statement trains.
pub fn trained_by(statement: &Statement) -> Vec<String> {
    calls::gds_calls(&cypher::code(statement.text())).iter().filter_map(calls::Call::trains).collect()
}

/// The names of the models that the job takes from others, by their parameters.
pub async fn used(context: &Context, manifest: &Manifest) -> Result<Parameters> {
    let mut names = Parameters::new();
    for parameter in manifest.uses.keys() {
        let (trainer, kept) = Custom::trainer(context.project(), manifest, parameter)?;
        names.insert(parameter.clone(), context.kept_model(&trainer, &kept).await?.into());
    }
    Ok(names)
}

/// Reserves places for the job's own models, and returns the names of those and of its pipelines.
pub async fn own(context: &Context, manifest: &Manifest) -> Result<Parameters> {
    let mut names = Parameters::new();
    for parameter in manifest.pipelines.iter().chain(&manifest.models) {
        let is_kept = manifest.keep.contains(parameter);
        let name = if is_kept { context.model_to_keep(parameter).await? } else { context.graph(parameter) };
        names.insert(parameter.clone(), name.into());
    }
    if !names.is_empty() && !context.is_plan() {
        let kinds: Vec<_> =
            context.steps().iter().flat_map(|step| trained_by(&step.query.statement)).collect();
        context.reserve_places(&kinds).await?;
    }
    Ok(names)
}

/// Reports tonight's `scores`, each beside that of the model which is kept so far. Fails if one of the `models` that are to
/// be kept does not exist.
pub async fn report(context: &Context, models: Vec<String>, scores: &Parameters) -> Result<Kept> {
    if !scores.is_empty() {
        context.note("scores", Value::Map(scores.clone()));
    }
    if models.is_empty() || context.is_a_show() {
        return Ok(Kept::default());
    }
    if !context.has_models(&models).await? {
        return Err(Error::usage("no reading step has trained a model that `keep` names")
            .hint("pass its parameter as `modelName` to a training, in a step without `writes = true`"));
    }
    let last = RegionState::read(&context.data, &context.region_key()).await?.kept;
    let mut earlier = BTreeMap::<String, Option<f64>>::new();
    // Any model is better than one that has been lost.
    if context.has_models(&last.models).await? {
        earlier = serde_json::from_str(&last.scores).unwrap_or_default();
    }
    for name in scores.keys() {
        context.note(&format!("kept_{name}"), earlier.get(name).copied().flatten());
    }
    Ok(Kept { models, scores: serde_json::json!(scores).to_string() })
}
