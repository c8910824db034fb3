//! The folder that `render --out` writes. Each statement and each value appears in it once, so that one edit
//! shows as one hunk in a diff.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::cases::{Case, OF_THE_PLACE, parameter_line};
use super::overview::Overview;
use crate::error::{Error, Result};
use crate::output::file;
use crate::project::{Project, Region};
use crate::run::step::Step;
use crate::{cypher, text};

/// The first line of each generated file. Only files that have it are ever replaced or deleted.
const MARK: &str = "// Written by `gdsrun render`; do not edit.\n";

const MARKDOWN_MARK: &str = "<!-- Written by `gdsrun render`; do not edit. -->\n";

/// The contents of the files that `render --out` writes, by their paths within the folder.
#[derive(Default)]
pub struct RenderedFiles(BTreeMap<PathBuf, String>);

/// The lines of a parameter file, by the name of the parameter or fact that each one states.
type ParameterLines = BTreeMap<String, String>;

impl RenderedFiles {
    /// Lays out the cases as files, in one folder for each job. Nothing is written yet.
    pub fn of(project: &Project, cases: &[Case], overview: &Overview) -> Self {
        let mut files = Self::default();
        if !overview.lines.is_empty() {
            files.0.insert("build.md".into(), format!("{MARKDOWN_MARK}\n{}", overview.markdown()));
        }
        for cases in cases.chunk_by(|a, b| a.job.name() == b.job.name()) {
            let folder = PathBuf::from(text::file_name(cases[0].job.name()));
            let mut job = JobFiles { project, folder, files: &mut files, names: BTreeMap::new() };
            let defaults = cases.iter().find(|case| case.tenant.is_none()).map(|case| job.lines(case));
            if let Some(lines) = &defaults {
                let heading = "// Every tenant starts from these. Its file in tenants/ has what differs.\n";
                job.add(
                    "defaults.params",
                    &format!("{heading}{}", lines_not_in(&ParameterLines::new(), lines)),
                );
            }
            let defaults = defaults.unwrap_or_default();
            for of_tenant in cases.chunk_by(|a, b| a.tenant == b.tenant) {
                job.tenant(&defaults, of_tenant);
            }
        }
        files
    }

    /// Lists the paths at which `folder` differs from these files, each as `missing`, `changed` or `left
    /// over`.
    pub fn drift(&self, folder: &Path) -> Vec<(PathBuf, &'static str)> {
        let mut drift = Vec::new();
        for (path, content) in &self.0 {
            match stored(&folder.join(path)) {
                None => drift.push((path.clone(), "missing")),
                Some(found) if found != *content => drift.push((path.clone(), "changed")),
                Some(_) => {}
            }
        }
        let is_left = |path: &PathBuf| !self.0.contains_key(path) && is_ours(&folder.join(path));
        drift.extend(file::all_below(folder).into_iter().filter(is_left).map(|path| (path, "left over")));
        drift
    }

    /// Brings `folder` up to date, and returns the differences that it had. Fails before any change if a file
    /// that `render` did not write is in the way.
    pub fn write(&self, folder: &Path) -> Result<Vec<(PathBuf, &'static str)>> {
        let drift = self.drift(folder);
        let mut paths = drift.iter().map(|(path, _)| folder.join(path));
        if let Some(taken) = paths.find(|path| path.exists() && !is_ours(path)) {
            return Err(Error::usage(format!("{} exists, and `render` did not write it", taken.display()))
                .hint("give --out a folder of its own, such as rendered"));
        }
        for (relative, _) in &drift {
            let path = folder.join(relative);
            match self.0.get(relative) {
                Some(content) => file::write_with_folders(&path, content)?,
                None => std::fs::remove_file(&path).map_err(|cause| Error::file("delete", &path, cause))?,
            }
        }
        Ok(drift)
    }
}

fn stored(path: &Path) -> Option<String> {
    text::read(path, 64 << 20).ok()
}

/// Returns whether `render` wrote the file, judging by its extension and its first line.
fn is_ours(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let mark = match extension.to_str() {
        Some("cypher" | "params") => MARK,
        Some("md") => MARKDOWN_MARK,
        _ => return false,
    };
    stored(path).is_some_and(|text| text.starts_with(mark))
}

/// Joins the lines of `own` that the layer `below` does not already have.
fn lines_not_in(below: &ParameterLines, own: &ParameterLines) -> String {
    let differing = own.iter().filter(|(about, line)| below.get(*about) != Some(line));
    differing.map(|(_, line)| line.clone() + "\n").collect()
}

/// Collects the files in one job's folder.
struct JobFiles<'a> {
    project: &'a Project,
    folder: PathBuf,
    files: &'a mut RenderedFiles,
    /// The name of the file that holds each statement, by the step's name and the statement's text.
    names: BTreeMap<(String, String), String>,
}

impl JobFiles<'_> {
    fn add(&mut self, name: &str, content: &str) {
        self.files.0.insert(self.folder.join(name), format!("{MARK}{content}"));
    }

    /// Adds one tenant's parameter file. It has what differs from the defaults, and then what differs in each
    /// region.
    fn tenant(&mut self, defaults: &ParameterLines, cases: &[Case]) {
        let Some(name) = &cases[0].tenant else { return };
        let regions: Vec<_> = cases.iter().map(|case| self.lines(case)).collect();
        let mut own = cases[0].of_the_tenant(self.project).map(|case| self.lines(&case)).unwrap_or_default();
        own.retain(|about, _| about != " geometry" && !OF_THE_PLACE.contains(&about.as_str()));
        let mut content = format!("// Tenant {}, over ../defaults.params\n", cypher::string(name));
        content += &lines_not_in(defaults, &own);
        let below = ParameterLines::from_iter(defaults.clone().into_iter().chain(own));
        let mut regions: Vec<_> = cases.iter().map(|case| &case.region).zip(regions).collect();
        regions.sort();
        for (region, lines) in regions {
            let region = region.as_deref().map_or("without settings of its own".into(), cypher::string);
            let _ = write!(content, "\n// Region {region}\n{}", lines_not_in(&below, &lines));
        }
        self.add(&format!("tenants/{}.params", text::file_name(name)), &content);
    }

    /// Returns the lines of a case's parameters and facts. Also adds a file for each of its statements.
    fn lines(&mut self, case: &Case) -> ParameterLines {
        let steps = case.steps.iter().map(|step| self.file_of(case, step)).join(" ");
        // The leading space in a fact's key sorts the facts before the parameters.
        let facts = case.facts().into_iter().chain([("steps", steps)]);
        let facts = facts.map(|(about, fact)| (format!(" {about}"), format!("// {about}: {fact}")));
        let parameters = case.parameters().into_iter();
        facts.chain(parameters.map(|(name, value)| (name.clone(), parameter_line(&name, &value)))).collect()
    }

    /// Returns the name of the file that holds the step's statement, and adds the file if it is new.
    fn file_of(&mut self, case: &Case, step: &Step) -> String {
        let key = (step.declaration.name.clone(), step.query.statement.text().to_owned());
        if let Some(name) = self.names.get(&key) {
            return name.clone();
        }
        let (folder, name) = match key.0.strip_prefix("tests/") {
            Some(name) if step.declaration.is_test => ("tests/", name),
            _ => ("", key.0.as_str()),
        };
        let name =
            format!("{folder}{}.cypher", text::file_name(&format!("{name}{}", self.variant(case, step))));
        self.add(&name, &format!("{};\n", terminated(&key.1)));
        self.names.insert(key, name.clone());
        name
    }

    /// Returns a suffix for the statement's file name, which lists the Jinja variables that make its text
    /// differ from the default one. Unlike a hash or a tenant's name, they stay the same when the template is
    /// edited or tenants come and go.
    fn variant(&self, case: &Case, step: &Step) -> String {
        let default = self.project.unnamed_tenant().and_then(|tenant| {
            self.project.target(case.job.name(), &tenant.into(), Region::everything(), &[])
        });
        let default = default.map(|target| target.variables()).unwrap_or_default();
        let mut variables = case.target.variables();
        let mut variant = String::new();
        for (name, value) in
            variables.clone().into_iter().filter(|(name, own)| default.get(name) != Some(own))
        {
            let mut trial = variables.clone();
            trial.remove(&name);
            trial.extend(default.get(&name).map(|usual| (name.clone(), usual.clone())));
            let template = self.project.template(&step.declaration.path(case.job.name()));
            match template.and_then(|template| self.project.templates.render(&template, &trial)) {
                Ok(same) if same.text() == step.query.statement.text() => variables = trial,
                _ => {
                    variant += &format!(".{name}={}", value.as_str().map_or(value.to_string(), String::from))
                }
            }
        }
        variant
    }
}

/// Returns `text`, with a line break added if it ends in a comment, so that a semicolon can follow it.
pub fn terminated(text: &str) -> String {
    let in_comment =
        cypher::tokens(text).last().is_some_and(|token| token.kind == cypher::TokenKind::Comment);
    format!("{text}{}", if in_comment { "\n" } else { "" })
}
