//! Runs a job's reading steps, counts their rows, and keeps those that `show` asks for.

use serde::de::DeserializeOwned;

use super::context::Context;
use crate::cypher::Query;
use crate::db::Row;
use crate::error::{Error, Result, Situation};
use crate::project::{Extent, Region};
use crate::results::Table;

impl Context {
    fn place_of(&self, step: &str) -> usize {
        let place = self.steps.iter().position(|known| known.declaration.name == step);
        place.expect("a job asks only for steps that it has declared")
    }

    /// Returns a step's query with every parameter bound, except the inputs that the job supplies.
    pub fn query(&self, step: &str) -> Query {
        self.steps[self.place_of(step)].query.clone().with_all(&self.run.parameters)
    }

    /// Like `query`, but renders the step for the whole tenant, with this region's settings.
    pub fn query_everywhere(&self, step: &str) -> Result<Query> {
        let declaration = &self.steps[self.place_of(step)].declaration;
        let step = declaration.render(&self.run.session.project, &self.target.over(Extent::Everything))?;
        Ok(step.query.with_all(&self.run.parameters))
    }

    /// Like `query`, but for each of the tenant's regions, with its own settings. That includes those of other runs.
    pub async fn query_in_each_region(&self, step: &str) -> Result<Vec<(Region, Query)>> {
        let (session, declaration) = (&self.run.session, &self.steps[self.place_of(step)].declaration);
        let render = |region: Region| {
            let target = session.project.target(
                session.job.name(),
                &session.tenant,
                region,
                &self.run.request.sets,
            )?;
            let query = declaration.render(&session.project, &target)?.query;
            Ok((target.region, query.with_all(&self.run.parameters)))
        };
        session.regions(&[]).await?.into_iter().map(render).collect()
    }

    /// Whether the step's file was written or edited by the user.
    pub fn is_edited(&self, step: &str) -> bool {
        self.steps.iter().any(|known| known.declaration.name == step && known.is_users)
    }

    /// Whether `show` asks for this step's rows.
    pub fn shows(&self, step: &str) -> bool {
        let Some(show) = &self.run.request.show else { return false };
        let last =
            || self.steps.iter().rfind(|known| !known.declaration.writes).map(|last| &last.declaration.name);
        show.step.as_ref().or_else(last).is_some_and(|shown| shown == step)
    }

    /// Runs `query`, which is a reading step's, on that step's server, and streams its rows.
    pub async fn each(
        &self,
        step: &str,
        query: &Query,
        mut take: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let place = self.place_of(step);
        let has_shown = self.notes().shown.is_some();
        if has_shown && self.steps[..place].iter().any(|earlier| self.shows(&earlier.declaration.name)) {
            return Err(Error::failed("the step has been shown").in_situation(Situation::Shown));
        }
        if !self.writes() && self.steps[place].is_users {
            self.steps[place].declaration.check_changes_nothing(&query.statement)?;
        }
        let db = if self.steps[place].declaration.on_gds { &self.gds } else { &self.data };
        let is_shown = self.shows(step);
        let mut count = 0;
        let take_and_count = |row: Row| {
            count += 1;
            if is_shown {
                self.keep_shown(&row)?;
            }
            take(row)
        };
        let outcome = db.each(query, take_and_count).await;
        self.count_rows(step, count);
        outcome
    }

    /// Runs a reading step and returns all its rows.
    pub async fn read(&self, step: &str, query: &Query) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        let take = |row| {
            rows.push(row);
            Ok(())
        };
        self.each(step, query, take).await?;
        Ok(rows)
    }

    /// Runs a reading step and returns one column of its first row.
    pub async fn read_one<T: DeserializeOwned>(&self, step: &str, query: &Query, column: &str) -> Result<T> {
        let rows = self.read(step, query).await?;
        rows.first()
            .ok_or_else(|| Error::failed(format!("{} returned no row", query.statement.file())))?
            .get(column)
    }

    /// Counts a row that the job has read without `each`, and keeps it if `show` asks for that step.
    pub fn observe(&self, step: &str, row: &Row) -> Result<()> {
        self.count_rows(step, 1);
        if self.shows(step) { self.keep_shown(row) } else { Ok(()) }
    }

    /// The `bytes` that an estimating step returns. A built-in one is asked each question only once in a process.
    pub async fn estimate(&self, step: &str, query: &Query) -> Result<u64> {
        if self.is_edited(step) || self.is_a_show() {
            return self.read_one(step, query, "bytes").await;
        }
        let question = serde_json::json!([query.statement.text(), query.parameters]).to_string();
        let known = &self.run.session.connections.estimates;
        if let Some(&bytes) = known.lock().await.get(&question) {
            self.count_rows(step, 1);
            return Ok(bytes);
        }
        let bytes = self.read_one(step, query, "bytes").await?;
        known.lock().await.insert(question, bytes);
        Ok(bytes)
    }

    pub(super) fn count_rows(&self, step: &str, count: u64) {
        let mut notes = self.notes();
        if self.shows(step) {
            notes.shown.get_or_insert_default();
        }
        match notes.figures.step_rows.get_mut(step) {
            Some(total) => *total += count,
            None => {
                notes.figures.step_rows.insert(step.into(), count);
            }
        }
    }

    fn keep_shown(&self, row: &Row) -> Result<()> {
        let mut notes = self.notes();
        let table: &mut Table = notes.shown.get_or_insert_default();
        table.total += 1;
        if self.run.request.show.as_ref().is_some_and(|show| table.rows().len() < show.limit) {
            row.add_to(table)?;
        }
        Ok(())
    }
}
