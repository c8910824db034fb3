//! Opens a connection to PostgreSQL.

use std::path::Path;
use std::time::Duration;

use tokio_postgres::Client;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::errors::translate;
use super::settings::{self, PostgresSettings};
use crate::error::{Error, Result};

/// How long to wait for each host, unless `connect_timeout` is set.
const CONNECT_WITHIN: Duration = Duration::from_secs(8);

pub async fn connect(url: &str) -> Result<Client> {
    let variable = |name: &str| {
        std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into())
    };
    let PostgresSettings { mut config, authorities } = settings::find(url, &variable)?;
    // The driver's limit covers only the opening of a socket, and not the login.
    let for_each = config.get_connect_timeout().copied().unwrap_or(CONNECT_WITHIN);
    let hosts = config.get_hosts().len().max(config.get_hostaddrs().len());
    let for_all = for_each.saturating_mul(hosts as u32);
    let connecting = config.connect_timeout(for_each).connect(tls(authorities.as_deref())?);
    let silent = |_| Error::later(format!("PostgreSQL gave no answer within {} s", for_all.as_secs()));
    let (client, connection) =
        tokio::time::timeout(for_all, connecting).await.map_err(silent)?.map_err(translate)?;
    tokio::spawn(connection);
    Ok(client)
}

fn tls(authorities: Option<&Path>) -> Result<MakeRustlsConnect> {
    let found = match authorities {
        Some(file) => {
            let found = rustls_native_certs::load_certs_from_paths(Some(file), None);
            if let Some(cause) = found.errors.first() {
                return Err(Error::file("read", file, cause)
                    .hint("PGSSLROOTCERT, or `sslrootcert` in the URL, names a PEM file or is `system`"));
            }
            found
        }
        None => rustls_native_certs::load_native_certs(),
    };
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(found.certs);
    #[allow(deprecated, reason = "it takes ring, the one provider that is compiled in")]
    let builder = rustls::ClientConfig::builder();
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}
