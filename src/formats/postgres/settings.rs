//! Where to connect and as whom, found as libpq finds it: in the URL, then in `PG*` variables, then by
//! default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;

use super::errors::causes;
use super::password_file::{self, Login};
use crate::error::{Error, Result};

const USUAL_PORT: &str = "5432";

/// libpq's keywords, and the variable that stands in for each.
const VARIABLES: [(&str, &str); 16] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
];

/// Settings that can demand a protection that gdsrun lacks: the keyword, its variable, and the values that
/// demand nothing. To ignore any other value would make the connection weaker than asked.
const UNSUPPORTED: [(&str, &str, &[&str]); 8] = [
    ("service", "PGSERVICE", &[]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("gssencmode", "PGGSSENCMODE", &["disable", "prefer"]),
    ("sslcertmode", "PGSSLCERTMODE", &["disable", "allow"]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
];

/// Gives an environment variable's value, unless it is unset or empty.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Values by libpq's keywords.
type Keywords = BTreeMap<String, String>;

/// All that is needed to open a connection to PostgreSQL.
pub struct PostgresSettings {
    pub config: Config,
    /// A PEM file with the certificate authorities to trust, or `None` for those of the system.
    pub authorities: Option<PathBuf>,
}

/// Combines the URL, the environment, the defaults and the password file.
pub fn find(url: &str, variable: Variables) -> Result<PostgresSettings> {
    let mut keywords = parse_url(url)?;
    if keywords.contains_key("password") {
        return Err(Error::usage("the PostgreSQL URL holds a password, which every user can see with ps")
            .hint("give it as PGPASSWORD, or in ~/.pgpass"));
    }
    for (keyword, name) in VARIABLES {
        if let Some(value) = variable(name) {
            keywords.entry(keyword.into()).or_insert(value);
        }
    }
    for (keyword, name, harmless) in UNSUPPORTED {
        let value = keywords.remove(keyword).or_else(|| variable(name));
        if value.is_some_and(|value| !harmless.contains(&value.as_str())) {
            return Err(Error::usage(format!(
                "gdsrun cannot do what {name}, or `{keyword}` in the URL, asks for"
            ))
            .hint("do without it for this command, or pipe psql's CSV into `gdsrun load -`"));
        }
    }
    add_defaults(&mut keywords, variable)?;
    let mode = driver_ssl_mode(&keywords)?;
    keywords.insert("sslmode".into(), mode.into());

    // The driver knows neither of these two keywords.
    let authorities = keywords.remove("sslrootcert").filter(|file| file != "system").map(PathBuf::from);
    if let Some(file) = keywords.remove("passfile")
        && !keywords.contains_key("password")
        && let Some(password) = password_file::look_up(Path::new(&file), &logins(&keywords))?
    {
        keywords.insert("password".into(), password);
    }
    Ok(PostgresSettings { config: driver_config(&keywords)?, authorities })
}

/// Splits a URL into libpq's keywords. The driver's own parser cannot be used, since it does not tell a port
/// that was left out from 5432.
fn parse_url(url: &str) -> Result<Keywords> {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (account, rest) = match rest.split('/').next().and_then(|authority| authority.rfind('@')) {
        Some(at) => (&rest[..at], &rest[at + 1..]),
        None => ("", rest),
    };
    let (user, password) = account.split_once(':').unwrap_or((account, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (addresses, database) = rest.split_once('/').unwrap_or((rest, ""));
    let (hosts, ports): (Vec<&str>, Vec<&str>) = addresses.split(',').map(host_and_port).unzip();
    let (hosts, ports) = (hosts.join(","), ports.join(","));

    let mut pairs = vec![
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", database),
    ];
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let is_keyword = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let pair =
            parameter.split_once('=').filter(|(keyword, _)| !keyword.is_empty() && is_keyword(keyword));
        pairs.push(pair.ok_or_else(|| unusable("a parameter of the URL is not keyword=value"))?);
    }
    let mut keywords = Keywords::new();
    // Several hosts without ports leave only commas.
    for (keyword, value) in pairs.into_iter().filter(|(_, value)| value.contains(|c| c != ',')) {
        let value = percent_decode_str(value).decode_utf8().map_err(|_| unusable("the URL is not UTF-8"))?;
        keywords.insert(keyword.into(), value.into());
    }
    Ok(keywords)
}

/// Splits `host:port` or `[::1]:port`. A port that is left out is empty.
fn host_and_port(address: &str) -> (&str, &str) {
    match address.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':').unwrap_or(rest)),
        None => address.split_once(':').unwrap_or((address, "")),
    }
}

fn add_defaults(keywords: &mut Keywords, variable: Variables) -> Result<()> {
    let in_home = |name: &str| {
        variable("HOME").map(|home| format!("{home}/{name}")).filter(|file| Path::new(file).exists())
    };
    if let Some(file) = in_home(".postgresql/root.crl") {
        return Err(Error::usage(format!("gdsrun cannot check certificates against {file}"))
            .hint("set HOME to another folder for this command, or pipe psql's CSV into `gdsrun load -`"));
    }
    let needs_tls = variable("PGREQUIRESSL").is_some_and(|value| value.starts_with('1'))
        || keywords.get("sslrootcert").is_some_and(|file| file == "system");
    let user = keywords.get("user").cloned().or_else(|| whoami::username().ok());
    let defaults = [
        ("host", (!keywords.contains_key("hostaddr")).then(|| usual_socket_folder().into())),
        ("dbname", user.clone()),
        ("user", user),
        ("passfile", in_home(".pgpass")),
        ("sslrootcert", in_home(".postgresql/root.crt")),
        ("sslmode", needs_tls.then(|| "verify-full".into())),
        ("application_name", Some("gdsrun".into())),
    ];
    for (keyword, value) in defaults {
        if let Some(value) = value {
            keywords.entry(keyword.into()).or_insert(value);
        }
    }
    Ok(())
}

/// Linux distributions build PostgreSQL with the first folder, and others with the second.
fn usual_socket_folder() -> &'static str {
    if cfg!(target_os = "linux") { "/var/run/postgresql" } else { "/tmp" }
}

/// Maps libpq's `sslmode` to one of the driver's three modes. Whenever the driver uses TLS, it verifies both
/// the certificate and the host.
fn driver_ssl_mode(keywords: &Keywords) -> Result<&'static str> {
    let only_sockets =
        !keywords.contains_key("hostaddr") && list(keywords, "host").all(|host| host.starts_with('/'));
    match keywords.get("sslmode").map_or("prefer", String::as_str) {
        "disable" => Ok("disable"),
        "allow" | "prefer" => Ok("prefer"),
        // PostgreSQL has no TLS on a Unix socket, so libpq ignores the mode there.
        "require" | "verify-ca" | "verify-full" => Ok(if only_sockets { "disable" } else { "require" }),
        other => Err(Error::usage(format!("PGSSLMODE, or `sslmode` in the URL, is `{other}`"))
            .hint("choose from disable, allow, prefer, require, verify-ca and verify-full")),
    }
}

/// One login for each of the hosts, named as the password file names it.
fn logins(keywords: &Keywords) -> Vec<Login<'_>> {
    let value = |keyword: &str| keywords.get(keyword).map_or("", String::as_str);
    let hosts = list(keywords, if keywords.contains_key("host") { "host" } else { "hostaddr" });
    // A single port holds for all hosts.
    let logins = hosts.zip(list(keywords, "port").cycle()).map(|(host, port)| Login {
        host: if host == usual_socket_folder() { "localhost" } else { host },
        port: if port.is_empty() { USUAL_PORT } else { port },
        database: value("dbname"),
        user: value("user"),
    });
    logins.collect()
}

fn list<'a>(keywords: &'a Keywords, keyword: &str) -> std::str::Split<'a, char> {
    keywords.get(keyword).map_or("", String::as_str).split(',')
}

fn driver_config(keywords: &Keywords) -> Result<Config> {
    let pair = |(keyword, value): (&String, &String)| {
        format!("{keyword}='{}' ", value.replace('\\', "\\\\").replace('\'', "\\'"))
    };
    keywords.iter().map(pair).collect::<String>().parse().map_err(|cause| unusable(&causes(&cause)))
}

/// The error for a bad URL or variable. It never shows the URL, which may hold a password.
fn unusable(reason: &str) -> Error {
    Error::usage(format!("the PostgreSQL URL or a PG* variable is unusable: {reason}"))
        .hint("write the URL like postgres://user@host:5432/database?sslmode=require")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tokio_postgres::config::{Host, SslMode};

    use super::*;

    fn config(url: &str, variables: &[(&str, &str)]) -> Result<Config> {
        let variable =
            |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        find(url, &variable).map(|settings| settings.config)
    }

    #[test]
    fn the_url_wins_and_variables_fill_in_the_rest() {
        let variables = [("PGHOST", "other"), ("PGPORT", "6000"), ("PGUSER", "me"), ("PGDATABASE", "other")];
        let config = config("postgres://[::1]/shop", &variables).unwrap();
        assert_eq!((config.get_hosts(), config.get_ports()), (&[Host::Tcp("::1".into())][..], &[6000][..]));
        assert_eq!((config.get_user(), config.get_dbname()), (Some("me"), Some("shop")));
    }

    #[test]
    fn each_of_several_hosts_keeps_its_port() {
        assert_eq!(config("postgresql://a:1,b,c:3", &[]).unwrap().get_ports(), [1, 5432, 3]);
    }

    #[test]
    fn tls_is_required_however_it_is_asked_for() {
        for (url, variable) in [
            ("postgres://host", ("PGSSLMODE", "verify-full")),
            ("postgres://host", ("PGSSLMODE", "verify-ca")),
            ("postgres://host", ("PGREQUIRESSL", "1")),
            ("postgres://host", ("PGSSLROOTCERT", "system")),
            ("postgres://host?sslmode=verify-full", ("PGSSLMODE", "disable")),
            ("postgres://%2Fsockets,host", ("PGSSLMODE", "require")),
            ("postgres://%2Fsockets?hostaddr=::1", ("PGSSLMODE", "require")),
        ] {
            assert_eq!(
                config(url, &[variable]).unwrap().get_ssl_mode(),
                SslMode::Require,
                "{url} {variable:?}"
            );
        }
    }

    #[test]
    fn a_protection_that_is_lacking_is_refused() {
        for (name, value) in [("PGSSLMODE", "verify"), ("PGGSSENCMODE", "require"), ("PGSERVICE", "shop")] {
            assert!(config("postgres://host", &[(name, value)]).unwrap_err().message.contains(name));
        }
        assert!(config("postgres://host?gssencmode=disable", &[]).is_ok());
    }

    #[test]
    fn a_password_in_the_url_is_refused_and_not_shown() {
        for url in ["me:hunter2@host", "host?password=hunter2", "me:hun?ter2@host", "me:hunter2/x@host"] {
            let error = config(&format!("postgres://{url}"), &[]).unwrap_err();
            assert!(!error.to_string().contains("hun"), "{error}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn any_text_arrives_as_it_is(user in "\\PC{1,9}", password in "[a '\\\\=é]{1,9}") {
            let encoded = percent_encoding::utf8_percent_encode(&user, percent_encoding::NON_ALPHANUMERIC);
            let config = config(&format!("postgres://{encoded}@host"), &[("PGPASSWORD", &password)]).unwrap();
            prop_assert_eq!(config.get_user(), Some(user.as_str()));
            prop_assert_eq!(config.get_password(), Some(password.as_bytes()));
        }
    }
}
