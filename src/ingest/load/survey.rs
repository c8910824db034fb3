//! A pass over all rows before any is written. It settles each column's type, and finds what is wrong with
//! the keys.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher, RandomState};

use itertools::Itertools;

use super::field::{CellSource, Field, TextNulls};
use super::infer::{self, Evidence};
use super::key_damage::KeyEvidence;
use super::key_hash::hash_key;
use super::mapping::Mapping;
use super::nulls;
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
    /// How many parts of the key only find a relationship's ends.
    end_keys: usize,
    hasher: RandomState,
    /// The hash of each row's key, by which repeated keys are counted.
    keys: Vec<u64>,
    /// Where the tenant is no part of the key, the hash of each key's tenant, by the hash of the key.
    tenants: HashMap<u64, u64>,
    /// The error for the first row that has another tenant's key, or that names two tenants.
    mixed_tenants: Option<Error>,
}

impl<'a> FirstReading<'a> {
    pub fn new(mapping: &'a mut Mapping, end_keys: usize) -> Self {
        let of_key = |field: &Field| match field.origin {
            CellSource::Key { stored, .. } => Some(KeyEvidence::new(stored)),
            _ => None,
        };
        Self {
            evidence: mapping.fields.iter().map(|_| Evidence::default()).collect(),
            key_evidence: mapping.fields.iter().filter_map(of_key).collect(),
            end_keys,
            hasher: RandomState::new(),
            keys: Vec::new(),
            tenants: HashMap::new(),
            mixed_tenants: None,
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
            for (field, value) in self.mapping.fields.iter_mut().zip(&values) {
                field.has_values |= match (field.origin, value) {
                    (CellSource::Column { column, kind: None }, _) => {
                        field.has_values || row.cell(column).is_some_and(|cell| !nulls::is_absent(cell))
                    }
                    (_, Value::List(items)) => !items.is_empty(),
                    (_, Value::Text(text)) => !text.is_empty(),
                    (_, value) => *value != Value::Null,
                };
            }
        }
        Ok(is_wanted)
    }

    fn see_key(&mut self, row: &dyn Source, key: &[Value]) {
        let mut hasher = self.hasher.build_hasher();
        hash_key(key, &mut hasher);
        let hashed_key = hasher.finish();
        self.keys.push(hashed_key);
        for (part, evidence) in key.iter().zip(&mut self.key_evidence) {
            evidence.see(row.line(), part, hashed_key);
        }
        if self.mixed_tenants.is_none() {
            self.mixed_tenants = self.check_tenant(row, key, hashed_key).err();
        }
    }

    /// Fails if the row would link two tenants' nodes, or overwrite what another tenant's row writes.
    fn check_tenant(&mut self, row: &dyn Source, key: &[Value], hashed_key: u64) -> Result<()> {
        let Mapping { fields, tenant_fields, .. } = &*self.mapping;
        let line = row.line();
        let tenant = |&field: &usize| row.cell(fields[field].column()?);
        if let Some((one, other)) =
            tenant_fields.iter().filter_map(tenant).tuple_windows().find(|(a, b)| a != b)
        {
            return Err(Error::usage(format!(
                "line {line} would link the tenants {} and {}",
                shown(one),
                shown(other)
            ))
            .hint("a relationship stays within one tenant; correct the row, or remove it"));
        }
        let Some(field) = tenant_fields.first().filter(|&&field| field >= key.len()) else { return Ok(()) };
        let hashed_tenant = self.hasher.hash_one(tenant(field));
        if *self.tenants.entry(hashed_key).or_insert(hashed_tenant) != hashed_tenant {
            let key = Value::List(key.to_vec());
            return Err(Error::usage(format!(
                "line {line} has the key {key} of another tenant's row, and would overwrite it"
            ))
            .hint(format!("add --key {}", shell_word(&fields[*field].property))));
        }
        Ok(())
    }

    /// Gives each field its type, and refuses keys that look damaged unless they are trusted. It returns how
    /// many rows repeat an earlier row's key.
    pub fn settle(mut self, delimiter: u8, stored: &StoredTypes, trust_keys: bool) -> Result<u64> {
        if let Some(error) = self.mixed_tenants {
            return Err(error);
        }
        let fields = &mut self.mapping.fields;
        let named: Vec<_> = fields.iter().map(|field| field.property.as_str()).zip(&self.evidence).collect();
        let inferred = infer::decide(&named, delimiter)?;
        for ((field, evidence), inferred) in fields.iter_mut().zip(&self.evidence).zip(inferred) {
            let stored = stored.get(&field.property).copied();
            let CellSource::Column { column, kind: known } = field.origin else { continue };
            let kind = match known {
                None => settle_type(field, evidence, inferred, stored),
                Some(known) if stored == Some(Type::Text) && !field.is_type_given => stay_text(field, known),
                Some(known) => known,
            };
            field.origin = CellSource::Column { column, kind: Some(kind) };
        }
        for (at, (field, evidence)) in
            fields.iter().zip(&self.key_evidence).enumerate().filter(|_| !trust_keys)
        {
            // The key of an end creates no node, and its row is a reject if it finds none.
            evidence.judge(&field.property, at >= self.end_keys)?;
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
    if kind == Type::Text {
        stay_text(field, inferred);
    }
    if kind == Type::Text
        && field.text_nulls == TextNulls::Certain
        && let Some(doubt) = evidence.doubt_about_text()
    {
        tracing::warn!("{name} {doubt}");
    }
    kind
}

/// Keeps a property text, and says so if the rows alone would give it another type.
fn stay_text(field: &Field, own: Type) -> Type {
    if own != Type::Text {
        let name = shown(&field.property);
        let flag = shell_word(&format!("{}={own}", field.property));
        tracing::warn!("{name} is stored as text, and stays so; --type {flag} stores these rows as {own}");
    }
    Type::Text
}
