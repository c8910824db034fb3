//! `gdsrun schema`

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
    /// What the schema describes
    #[arg(value_name = "SUBJECT")]
    of: Subject,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Subject {
    /// gdsrun.toml
    Config,
    /// What `run --json` prints
    Report,
}

pub fn run(args: &Args, global: &Global) -> ExitCode {
    let schema = match args.of {
        Subject::Config => config(),
        Subject::Report => {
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

pub fn config() -> Value {
    config::json_schema(jobs::catalog())
}
