//! Finds flags that contradict each other, or that would have no effect. These checks need neither the source
//! nor a server.

use std::path::Path;

use super::options::Options;
use crate::error::{Error, Result};
use crate::formats::parts;
use crate::geo::ReferenceSystem;
use crate::project::limits;

/// Fails for flags that contradict each other, and warns of those that have no effect.
pub fn check(options: &Options) -> Result<()> {
    if is_postgres_url(&options.path) != options.query.is_some() {
        return Err(Error::usage("a PostgreSQL URL and --query go together")
            .hint("gdsrun load postgres://user@host/database --query 'SELECT …' …"));
    }
    if options.generated_key.is_some() && !options.keys.is_empty() {
        return Err(
            Error::usage("--generate-key is for a source that has no --key").hint("keep one of the two")
        );
    }
    if options.ends.is_none() && options.keys.is_empty() && options.generated_key.is_none() {
        return Err(Error::usage("nodes need a key, by which a second load finds them again").hint(
            "name the column that identifies a row with --key; if there is none, --generate-key id makes a key of each row's cells",
        ));
    }
    let ends = options.ends.iter().flatten().flatten().flat_map(|key| [&key.label, &key.property]);
    let points = options.points.iter().map(|point| &point.property);
    let mut names = [&options.name]
        .into_iter()
        .chain(&options.keys)
        .chain(&options.generated_key)
        .chain(&options.timestamp)
        .chain(ends)
        .chain(points);
    names.try_for_each(|name| limits::check_name(name))?;

    for (flag, keys) in ["--from", "--to"].into_iter().zip(options.ends.iter().flatten()) {
        for (at, key) in keys.iter().enumerate() {
            let mut earlier = keys[..at].iter();
            if let Some(other) =
                earlier.find(|other| other.property == key.property && other.column != key.column)
            {
                let (property, first, second) = (&key.property, &other.column, &key.column);
                return Err(Error::usage(format!(
                    "{flag} reads `{property}` from both `{first}` and `{second}`"
                ))
                .hint("name each part of a key once; --from is one end, and --to the other"));
            }
        }
    }

    if let Some(crs) = &options.crs {
        ReferenceSystem::named(crs)?;
        if options.points.is_empty() {
            tracing::warn!("--crs has no effect without --point");
        }
    }
    if options.restart && (options.dry_run || options.query.is_some() || !parts::are_lasting(&options.path)) {
        tracing::warn!(
            "--restart has no effect: only a file's load has a checkpoint, and a dry run leaves it alone"
        );
    }
    Ok(())
}

fn is_postgres_url(source: &Path) -> bool {
    ["postgres://", "postgresql://"].iter().any(|scheme| source.to_string_lossy().starts_with(scheme))
}
