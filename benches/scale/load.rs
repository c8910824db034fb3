//! `load` from a file and from PostgreSQL, and relationships in lanes beside one lane.

use std::fmt::Write;

use crate::harness::{Output, Postgres, Project, Server, unique};
use crate::{print, timed};

const WARM_UP: usize = 200_000;

/// The baseline is the file in one lane. One row in ten repeats a key.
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
        let query = format!(
            "SELECT 'c' || i * 7919 % {keys} || '@example.com' AS email, i AS visit, i + 0.5::float8 AS score
             FROM generate_series(0::bigint, {size} - 1) AS i"
        );
        let ways: [(&str, &[&str]); 3] = [
            ("one lane", &["in.csv", "--workers=1"]),
            ("file", &["in.csv"]),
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
