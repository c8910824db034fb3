//! `gdsrun schema`, which prints the JSON Schemas that are generated from the Rust types.

use std::process::ExitCode;

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::global::Global;
use super::print;
use crate::jobs;
use crate::project::config;
use crate::run::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// Which schema to print
    #[arg(value_name = "SUBJECT")]
    of: SchemaKind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaKind {
    /// The schema of gdsrun.toml
    Config,
    /// The schema of the report that `run --json` prints
    Report,
}

pub fn run(args: &Args, global: &Global) -> ExitCode {
    let schema = match args.of {
        SchemaKind::Config => config(),
        SchemaKind::Report => {
            let generator = SchemaSettings::draft07().for_serialize().into_generator();
            generator.into_root_schema_for::<print::Versioned<Report>>().to_value()
        }
    };
    if global.json {
        print::bare_json(&schema)
    } else {
        print::line(format_args!("{schema:#}"))
    }
    ExitCode::SUCCESS
}

/// Returns the JSON Schema of gdsrun.toml, including the settings of the built-in jobs.
pub fn config() -> Value {
    config::json_schema(jobs::catalog())
}
