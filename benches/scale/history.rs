//! A season of `run cluster` in which 3% of the deliveries go and 3% come each night, and a restore of the last night.
//! `NIGHTS=10` shortens the season of 90.

use serde_json::Value;

use crate::cluster::{create, towns};
use crate::harness::*;
use crate::{print, timed};

pub fn measure(server: &Server, sizes: &[usize]) {
    let nights: usize = std::env::var("NIGHTS").map_or(90, |count| count.parse().unwrap());
    server.query("CREATE INDEX FOR (d:Delivery) ON (d.tenant_id)");
    for &size in sizes {
        let (places, turnover) = (towns(size), size * 3 / 100);
        let empty = bytes_of_nodes(server);
        let tenant = create(server, "Delivery", &places);
        let nodes = bytes_of_nodes(server) - empty;
        let project = Project::new(server);
        project.write("gdsrun.toml", "jobs.cluster.neighbours = 'exact'");
        let mut reports = vec![project.cluster(&tenant, &[])];

        let random = &mut fastrand::Rng::with_seed(2);
        for night in 1..=nights {
            server.query(&format!(
                "MATCH (d:Delivery {{tenant_id: '{tenant}'}}) WHERE d.id < {} DELETE d",
                night * turnover
            ));
            let new_rows: Vec<_> = (0..turnover).map(|_| places[random.usize(..size)]).collect();
            server.add_from("Delivery", &tenant, (size + (night - 1) * turnover) as u64, &new_rows);
            reports.push(project.cluster(&tenant, &[]));
        }

        // The last tenth of the season has the longest history.
        let last = &reports[reports.len() - nights.div_ceil(10)..];
        let mean = |seconds: fn(&Value) -> &Value| {
            last.iter().map(|report| seconds(report).as_f64().unwrap()).sum::<f64>() / last.len() as f64
        };
        let night = mean(|report| &report["seconds"]);
        let recording = mean(|report| &report["regions"][0]["steps"]["history"]);
        print("night", size, night, night - recording, &reports[nights]);
        print("history", size, recording, night - recording, &Value::Null);
        let room = bytes_of_history(server, &tenant);
        let ratio = room as f64 / nodes as f64;
        println!(
            "{size:>9} {nights} nights take {} MB, the nodes {} MB: {ratio:.2}×",
            room >> 20,
            nodes >> 20
        );
        let last_night = reports[nights - 1]["run_id"].as_str().unwrap();
        let line = format!("restore cluster --tenant {tenant} --json --to {last_night}");
        let (seconds, report) = timed(|| project.line(&line).exits(0).json());
        print("restore", size, seconds, night, &report);
    }
}

/// The size of the files that hold nodes and their properties. Indexes are left out. A restart writes the files.
fn bytes_of_nodes(server: &Server) -> u64 {
    server.restart();
    let files = std::fs::read_dir(server.folder().join("data/databases/neo4j")).unwrap().flatten();
    let holds_nodes =
        |name: &str| name.starts_with("neostore.nodestore") || name.starts_with("neostore.propertystore");
    files
        .filter(|file| holds_nodes(&file.file_name().to_string_lossy()))
        .map(|file| file.metadata().unwrap().len())
        .sum()
}

/// Neo4j stores a long value in records of 128 bytes that hold 120, and a node with a few properties in about 200.
fn bytes_of_history(server: &Server, tenant: &str) -> u64 {
    let counting = format!(
        "MATCH (n:GdsrunPage|GdsrunEntry) WHERE n.key CONTAINS '{tenant}'
         UNWIND [n.bytes, n.about, n.pages, n.last_run] AS value
         RETURN sum((size(value) + 119) / 120 * 128) + 200 * count(DISTINCT n)"
    );
    server.value(&counting).as_u64().unwrap()
}
