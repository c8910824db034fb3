//! Counts a tenant's nodes by region. The job's own selection is streamed, so no node is kept in memory.

use std::collections::HashMap;

use serde_json::json;

use super::figures::Place;
use super::session::Session;
use super::step::SELECT;
use crate::cypher::templates::built_in;
use crate::cypher::{Parameters, Query, Value};
use crate::db::Row;
use crate::error::Result;
use crate::geo::{self, Frame, Position};
use crate::project::{Extent, Override, Region, Scheme, Target};
use crate::text;

/// Counts of the nodes that no region's run will see.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strays {
    /// How many nodes lie in no region.
    pub outside: u64,
    /// How many nodes have no usable position.
    pub invalid: u64,
}

/// The number of a region's points, and the range of their latitudes.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub points: u64,
    /// The southernmost and the northernmost latitude so far.
    latitudes: Option<(f64, f64)>,
}

impl Strays {
    pub fn warn(&self, tenant: &str) {
        if self.outside > 0 {
            tracing::warn!("{tenant}: {} in no region", text::plural(self.outside, "point"));
        }
        if self.invalid > 0 {
            tracing::warn!("{tenant}: {} without a usable position", text::plural(self.invalid, "node"));
        }
    }
}

impl Tally {
    pub fn add(&mut self, [_, latitude]: Position) {
        self.points += 1;
        self.reach(latitude);
    }

    /// Widens the range of latitudes to include this one.
    fn reach(&mut self, latitude: f64) {
        let (south, north) = self.latitudes.unwrap_or((latitude, latitude));
        self.latitudes = Some((south.min(latitude), north.max(latitude)));
    }

    /// Works out the latitude, `lon_scale` and cutoff that the region's report shows.
    pub fn place(&self, target: &Target) -> Place {
        let found = self.latitudes.map(|(south, north)| geo::Bounds { south, north, west: 0.0, east: 0.0 });
        let bounds = if target.frame().is_none() && found.is_some() {
            found
        } else {
            target.region.bounds().or(found)
        };
        let lon_scale = match bounds.map(Frame::fitting) {
            Some(Frame::Flat { lon_scale, .. }) => Some(lon_scale),
            _ => None,
        };
        let cutoff = target.derived.get("cutoff").and_then(Value::as_number);
        Place { latitude: bounds.map(|bounds| bounds.centre()[1]), lon_scale, cutoff }
    }
}

/// A count of one tenant's nodes by region, as one job selects them.
pub struct Census<'a> {
    pub session: &'a Session,
    pub sets: &'a [Override],
    /// The run's own parameters, `$now` and `$run_id`.
    pub of_the_run: &'a Parameters,
}

impl Census<'_> {
    /// Returns a tally for each target, and the nodes that belong to none. Drawn regions that have the same
    /// selection share one pass over the tenant.
    pub async fn take(&self, targets: &[Target]) -> Result<(Vec<Tally>, Strays)> {
        if let Some(counted) = self.by_property(targets).await? {
            return Ok(counted);
        }
        let (shared, mut strays) = self.survey().await?;
        let whole = self.select(&self.whole()?)?;
        let mut tallies = Vec::new();
        for target in targets {
            let same = |(a, b): (Query, &Query)| {
                a.statement.text() == b.statement.text() && a.parameters == b.parameters
            };
            let mut tally = Tally::default();
            match &target.region.extent {
                Extent::Retired => {}
                Extent::Area(_, index)
                    if self
                        .select(&target.over(Extent::Everything))?
                        .zip(whole.as_ref())
                        .is_some_and(same) =>
                {
                    tally = shared[*index];
                }
                extent => {
                    let add = |position: Option<Position>| match position {
                        Some(position) if target.region.holds(position) => tally.add(position),
                        Some(_) => {}
                        None => tally.points += 1,
                    };
                    let invalid = self.scan(target, add).await?;
                    strays.invalid += if matches!(extent, Extent::Area(..)) { 0 } else { invalid };
                }
            }
            tallies.push(tally);
        }
        Ok((tallies, strays))
    }

    /// Does the work of `take` in one statement. Returns `None` unless a property gives the regions and the
    /// selection is the built-in one.
    ///
    /// A selection of the user's may return other rows for the whole tenant than for its regions one by one.
    async fn by_property(&self, targets: &[Target]) -> Result<Option<(Vec<Tally>, Strays)>> {
        let Session { project, job, tenant, data, .. } = self.session;
        let Scheme::Property(property) = &tenant.scheme else { return Ok(None) };
        if let Some(step) = job.declarations().iter().find(|step| step.name == SELECT)
            && project.copy(&step.path(job.name()))?.edited
        {
            return Ok(None);
        }
        let Some(select) = self.select(&self.whole()?)? else { return Ok(None) };
        let has_positions = job
            .declarations()
            .iter()
            .any(|step| step.name == SELECT && step.returns.iter().any(|column| column == "latitude"));
        let summing = built_in(
            "runner/selection/by_region",
            json!({ "property": property, "has_positions": has_positions }),
        )?;
        let summing = Query { statement: summing.spliced("statement", select.statement.text()), ..select };

        let mut by_name = HashMap::<String, Tally>::new();
        let mut strays = Strays::default();
        for row in data.read(&summing).await? {
            let value = row.value("value")?;
            let points: u64 = row.get("points")?;
            strays.invalid += row.get::<u64>("invalid")?;
            if value == Value::Null || value.as_number().is_some_and(f64::is_nan) {
                strays.outside += points;
                continue;
            }
            // The number 1 and the text '1' are one region.
            let tally = by_name.entry(value.plain()).or_default();
            tally.points += points;
            for latitude in [row.number("south")?, row.number("north")?].into_iter().flatten() {
                tally.reach(latitude);
            }
        }
        let tallies = targets.iter().map(|target| by_name.remove(&target.region.name).unwrap_or_default());
        Ok(Some((tallies.collect(), strays)))
    }

    /// Returns a tally for each drawn region, and counts the nodes that lie in no region.
    pub async fn survey(&self) -> Result<(Vec<Tally>, Strays)> {
        let mut tallies = Vec::new();
        let mut outside = 0;
        let invalid = match &self.session.tenant.scheme {
            Scheme::Whole => 0,
            Scheme::Property(property) => {
                self.scan(&self.whole()?.over(Extent::Unplaced(property.clone())), |_| outside += 1).await?
            }
            Scheme::Areas(areas) => {
                tallies.resize(areas.names().len(), Tally::default());
                let place = |position: Option<Position>| match position
                    .and_then(|at| Some((areas.locate(at)?, at)))
                {
                    Some((index, at)) => tallies[index].add(at),
                    None => outside += 1,
                };
                self.scan(&self.whole()?, place).await?
            }
        };
        Ok((tallies, Strays { outside, invalid }))
    }

    fn whole(&self) -> Result<Target> {
        let Session { project, job, tenant, .. } = self.session;
        project.target(job.name(), tenant, Region::everything(), self.sets)
    }

    /// Renders the job's selection. Returns `None` if the job has none, or if the target is the whole tenant
    /// and the template needs a value that only the regions' settings give.
    fn select(&self, target: &Target) -> Result<Option<Query>> {
        match self.session.job.selection(&self.session.project, target) {
            Err(_)
                if target.region.name == Region::everything().name
                    && !matches!(target.tenant.scheme, Scheme::Whole) =>
            {
                Ok(None)
            }
            query => Ok(query?.map(|query| query.with_all(self.of_the_run))),
        }
    }

    /// Passes each usable position to `take`, and returns how many were unusable. If the selection has no
    /// position columns, `take` gets `None` for each row.
    async fn scan(&self, target: &Target, mut take: impl FnMut(Option<Position>) + Send) -> Result<u64> {
        let Some(query) = self.select(target)? else { return Ok(0) };
        let mut invalid = 0;
        let mut has_positions = None;
        let each = |row: Row| {
            if !*has_positions.get_or_insert_with(|| row.has("latitude") && row.has("longitude")) {
                take(None);
            } else if let Some(position) = row.position()? {
                take(Some(position));
            } else {
                invalid += 1;
            }
            Ok(())
        };
        self.session.data.each(&query, each).await?;
        Ok(invalid)
    }
}
