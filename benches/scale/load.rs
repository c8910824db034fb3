//! `load` from a file and from PostgreSQL, and relationships in lanes beside one lane.

use std::fmt::Write;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use crate::harness::{Output, Postgres, Project, Server, unique};
use crate::{print, timed};

const WARM_UP: usize = 200_000;

/// The baseline is the CSV file in one lane. One row in ten repeats a key.
pub fn nodes(server: &Server, sizes: &[usize]) {
    let (project, postgres) = (Project::new(server), Postgres::start());
    for (round, &size) in [WARM_UP].iter().chain(sizes).enumerate() {
        let keys = size / 10 * 9 + 1;
        project.write(
            "in.csv",
            rows("email,visit,score", size, |row| {
                format!("c{}@example.com,{row},{row}.5", row * 7919 % keys)
            }),
        );
        project.write("in.parquet", parquet(size, keys));
        let query = format!(
            "SELECT 'c' || i * 7919 % {keys} || '@example.com' AS email, i AS visit, i + 0.5::float8 AS score
             FROM generate_series(0::bigint, {size} - 1) AS i"
        );
        let ways: [(&str, &[&str]); 4] = [
            ("one lane", &["in.csv", "--workers=1"]),
            ("csv", &["in.csv"]),
            ("parquet", &["in.parquet"]),
            ("postgres", &[&postgres.url, "--query", &query]),
        ];
        let mut baseline = None;
        for (way, source) in ways {
            let mut command = project.command(
                &[&["load", "--json", "--key=email", "--label", &unique("Customer")], source].concat(),
            );
            let (seconds, report) = timed(|| Output::of(postgres.admit(&mut command)).exits(0).json());
            if round > 0 {
                print(way, size, seconds, *baseline.get_or_insert(seconds), &report);
            }
        }
    }
}

/// The rows of the CSV file, in groups of a million as pyarrow writes them.
fn parquet(size: usize, keys: usize) -> Vec<u8> {
    let schema =
        "message rows { required binary email (STRING); required int64 visit; required double score; }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let properties = Arc::new(WriterProperties::builder().set_compression(Compression::SNAPPY).build());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    for first in (0..size).step_by(1 << 20) {
        let mut group = file.next_row_group().unwrap();
        macro_rules! column {
            ($kind:ty, $cell:expr) => {
                let cells: Vec<_> = (first..size.min(first + (1 << 20))).map($cell).collect();
                let mut column = group.next_column().unwrap().unwrap();
                column.typed::<$kind>().write_batch(&cells, None, None).unwrap();
                column.close().unwrap();
            };
        }
        column!(ByteArrayType, |row| format!("c{}@example.com", row * 7919 % keys).as_str().into());
        column!(Int64Type, |row| row as i64);
        column!(DoubleType, |row| row as f64 + 0.5);
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

/// Five rows to a node, between random nodes or all to one hub. Each way has nodes of its own.
pub fn relationships(server: &Server, sizes: &[usize]) {
    let project = Project::new(server);
    for (round, &size) in [WARM_UP / 2].iter().chain(sizes).enumerate() {
        let (nodes, mut random) = (size / 5, fastrand::Rng::with_seed(1));
        project.write("nodes.csv", rows("id", nodes, |row| row.to_string()));
        for (shape, ends) in [("random", nodes), ("hub", 1)] {
            project.write(
                "in.csv",
                rows("a,b,n", size, |row| {
                    format!("{},{},{row}", random.usize(..nodes), random.usize(..ends))
                }),
            );
            let mut baseline = None;
            for lanes in [1, 2, 4] {
                let label = unique("Stop");
                project.line(&format!("load nodes.csv --label {label} --key id")).exits(0);
                let load = format!(
                    "load in.csv --relationship NEXT --from {label}.id=a --to {label}.id=b --workers {lanes} --json"
                );
                let (seconds, report) = timed(|| project.line(&load).exits(0).json());
                if round > 0 {
                    print(
                        &format!("{shape} × {lanes}"),
                        size,
                        seconds,
                        *baseline.get_or_insert(seconds),
                        &report,
                    );
                }
            }
        }
    }
}

fn rows(header: &str, count: usize, mut row: impl FnMut(usize) -> String) -> String {
    let mut text = format!("{header}\n");
    (0..count).for_each(|number| writeln!(text, "{}", row(number)).unwrap());
    text
}
