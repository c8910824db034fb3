//! `gdsrun query`, which runs one read with the project's macros and parameters.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::global::Global;
use super::{connection, rows, subject};
use crate::coordination::activity;
use crate::cypher::{self, Parameters};
use crate::db::Row;
use crate::error::{Error, Kind, Result};
use crate::output::results::Results;
use crate::project::{Override, Region};
use crate::results::Table;
use crate::run::Session;
use crate::run::step::Declaration;
use crate::stop::Stop;
use crate::{jobs, text};

const LARGEST_FILE: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The Cypher, which is a template as a job's step is
    #[arg(required_unless_present = "file")]
    cypher: Option<String>,
    /// Read the Cypher from this file
    #[arg(short, long, conflicts_with = "cypher")]
    file: Option<PathBuf>,
    /// The tenant that `$tenant` and `in_tenant` stand for, and whose database to use
    #[arg(long)]
    tenant: Option<String>,
    /// The job whose label, settings and params the template gets
    #[arg(long, default_value = jobs::DEFAULT_JOB)]
    job: String,
    /// A further parameter, such as least=5 or names='["a", "b"]'; the value is TOML, or else text
    #[arg(long = "param", value_name = "NAME=VALUE")]
    parameters: Vec<Override>,
    #[command(flatten)]
    values: subject::TemplateInputs,
    #[command(flatten)]
    rows: rows::Args,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    Stop::listen(None)?.guard(ask(&args, global)).await.map(|()| ExitCode::SUCCESS)
}

async fn ask(args: &Args, global: &Global) -> Result<()> {
    args.rows.destination()?;
    let project = Arc::new(global.project()?);
    let job = jobs::find(&project, &args.job)?;
    let named = project.tenant(args.tenant.as_deref());
    let lacks_a_tenant = args.tenant.is_none() && named.is_err();
    let tenant = if lacks_a_tenant { project.unnamed_tenant()? } else { named? };
    let connections = args.connection.open(&project)?;
    let data = connections.databases.get(tenant.database.as_deref()).await?;
    // The query may be about other nodes than the job's, so a tenant that has none of those is no error.
    let (tenant, doubt) =
        match Session::open(project.clone(), &connections, tenant.clone(), job.clone()).await {
            Ok(session) => (session.tenant, None),
            Err(error) if error.kind == Kind::Usage => (Arc::new(job.adapt(tenant)), Some(error)),
            Err(error) => return Err(error),
        };

    let source = match &args.file {
        Some(path) => text::read(path, LARGEST_FILE)?,
        None => args.cypher.clone().unwrap_or_default(),
    };
    let given: Parameters =
        args.parameters.iter().map(|given| Ok((given.key.clone(), given.typed()?))).collect::<Result<_>>()?;
    let inputs: Vec<_> = given.keys().map(|name| (name.as_str(), "ANY")).collect();
    let declaration = Declaration {
        source: Some(source),
        file: "(the query)".into(),
        ..Declaration::new("query").takes(&inputs)
    };
    let request = args.values.request();
    let step = declaration
        .render(&project, &project.target(job.name(), &tenant, Region::everything(), &request.sets)?)?;
    let query = step.query.with_all(&request.parameters(&activity::new_run_id())).with_all(&given);
    if lacks_a_tenant && query.statement.uses("tenant") && !given.contains_key("tenant") {
        return Err(Error::usage("the query uses `$tenant`").hint("add --tenant NAME"));
    }
    let is_the_querys = |error: &Error| {
        error.code.as_deref().is_some_and(|code| code.starts_with("Neo.ClientError.Statement"))
    };
    let explained = data
        .explain(&query)
        .await
        .map_err(|error| if is_the_querys(&error) { Error { kind: Kind::Usage, ..error } } else { error });
    if explained?.writes {
        return Err(Error::usage("this query writes, and `gdsrun query` only reads")
            .hint("have a job store it, or use `gdsrun load`"));
    }

    let mut table = Table::default();
    let take = |row: Row| {
        table.total += 1;
        if table.rows().len() < args.rows.limit() { row.add_to(&mut table) } else { Ok(()) }
    };
    data.each(&query, take).await?;
    if table.columns.is_empty() {
        table.columns = cypher::columns(&cypher::code(query.statement.text())).unwrap_or_default();
    }
    if let Some(doubt) = doubt.filter(|_| query.statement.uses("tenant")) {
        tracing::warn!("{}, so `$tenant` is {}; --job names other nodes", doubt.message, tenant.id);
    }
    let regions = vec![(String::new(), table.into())];
    args.rows.deliver(Results::new(&tenant, String::new(), regions, false), 0, global)
}
