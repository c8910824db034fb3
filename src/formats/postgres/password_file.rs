//! PostgreSQL's password file, whose lines are `host:port:database:user:password`.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Error, Result};
use crate::text;

const LARGEST_FILE: u64 = 1 << 20;

/// What a line of the password file is matched against.
pub struct Login<'a> {
    pub host: &'a str,
    pub port: &'a str,
    pub database: &'a str,
    pub user: &'a str,
}

/// Finds the one password that `file` gives for all of `logins`. Like libpq, this ignores a file that is
/// missing or that others can open.
pub fn look_up(file: &Path, logins: &[Login]) -> Result<Option<String>> {
    let Ok(metadata) = file.metadata() else { return Ok(None) };
    if !metadata.is_file() || metadata.permissions().mode() & 0o077 != 0 {
        tracing::warn!("{} is ignored: it must be a file that only you can open (chmod 600)", file.display());
        return Ok(None);
    }
    let lines = text::read(file, LARGEST_FILE)?;
    let mut passwords = logins.iter().map(|login| password(&lines, login));
    let first = passwords.next().flatten();
    // The driver would send one host's password to the others.
    if passwords.any(|other| other != first) {
        return Err(Error::usage(format!("{} does not give all the hosts one password", file.display()))
            .hint("name only one host"));
    }
    Ok(first)
}

/// The password on the first line that matches `login`.
fn password(lines: &str, login: &Login) -> Option<String> {
    lines.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let mut rest = line;
        for wanted in [login.host, login.port, login.database, login.user] {
            rest = match rest.strip_prefix("*:") {
                Some(after) => after,
                None => match field(rest) {
                    (value, after) if value == wanted => after?,
                    _ => return None,
                },
            };
        }
        Some(field(rest).0)
    })
}

/// The text up to the first colon, and what follows that colon. A backslash makes the next character plain.
fn field(text: &str) -> (String, Option<&str>) {
    let mut value = String::new();
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        match c {
            ':' => return (value, Some(characters.as_str())),
            '\\' => value.push(characters.next().unwrap_or('\\')),
            _ => value.push(c),
        }
    }
    (value, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOGIN: Login = Login { host: "::1", port: "5432", database: "shop", user: "me" };

    #[test]
    fn the_first_line_that_matches_gives_the_password() {
        let lines = [
            "#*:*:*:*:comment",
            "*:*:*:me",
            "*:5433:*:*:port",
            r"\*:*:*:*:star",
            r"\:\:1:*:shop:me:a\:b\\:rest",
            "*:*:*:*:later",
        ];
        assert_eq!(password(&lines.join("\n"), &LOGIN).as_deref(), Some(r"a:b\"));
    }

    #[test]
    fn no_host_gets_the_password_of_another() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "one:*:*:*:secret").unwrap();
        let logins = [Login { host: "one", ..LOGIN }, Login { host: "two", ..LOGIN }];
        assert_eq!(look_up(file.path(), &logins[..1]), Ok(Some("secret".into())));
        assert!(look_up(file.path(), &logins).is_err());
    }
}
