//! A region's result on its way to a file, a table or a comparison.

use super::comparable::Comparable;
use super::picture::Picture;
use crate::cypher::Value;

/// A result as a test gets it: a map for each row.
pub type Rows<'a> = Box<dyn Iterator<Item = Value> + Send + 'a>;

/// Builds one row of `Rows`. If the result has a column that is itself called `key`, that column keeps its
/// name.
pub fn row<'a>(node: i64, key: &Value, columns: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::map([("node", node.into()), ("key", key.clone())].into_iter().chain(columns))
}

/// What a region keeps of its result for the caller: a picture, a table, or both.
#[derive(Default)]
pub struct Output {
    pub picture: Picture,
    pub table: Table,
    /// The data by which results are compared. Only the trials of a sweep have it.
    pub comparable: Option<Comparable>,
}

/// Rows of values under named columns.
#[derive(Default)]
pub struct Table {
    pub columns: Vec<String>,
    /// The values of all rows, one row after another.
    cells: Vec<Value>,
    /// How many rows the step has returned, if only the first of them are kept.
    pub total: u64,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Each row as a map from the columns' names.
    pub fn maps(&self) -> Rows<'_> {
        Box::new(
            self.rows()
                .map(|row| Value::map(self.columns.iter().map(String::as_str).zip(row.iter().cloned()))),
        )
    }

    /// Adds a row, which must have a value for each column.
    pub fn push(&mut self, row: impl IntoIterator<Item = Value>) {
        self.cells.extend(row);
    }

    pub fn keep_first(&mut self, rows: usize) {
        self.cells.truncate(rows.saturating_mul(self.columns.len()));
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Value]> {
        self.cells.chunks(self.columns.len().max(1))
    }
}

impl Output {
    /// The names of the values in each of `rows`.
    pub fn columns(&self) -> Vec<String> {
        match self.picture.members {
            Some(_) => {
                let mut columns =
                    vec!["key", self.picture.id_column.unwrap_or("id"), "latitude", "longitude"];
                if self.picture.explanations.is_some() {
                    columns.extend(["previous_id", "reason"]);
                }
                columns.into_iter().map(String::from).collect()
            }
            None => self.table.columns.clone(),
        }
    }

    /// The table's rows. A picture's members, which are held far more compactly, become rows one at a time.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Value>> {
        let members = self.picture.members.iter().flatten().enumerate().map(|(place, member)| {
            let id = member.cluster.map(|index| &self.picture.clusters[index as usize].id);
            let mut row =
                vec![member.key.clone(), id.into(), member.position[1].into(), member.position[0].into()];
            if let Some(explanations) = &self.picture.explanations {
                row.extend([
                    explanations[place].previous_id.as_ref().into(),
                    explanations[place].reason.into(),
                ]);
            }
            row
        });
        members.chain(self.table.rows().map(<[Value]>::to_vec))
    }
}

impl From<Picture> for Output {
    fn from(picture: Picture) -> Self {
        Self { picture, ..Self::default() }
    }
}

impl From<Table> for Output {
    fn from(table: Table) -> Self {
        Self { table, ..Self::default() }
    }
}
