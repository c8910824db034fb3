//! The write of a `[result]` job of each kind, beside plain batched Cypher that writes the same values.

use serde_json::{Value, json};

use crate::harness::{Project, Server, unique};
use crate::{in_batches, print, timed};

const WARM_UP: usize = 100_000;
const MOST_MEMORY_MB: u64 = 300;
/// The limits are for this many rows. With far fewer, a run's fixed costs decide the ratio.
const LIMITED_SIZE: usize = 1_000_000;
const HIGHEST_RATIO: f64 = 1.5;

/// One kind of result. The nodes have the keys 0, 1, 2 and so on, and each gives one row.
struct Kind {
    name: &'static str,
    /// The job's `[result]` table.
    result: &'static str,
    /// The job's only step.
    step: &'static str,
    /// Writes `$values[i]` to the node `n`, under a name that the job does not use.
    bare: &'static str,
    /// What the step gives the node of this key, where `nodes` holds the node ids in the order of the keys.
    value: fn(key: usize, nodes: &[Value]) -> Value,
}

const KINDS: [Kind; 3] = [
    Kind {
        name: "properties",
        result: "properties = ['score']",
        step: "MATCH (n) WHERE id(n) IN $nodes RETURN id(n) AS node, n.id / 7.0 AS score",
        bare: "SET n.bare = $values[i]",
        value: |key, _| json!(key as f64 / 7.0),
    },
    Kind {
        name: "community",
        result: "community = 'segment'",
        step: "MATCH (n) WHERE id(n) IN $nodes RETURN id(n) AS node, n.id / 100 AS community",
        bare: "SET n.bare = $values[i]",
        value: |key, _| json!(format!("all-{}", key / 100 + 1)),
    },
    Kind {
        name: "relationship",
        result: "relationship = 'SIMILAR'",
        step: "MATCH (n) WHERE id(n) IN $nodes WITH n ORDER BY n.id WITH collect(id(n)) AS ids
               UNWIND range(0, size(ids) - 1) AS i
               RETURN ids[i] AS node, ids[(i / 100 * 100 + (i + 37) % 100) % size(ids)] AS other, 0.5 AS score",
        bare: "WITH n, i MATCH (m) WHERE id(m) = $values[i] CREATE (n)-[:BARE {score: 0.5}]->(m)",
        // The other node is in the same hundred, so the baseline's two connections never wait for each other.
        value: |key, nodes| nodes[(key / 100 * 100 + (key + 37) % 100) % nodes.len()].clone(),
    },
];

pub fn measure(server: &Server, sizes: &[usize]) {
    let mut misses = Vec::new();
    for (round, &size) in [WARM_UP].iter().chain(sizes).enumerate() {
        for kind in &KINDS {
            let (bare, report) = (write_bare(server, kind, size), run_job(server, kind, size));
            if round == 0 {
                continue;
            }
            let write = report["regions"][0]["steps"]["write"].as_f64().unwrap();
            print("bare", size, bare, bare, &Value::Null);
            print(kind.name, size, write, bare, &report);
            let (megabytes, ratio) = (report["peak_memory_bytes"].as_u64().unwrap() >> 20, write / bare);
            if size == LIMITED_SIZE && (megabytes >= MOST_MEMORY_MB || ratio > HIGHEST_RATIO) {
                misses.push(format!("{}: {megabytes} MB, {ratio:.2}×", kind.name));
            }
        }
    }
    assert!(misses.is_empty(), "the limits are {MOST_MEMORY_MB} MB and {HIGHEST_RATIO}×: {misses:?}");
}

/// Each way writes to new nodes, since a node that already has the other way's result is slower to change.
fn create(server: &Server, size: usize) -> String {
    let label = unique("Customer");
    let create = format!("UNWIND $keys AS key CREATE (:{label} {{id: key, tenant_id: 'acme'}})");
    in_batches(&(0..size).collect::<Vec<_>>(), |_, keys| {
        drop(server.query_with(&create, json!({ "keys": keys })))
    });
    label
}

/// The seconds that the write alone takes.
fn write_bare(server: &Server, kind: &Kind, size: usize) -> f64 {
    let label = create(server, size);
    let nodes = server.value(&format!("MATCH (n:{label}) WITH n ORDER BY n.id RETURN collect(id(n))"));
    let nodes = nodes.as_array().unwrap();
    let values: Vec<_> = (0..size).map(|key| (kind.value)(key, nodes)).collect();
    let write =
        format!("UNWIND range(0, size($nodes) - 1) AS i MATCH (n) WHERE id(n) = $nodes[i] {}", kind.bare);
    let (seconds, ()) = timed(|| {
        in_batches(nodes, |first, batch| {
            server.query_with(&write, json!({ "nodes": batch, "values": values[first..][..batch.len()] }));
        })
    });
    seconds
}

/// The report of the job's first run.
fn run_job(server: &Server, kind: &Kind, size: usize) -> Value {
    let (project, label) = (Project::new(server), create(server, size));
    let manifest = format!(
        "label = '{label}'\nkey = 'id'\npartition = false\nsteps = [{{ file = 'rows.cypher' }}]\n[result]\n{}",
        kind.result
    );
    let job = unique("job");
    project.job(&job, &manifest, &[("rows", kind.step)]);
    let report = project.line(&format!("run {job} --tenant acme --json")).exits(0).json();
    assert_eq!(report["regions"][0]["written"], size, "{report}");
    report
}
