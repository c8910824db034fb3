//! Counts a tenant's nodes by region, through the job's own `select.cypher`, keeping none of them.

use serde::Serialize;

use super::Session;
use super::selection::position;
use super::step::SELECT;
use crate::cypher::{Parameters, Query};
use crate::error::Result;
use crate::geo::{self, Frame, Position};
use crate::project::{Extent, Override, Region, Scheme, Target};

/// Nodes that no region's run will see.
#[derive(Clone, Copy, Debug, Default)]
pub struct Strays {
    pub outside: u64,
    pub invalid: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub points: u64,
    latitudes: Option<(f64, f64)>,
}

/// What follows from a region's place and radius.
#[derive(Default, Serialize)]
pub struct Derived {
    pub latitude: Option<f64>,
    /// `None` where no one scale fits, and each part gets its own.
    pub lon_scale: Option<f64>,
    pub radius_m: Option<f64>,
    pub cutoff: Option<f64>,
}

impl Tally {
    pub fn add(&mut self, [_, latitude]: Position) {
        let (south, north) = self.latitudes.unwrap_or((latitude, latitude));
        *self = Self { points: self.points + 1, latitudes: Some((south.min(latitude), north.max(latitude))) };
    }

    pub fn derived(&self, target: &Target) -> Derived {
        let found = self.latitudes.map(|(south, north)| geo::Bounds { south, north, west: 0.0, east: 0.0 });
        let bounds = target.region.bounds().filter(|_| target.frame().is_some() || found.is_none()).or(found);
        let lon_scale = match bounds.map(Frame::fitting) {
            Some(Frame::Flat { lon_scale, .. }) => Some(lon_scale),
            _ => None,
        };
        let radius_m = target.settings.number("radius_m");
        Derived {
            latitude: bounds.map(|bounds| bounds.centre()[1]),
            lon_scale,
            radius_m,
            cutoff: radius_m.map(geo::cutoff),
        }
    }
}

pub struct Census<'a> {
    pub session: &'a Session,
    pub sets: &'a [Override],
    /// `$now` and `$run_id`.
    pub of_the_run: &'a Parameters,
}

impl Census<'_> {
    /// A tally for each target, and the rest. Drawn regions that select alike share one pass over the tenant.
    pub async fn take(&self, targets: &[Target]) -> Result<(Vec<Tally>, Strays)> {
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
                    let invalid = self
                        .scan(target, |at| {
                            if target.region.holds(at) {
                                tally.add(at)
                            }
                        })
                        .await?;
                    strays.invalid += if matches!(extent, Extent::Area(..)) { 0 } else { invalid };
                }
            }
            tallies.push(tally);
        }
        Ok((tallies, strays))
    }

    /// What lies in no region, and a tally for each drawn one.
    pub async fn survey(&self) -> Result<(Vec<Tally>, Strays)> {
        let (mut tallies, mut outside) = (Vec::new(), 0);
        let invalid = match &self.session.tenant.scheme {
            Scheme::Whole => 0,
            Scheme::Property(property) => {
                self.scan(&self.whole()?.over(Extent::Unplaced(property.clone())), |_| outside += 1).await?
            }
            Scheme::Areas(areas) => {
                tallies.resize(areas.names().len(), Tally::default());
                let place = |position| match areas.locate(position) {
                    Some(index) => tallies[index].add(position),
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

    /// `None` also if the template needs a value that only the regions' settings give.
    fn select(&self, target: &Target) -> Result<Option<Query>> {
        let declaration = self.session.job.declarations().into_iter().find(|step| step.name == SELECT);
        match declaration.map(|step| step.render(&self.session.project, target)).transpose() {
            Err(_)
                if target.region.name == Region::everything().name
                    && !matches!(target.tenant.scheme, Scheme::Whole) =>
            {
                Ok(None)
            }
            step => Ok(step?.map(|step| step.query.with_all(self.of_the_run))),
        }
    }

    /// Gives `take` each usable position, and counts the others.
    async fn scan(&self, target: &Target, mut take: impl FnMut(Position) + Send) -> Result<u64> {
        let Some(query) = self.select(target)? else { return Ok(0) };
        let mut invalid = 0;
        let each = |row| {
            position(&row)?.map_or_else(|| invalid += 1, &mut take);
            Ok(())
        };
        self.session.data.each(&query, each).await?;
        Ok(invalid)
    }
}
