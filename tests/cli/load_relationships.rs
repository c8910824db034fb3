use serde_json::json;

use crate::harness::{Project, Server, unique};

#[test]
fn relationships_load_once_side_by_side_and_a_missing_end_is_a_reject() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Stop"));
    server.query(&format!("UNWIND range(0, 199) AS id UNWIND ['a', 'b'] AS tenant CREATE (:{label} {{id: id, tenant_id: tenant}})"));
    // The pairs include both directions, self-loops and a hub, and each pair occurs several times.
    let pairs: Vec<_> =
        (0..1_800).map(|row| (row * 7 % 200, if row % 3 == 0 { 0 } else { row * 13 % 150 })).collect();
    let rows: String =
        pairs.iter().zip(0..).map(|((from, to), row)| format!("{from},{to},{row}\n")).collect();
    project.write("in.csv", format!("a,b,n\n{rows}5,999,0\n"));
    let last = std::collections::HashMap::<_, u64>::from_iter(pairs.iter().zip(0..));

    let load = format!(
        "load in.csv --relationship NEXT --from {label}.id=a --to {label}.id=b --batch-size 50 --json"
    );
    project.line(&load).exits(2).says("add --tenant");
    project.line(&format!("{load} --tenant a --dry-run")).exits(2).says("line 1802").says("id = 999");
    project.line(&format!("{load} --tenant a")).exits(2).says("line 1802");
    assert_eq!(server.value(&format!("MATCH (:{label})-[r]->() RETURN count(r)")), 0);
    for created in [last.len(), 0] {
        let report =
            project.line(&format!("{load} --tenant a --max-rejects 1 --rejects bad.csv")).exits(0).json();
        assert_eq!([&report["created"], &report["rejected"]], [created, 1]);
    }
    assert!(project.read("bad.csv").contains("5,999,0"));
    assert_eq!(
        server.value(&format!("MATCH (a:{label})-[r:NEXT]->(b) RETURN [count(r), sum(r.n), collect(DISTINCT a.tenant_id + b.tenant_id)]")),
        json!([last.len(), last.values().sum::<u64>(), ["aa"]])
    );
}
