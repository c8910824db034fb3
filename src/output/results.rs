//! A tenant's results, region by region, and the files that they can go to.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::csv::Memberships;
use super::map::{Border, Map};
use super::{file, geojson};
use crate::error::{Error, Result};
use crate::project::{Scheme, Tenant};
use crate::results::picture::{Detail, Layer, Picture};
use crate::run::report::Report;

pub struct Results<'a> {
    pub tenant: &'a Tenant,
    pub title: String,
    pub regions: Vec<(String, Picture)>,
}

pub struct Destination {
    path: PathBuf,
    format: Format,
}

#[derive(Clone, Copy)]
enum Format {
    Map,
    GeoJson,
    Csv,
}

impl<'a> Results<'a> {
    /// Takes the pictures of the regions that succeeded out of `report`.
    pub fn of_run(tenant: &'a Tenant, report: &mut Report) -> Self {
        let succeeded = report.regions.iter_mut().filter(|region| region.error.is_none());
        Self {
            tenant,
            title: format!(
                "{}: {}{}",
                tenant.name,
                report.job,
                if report.dry_run { " (dry run)" } else { "" }
            ),
            regions: succeeded
                .map(|region| (region.name.clone(), std::mem::take(&mut region.picture)))
                .collect(),
        }
    }

    fn map(&self) -> Map {
        let mut map = Map { title: self.title.clone(), ..Map::default() };
        for (name, picture) in &self.regions {
            map.clusters.extend_from_slice(&picture.clusters);
            map.links.extend(&picture.links);
            for layer in &picture.layers {
                match map.layers.iter_mut().find(|known| known.name == layer.name) {
                    Some(Layer { count, points, .. }) => {
                        *count += layer.count;
                        points.extend(&layer.points);
                    }
                    None => map.layers.push(layer.clone()),
                }
            }
            if let Scheme::Areas(areas) = &self.tenant.scheme {
                let region = areas.names().iter().position(|known| known == name);
                map.borders
                    .extend(region.map(|region| Border { name: name.clone(), rings: areas.rings(region) }));
            }
        }
        map
    }

    fn memberships(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = Memberships::new(out)?;
        for (region, picture) in &self.regions {
            for member in &picture.members {
                let cluster = member.cluster.map(|index| picture.clusters[index as usize].id.as_str());
                csv.row(&member.key, region, cluster, member.position[1], member.position[0])?;
            }
        }
        csv.finish()
    }
}

impl Destination {
    pub fn map(path: &Path) -> Result<Self> {
        file::check(path).map(|()| Self { path: path.into(), format: Format::Map })
    }

    pub fn by_extension(path: &Path) -> Result<Self> {
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm") => Format::Map,
            Some("geojson" | "json") => Format::GeoJson,
            Some("csv") => Format::Csv,
            _ => {
                return Err(Error::usage(format!("the name {} does not say what to write", path.display()))
                    .hint(
                        "end it in .geojson for the clusters, .csv for their members, or .html for a map",
                    ));
            }
        };
        Ok(Self { format, ..Self::map(path)? })
    }

    pub fn detail(&self) -> Detail {
        match self.format {
            Format::GeoJson => Detail::Outlines,
            Format::Map => Detail::Places,
            Format::Csv => Detail::Members,
        }
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        file::write(&self.path, |out| match self.format {
            Format::Map => out.write_all(results.map().html().as_bytes()),
            Format::GeoJson => geojson::write(out, &results.tenant.name, &results.map().clusters),
            Format::Csv => results.memberships(out),
        })?;
        tracing::info!("Wrote {}", self.path.display());
        Ok(())
    }
}
