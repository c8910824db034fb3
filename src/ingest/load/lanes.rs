//! Writes rows side by side. A key always takes the same lane, and a lane writes one batch at a time, so no
//! two transactions hold one key and the last row wins.

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::report::Tally;
use crate::db::{self, Db};
use crate::error::{Error, Result};
use crate::project::{Query, Value};
use crate::text;

/// What the batches of all lanes may take together, in bytes.
const MEMORY: usize = 80 << 20;

pub struct Row {
    pub line: u64,
    /// The keys come first.
    pub values: Vec<Value>,
}

impl Row {
    /// Its share of a lane's memory. A lane fills one batch, queues one and writes one, which the driver
    /// copies into its own, larger values.
    fn weight(&self) -> usize {
        let text = |value: &Value| if let Value::Text(text) = value { 32 + text.len() } else { 0 };
        self.values.iter().map(|value| 350 + 7 * text(value)).sum()
    }
}

pub struct Lanes {
    pub db: Db,
    /// Takes a batch as `$columns`, a list for each of a row's values.
    pub write: Query,
    pub keys: usize,
    pub count: usize,
    pub batch_size: usize,
    pub tally: Arc<Tally>,
}

impl Lanes {
    pub async fn run(self, rows: impl Iterator<Item = Result<Row>> + Send + 'static) -> Result<()> {
        let lanes = Arc::new(self);
        let mut tasks = JoinSet::new();
        let mut queues = Vec::new();
        for _ in 0..lanes.count {
            let (queue, batches) = mpsc::channel(1);
            queues.push(queue);
            tasks.spawn(lanes.clone().drain(batches));
        }
        tasks.spawn_blocking(move || lanes.deal(rows, &queues));
        // The others end by themselves after a failure, and then the tally is true.
        tasks.join_all().await.into_iter().collect()
    }

    fn deal(&self, rows: impl Iterator<Item = Result<Row>>, queues: &[mpsc::Sender<Vec<Row>>]) -> Result<()> {
        let mut filling: Vec<(Vec<Row>, usize)> = queues.iter().map(|_| Default::default()).collect();
        for row in rows {
            let row = row?;
            let lane = lane_of(&row.values[..self.keys], self.count);
            let (batch, weight) = &mut filling[lane];
            *weight += row.weight();
            batch.push(row);
            if batch.len() >= self.batch_size || *weight >= MEMORY / self.count {
                let (batch, _) = std::mem::take(&mut filling[lane]);
                if queues[lane].blocking_send(batch).is_err() {
                    // That lane has failed, and reports why.
                    return Ok(());
                }
            }
        }
        for (queue, (batch, _)) in queues.iter().zip(filling) {
            let _ = queue.blocking_send(batch);
        }
        Ok(())
    }

    async fn drain(self: Arc<Self>, mut batches: mpsc::Receiver<Vec<Row>>) -> Result<()> {
        let mut most = self.batch_size;
        while let Some(mut batch) = batches.recv().await {
            // The index is faster in key order. The sort is stable, so a key's last row stays last.
            batch.sort_by(|one, other| order(&one.values[..self.keys], &other.values[..self.keys]));
            let mut rest = &batch[..];
            while !rest.is_empty() {
                let (part, later) = rest.split_at(most.min(rest.len()));
                match self.db.write(&self.query(part)).await {
                    Ok(outcome) => {
                        self.tally.add(part.len() as u64, outcome.nodes_created);
                        rest = later;
                    }
                    Err(error) if db::is_out_of_memory(&error) && part.len() > 1 => {
                        most = part.len() / 2;
                        tracing::info!(
                            "the server is short of memory; trying batches of {}",
                            text::plural(most, "row")
                        );
                    }
                    Err(error) => return Err(explain(error, part)),
                }
            }
        }
        Ok(())
    }

    fn query(&self, rows: &[Row]) -> Query {
        let width = rows.first().map_or(0, |row| row.values.len());
        let column = |index: usize| rows.iter().map(|row| &row.values[index]).collect::<Value>();
        self.write.clone().with_list("columns", (0..width).map(column))
    }
}

fn explain(error: Error, rows: &[Row]) -> Error {
    let error = match rows {
        [row] => error.within(format_args!("line {}", row.line)),
        _ => error,
    };
    if error.has_code("ConstraintValidationFailed") || error.has_code("IndexEntryConflict") {
        return error.hint("another constraint on the label forbids a row; SHOW CONSTRAINTS lists them");
    }
    error
}

fn lane_of(key: &[Value], lanes: usize) -> usize {
    let mut hasher = DefaultHasher::new();
    for value in key {
        match value {
            Value::Text(text) => text.hash(&mut hasher),
            Value::Integer(number) => number.hash(&mut hasher),
            // Adding zero makes -0.0 and 0.0 one key, as they are to Neo4j.
            Value::Float(number) => (number + 0.0).to_bits().hash(&mut hasher),
            other => other.to_string().hash(&mut hasher),
        }
    }
    (hasher.finish() % lanes as u64) as usize
}

fn order(one: &[Value], other: &[Value]) -> Ordering {
    let mut orders = one.iter().zip(other).map(|pair| match pair {
        (Value::Text(one), Value::Text(other)) => one.cmp(other),
        (Value::Integer(one), Value::Integer(other)) => one.cmp(other),
        _ => Ordering::Equal,
    });
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}
