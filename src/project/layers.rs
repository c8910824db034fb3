//! A job's settings: its defaults, and the layers that are put over them.
//!
//! A *layer* is one table of settings for the job. From lowest to highest, the layers are those of the
//! project, the chosen `[targets]` entry, the tenant and the region, and then each `--set`. Beside the job's
//! own keys, a layer may have `params`: free-form values for the user's templates.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::Table;

use super::conform::conform;
use super::document::{Flaw, typed};
use crate::cypher::{Parameters, Value};
use crate::error::{Error, Result};
use crate::text;

const PARAMS: &str = "params";

/// Which settings a job has, with their defaults and the check of their values.
#[derive(Clone, Debug)]
pub struct SettingRules {
    defaults: Table,
    /// Takes the defaults and the merged settings. Checks the latter, and returns them with numbers in their
    /// proper type.
    normalise: fn(&Table, &Table) -> Result<Table, Box<Flaw>>,
}

/// A job's settings, after any number of layers have been applied to its defaults.
#[derive(Clone)]
pub struct Settings {
    rules: SettingRules,
    table: Table,
}

/// One `--set KEY=VALUE`.
#[derive(Clone, Debug)]
pub struct Override {
    pub key: String,
    pub value: String,
}

impl FromStr for Override {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
        Ok(Self { key: key.trim().into(), value: value.trim().into() })
    }
}

impl fmt::Display for Override {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, self.value)
    }
}

impl Override {
    /// The value as TOML reads it, or else as text.
    pub fn typed(&self) -> Result<Value> {
        Ok(super::document::parse_value(&self.key, &self.value)?
            .map_or_else(|_| (&self.value).into(), |value| (&value).into()))
    }

    /// Returns the setting's name, without the optional prefix `params.`.
    pub fn name(&self) -> &str {
        self.key.strip_prefix("params.").unwrap_or(&self.key)
    }
}

impl SettingRules {
    /// Makes the rules of a built-in job, whose settings are the fields of `T`.
    pub fn of<T: Default + Serialize + DeserializeOwned + JsonSchema>() -> Self {
        let defaults = Table::try_from(T::default()).expect("settings are a table");
        Self { defaults, normalise: |_, table| within_ranges::<T>(table) }
    }

    /// Makes the rules of a job.toml, whose settings have the keys and the types of `defaults`.
    pub fn like(defaults: &Table) -> Self {
        let mut defaults = defaults.clone();
        defaults.insert(PARAMS.into(), Table::new().into());
        Self { defaults, normalise: conform_to_defaults }
    }

    /// Returns the settings before any layer is applied.
    pub fn defaults(&self) -> Settings {
        Settings { rules: self.clone(), table: self.defaults.clone() }
    }
}

/// Gives each setting in `table` the type of its default, and refuses a key that has no default.
fn conform_to_defaults(defaults: &Table, table: &Table) -> Result<Table, Box<Flaw>> {
    let normal = |(key, value): (&String, &toml::Value)| {
        let Some(default) = defaults.get(key) else {
            let hint = text::suggest(key, defaults.keys().map(String::as_str));
            return Err(Flaw::new(&[key], Error::usage(format!("`{key}` is not a setting here")).hint(hint)));
        };
        let conformed = conform(value, default).ok_or_else(|| {
            let error = Error::usage(format!("`{key}` cannot be {value}"));
            Flaw::new(&[key], error.hint(format!("it has the type of its default in job.toml, {default}")))
        })?;
        Ok((key.clone(), conformed))
    };
    table.iter().map(normal).collect()
}

/// Converts the value that `--set` gives one of the `params` to the type of its `present` value, if it has
/// one.
fn keep_type(name: &str, value: toml::Value, present: Option<&toml::Value>) -> Result<toml::Value> {
    match present {
        None => Ok(value),
        // Cypher compares whole numbers and fractions with each other.
        Some(toml::Value::Integer(_)) if value.is_float() => Ok(value),
        Some(present) => conform(&value, present).ok_or_else(|| {
            Error::usage(format!("`{name}` cannot be {value}"))
                .hint(format!("write it like its value in gdsrun.toml, {present}"))
        }),
    }
}

/// Checks that `table` is a valid `T`, and that its numbers are within the ranges of `T`'s JSON Schema.
fn within_ranges<T: Serialize + DeserializeOwned + JsonSchema>(table: &Table) -> Result<Table, Box<Flaw>> {
    let mut normal = Table::try_from(typed::<T>(table)?).expect("settings are a table");
    // Take `params` from the original, since serde turns the dates among them into text.
    if let Some(params) = table.get(PARAMS) {
        normal.insert(PARAMS.to_owned(), params.clone());
    }
    let schema = schemars::schema_for!(T);
    for (key, value) in &normal {
        let Some(number) = Value::from(value).as_number() else { continue };
        let limit = |name| schema.pointer(&format!("/properties/{key}/{name}")).and_then(|at| at.as_f64());
        let (least, most) = (limit("minimum"), limit("maximum"));
        if !(least.unwrap_or(f64::MIN)..=most.unwrap_or(f64::MAX)).contains(&number) {
            let least = least.unwrap_or(0.0);
            let range = most.map_or(format!("at least {least}"), |most| format!("from {least} to {most}"));
            return Err(Flaw::new(&[key], Error::usage(format!("`{key}` must be {range}, not {number}"))));
        }
    }
    Ok(normal)
}

impl Settings {
    /// Returns these settings with `layer` applied over them. `params` are merged name by name.
    pub(super) fn under(&self, layer: &Table) -> Result<Self, Box<Flaw>> {
        let mut table = self.table.clone();
        for (key, value) in layer {
            match (table.get_mut(key), value) {
                (Some(toml::Value::Table(below)), toml::Value::Table(above)) if key == PARAMS => {
                    below.extend(above.clone());
                }
                _ => {
                    table.insert(key.clone(), value.clone());
                }
            }
        }
        Ok(Self { table: (self.rules.normalise)(&self.rules.defaults, &table)?, rules: self.rules.clone() })
    }

    /// Returns these settings with one `--set` applied. `declared` lists the `params` that the project knows;
    /// any other name is refused as a likely misspelling.
    pub(super) fn overridden(&self, set: &Override, declared: &[&str]) -> Result<Self> {
        let placed = |error: Error| error.within(format_args!("--set {set}"));
        let param = set.key.strip_prefix("params.");
        let present = param.map_or_else(|| self.table.get(&set.key), |name| self.params()?.get(name));
        let value = match (present, super::document::parse_value(&set.key, &set.value)?) {
            (Some(toml::Value::String(_)), Ok(value)) if !value.is_str() => set.value.clone().into(),
            (_, Ok(value)) => value,
            (_, Err(_)) => set.value.clone().into(),
        };
        let entry = match param {
            Some(name) if !declared.contains(&name) => {
                let hint = text::nearest(name, declared.iter().copied()).map_or_else(
                    || format!("give it a default in gdsrun.toml, as params.{name} under the job"),
                    |near| format!("did you mean `params.{near}`?"),
                );
                return Err(placed(Error::usage(format!("no template or setting has `{name}`")).hint(hint)));
            }
            Some(name) => {
                let value = keep_type(name, value, present).map_err(placed)?;
                (PARAMS.to_owned(), Table::from_iter([(name.to_owned(), value)]).into())
            }
            None if declared.contains(&set.key.as_str()) && present.is_none() => {
                return self
                    .overridden(&Override { key: format!("params.{}", set.key), ..set.clone() }, declared);
            }
            None => (set.key.clone(), value),
        };
        self.under(&Table::from_iter([entry])).map_err(|flaw| placed(flaw.error))
    }

    fn params(&self) -> Option<&Table> {
        self.table.get(PARAMS)?.as_table()
    }

    /// Returns the free-form values under `params`.
    pub fn free(&self) -> Parameters {
        self.params().into_iter().flatten().map(|(name, value)| (name.clone(), value.into())).collect()
    }

    /// Returns the job's own settings, without `params`.
    pub fn own(&self) -> Parameters {
        let own = self.table.iter().filter(|(key, _)| *key != PARAMS);
        own.map(|(key, value)| (key.clone(), value.into())).collect()
    }

    /// Returns the job's own settings and its `params` table, as a report shows them.
    pub fn all(&self) -> Parameters {
        self.table.iter().map(|(key, value)| (key.clone(), value.into())).collect()
    }

    /// Returns a setting's value, if the job has that setting and it is a number.
    pub fn number(&self, key: &str) -> Option<f64> {
        Value::from(self.table.get(key)?).as_number()
    }

    /// Deserializes the settings as `T`, which must be the type that was given to [`SettingRules::of`].
    pub fn typed<T: DeserializeOwned>(&self) -> Result<T> {
        typed(&self.table).map_err(|flaw| flaw.error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default, serde::Deserialize, Serialize, JsonSchema)]
    #[serde(default, deny_unknown_fields)]
    struct Sample {
        #[schemars(range(min = 0, max = 50_000))]
        radius_m: f64,
        top_k: usize,
        neighbours: Engine,
        #[schemars(skip)]
        params: Table,
    }

    #[derive(Default, serde::Deserialize, Serialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Engine {
        #[default]
        Gds,
        Exact,
    }

    fn set(assignments: &[&str]) -> Result<Settings> {
        let layer = "params = { days = 30, kind = 'a', since = 2026-01-02 }".parse().unwrap();
        let base = SettingRules::of::<Sample>().defaults().under(&layer).map_err(|flaw| flaw.error)?;
        assignments
            .iter()
            .try_fold(base, |below, text| below.overridden(&text.parse().unwrap(), &["days", "kind"]))
    }

    #[test]
    fn overrides_take_unquoted_text_and_keep_types() {
        let settings = set(&["neighbours=exact", "radius_m=60", "params.kind=007", "days=7"]).unwrap();
        assert_eq!(settings.own()["neighbours"], "exact".into());
        assert_eq!(settings.own()["radius_m"], Value::Float(60.0));
        assert_eq!(
            Value::Map(settings.free()).to_string(),
            "{days: 7, kind: '007', since: date('2026-01-02')}"
        );
    }

    #[test]
    fn bad_overrides_name_the_cause() {
        for (assignment, expected) in [
            ("topk=3", "did you mean `top_k`?"),
            ("neighbours=exakt", "did you mean `exact`?"),
            ("radius_m=-1", "from 0 to 50000"),
            ("radius_m=nan", "from 0 to 50000"),
            ("radius_m=far", "expected a number"),
            ("top_k=-1", "not negative"),
            ("params.dayz=1", "did you mean `params.days`?"),
            ("days=30d", "write it like its value in gdsrun.toml, 30"),
        ] {
            let error = set(&[assignment]).err().unwrap().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
