//! Which columns become which properties, and of what type.

use std::collections::HashMap;
use std::hash::BuildHasher;

use super::columns::{Columns, rename_hint, same_name};
use super::infer::{self, Evidence};
use super::options::{Options, PointColumn, TenantColumn};
use super::position;
use super::report::Property;
use super::source::Source;
use super::types::Type;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::project::limits;
use crate::text::{shell_word, shown};

const LONGEST_KEY: usize = 8_000;

pub struct Mapping {
    /// The keys come first.
    fields: Vec<Field>,
    keys: usize,
    /// Columns without a name, which must be empty.
    nameless: Vec<usize>,
    /// A column that repeats the tenant, and the id that it must hold.
    tenant: Option<(usize, String)>,
    /// The column that names each row's tenant, and whose rows are wanted.
    tenant_column: Option<(usize, TenantColumn)>,
    /// The field that holds the rows' tenants, if it is no part of their nodes' key.
    unkeyed_tenant: Option<usize>,
}

struct Field {
    property: String,
    /// The names of its columns in the file.
    from: String,
    origin: Origin,
    remark: Option<String>,
}

#[derive(Clone, Copy)]
enum Origin {
    Key(usize, Type),
    /// The type is open until the survey has ended.
    Column(usize, Option<Type>),
    Pair {
        latitude: usize,
        longitude: usize,
    },
    PointText(usize),
}

impl Mapping {
    /// `stored` has, for each key, the types that the database's nodes have for it.
    pub fn new(source: &dyn Source, options: &Options, stored: &[Vec<Type>]) -> Result<Self> {
        let names = source.columns();
        let columns = Columns::new(names, &options.renames)?;
        let types = columns.types(&options.types)?;

        let mut mapping = Self {
            fields: Vec::new(),
            keys: stored.len(),
            nameless: Vec::new(),
            tenant: None,
            tenant_column: None,
            unkeyed_tenant: None,
        };
        if let Some(tenants) = &options.tenant_column {
            mapping.tenant_column =
                Some((columns.find("--tenant-column", &tenants.column)?, tenants.clone()));
        }
        let mut used = Vec::new();
        for (key, stored) in options.key_columns().into_iter().zip(stored) {
            let column = columns.find("--key", key)?;
            let declared = source
                .known(column)
                .filter(|known| known.is_declared && stored.is_empty())
                .map(|known| known.kind);
            let origin = Origin::Key(column, key_type(key, stored, types[column].or(declared))?);
            mapping.fields.push(Field::new(&columns, key, &[column], origin));
            used.push(column);
        }
        columns.refuse_repeats()?;
        for point in &options.points {
            let (field, sources) = Field::point(&columns, point)?;
            mapping.fields.push(field);
            used.extend(sources.into_iter().filter(|&column| types[column].is_none()));
        }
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
                    let known = source.known(column).filter(|_| types[column].is_none());
                    let origin =
                        Origin::Column(column, types[column].or(known.as_ref().map(|known| known.kind)));
                    let remark = known.and_then(|known| known.remark);
                    mapping.fields.push(Field { remark, ..Field::new(&columns, name, &[column], origin) });
                }
            }
        }

        mapping.warn_of_idle_flags(&columns, &types, options);
        if let Some(configured) =
            options.configured.as_ref().filter(|_| options.tenant.is_none() && options.ends.is_none())
        {
            let tenants = configured.tenant_properties();
            let field = mapping.fields.iter().position(|field| tenants.contains(&field.property.as_str()));
            mapping.unkeyed_tenant = field.filter(|&field| field >= mapping.keys);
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

    /// A --type or a new name does nothing for a column that is not stored.
    fn warn_of_idle_flags(&self, columns: &Columns, types: &[Option<Type>], options: &Options) {
        let (ends, stored) = self.fields.split_at(options.end_columns().len());
        for (column, name) in columns.names.iter().enumerate() {
            let is_read = |field: &Field| matches!(field.origin, Origin::Key(at, _) | Origin::Column(at, _) if at == column);
            if stored.iter().any(is_read) {
                continue;
            }
            if types[column].is_some() && !ends.iter().any(is_read) {
                tracing::warn!("--type has no effect on {}, which is not stored", shown(name));
            }
            let is_tenant = self.tenant.as_ref().is_some_and(|(at, _)| *at == column);
            if let Some(new) =
                columns.properties[column].as_ref().filter(|_| columns.is_renamed(column) && !is_tenant)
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
            kind: match field.origin {
                Origin::Key(_, kind) => kind.to_string(),
                Origin::Column(_, kind) => kind.unwrap_or(Type::Text).to_string(),
                Origin::Pair { .. } | Origin::PointText(_) => "point".into(),
            },
            key: index < self.keys,
            remark: field.remark.clone(),
        };
        self.fields.iter().enumerate().map(describe).collect()
    }

    /// Whether the source's present row is of a tenant that is to be loaded. One of no tenant is a reject.
    pub fn is_wanted(&self, row: &dyn Source) -> Result<bool> {
        let Some((column, tenants)) = &self.tenant_column else { return Ok(true) };
        match row.cell(*column).filter(|tenant| !tenant.trim().is_empty()) {
            Some(tenant) => limits::check_tenant(tenant).map(|()| tenants.takes(tenant)),
            None => {
                row.check()?;
                Err(Error::usage(format!(
                    "the row has no tenant in the column {}",
                    shown(&row.columns()[*column])
                ))
                .hint("every row needs one: fill it in, or remove the row"))
            }
        }
    }

    /// A value for each property, from the source's present row. An error makes the row a reject.
    pub fn values(&self, row: &dyn Source) -> Result<Vec<Value>> {
        row.check()?;
        if let Some((column, cell)) =
            self.nameless.iter().find_map(|&column| Some((column, row.cell(column)?)))
        {
            let error = Error::usage(format!("column {} has no name, but holds {}", column + 1, shown(cell)));
            return Err(error.hint(rename_hint(column)));
        }
        if let Some((column, id)) = &self.tenant
            && let Some(other) = row.cell(*column).filter(|cell| cell != id)
        {
            return Err(Error::usage(format!(
                "the row belongs to the tenant {}, not to `{id}`",
                shown(other)
            ))
            .hint("name that column with --tenant-column, which loads all tenants, or only the rows of --tenant"));
        }
        let mut values = Vec::with_capacity(self.fields.len());
        for field in &self.fields {
            values.push(field.value(row)?);
        }
        Ok(values)
    }

    pub fn survey(&mut self) -> Survey<'_> {
        let evidence = self.fields.iter().map(|_| Evidence::default()).collect();
        Survey { evidence, tenants: HashMap::new(), shared_key: None, mapping: self }
    }
}

/// A key's type never depends on the file, or two files could give one id two nodes.
fn key_type(key: &str, stored: &[Type], given: Option<Type>) -> Result<Type> {
    let names = stored.iter().map(Type::to_string).collect::<Vec<_>>().join(" and ");
    match (stored, given) {
        ([], given) => Ok(given.unwrap_or(Type::Text)),
        (&[only], None) => Ok(only),
        (_, Some(given)) if stored.iter().any(|kind| kind.is_stored_like(given)) => Ok(given),
        (_, Some(given)) => Err(Error::usage(format!(
            "the key `{key}` is stored as {names}, so as {given} it would match no node"
        ))
        .hint("leave out its --type, or convert the stored keys first")),
        (_, None) => Err(Error::usage(format!("the key `{key}` is stored as {names}"))
            .hint(format!("choose with --type {}", shell_word(&format!("{key}=TYPE"))))),
    }
}

impl Field {
    fn point(columns: &Columns, point: &PointColumn) -> Result<(Field, Vec<usize>)> {
        let used: Vec<usize> =
            point.columns.iter().map(|name| columns.find("--point", name)).collect::<Result<_>>()?;
        let origin = match used[..] {
            [latitude, longitude] => {
                let (north, east) = (&point.columns[0], &point.columns[1]);
                if latitude == longitude || position::is_swapped(north, east) {
                    return Err(Error::usage(format!(
                        "--point takes `{north}` as the latitude and `{east}` as the longitude"
                    ))
                    .hint("name the latitude first, then the longitude; are they swapped?"));
                }
                Origin::Pair { latitude, longitude }
            }
            [column] => Origin::PointText(column),
            _ => return Err(Error::usage("--point takes one column or two")),
        };
        Ok((Self::new(columns, &point.property, &used, origin), used))
    }

    fn new(columns: &Columns, property: &str, used: &[usize], origin: Origin) -> Field {
        let from: Vec<&str> = used.iter().map(|&column| columns.names[column].as_str()).collect();
        Field { property: property.into(), from: from.join(", "), origin, remark: None }
    }

    fn value(&self, row: &dyn Source) -> Result<Value> {
        let cell = |column| row.cell(column).unwrap_or_default();
        let name = &self.property;
        match self.origin {
            Origin::Key(column, _) if cell(column).is_empty() => Err(Error::usage(format!("the key `{name}` is empty"))
                .hint("every row needs a key: fill it in, remove the row, or choose another --key")),
            Origin::Key(column, _) if cell(column).len() > LONGEST_KEY => Err(Error::usage(format!("the key `{name}` is longer than {LONGEST_KEY} bytes")).hint("Neo4j cannot index it; choose another --key")),
Origin::Key(column, kind) => kind.read_strictly(cell(column)).ok_or_else(|| {
                Error::usage(format!("the key `{name}` is {}, which is not a plain {kind}", shown(cell(column))))
                    .hint("a key has the type of the stored keys, or else that of --type, and may lose no zero or digit to it")
            }),
            Origin::Column(column, Some(Type::Text)) => Ok(row.cell(column).into()),
Origin::Column(_, None) => Ok(Value::Null),
Origin::Column(column, _) if cell(column).is_empty() => Ok(Value::Null),
            Origin::Column(column, Some(kind)) => {
                kind.read(cell(column)).ok_or_else(|| {
                    Error::usage(format!("{} in column `{name}` cannot be read as {kind}", shown(cell(column))))
                        .hint("correct the cell or empty it, or pass another --type; `gdsrun load --help` lists them")
                })
            }
            Origin::Pair { latitude, longitude } => position::from_pair(cell(latitude), cell(longitude)),
            Origin::PointText(column) => position::from_text(cell(column)),
        }
    }
}

/// A pass over all rows before any is written, so that no column changes type halfway.
pub struct Survey<'a> {
    mapping: &'a mut Mapping,
    evidence: Vec<Evidence>,
    /// With an `unkeyed_tenant`, the hash of each key's tenant, by the hash of the key.
    tenants: HashMap<u64, u64>,
    /// The error for the first key that two tenants have.
    shared_key: Option<Error>,
}

impl Survey<'_> {
    /// Whether the row is to be loaded. A reject is an error, and has no say in the types. Another tenant's row
    /// has a say, so that a column has one type whoever is loaded.
    pub fn see(&mut self, row: &dyn Source) -> Result<bool> {
        let is_wanted = self.mapping.is_wanted(row)?;
        match self.see_values(row) {
            Err(error) if is_wanted => Err(error),
            _ => Ok(is_wanted),
        }
    }

    fn see_values(&mut self, row: &dyn Source) -> Result<()> {
        let values = self.mapping.values(row)?;
        self.see_tenant(row, &values[..self.mapping.keys]);
        for (field, evidence) in self.mapping.fields.iter().zip(&mut self.evidence) {
            if let Origin::Column(column, None) = field.origin {
                evidence.see(row.line(), row.cell(column).unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Rows of two tenants with one key would become one node.
    fn see_tenant(&mut self, row: &dyn Source, key: &[Value]) {
        let Some(field) = self.mapping.unkeyed_tenant.map(|field| &self.mapping.fields[field]) else {
            return;
        };
        let Origin::Column(column, _) = field.origin else { return };
        let (key, hasher) = (Value::List(key.to_vec()).to_string(), self.tenants.hasher());
        let (hashed_key, tenant) = (hasher.hash_one(&key), hasher.hash_one(row.cell(column)));
        if *self.tenants.entry(hashed_key).or_insert(tenant) != tenant && self.shared_key.is_none() {
            let error = Error::usage(format!(
                "line {} has the key {key} of another tenant's row, and would overwrite it",
                row.line()
            ));
            self.shared_key = Some(error.hint(format!("add --key {}", shell_word(&field.property))));
        }
    }

    pub fn settle(self, delimiter: u8) -> Result<()> {
        if let Some(error) = self.shared_key {
            return Err(error);
        }
        let fields = &mut self.mapping.fields;
        let named: Vec<_> = fields.iter().map(|field| field.property.as_str()).zip(&self.evidence).collect();
        let inferred = infer::decide(&named, delimiter)?;
        for ((field, evidence), inferred) in fields.iter_mut().zip(&self.evidence).zip(inferred) {
            if let Origin::Column(_, open @ None) = &mut field.origin {
                *open = Some(inferred);
                field.remark = evidence.remark();
            }
        }
        Ok(())
    }
}
