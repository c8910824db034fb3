//! Finds the server: flags, then the environment, then an env file, then the local server.

use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::NonEmptyStringValueParser;

use super::env_file::{EnvFile, PLACES};
use crate::db::{Db, Endpoint, Password, Servers};
use crate::error::{Error, Result};
use crate::project::{Project, Tenant};
use crate::run::Connections;
use crate::server::{self, Running};

/// Pairs of variable names: the one that other tools use, and the one that gdsrun reads.
const OTHER_NAMES: [(&str, &str); 4] = [
    ("NEO4J_URL", "NEO4J_URI"),
    ("NEO4J_USER", "NEO4J_USERNAME"),
    ("NEO4J_PASS", "NEO4J_PASSWORD"),
    ("NEO4J_DB", "NEO4J_DATABASE"),
];

#[derive(Clone, Default, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Connection")]
pub struct Args {
    /// The server, such as bolt://localhost:7687 [env: NEO4J_URI]
    #[arg(long)]
    uri: Option<String>,
    /// The account, whose password is NEO4J_PASSWORD [env: NEO4J_USERNAME] [default: neo4j]
    #[arg(long, value_name = "NAME")]
    username: Option<String>,
    /// The database to use for tenants that have none of their own [env: NEO4J_DATABASE]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    database: Option<String>,
    /// A separate server for GDS. Set GDS_USERNAME and GDS_PASSWORD if its login differs [env: GDS_URI]
    #[arg(long, value_name = "URI")]
    gds_uri: Option<String>,
    /// A private certificate authority to trust, as PEM [env: NEO4J_CA_CERT]
    #[arg(long, value_name = "FILE")]
    ca_cert: Option<PathBuf>,
    /// Read these variables from FILE [default: the project's .env]
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
}

impl Args {
    pub fn open(&self, project: &Project) -> Result<Arc<Connections>> {
        self.servers(project).map(Connections::to)
    }

    /// Like `find`, but it is an error if there is no server.
    pub fn servers(&self, project: &Project) -> Result<Servers> {
        self.find(project)?.ok_or_else(|| {
            Error::usage("no server is configured, and no local one is running")
                .hint("set NEO4J_URI and NEO4J_PASSWORD, in the environment or in .env; or run `gdsrun server start`")
        })
    }

    /// Warns of `--gds-uri` in a command that does not use GDS. The variable `GDS_URI` may be meant for other
    /// commands, so only the flag is mentioned.
    pub fn mention_idle_gds_uri(&self) {
        if self.gds_uri.is_some() {
            tracing::warn!("--gds-uri has no effect, since this does not use GDS");
        }
    }

    /// Warns of `--database` if the tenant has another database of its own.
    pub fn mention_idle_database(&self, tenant: &Tenant) {
        if let Some((flag, own)) = self.database.as_ref().zip(tenant.database.as_ref())
            && flag != own
        {
            tracing::warn!(
                "--database has no effect, since gdsrun.toml puts tenant `{}` in `{own}`",
                tenant.name
            );
        }
    }

    /// Whether any of these flags was given.
    pub fn is_given(&self) -> bool {
        let Self { uri, username, database, gds_uri, ca_cert, env_file } = self;
        [uri, username, database, gds_uri].iter().any(|flag| flag.is_some())
            || ca_cert.is_some()
            || env_file.is_some()
    }

    /// Connects to the tenant's database, or without a tenant to the connection's.
    pub async fn for_tenant(&self, project: &Project, name: Option<&str>) -> Result<(Db, Option<Tenant>)> {
        let tenant = name.map(|name| project.tenant(Some(name))).transpose()?;
        self.mention_idle_gds_uri();
        if let Some(tenant) = &tenant {
            self.mention_idle_database(tenant);
        }
        let database = tenant.as_ref().and_then(|tenant| tenant.database.as_deref());
        Ok((Db::connect(&self.servers(project)?.data.in_database(database)).await?, tenant))
    }

    /// Connects, for each of the project's databases, to the member that takes its writes and so knows its
    /// runs.
    pub async fn leaders(&self, project: &Project) -> Result<Vec<Db>> {
        let servers = self.servers(project)?;
        let mut leaders = Vec::new();
        for database in project.databases() {
            leaders.push(Db::connect(&servers.data.in_database(database)).await?.one_member().await?);
        }
        Ok(leaders)
    }

    /// Works out the servers and their logins. Returns `None` if nothing names a server and no local one is
    /// running.
    pub fn find(&self, project: &Project) -> Result<Option<Servers>> {
        let of_target = match project.chosen_target.as_deref() {
            Some(name) if self.env_file.is_none() => {
                project.config.targets[name].env_file.as_ref().map(|file| (name, project.root.join(file)))
            }
            _ => None,
        };
        let in_target = |name, error| project.blame(&["targets", name, "env_file"], error);
        let default = Some(project.root.join(".env")).filter(|path| path.is_file());
        let file = match (&of_target, self.env_file.clone().or(default)) {
            (Some((name, path)), _) => EnvFile::read(path).map_err(|error| {
                let without =
                    "where the environment has the connection, as in a container, add --env-file=/dev/null";
                in_target(name, if path.exists() { error } else { error.hint(without) })
            })?,
            (None, Some(path)) => EnvFile::read(&path)?,
            (None, None) => EnvFile::default(),
        };
        let variable = |name: &str| {
            let mut values = [Ok(std::env::var(name).ok()), file.get(name)];
            // A variable that a shell still holds must not lead a target to another target's server.
            if of_target.is_some() {
                values.reverse();
            }
            let mut values = values.into_iter().filter_map(Result::transpose);
            values.find(|value| value.as_deref() != Ok("")).transpose()
        };
        let setting = |flag: &Option<String>, name: &str| {
            if flag.is_some() {
                return Ok(flag.clone());
            }
            let value = variable(name)?;
            if value.is_none() {
                check_is_meant_to_be_unset(name, variable)?;
            }
            Ok::<_, Error>(value)
        };
        let uri = setting(&self.uri, "NEO4J_URI")?;
        if let Some((name, path)) = &of_target
            && uri.is_none()
        {
            let error = Error::usage(format!("{} names no server", path.display()));
            return Err(in_target(name, error.hint("set NEO4J_URI in it")));
        }
        let authority = match &self.ca_cert {
            Some(path) => Some(path.clone()),
            None => variable("NEO4J_CA_CERT")?.map(PathBuf::from),
        };

        let mut data = match uri {
            Some(uri) => {
                let username = setting(&self.username, "NEO4J_USERNAME")?.unwrap_or_else(|| "neo4j".into());
                Endpoint::new(
                    &uri,
                    username,
                    Password::new(setting(&None, "NEO4J_PASSWORD")?.unwrap_or_default()),
                )?
            }
            None => match local_server()? {
                Some(local) => {
                    if self.username.as_ref().is_some_and(|name| *name != local.username) {
                        tracing::warn!(
                            "--username has no effect on the local server; name a server with --uri"
                        );
                    }
                    local
                }
                None => return Ok(None),
            },
        };
        data.database = setting(&self.database, "NEO4J_DATABASE")?;

        let gds = setting(&self.gds_uri, "GDS_URI")?.map(|uri| {
            let username = variable("GDS_USERNAME")?.unwrap_or_else(|| data.username.clone());
            let password = variable("GDS_PASSWORD")?.map_or_else(|| data.password.clone(), Password::new);
            Endpoint::new(&uri, username, password)
        });
        let mut servers = Servers { data, gds: gds.transpose()? };
        if let Some(authority) = authority {
            let data = servers.data.clone().trusting(authority.clone());
            match servers.gds.clone().map(|gds| gds.trusting(authority)) {
                Some(Ok(gds)) => servers = Servers { data: data.unwrap_or(servers.data), gds: Some(gds) },
                _ => servers.data = data?,
            }
        }
        Ok(Some(servers))
    }
}

/// Looks for signs that the variable `name`, which has no value, was meant to have one. That is an error
/// where its default is another server or database. A wrong login fails by itself.
fn check_is_meant_to_be_unset(name: &str, variable: impl Fn(&str) -> Result<Option<String>>) -> Result<()> {
    let is_place = PLACES.contains(&name);
    if is_place && std::env::var_os(name).is_some() {
        return Err(Error::usage(format!("{name} is set, but empty"))
            .hint("give it a value, or unset it for the default"));
    }
    for (other, _) in OTHER_NAMES.iter().filter(|(other, ours)| *ours == name && variable(other) != Ok(None))
    {
        let problem = format!("{other} is set, but gdsrun reads {name}");
        if is_place {
            return Err(Error::usage(problem).hint(format!("set {name} too")));
        }
        tracing::warn!("{problem}");
    }
    Ok(())
}

fn local_server() -> Result<Option<Endpoint>> {
    let endpoint = |local: Running| Endpoint::new(&local.uri, local.username, Password::new(local.password));
    server::running()?.map(endpoint).transpose()
}
