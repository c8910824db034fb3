//! Any job's rows as Parquet, with a type for each column.

use std::io::{self, Write};
use std::sync::Arc;

use chrono::Timelike;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::cypher::Value;

const ROWS_A_GROUP: usize = 100_000;
/// A float holds every integer up to this one.
const LARGEST_EXACT_INTEGER: u64 = 1 << 53;

/// The type of a column's values, or of the items of its lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum ScalarType {
    /// The column has held only nulls so far.
    #[default]
    Unknown,
    Boolean,
    /// An integer that a float holds exactly, so the column may still become a column of floats.
    SmallInteger,
    Integer,
    Float,
    Date,
    LocalTime,
    LocalDateTime,
    DateTime,
    /// Text, which also stands for values that have no type in Parquet, and for a column of several types.
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct ColumnType {
    scalar: ScalarType,
    is_list: bool,
}

/// Writes the rows as a Parquet file. `rows` is called twice: first to find each column's type, and then to
/// write.
pub fn write<Rows: Iterator<Item = Vec<Value>>>(
    out: impl Write + Send,
    columns: &[String],
    rows: impl Fn() -> Rows,
) -> io::Result<()> {
    let mut types = vec![None; columns.len()];
    for row in rows() {
        for (known, value) in types.iter_mut().zip(&row).filter(|(_, value)| **value != Value::Null) {
            let own = ColumnType::of(value);
            *known = Some(known.map_or(own, |known: ColumnType| known.widened(own)));
        }
    }
    let types: Vec<_> = types.into_iter().map(Option::unwrap_or_default).collect();
    write_groups(out, columns, &types, rows()).map_err(io::Error::other)
}

fn write_groups(
    out: impl Write + Send,
    columns: &[String],
    types: &[ColumnType],
    mut rows: impl Iterator<Item = Vec<Value>>,
) -> Result<()> {
    let fields = columns.iter().zip(types).map(|(name, kind)| kind.field(name).map(Arc::new));
    let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
    loop {
        let rows: Vec<_> = rows.by_ref().take(ROWS_A_GROUP).collect();
        if rows.is_empty() {
            return file.close().map(drop);
        }
        let mut group = file.next_row_group()?;
        for (place, kind) in types.iter().enumerate() {
            if let Some(mut column) = group.next_column()? {
                ColumnCells::of(rows.iter().map(|row| &row[place]), kind.is_list)
                    .write(&mut column, kind.scalar)?;
                column.close()?;
            }
        }
        group.close()?;
    }
}

impl ScalarType {
    fn of(value: &Value) -> Self {
        match value {
            Value::Null => ScalarType::Unknown,
            Value::Boolean(_) => ScalarType::Boolean,
            Value::Integer(number) if number.unsigned_abs() <= LARGEST_EXACT_INTEGER => {
                ScalarType::SmallInteger
            }
            Value::Integer(_) => ScalarType::Integer,
            Value::Float(_) => ScalarType::Float,
            Value::Date(_) => ScalarType::Date,
            Value::LocalTime(_) => ScalarType::LocalTime,
            Value::LocalDateTime(_) => ScalarType::LocalDateTime,
            Value::DateTime(_) => ScalarType::DateTime,
            _ => ScalarType::Text,
        }
    }

    /// The narrowest type that holds the values of both.
    fn widened(self, other: Self) -> Self {
        match (self, other) {
            (ScalarType::Unknown, wider) | (wider, ScalarType::Unknown) => wider,
            (ScalarType::SmallInteger, wider @ (ScalarType::Integer | ScalarType::Float))
            | (wider @ (ScalarType::Integer | ScalarType::Float), ScalarType::SmallInteger) => wider,
            _ if self == other => self,
            _ => ScalarType::Text,
        }
    }
}

impl ColumnType {
    fn of(value: &Value) -> Self {
        match value {
            Value::List(items) => Self {
                scalar: items.iter().map(ScalarType::of).fold(ScalarType::Unknown, ScalarType::widened),
                is_list: true,
            },
            other => Self { scalar: ScalarType::of(other), is_list: false },
        }
    }

    fn widened(self, other: Self) -> Self {
        if self.is_list == other.is_list {
            Self { scalar: self.scalar.widened(other.scalar), ..self }
        } else {
            Self { scalar: ScalarType::Text, is_list: false }
        }
    }

    fn field(self, name: &str) -> Result<Type> {
        let (physical, logical) = match self.scalar {
            ScalarType::Boolean => (Physical::BOOLEAN, None),
            ScalarType::SmallInteger | ScalarType::Integer => (Physical::INT64, None),
            ScalarType::Float => (Physical::DOUBLE, None),
            ScalarType::Date => (Physical::INT32, Some(LogicalType::Date)),
            ScalarType::LocalTime => (Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
            ScalarType::LocalDateTime => {
                (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS)))
            }
            ScalarType::DateTime => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
            ScalarType::Unknown | ScalarType::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let scalar = Type::primitive_type_builder(if self.is_list { "element" } else { name }, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(logical)
            .build()?;
        if !self.is_list {
            return Ok(scalar);
        }
        let items = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
        Type::group_type_builder(name)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(Some(LogicalType::List))
            .with_fields(vec![Arc::new(items.with_fields(vec![Arc::new(scalar)]).build()?)])
            .build()
    }
}

/// One column of a row group, in Parquet's form: the values that are not null, and two levels for each place.
#[derive(Default)]
struct ColumnCells<'a> {
    values: Vec<&'a Value>,
    /// How deep each place is filled. In a list, 0 is no list, 1 an empty one, 2 a null item, and 3 a value.
    definitions: Vec<i16>,
    /// 0 where a row begins, and 1 for each further item of its list.
    repetitions: Vec<i16>,
}

impl<'a> ColumnCells<'a> {
    fn of(column: impl Iterator<Item = &'a Value>, is_list: bool) -> Self {
        let mut cells = Self::default();
        for value in column {
            match value {
                Value::List(items) if is_list && items.is_empty() => cells.push(&Value::Null, 1, 0),
                Value::List(items) if is_list => {
                    for (place, item) in items.iter().enumerate() {
                        cells.push(item, 2, i16::from(place > 0));
                    }
                }
                value => cells.push(value, 0, 0),
            }
        }
        cells
    }

    /// Adds a value or a null. `null_level` is the definition level that a null has in this place.
    fn push(&mut self, value: &'a Value, null_level: i16, repetition: i16) {
        let is_present = *value != Value::Null;
        if is_present {
            self.values.push(value);
        }
        self.definitions.push(null_level + i16::from(is_present));
        self.repetitions.push(repetition);
    }

    fn write(&self, column: &mut SerializedColumnWriter, scalar: ScalarType) -> Result<()> {
        match scalar {
            ScalarType::Boolean => self.write_as::<BoolType>(column, |value| *value == Value::Boolean(true)),
            ScalarType::Float => {
                self.write_as::<DoubleType>(column, |value| value.as_number().unwrap_or(f64::NAN))
            }
            ScalarType::Date => self.write_as::<Int32Type>(column, |value| whole_number(value) as i32),
            ScalarType::Unknown | ScalarType::Text => self.write_as::<ByteArrayType>(column, text),
            _ => self.write_as::<Int64Type>(column, whole_number),
        }
    }

    fn write_as<T: DataType>(
        &self,
        column: &mut SerializedColumnWriter,
        convert: impl Fn(&Value) -> T::T,
    ) -> Result<()> {
        let values: Vec<_> = self.values.iter().map(|value| convert(value)).collect();
        column.typed::<T>().write_batch(&values, Some(&self.definitions), Some(&self.repetitions)).map(drop)
    }
}

/// An integer, a date in days since 1970, or a time in microseconds.
fn whole_number(value: &Value) -> i64 {
    match value {
        Value::Integer(number) => *number,
        Value::Date(date) => i64::from(date.to_epoch_days()),
        Value::LocalTime(time) => {
            i64::from(time.num_seconds_from_midnight()) * 1_000_000 + i64::from(time.nanosecond() / 1_000)
        }
        Value::LocalDateTime(time) => time.and_utc().timestamp_micros(),
        Value::DateTime(time) => time.timestamp_micros(),
        _ => unreachable!("the column's type was found from these values"),
    }
}

/// Text as it is, and any other value as JSON.
fn text(value: &Value) -> ByteArray {
    match serde_json::json!(value) {
        serde_json::Value::String(text) => text.into_bytes().into(),
        json => json.to_string().into_bytes().into(),
    }
}

#[cfg(test)]
mod tests {
    use parquet::file::reader::{FileReader, SerializedFileReader};

    use super::*;

    fn written_and_read(rows: &[Vec<Value>]) -> Vec<String> {
        let file = tempfile::tempfile().unwrap();
        write(&file, &["a".into(), "b".into()], || rows.iter().cloned()).unwrap();
        let reader = SerializedFileReader::new(file).unwrap();
        reader.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect()
    }

    #[test]
    fn lists_keep_their_nulls_and_their_emptiness() {
        let list = Value::List(vec![1.5.into(), Value::Null, Value::Integer(2)]);
        let rows = [
            vec![true.into(), list],
            vec![Value::Null, Value::List(Vec::new())],
            vec![false.into(), Value::Null],
        ];
        assert_eq!(
            written_and_read(&rows),
            ["{a: true, b: [1.5, null, 2.0]}", "{a: null, b: []}", "{a: false, b: null}"]
        );
    }

    #[test]
    fn a_column_that_no_one_type_holds_is_text() {
        let rows = [vec![Value::Integer(7), Value::Integer(i64::MAX)], vec!["x".into(), 0.5.into()]];
        assert_eq!(
            written_and_read(&rows),
            [r#"{a: "7", b: "9223372036854775807"}"#, r#"{a: "x", b: "0.5"}"#]
        );
    }
}
