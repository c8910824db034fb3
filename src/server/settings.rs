//! Generates neo4j.conf, in which the user's settings from custom.conf replace the generated ones.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use minijinja::{Environment, context};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::text;

/// Settings that Neo4j would ignore, or that would hide the server from gdsrun, and what to use instead.
const REFUSED: [(&str, &str); 3] = [
    ("server.bolt.listen_address", "use `gdsrun server start --port`"),
    ("server.memory.heap.", "use `gdsrun server start --heap`"),
    ("server.jvm.additional", "put Java's options in the environment variable JDK_JAVA_OPTIONS"),
];

/// An amount of memory, written as Java and Neo4j read it: `512m`, `4g`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Size {
    pub megabytes: u32,
}

impl Size {
    pub fn gigabytes(number: u32) -> Self {
        Self { megabytes: number << 10 }
    }

    pub fn half(self) -> Self {
        Self { megabytes: self.megabytes.div_ceil(2) }
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let megabytes = number.trim().parse::<u32>().ok().and_then(|number| match unit {
            "m" | "mb" | "mib" => Some(number),
            "g" | "gb" | "gib" => number.checked_mul(1024),
            _ => None,
        });
        let megabytes = megabytes.filter(|&megabytes| megabytes > 0);
        Ok(Self { megabytes: megabytes.ok_or("expected whole megabytes or gigabytes, such as 512m or 4g")? })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.megabytes % 1024 {
            0 => write!(f, "{}g", self.megabytes / 1024),
            _ => write!(f, "{}m", self.megabytes),
        }
    }
}

/// Reads the user's custom.conf, and refuses the settings that cannot work there. A missing file counts as
/// empty.
pub fn custom(path: &Path) -> Result<String> {
    let source = if path.exists() { text::read(path, 1 << 20)? } else { String::new() };
    let mut offset = 0;
    for line in source.split_inclusive('\n') {
        if let Some(name) = key(line)
            && let Some((_, hint)) = REFUSED.iter().find(|(refused, _)| name.starts_with(refused))
        {
            let error = Error::usage(format!("`{name}` cannot be set here")).hint(*hint);
            return Err(error.at(&path.display().to_string(), &source, offset..offset + line.len()));
        }
        offset += line.len();
    }
    Ok(source)
}

/// Returns the text of neo4j.conf: the generated settings that `custom` does not set, followed by `custom`.
pub fn render(port: u16, page_cache: Size, custom: &str) -> String {
    let template = include_str!("../../templates/server/neo4j.conf.j2");
    let generated = Environment::new()
        .render_str(template, context! { port, page_cache => page_cache.to_string() })
        .expect("the embedded template is valid");
    // Neo4j refuses a setting that is given twice.
    let overridden: Vec<&str> = custom.lines().filter_map(key).collect();
    let kept = generated.lines().filter(|line| !key(line).is_some_and(|name| overridden.contains(&name)));
    kept.chain(["", "# From custom.conf"]).chain(custom.lines()).flat_map(|line| [line, "\n"]).collect()
}

/// The name that a line of a Java properties file sets.
fn key(line: &str) -> Option<&str> {
    let name = line.trim().split(['=', ':', ' ', '\t']).next()?;
    (!name.is_empty() && !name.starts_with(['#', '!'])).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_need_a_unit() {
        let read = |text: &str| text.parse::<Size>().ok().map(|size| size.to_string());
        for (text, size) in [("512m", "512m"), ("2048M", "2g"), ("3 GiB", "3g")] {
            assert_eq!(read(text).as_deref(), Some(size));
        }
        for text in ["", "4", "g", "0g", "-1g", "1.5g", "4é", "4194304g", "1g\nx=y"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn a_custom_setting_replaces_the_generated_one() {
        let custom = " server.memory.pagecache.size = 9m\n#server.http.enabled=true";
        let settings = render(7000, Size::gigabytes(1), custom);
        let sizes: Vec<&str> = settings.lines().filter(|line| line.contains("pagecache")).collect();
        assert_eq!(sizes, [" server.memory.pagecache.size = 9m"]);
        assert!(settings.contains("\nserver.http.enabled=false\n"));
        assert!(settings.contains("\nserver.bolt.listen_address=127.0.0.1:7000\n"));
    }
}
