//! Finds the slips that ruin a trained model without any error.

use super::finding::Finding;
use crate::cypher::calls::{self, Call};
use crate::cypher::{self, Token, TokenKind};
use crate::error::Error;
use crate::run::step::Step;

pub const SEED: &str = "embedding-seed";
pub const CONTEXT: &str = "context-labels";
/// The embeddings that start from random vectors.
const RANDOM: [&str; 3] = ["fastrp", "node2vec", "hashgnn"];

pub fn lint(steps: &[Step]) -> Vec<Finding> {
    let codes: Vec<_> = steps.iter().map(|step| cypher::code(step.query.statement.text())).collect();
    let calls: Vec<_> = codes.iter().map(|code| calls::gds_calls(code)).collect();
    let all = || calls.iter().flatten();
    let trains_on_some = all()
        .any(|call| call.trains().is_some() && call.setting(1, "targetNodeLabels").is_some())
        && all().any(projects_several_labels);
    // An embedding outside a pipeline must repeat too, if one run trains and another predicts.
    let [trains, predicts] = [".train", ".predict."].map(|word| all().any(|call| call.name.contains(word)));

    let mut findings = Vec::new();
    for (step, calls) in steps.iter().zip(&calls) {
        let statement = &step.query.statement;
        for call in calls {
            let name = call.name.to_lowercase();
            let is_added = name.ends_with(".addnodeproperty");
            let (algorithm, map) = match call.arguments.get(1) {
                Some(algorithm) if is_added => (algorithm[0].text.to_lowercase(), 2),
                _ if trains != predicts && name.ends_with(".mutate") => (name, 1),
                _ => continue,
            };
            let lacks = |key: &str| call.entries(map).is_some() && call.setting(map, key).is_none();
            let mut found = |code, message: &str, hint: &str| {
                if !statement.allows(code) {
                    findings.push(Finding::error(
                        code,
                        statement.blame(Error::usage(message).hint(hint), call.span.clone()),
                    ));
                }
            };
            if RANDOM.iter().any(|random| algorithm.contains(random)) && lacks("randomSeed") {
                let message = "this embedding has no `randomSeed`, so a prediction gets other vectors than the training had";
                found(SEED, message, "add randomSeed: 1 here; the training's own seed does not reach it");
            }
            if is_added && trains_on_some && !algorithm.contains("scale") && lacks("contextNodeLabels") {
                let message = "in training this sees only the `targetNodeLabels`, and so another graph than in a prediction";
                found(CONTEXT, message, "name the other labels, as in contextNodeLabels: ['Unknown']");
            }
        }
    }
    findings
}

/// Whether a call may make a graph whose nodes have different labels.
fn projects_several_labels(call: &Call) -> bool {
    let is_one = |labels: &[Token]| matches!(labels, [only] if only.kind == TokenKind::String);
    if call.is_procedure {
        return call.projects() && !call.arguments.get(1).is_some_and(|labels| is_one(labels));
    }
    match ["sourceNodeLabels", "targetNodeLabels"].map(|key| call.setting(3, key)) {
        [Some(source), Some(target)] => {
            !is_one(source) || !is_one(target) || source[0].text != target[0].text
        }
        _ => false,
    }
}
