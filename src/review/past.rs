//! Opens a project as it was in a git commit.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::jobs;
use crate::project::{FILE, Project};

/// A temporary checkout of the project's own files. It has its own git index, so that the user's is
/// untouched.
pub struct GitCheckout<'a> {
    root: &'a Path,
    scratch: TempDir,
}

impl<'a> GitCheckout<'a> {
    /// Prepares a checkout of the commit `reference`, for the project in the folder `root`.
    pub fn at(root: &'a Path, reference: &str) -> Result<Self> {
        let scratch =
            tempfile::tempdir().map_err(|cause| Error::file("write", &std::env::temp_dir(), cause))?;
        let past = Self { root, scratch };
        past.git(&["rev-parse", "--git-dir"], None).map_err(|error| {
            error.hint("`diff` compares with a commit, so the project must be in a git repository")
        })?;
        let commit = format!("{reference}^{{commit}}");
        let commit =
            past.git(&["rev-parse", "--verify", "--end-of-options", &commit], None).map_err(|_| {
                Error::usage(format!("git knows no commit `{reference}`"))
                    .hint("commit first, or fetch it; in CI, check out with fetch-depth: 0")
            })?;
        past.git(&["read-tree", commit.trim()], None)?;
        Ok(past)
    }

    /// Checks out the project's files and opens them. The project reads from the temporary folder, so it can
    /// be used only for as long as `self` lives.
    pub fn project(&self) -> Result<Project> {
        let prefix = self.git(&["rev-parse", "--show-prefix"], None)?;
        let root = self.tree().join(prefix.trim_end_matches('\n'));
        std::fs::create_dir_all(&root).map_err(|cause| Error::file("create", &root, cause))?;
        self.check_out(&[FILE, "queries", "*.cypher"])?;
        let mut project = Project::open(&root, jobs::catalog())?;
        let regions = project.config.tenants.values_mut().filter_map(|tenant| tenant.regions.as_mut());
        for file in regions.filter_map(|regions| regions.file.as_mut()) {
            // A regions file that is not in the commit is read from the working folder instead.
            if !root.join(&file).exists() {
                // A Shapefile is several files that differ in their endings.
                let stem = glob::Pattern::escape(&file.with_extension("").to_string_lossy());
                let _ =
                    self.check_out(&[&format!(":(literal){}", file.display()), &format!(":(glob){stem}.*")]);
            }
            if !root.join(&file).exists() {
                *file = std::path::absolute(self.root.join(&file)).unwrap_or_default();
            }
        }
        Ok(project)
    }

    fn tree(&self) -> PathBuf {
        self.scratch.path().join("tree")
    }

    /// Copies the commit's files that match the git pathspecs `patterns` into the temporary folder.
    fn check_out(&self, patterns: &[&str]) -> Result<()> {
        let list = self.scratch.path().join("files");
        let files = self.git(&[&["ls-files", "-z", "--"], patterns].concat(), None)?;
        std::fs::write(&list, files).map_err(|cause| Error::file("write", &list, cause))?;
        let prefix = format!("--prefix={}/", self.tree().display());
        self.git(&["checkout-index", "--force", "--stdin", "-z", &prefix], Some(&list)).map(drop)
    }

    /// Runs git on the temporary index, with the file `input` as its stdin, and returns its stdout.
    fn git(&self, arguments: &[&str], input: Option<&Path>) -> Result<String> {
        let run = || {
            let input = input.map(std::fs::File::open).transpose()?.map_or(Stdio::null(), Stdio::from);
            let mut git = Command::new("git");
            git.current_dir(self.root).env("GIT_INDEX_FILE", self.scratch.path().join("index"));
            git.args(arguments).stdin(input).output()
        };
        let output = run().map_err(|cause| Error::usage(format!("cannot run git: {cause}")))?;
        if !output.status.success() {
            return Err(Error::usage(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
