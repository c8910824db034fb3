//! `gdsrun new`, which starts a job as a copy of one of the examples in `templates/examples/`.

use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitCode;

use include_dir::{Dir, File, include_dir};
use serde_json::json;

use super::global::Global;
use super::print;
use crate::cypher::templates::{RESERVED, SHARED};
use crate::error::{Error, Result};
use crate::output::file;
use crate::project::{Project, manifest};
use crate::{jobs, text};

static EXAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/examples");

#[derive(clap::Args)]
pub struct Args {
    /// The new job's name, which is also its folder in queries/
    name: String,
    /// The example to copy; leave it out to list them
    #[arg(long, value_name = "EXAMPLE")]
    from: Option<String>,
}

pub fn run(args: &Args, global: &Global) -> Result<ExitCode> {
    let name = &args.name;
    check_name(name)?;
    let example = find_example(args.from.as_deref())?;
    // The project is not opened, since gdsrun.toml may already have settings for the job that is still missing.
    let queries = Project::find_root(global.project.as_deref())?.join("queries");
    copy(example, &queries, name)?;

    let created: Vec<_> =
        files(example).map(|(path, _)| format!("queries/{name}/{}", path.display())).collect();
    if global.json {
        print::json(&json!({ "job": name, "example": args.from, "created": created }));
    } else {
        for path in &created {
            print::line(format_args!("created {path}"));
        }
        tracing::info!(
            "Put your own labels and relationship types in queries/{name}/{}. Then run `gdsrun check`, and see \
             the rows with `gdsrun show {name} --tenant TENANT`; `gdsrun run` stores them",
            manifest::FILE
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
    if !is_plain {
        return Err(Error::usage(format!("{} cannot be a job's name", text::shown(name)))
            .hint("use letters, digits, _ and -, and start with a letter or digit, as in `customer_rank`"));
    }
    // Some file systems ignore letter case, and there `Cluster` would be the built-in job's folder.
    let folder = name.to_lowercase();
    let owner = if jobs::built_in().iter().any(|job| job.name() == folder) {
        "the name of a built-in job"
    } else if RESERVED.contains(&folder.as_str()) || folder == SHARED {
        "reserved for gdsrun's own Cypher"
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("`{folder}` is {owner}"))
        .hint(format!("choose another name, such as `my_{folder}`")))
}

/// Finds the example named `wanted`. If there is none, the error lists every example with its summary.
fn find_example(wanted: Option<&str>) -> Result<&'static Dir<'static>> {
    let names = || EXAMPLES.dirs().filter_map(|example| example.path().to_str());
    if let Some(example) = EXAMPLES.dirs().find(|example| example.path().to_str() == wanted) {
        return Ok(example);
    }
    let message = match wanted {
        Some(wrong) => format!("there is no example {}", text::shown(wrong)),
        None => "no example is named".into(),
    };
    let mut hint = match wanted.and_then(|wrong| text::nearest(wrong, names())) {
        Some(meant) => format!("did you mean `{meant}`? --from takes one of these:"),
        None => "name one of these with --from:".into(),
    };
    let width = names().map(str::len).max().unwrap_or(0);
    for name in names() {
        hint += &format!("\n  {name:width$}  {}", summary(name));
    }
    Err(Error::usage(message).hint(hint))
}

/// Returns an example's summary, which is the comment on the first line of its job.toml.
fn summary(example: &str) -> &'static str {
    let manifest = EXAMPLES.get_file(Path::new(example).join(manifest::FILE)).and_then(File::contents_utf8);
    manifest.and_then(|text| text.lines().next()?.strip_prefix("# ")).unwrap_or_default()
}

/// Copies the example to `queries/NAME`. Creating that folder fails if it exists, so nothing can be
/// overwritten.
fn copy(example: &'static Dir, queries: &Path, name: &str) -> Result<()> {
    let folder = queries.join(name);
    std::fs::create_dir_all(queries).map_err(|cause| Error::file("create", queries, cause))?;
    std::fs::create_dir(&folder).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => Error::usage(format!("queries/{name} already exists"))
            .hint("choose another name, or move it away first"),
        _ => Error::file("create", &folder, cause),
    })?;
    let copied =
        files(example).try_for_each(|(path, text)| file::write_with_folders(&folder.join(path), text));
    if copied.is_err() {
        // A partly copied folder would make the next attempt fail with "already exists".
        let _ = std::fs::remove_dir_all(&folder);
    }
    copied
}

/// The example's files and tests, each with its path within the example and its text.
fn files(example: &'static Dir) -> impl Iterator<Item = (&'static Path, &'static str)> {
    let all = example.files().chain(example.dirs().flat_map(Dir::files));
    all.filter_map(|file| Some((file.path().strip_prefix(example.path()).ok()?, file.contents_utf8()?)))
}
