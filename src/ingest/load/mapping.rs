//! Which columns become which properties, and of what type.

use itertools::Itertools;

use super::columns::{SourceColumns, rename_hint};
use super::field::{CellSource, Field, key_type};
use super::key_damage::StoredDigits;
use super::options::{Options, TenantColumn};
use super::report::Property;
use super::target::StoredKey;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::formats::names::same_name;
use crate::formats::values::types::Type;
use crate::formats::{Dataset, Row};
use crate::project::limits;
use crate::text::shown;

/// Turns a source's row into one value for each property.
pub struct Mapping {
    /// One field for each property, beginning with the keys.
    pub(super) fields: Vec<Field>,
    /// How many of the fields are keys.
    pub(super) keys: usize,
    /// Columns without a name, which must be empty, unless the first only numbers the rows.
    nameless: Vec<usize>,
    /// A column that repeats the tenant, and the id that it must hold.
    tenant: Option<(usize, String)>,
    /// The column that names each row's tenant, and whose rows are wanted.
    tenant_column: Option<(usize, TenantColumn)>,
    /// The fields that hold a row's tenant. A relationship may have one for each end, and one of its own.
    pub(super) tenant_fields: Vec<usize>,
}

impl Mapping {
    /// Matches the flags with the source's columns. `stored` has an entry for each key column.
    pub fn new(source: &Dataset, options: &Options, stored: &[StoredKey]) -> Result<Self> {
        let names = source.names();
        let mut columns = SourceColumns::new(&names, &options.renames)?;
        let types = columns.types(&options.types)?;
        let typed = |column: usize| {
            options.types.iter().find(|typed| columns.find("--type", &typed.column) == Ok(column))
        };
        let typed: Vec<_> = (0..names.len()).map(typed).collect();

        let mut mapping = Self {
            fields: Vec::new(),
            keys: stored.len(),
            nameless: Vec::new(),
            tenant: None,
            tenant_column: None,
            tenant_fields: Vec::new(),
        };
        if let Some(tenants) = &options.tenant_column {
            let column = columns.find("--tenant-column", &tenants.column)?;
            mapping.tenant_column =
                Some((column, TenantColumn { column: names[column].clone(), ..tenants.clone() }));
        }
        let mut used = Vec::new();
        for (key, stored) in options.key_columns().into_iter().zip(stored) {
            let column = columns.find("--key", key)?;
            // What a file says of its key gives way to the stored keys.
            let chosen = types[column].filter(|_| typed[column].is_some_and(|typed| typed.is_chosen));
            let declared =
                types[column].or(source.columns[column].declared).filter(|_| stored.types.is_empty());
            let kind = key_type(key, &stored.types, chosen.or(declared))?;
            let origin = CellSource::Key { column, kind, stored: StoredDigits::of(&stored.sample) };
            mapping.fields.push(Field::new(&columns, key, &[column], origin));
            used.push(column);
        }
        for point in &options.points {
            let (field, sources) = Field::point(&columns, &source.columns, point, options.crs.as_deref())?;
            mapping.fields.push(field);
            used.extend(sources.into_iter().filter(|&column| types[column].is_none()));
        }
        columns.keep_chosen(options)?;
        columns.refuse_repeats()?;
        for (column, property) in
            columns.properties.iter().enumerate().filter(|(column, _)| !used.contains(column))
        {
            match (property.as_deref(), &options.tenant) {
                (None, _) => {}
                (Some(""), _) => mapping.nameless.push(column),
                (Some(name), Some(tenant)) if same_name(name, &tenant.property) => {
                    mapping.tenant = Some((column, tenant.id.plain()));
                }
                (Some(name), _) => {
                    let declared =
                        source.columns[column].declared.filter(|kind| !matches!(kind, Type::List(_)));
                    let origin = CellSource::Column { column, kind: types[column].or(declared) };
                    let mut field = Field::new(&columns, name, &[column], origin);
                    field.is_type_given = typed[column].is_some_and(|typed| typed.is_chosen);
                    field.zone = typed[column].and_then(|typed| typed.zone.clone());
                    mapping.fields.push(field);
                }
            }
        }

        mapping.warn_of_idle_flags(&columns, &types, options);
        if options.tenant.is_none() {
            let of_ends = options.ends.iter().flatten().flatten().map(|key| &key.property);
            let own = mapping.fields.iter().skip(options.end_columns().len()).map(|field| &field.property);
            mapping.tenant_fields =
                of_ends.chain(own).positions(|name| options.is_tenant_property(name)).collect();
        }

        let tenant = options.tenant.iter().map(|tenant| &tenant.property);
        let set: Vec<&String> = mapping
            .fields
            .iter()
            .skip(options.end_columns().len())
            .map(|field| &field.property)
            .chain(tenant)
            .chain(&options.timestamp)
            .collect();
        if let Some((_, name)) = set.iter().enumerate().find(|(index, name)| set[..*index].contains(name)) {
            return Err(Error::usage(format!("the property `{name}` would be set twice"))
                .hint("give --point or --timestamp another property, or pass --rename COLUMN=NAME"));
        }
        Ok(mapping)
    }

    /// Warns of a --type or a --rename for a column that is not stored, where it has no effect.
    fn warn_of_idle_flags(&self, columns: &SourceColumns, types: &[Option<Type>], options: &Options) {
        let (ends, stored) = self.fields.split_at(options.end_columns().len());
        for (column, name) in columns.names.iter().enumerate() {
            let is_read = |field: &Field| field.column() == Some(column);
            if stored.iter().any(is_read) {
                continue;
            }
            if types[column].is_some() && options.format.columns.is_empty() && !ends.iter().any(is_read) {
                tracing::warn!("--type has no effect on {}, which is not stored", shown(name));
            }
            let is_tenant = self.tenant.as_ref().is_some_and(|(at, _)| *at == column);
            if let Some(new) = &columns.properties[column]
                && columns.is_renamed(column)
                && !is_tenant
            {
                let why = if ends.iter().any(is_read) {
                    "only finds an end"
                } else {
                    "goes into a --point; a --type keeps it too"
                };
                tracing::warn!("--rename stores no {}, since {} {why}", shown(new), shown(name));
            }
        }
    }

    pub fn properties(&self) -> Vec<Property> {
        let describe = |(index, field): (usize, &Field)| Property {
            name: field.property.clone(),
            column: field.from.clone(),
            kind: field.kind().map_or_else(|| "point".into(), |kind| kind.to_string()),
            key: index < self.keys,
            remark: field.remark.clone(),
        };
        self.fields.iter().enumerate().map(describe).collect()
    }

    /// Whether the row belongs to a tenant that is to be loaded. A row without a tenant is an error, which makes it a reject.
    pub fn is_wanted(&self, row: &Row) -> Result<bool> {
        let Some((column, tenants)) = &self.tenant_column else { return Ok(true) };
        let tenant = row.cells[*column].plain();
        if tenant.trim().is_empty() {
            row.check()?;
            return Err(Error::usage(format!(
                "the row has no tenant in the column {}",
                shown(&tenants.column)
            ))
            .hint("every row needs one: fill it in, or remove the row"));
        }
        limits::check_tenant(&tenant)?;
        Ok(tenants.takes(&tenant))
    }

    /// A value for each property. An error makes the row a reject.
    pub fn values(&self, row: &Row) -> Result<Vec<Value>> {
        row.check()?;
        for &column in &self.nameless {
            // pandas and R number their rows in a first column without a name.
            if let Some(cell) =
                row.cells[column].text().filter(|cell| column > 0 || cell.parse::<u64>().is_err())
            {
                let error =
                    Error::usage(format!("column {} has no name, but holds {}", column + 1, shown(&cell)));
                return Err(error.hint(rename_hint(column)));
            }
        }
        if let Some((column, id)) = &self.tenant
            && let Some(other) = row.cells[*column].text().filter(|cell| cell != id)
        {
            return Err(Error::usage(format!("the row belongs to the tenant {}, not to `{id}`", shown(&other)))
                .hint("name that column with --tenant-column, which loads all tenants, or only the rows of --tenant"));
        }
        let mut values = Vec::with_capacity(self.fields.len());
        for field in &self.fields {
            values.push(field.value(&row.cells)?);
        }
        Ok(values)
    }
}
