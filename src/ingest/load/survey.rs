//! A pass over all rows before any is written. It settles each column's type, and finds what is wrong with
//! the keys.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use super::field::{CellSource, Field, TextNulls};
use super::infer::{self, Evidence};
use super::key_damage::KeyEvidence;
use super::key_hash::hash_key;
use super::mapping::Mapping;
use super::source::Source;
use super::types::{StoredTypes, Type};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::text::{self, shell_word, shown};

/// What the survey has learnt from the rows so far.
pub struct FirstReading<'a> {
    mapping: &'a mut Mapping,
    /// What the cells have shown about the type of each field.
    evidence: Vec<Evidence>,
    /// What the cells have shown about damage to each part of the key.
    key_evidence: Vec<KeyEvidence>,
    hasher: RandomState,
    /// The hash of each row's key, by which repeated keys are counted.
    keys: Vec<u64>,
    /// Where the tenant is no part of the key, the hash of each key's tenant, by the hash of the key.
    tenants: HashMap<u64, u64>,
    /// The error for the first key that two tenants have.
    shared_key: Option<Error>,
}

impl<'a> FirstReading<'a> {
    pub fn new(mapping: &'a mut Mapping) -> Self {
        let of_key = |field: &Field| match field.origin {
            CellSource::Key { stored, .. } => Some(KeyEvidence::new(stored)),
            _ => None,
        };
        Self {
            evidence: mapping.fields.iter().map(|_| Evidence::default()).collect(),
            key_evidence: mapping.fields.iter().filter_map(of_key).collect(),
            hasher: RandomState::new(),
            keys: Vec::new(),
            tenants: HashMap::new(),
            shared_key: None,
            mapping,
        }
    }

    /// Takes the source's present row into account, and returns whether it is to be loaded.
    ///
    /// A reject is an error, and does not affect the types. Another tenant's row does affect them, so that a
    /// column has the same type whichever tenant is loaded.
    pub fn see(&mut self, row: &dyn Source) -> Result<bool> {
        let is_wanted = self.mapping.is_wanted(row)?;
        let values = match self.mapping.values(row) {
            Ok(values) => values,
            Err(error) if is_wanted => return Err(error),
            Err(_) => return Ok(false),
        };
        for (field, evidence) in self.mapping.fields.iter().zip(&mut self.evidence) {
            if let CellSource::Column { column, kind: None } = field.origin {
                evidence.see(row.line(), row.cell(column).unwrap_or_default());
            }
        }
        if is_wanted {
            self.see_key(row, &values[..self.mapping.keys]);
        }
        Ok(is_wanted)
    }

    fn see_key(&mut self, row: &dyn Source, key: &[Value]) {
        for (part, evidence) in key.iter().zip(&mut self.key_evidence) {
            if let Value::Text(part) = part {
                evidence.see(row.line(), part);
            }
        }
        let mut hasher = self.hasher.build_hasher();
        hash_key(key, &mut hasher);
        self.keys.push(hasher.finish());

        // Rows of two tenants with one key would become one node.
        let Some(field) = self.mapping.unkeyed_tenant.map(|field| &self.mapping.fields[field]) else {
            return;
        };
        let hashed_key = hasher.finish();
        field.column().map(|column| row.cell(column)).hash(&mut hasher);
        if *self.tenants.entry(hashed_key).or_insert(hasher.finish()) != hasher.finish()
            && self.shared_key.is_none()
        {
            let line = row.line();
            let key = Value::List(key.to_vec());
            let error = Error::usage(format!(
                "line {line} has the key {key} of another tenant's row, and would overwrite it"
            ));
            self.shared_key = Some(error.hint(format!("add --key {}", shell_word(&field.property))));
        }
    }

    /// Gives each field its type, and warns of what looks wrong. It returns how many rows repeat an earlier
    /// row's key.
    pub fn settle(mut self, delimiter: u8, stored: &StoredTypes) -> Result<u64> {
        if let Some(error) = self.shared_key {
            return Err(error);
        }
        let fields = &mut self.mapping.fields;
        let named: Vec<_> = fields.iter().map(|field| field.property.as_str()).zip(&self.evidence).collect();
        let inferred = infer::decide(&named, delimiter)?;
        for ((field, evidence), inferred) in fields.iter_mut().zip(&self.evidence).zip(inferred) {
            let stored = stored.get(&field.property).copied();
            if let CellSource::Column { column, kind: None } = field.origin {
                let kind = settle_type(field, evidence, inferred, stored);
                field.origin = CellSource::Column { column, kind: Some(kind) };
            }
            if let (CellSource::Column { kind: Some(kind), .. }, Some(stored)) = (field.origin, stored) {
                warn_of_second_type(field, kind, stored);
            }
        }
        for (field, evidence) in fields.iter().zip(&self.key_evidence) {
            for warning in evidence.warnings(&field.property) {
                tracing::warn!("{warning}");
            }
        }

        self.keys.sort_unstable();
        let repeated = self.keys.windows(2).filter(|pair| pair[0] == pair[1]).count() as u64;
        if repeated > 0 {
            tracing::warn!(
                "an earlier row's key is repeated in {}; the last row of a key wins",
                text::plural(repeated, "row")
            );
        }
        Ok(repeated)
    }
}

/// The type of a column that neither a flag nor the source has typed.
fn settle_type(field: &mut Field, evidence: &Evidence, inferred: Type, stored: Option<Type>) -> Type {
    let name = shown(&field.property);
    let kind = stored.map_or(inferred, |stored| evidence.conform(inferred, stored));
    field.remark = evidence.remark();
    field.text_nulls =
        if evidence.is_empty() || inferred != Type::Text { TextNulls::All } else { TextNulls::Certain };
    if kind == Type::Text && inferred != Type::Text {
        let flag = shell_word(&format!("{}={inferred}", field.property));
        tracing::warn!(
            "{name} is stored as text, and stays so; --type {flag} stores these rows as {inferred}"
        );
    }
    if kind == Type::Text
        && field.text_nulls == TextNulls::Certain
        && let Some(doubt) = evidence.doubt_about_text()
    {
        tracing::warn!("{name} {doubt}");
    }
    kind
}

/// Warns if a property would get a second type, because a filter on it would silently miss the nodes of one.
/// Integers and floats compare as numbers, so they may be mixed.
fn warn_of_second_type(field: &Field, kind: Type, stored: Type) {
    let is_number = |kind| matches!(kind, Type::Integer(_) | Type::Float(_));
    if kind.is_stored_like(stored) || is_number(kind) && is_number(stored) {
        return;
    }
    let remedy = if field.is_type_given {
        "load the other rows with this --type too".into()
    } else {
        format!("--type {} keeps one type", shell_word(&format!("{}={stored}", field.property)))
    };
    tracing::warn!(
        "{} is stored as {stored}, and these rows have {kind}, so a filter may miss some; {remedy}",
        shown(&field.property)
    );
}
