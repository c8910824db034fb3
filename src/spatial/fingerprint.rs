//! Tells whether a run would compute just what the last one did.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::selection::Selection;
use crate::cypher;
use crate::run::Context;
use crate::run::step::Step;
use crate::text;

/// A digest of the selected points, the settings and the Cypher that computes.
pub struct Inputs(String);

impl Inputs {
    /// Hashes the inputs. Returns `None` if an edited step reads the database, and so may find something else
    /// each time.
    pub fn of(context: &Context, selection: &Selection) -> Option<Self> {
        let is_computing = |step: &&Step| step.declaration.on_gds;
        if context.steps().iter().filter(is_computing).any(|step| step.is_users && reads_the_database(step)) {
            return None;
        }
        // The values of `$now` and the like count only where a computing step uses them.
        let steps = context.steps().iter().map(|step| {
            let parameters = is_computing(&step).then(|| context.query(&step.declaration.name).parameters);
            json!([step.query.statement.text(), parameters])
        });
        let about = json!([env!("CARGO_PKG_VERSION"), context.target.settings.own(), Vec::from_iter(steps)]);
        let mut hash = Sha256::new_with_prefix(about.to_string());
        for points in selection.points.chunks(4096) {
            let mut bytes = Vec::new();
            for point in points {
                bytes.extend_from_slice(&point.node.to_le_bytes());
                for value in
                    point.position.iter().chain(selection.features(point)).chain(selection.weights(point))
                {
                    bytes.extend_from_slice(&value.to_le_bytes());
                }
                bytes.extend(selection.pin(point).into_iter().flat_map(String::into_bytes));
            }
            hash.update(bytes);
        }
        Some(Self(text::digest(hash.finalize())))
    }

    /// These inputs and one more.
    pub fn and(&self, bytes: &[u8]) -> Self {
        Self(text::digest([self.0.as_bytes(), bytes].concat()))
    }

    /// Returns the fingerprint of these inputs together with the id that each point holds. `of_points` gives
    /// each point's id as an index into `ids`.
    pub fn with_ids(&self, ids: &[String], of_points: impl Iterator<Item = Option<u32>>) -> String {
        // The ids are numbered as they first appear, so that their order in `ids` does not matter.
        let mut numbers = vec![0u32; ids.len()];
        let mut count = 0;
        let mut bytes = self.0.clone().into_bytes();
        for index in of_points {
            let number = index.map_or(0, |index| {
                let index = index as usize;
                if numbers[index] == 0 {
                    count += 1;
                    numbers[index] = count;
                    bytes.extend_from_slice(ids[index].as_bytes());
                }
                numbers[index]
            });
            bytes.extend_from_slice(&number.to_le_bytes());
        }
        text::digest(bytes)
    }
}

fn reads_the_database(step: &Step) -> bool {
    let code = cypher::code(step.query.statement.text());
    let is_reading = |token: &cypher::Token| {
        ["MATCH", "LOAD", "asNode", "asNodes", "apoc"].iter().any(|word| token.is(word))
    };
    // A pattern needs no MATCH, but it has a relationship's bracket.
    code.iter().any(is_reading) || code.windows(2).any(|two| two[0].is("-") && two[1].is("["))
}
