//! Fills the cache with the jars of Neo4j and GDS. Maven does it, so that the user's mirror and proxy apply.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use minijinja::{Environment, context};
use tracing::info;

use super::files::{cannot, if_present, lock, user_folder};
use super::tools;
use super::versions::Versions;
use crate::error::{Error, Result};
use crate::{progress, text};

/// Returns the cached folder that holds `lib/` and `plugins/`, and downloads it first if it is missing. The
/// download is renamed to that folder only when it is complete.
pub fn jars(versions: &Versions) -> Result<PathBuf> {
    let cache = user_folder("XDG_CACHE_HOME", ".cache")?;
    let folder = cache.join(format!("neo4j-{}-gds-{}", versions.neo4j, versions.gds));
    if folder.exists() {
        return Ok(folder);
    }
    tools::check_maven()?;
    fs::create_dir_all(&cache).map_err(cannot("create", &cache))?;
    let turn = lock(&cache.join(".lock"), "Waiting for another download of Neo4j")?;
    if !folder.exists() {
        info!(
            "Downloading Neo4j {} and GDS {} (about 140 MB) to {}",
            versions.neo4j,
            versions.gds,
            cache.display()
        );
        let partial = cache.join("partial");
        prepare(&partial, versions).map_err(cannot("write to", &partial))?;
        run_maven(&partial, &turn)?;
        separate_plugins(&partial).map_err(cannot("create", &folder))?;
        fs::rename(&partial, &folder).map_err(cannot("create", &folder))?;
    }
    Ok(folder)
}

/// Makes a fresh `folder` with the pom.xml that tells Maven what to download.
fn prepare(folder: &Path, versions: &Versions) -> io::Result<()> {
    let values = context! {
        neo4j => versions.neo4j.as_str(), gds => versions.gds.as_str(), calendar => versions.calendar()
    };
    let pom = Environment::new()
        .render_str(include_str!("../../templates/server/pom.xml.j2"), values)
        .expect("the embedded template is valid");
    // An interrupted copy may have left half a jar. What Maven had downloaded stays in its own repository.
    if_present(fs::remove_dir_all(folder))?;
    fs::create_dir_all(folder.join("plugins"))?;
    fs::write(folder.join("pom.xml"), pom)
}

/// Has Maven copy the jars to `lib/` in `folder`. `turn` is the lock on the cache.
fn run_maven(folder: &Path, turn: &File) -> Result<()> {
    let spinner = progress::spinner("Downloading");
    let log_path = folder.join("maven.log");
    let mut first_error = None;
    let mut run = || {
        let mut log = File::options().append(true).create(true).open(&log_path)?;
        let mut maven = Command::new("mvn")
            // Without --update-snapshots, Maven remembers a failed download for a day.
            .args([
                "--batch-mode",
                "--strict-checksums",
                "--update-snapshots",
                "dependency:copy-dependencies",
            ])
            .args(["-DoutputDirectory=lib", "-Dmdep.prependGroupId=true", "-DincludeScope=runtime"])
            .current_dir(folder)
            // Should Maven outlive this process, it keeps the lock for as long as it writes here.
            .stdin(turn.try_clone()?)
            .stdout(Stdio::piped())
            .stderr(log.try_clone()?)
            .spawn()?;
        let mut files = 0;
        for line in BufReader::new(maven.stdout.take().expect("it is piped")).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            writeln!(log, "{line}")?;
            if line.contains("Downloaded from") {
                files += 1;
                spinner.set_message(text::plural(files, "file"));
            } else if let Some((_, error)) = line.split_once("[ERROR] ") {
                first_error.get_or_insert(error.to_owned());
            }
        }
        maven.wait()
    };
    let status = run().map_err(cannot("run Maven in", folder))?;
    if status.success() {
        return Ok(());
    }
    let cause = first_error.unwrap_or(status.to_string());
    let hint =
        format!("check the network and Maven's settings.xml, then start again; see {}", log_path.display());
    Err(Error::later(format!("Maven could not download Neo4j: {cause}")).hint(hint))
}

/// Moves the jars of GDS from `lib/` to `plugins/`, so that a server can also run without them.
fn separate_plugins(folder: &Path) -> io::Result<()> {
    for jar in fs::read_dir(folder.join("lib"))?.collect::<io::Result<Vec<_>>>()? {
        if jar.file_name().to_string_lossy().starts_with("org.neo4j.gds.") {
            fs::rename(jar.path(), folder.join("plugins").join(jar.file_name()))?;
        }
    }
    Ok(())
}
