//! A pass over all rows before any is written. It settles each column's type, and finds what is wrong with
//! the keys.

use std::collections::HashMap;

use itertools::Itertools;

use super::field::{CellSource, Field, TextNulls};
use super::key_damage::KeyEvidence;
use super::keys::{self, Keys};
use super::mapping::Mapping;
use super::options::Options;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::formats::values::infer::{self, Evidence};
use crate::formats::values::nulls;
use crate::formats::values::types::{StoredTypes, Type};
use crate::formats::{Dataset, Row};
use crate::text::{self, shell_word, shown};

/// What the survey has learnt from the rows so far.
pub struct FirstReading<'a> {
    source: &'a Dataset,
    options: &'a Options,
    mapping: &'a mut Mapping,
    /// What the cells have shown about the type of each field.
    evidence: Vec<Evidence>,
    /// What the cells have shown about damage to each part of the key.
    key_evidence: Vec<KeyEvidence>,
    keys: Keys,
    /// The hashes of the rejects' keys.
    rejected: Vec<u64>,
    /// Where the tenant is no part of the key, the hash of each key's tenant, by the hash of the key.
    tenants: HashMap<u64, u64>,
    /// The error for the first row that has another tenant's key, or that names two tenants.
    mixed_tenants: Option<Error>,
}

impl<'a> FirstReading<'a> {
    pub fn new(source: &'a Dataset, options: &'a Options, mapping: &'a mut Mapping) -> Self {
        let of_key = |field: &Field| match field.origin {
            CellSource::Key { stored, .. } => Some(KeyEvidence::new(stored)),
            _ => None,
        };
        Self {
            source,
            options,
            evidence: mapping
                .fields
                .iter()
                .map(|field| Evidence::of(&source.columns[field.column().unwrap_or(0)]))
                .collect(),
            key_evidence: mapping.fields.iter().filter_map(of_key).collect(),
            keys: Keys::default(),
            rejected: Vec::new(),
            tenants: HashMap::new(),
            mixed_tenants: None,
            mapping,
        }
    }

    /// Takes one more row into account, and returns whether it is to be loaded.
    ///
    /// A reject is an error, and does not affect the types. Another tenant's row does affect them, so that a
    /// column has the same type whichever tenant is loaded.
    pub fn see(&mut self, row: &Row) -> Result<bool> {
        self.keys.has_unknown |= row.fault.is_some();
        let is_wanted = self.mapping.is_wanted(row).inspect_err(|_| self.keys.has_unknown = true)?;
        let values = match self.mapping.values(row) {
            Ok(values) => values,
            Err(error) if is_wanted => {
                let key =
                    self.mapping.fields[..self.mapping.keys].iter().map(|field| field.value(&row.cells));
                self.rejected.extend(key.collect::<Result<Vec<_>>>().map(|key| keys::hash(&key)));
                return Err(error);
            }
            Err(_) => return Ok(false),
        };
        for (field, evidence) in self.mapping.fields.iter().zip(&mut self.evidence) {
            if let CellSource::Column { column, kind: None } = field.origin {
                evidence.see(&row.place, &row.cells[column]);
            }
        }
        if is_wanted {
            self.see_key(row, &values[..self.mapping.keys]);
            for (field, value) in self.mapping.fields.iter_mut().zip(&values) {
                field.has_values |= match (field.origin, value) {
                    (CellSource::Column { column, kind: None }, _) => {
                        field.has_values
                            || !nulls::is_empty(&row.cells[column]) && row.cells[column].plain() != "[]"
                    }
                    (_, Value::List(items)) => !items.is_empty(),
                    (_, Value::Text(text)) => !text.is_empty(),
                    (_, value) => *value != Value::Null,
                };
            }
        }
        Ok(is_wanted)
    }

    fn see_key(&mut self, row: &Row, key: &[Value]) {
        let hashed_key = keys::hash(key);
        self.keys.hashes.push(hashed_key);
        if self.options.mirror.is_some() {
            let Mapping { fields, tenant_fields, .. } = &*self.mapping;
            let tenant = tenant_fields.first().and_then(|&field| row.cells[fields[field].column()?].text());
            *self.keys.tenants.entry(tenant.unwrap_or_default().into()).or_default() += 1;
        }
        for (part, evidence) in key.iter().zip(&mut self.key_evidence) {
            evidence.see(&row.place, part, hashed_key);
        }
        if self.mixed_tenants.is_none() {
            self.mixed_tenants = self.check_tenant(row, key, hashed_key).err();
        }
    }

    /// Fails if the row would link two tenants' nodes, or overwrite what another tenant's row writes.
    fn check_tenant(&mut self, row: &Row, key: &[Value], hashed_key: u64) -> Result<()> {
        let Mapping { fields, tenant_fields, .. } = &*self.mapping;
        let place = &row.place;
        let tenant = |&field: &usize| row.cells[fields[field].column()?].text();
        if let Some((one, other)) =
            tenant_fields.iter().filter_map(tenant).tuple_windows().find(|(a, b)| a != b)
        {
            return Err(Error::usage(format!(
                "{place} would link the tenants {} and {}",
                shown(&one),
                shown(&other)
            ))
            .hint("a relationship stays within one tenant; correct the row, or remove it"));
        }
        let Some(field) = tenant_fields.first().filter(|&&field| field >= key.len()) else { return Ok(()) };
        let hashed_tenant = keys::hash(&[tenant(field).map(String::from).into()]);
        if *self.tenants.entry(hashed_key).or_insert(hashed_tenant) != hashed_tenant {
            let key = Value::List(key.to_vec());
            return Err(Error::usage(format!(
                "{place} has the key {key} of another tenant's row, and would overwrite it"
            ))
            .hint(format!("add --key {}", shell_word(&fields[*field].property))));
        }
        Ok(())
    }

    /// Gives each field its type, and refuses keys that look damaged unless they are trusted. It returns the keys, and how
    /// many rows repeat an earlier row's.
    pub fn settle(mut self, stored: &StoredTypes) -> Result<(Keys, u64)> {
        if let Some(error) = self.mixed_tenants {
            return Err(error);
        }
        let fields = &mut self.mapping.fields;
        let named: Vec<_> = fields.iter().map(|field| field.property.as_str()).zip(&self.evidence).collect();
        let inferred = infer::decide(&named, self.source.delimiter(), stored)?;
        for ((field, evidence), inferred) in fields.iter_mut().zip(&self.evidence).zip(inferred) {
            let stored = stored.get(&field.property).copied();
            let CellSource::Column { column, kind: known } = field.origin else { continue };
            let kind = match known {
                None => settle_type(field, evidence, inferred, stored),
                Some(known) if stored == Some(Type::Text) && !field.is_type_given => stay_text(field, known),
                Some(known) => known,
            };
            field.origin = CellSource::Column { column, kind: Some(kind) };
            // Whoever names a field of an object knows that the object itself is stored as text.
            field.remark.take_if(|_| self.source.is_opened(column));
        }
        for (at, (field, evidence)) in
            fields.iter().zip(&self.key_evidence).enumerate().filter(|_| !self.options.trust_keys)
        {
            // The key of an end creates no node, and its row is a reject if it finds none.
            evidence.judge(&field.property, at >= self.options.end_columns().len())?;
        }

        let hashes = &mut self.keys.hashes;
        hashes.sort_unstable();
        let repeated = hashes.windows(2).filter(|pair| pair[0] == pair[1]).count() as u64;
        let message = format!(
            "an earlier row's key is repeated in {}; the last row of a key wins",
            text::plural(repeated, "row")
        );
        match repeated {
            0 => {}
            // Some columns of a flat export, such as the customers of orders, are bound to repeat.
            _ if (1..self.source.columns.len()).contains(&self.options.format.columns.len()) => {
                tracing::info!("{message}")
            }
            _ => tracing::warn!("{message}"),
        }
        hashes.append(&mut self.rejected);
        hashes.sort_unstable();
        Ok((self.keys, repeated))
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
