//! Generates docs/reference.md from the types and the jobs' declarations.

use std::fmt::Write;

use clap::CommandFactory;
use itertools::Itertools;
use serde_json::Value;

use crate::jobs;
use crate::project::manifest::Manifest;

const PAGE: &str = include_str!("../../templates/reference.md");

/// Renders the properties of a JSON Schema object as a Markdown table.
fn settings(schema: &Value) -> String {
    let mut table = String::from("| Key | Default | Range | Meaning |\n|---|---|---|---|\n");
    for (key, about) in schema["properties"].as_object().unwrap() {
        let default = match &about["default"] {
            Value::Null => String::new(),
            value if ["{}", "[]"].contains(&value.to_string().as_str()) => String::new(),
            value => format!("`{value}`"),
        };
        let range = match (about["minimum"].as_f64(), about["maximum"].as_f64()) {
            (Some(least), Some(most)) => format!("{least} to {most}"),
            (Some(least), None) if least > 0.0 => format!("from {least}"),
            _ => String::new(),
        };
        let meaning = about["description"].as_str().unwrap().replace('\n', " ");
        writeln!(table, "| `{key}` | {default} | {range} | {meaning} |").unwrap();
    }
    table
}

/// Renders a job's steps as a Markdown table.
fn steps(job: &dyn crate::run::Job) -> String {
    let mut table =
        String::from("| File | Runs on | Its own parameters | Must return |\n|---|---|---|---|\n");
    for step in job.declarations() {
        let place = if step.on_gds {
            "GDS"
        } else if step.writes {
            "the data, and writes"
        } else {
            "the data"
        };
        let inputs = step.inputs.iter().map(|(name, kind)| format!("`${name} :: {kind}`")).join(", ");
        let columns = step.returns.iter().map(|column| format!("`{column}`")).join(", ");
        writeln!(table, "| `{}` | {place} | {inputs} | {columns} |", step.file).unwrap();
    }
    table
}

/// Replaces each placeholder in templates/reference.md with its table.
fn page() -> String {
    let (config, manifest) = (super::schema::config(), schemars::schema_for!(Manifest).to_value());
    let mut tables = std::collections::BTreeMap::from([
        ("Config".to_owned(), settings(&config)),
        ("Manifest".into(), settings(&manifest)),
        ("ManifestStep".into(), settings(&manifest["$defs"]["ManifestStep"])),
    ]);
    for (name, schema) in config["definitions"].as_object().unwrap() {
        if PAGE.contains(&format!("{{{{ {name} }}}}")) {
            tables.insert(name.clone(), settings(schema));
        }
    }
    tables.insert("ResultTable".into(), settings(&manifest["$defs"]["ResultTable"]));
    let section = |job: &dyn crate::run::Job| {
        let layer = config["definitions"]["JobLayers"]["properties"][job.name()]["anyOf"][0]["$ref"]
            .as_str()
            .unwrap();
        let layer = config.pointer(layer.trim_start_matches('#')).unwrap();
        format!("## The {} job\n\n{}\n{}\n", job.name(), settings(layer), steps(job))
    };
    tables.insert("jobs".into(), jobs::built_in().iter().map(|job| section(&**job)).collect());
    let commands = super::Cli::command();
    let row = |command: &clap::Command| {
        format!("| `{}` | {} |\n", command.get_name(), command.get_about().unwrap())
    };
    tables.insert("commands".into(), commands.get_subcommands().map(row).collect());
    tables
        .iter()
        .fold(PAGE.into(), |page: String, (name, table)| page.replace(&format!("{{{{ {name} }}}}\n"), table))
}

#[test]
fn the_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md");
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == page();
    assert!(is_current, "docs/reference.md is stale: run `UPDATE_REFERENCE=1 cargo test --lib reference`");
    for parameter in crate::project::reserved::OF_THE_PLACE {
        assert!(PAGE.contains(&format!("`${parameter}`")), "templates/reference.md lacks ${parameter}");
    }
}
