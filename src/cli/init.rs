//! `gdsrun init`, which writes the files of a new project and keeps any that already exist.

use std::path::PathBuf;
use std::process::ExitCode;

use itertools::Itertools;
use serde_json::json;

use super::global::Global;
use super::{print, schema};
use crate::cypher::stamp;
use crate::cypher::templates::original;
use crate::error::Result;
use crate::output::file;
use crate::project::FILE;
use crate::{jobs, text};

const SETTINGS: &str = include_str!("../../templates/init/gdsrun.toml");
const GUIDE: &str = include_str!("../../templates/init/queries.md");
const TEST: &str = include_str!("../../templates/init/most_are_assigned.cypher");

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder [default: the current folder]
    dir: Option<PathBuf>,
}

pub fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let folder = args.dir.or(global.project.clone()).unwrap_or(".".into());
    let mut files = vec![
        (FILE.to_owned(), SETTINGS.to_owned()),
        ("gdsrun.schema.json".into(), format!("{:#}\n", schema::config())),
        (".gitignore".into(), ".env\n.env.*\n".into()),
        (".dockerignore".into(), "**/.env\n**/.env.*\n.git\n".into()),
        ("queries/README.md".into(), GUIDE.into()),
    ];
    for job in jobs::built_in() {
        let steps = job.declarations().into_iter().filter_map(|step| original(&step.path(job.name())));
        files.extend(steps.map(|step| (format!("queries/{}", step.name), stamp::stamped(step.text))));
    }
    files.push((format!("queries/{}/tests/most_are_assigned.cypher", jobs::DEFAULT_JOB), TEST.into()));
    let (mut created, mut kept) = (Vec::new(), Vec::new());
    for (name, content) in files.into_iter().unique() {
        if folder.join(&name).symlink_metadata().is_ok() {
            kept.push(name);
        } else {
            file::write_with_folders(&folder.join(&name), &content)?;
            created.push(name);
        }
    }
    for list in [".gitignore", ".dockerignore"] {
        let ignored = text::read(&folder.join(list), 1 << 20).unwrap_or_default();
        if !ignored.lines().any(|line| line.trim().trim_matches(['/', '*']) == ".env") {
            tracing::warn!("{list} does not list .env, which may hold a password; add it");
        }
    }
    if global.json {
        print::json(&json!({ "created": created, "kept": kept }));
    } else {
        for name in &created {
            print::line(format_args!("created {name}"));
        }
        for name in &kept {
            print::line(format_args!("kept    {name}"));
        }
        tracing::info!("Edit {FILE} and queries/, and then run `gdsrun check`");
    }
    Ok(ExitCode::SUCCESS)
}
