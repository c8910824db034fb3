use std::io::Read;

use serde_json::json;

use crate::harness::{Project, Server, unique};

#[test]
fn on_random_graphs_every_relationship_and_label_survives() {
    let server = Server::shared();
    // All rounds use one label, so the server plans each statement only once.
    let (project, label) = (Project::new(server), unique("Client"));
    for seed in 0..5 {
        server.query(&format!("MATCH (n:{label}) DETACH DELETE n"));
        let mut random = fastrand::Rng::with_seed(seed);
        let nodes: Vec<_> = (0..60)
            .map(|_| {
                json!([(random.u8(..5) > 0).then(|| random.u8(..15)), format!("Kind {}", random.u8(..6))])
            })
            .collect();
        let links: Vec<_> = (0..200)
            .map(|_| {
                json!([
                    random.u8(..60),
                    random.choice(["CALLED BY", "a`b", "PAID"]),
                    random.u8(..60),
                    random.u8(..2)
                ])
            })
            .collect();
        server.query_with(
            &format!(
                "UNWIND range(0, 59) AS i CREATE (n:{label}:$($nodes[i][1]) {{email: $nodes[i][0], i: i}}) WITH collect(n) AS made
                 UNWIND $links AS link WITH made[link[0]] AS a, made[link[2]] AS b, link
                 CREATE (a)-[:$(link[1]) {{n: link[3], took: duration('P1M')}}]->(b)"
            ),
            json!({ "nodes": nodes, "links": links }),
        );
        let state = format!(
            "RETURN [COLLECT {{ MATCH (a:{label})-[r]->(b)
                       RETURN [coalesce(a.email, -1 - a.i), type(r), coalesce(b.email, -1 - b.i), r.n, r.took.months] AS row ORDER BY row }},
                     COLLECT {{ MATCH (n:{label}) UNWIND labels(n) AS name RETURN DISTINCT [coalesce(n.email, -1 - n.i), name] AS row ORDER BY row }}]"
        );
        let surplus = format!("MATCH (n:{label}) RETURN count(n.email) - count(DISTINCT n.email)");
        let (before, extra) = (server.value(&state), server.value(&surplus));
        let dedupe =
            format!("dedupe --label {label} --key email --batch-size {} --json", 1 + seed * seed * 4);
        assert_eq!(project.line(&dedupe).exits(1).json()["removed"], extra);
        assert_eq!(server.value(&surplus), extra);
        assert_eq!(project.line(&format!("{dedupe} --apply")).exits(0).json()["removed"], extra);
        assert_eq!([server.value(&state), server.value(&surplus)], [before, json!(0)]);
    }
}

#[test]
fn the_survivor_keeps_its_values_fills_its_gaps_and_the_rest_is_logged() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Client"));
    server.query(&format!("CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.phone IS UNIQUE"));
    server.query(&format!(
        "CREATE (:{label} {{email: 'a', name: 'undated', phone: '1'}}), (:{label} {{email: 'a', name: 'old', seen: 1, city: 'X'}}),
                (:{label} {{email: 'a', name: 'new', seen: 2}})"
    ));
    let dedupe = format!("dedupe --label {label} --key email --keep newest --by seen");
    project.line(&dedupe).exits(1).prints("'old'");
    project.line(&dedupe.replace("seen", "sen")).exits(2).says("`sen`");
    project.line(&format!("{dedupe} --apply --log lost.jsonl")).exits(0).prints("CREATE CONSTRAINT");
    assert_eq!(
        server.value(&format!("MATCH (n:{label}) RETURN collect(properties(n))")),
        json!([{ "email": "a", "name": "new", "seen": 2, "city": "X", "phone": "1" }])
    );
    let log: serde_json::Value = serde_json::from_str(&project.read("lost.jsonl")).unwrap();
    assert_eq!(log["applied"], true);
    let lost: Vec<_> = log["discarded"].as_array().unwrap().iter().map(|lost| &lost["value"]).collect();
    assert_eq!(json!(lost), json!(["old", 1, "undated"]));
}

#[test]
fn groups_that_span_tenants_or_break_a_constraint_are_left_whole() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Client"));
    server.query(&format!("CREATE CONSTRAINT FOR (n:{label}) REQUIRE (n.x, n.y) IS UNIQUE"));
    server.query(&format!(
        "UNWIND [{{email: 'both', tenant_id: 'a'}}, {{email: 'both', tenant_id: 'a'}}, {{email: 'both', tenant_id: 'b'}},
                 {{email: 'clash', x: 1}}, {{email: 'clash', y: 1}}, {{x: 1, y: 1}}, {{email: 'fine'}}, {{email: 'fine'}}] AS values
         CREATE (n:{label})-[:HAS]->() SET n = values"
    ));
    let counts = || server.value(&format!("MATCH (n:{label})-[r]->() RETURN [count(DISTINCT n), count(r)]"));
    let dedupe = format!("dedupe --label {label} --key email --apply --json");
    let report = project.line(&dedupe).exits(1).says("--across-tenants").says("'clash'").json();
    assert_eq!(
        ["merged", "across_tenants", "violations", "remaining"].map(|name| &report[name]),
        [1, 1, 1, 2]
    );
    assert_eq!(counts(), json!([7, 8]));
    project.line(&format!("{dedupe} --tenant a")).exits(0);
    assert_eq!(counts(), json!([6, 8]));
    project.line(&format!("{dedupe} --across-tenants")).exits(1);
    assert_eq!(counts(), json!([5, 8]));
}

#[test]
fn the_log_does_not_call_a_merge_applied_before_its_commit() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Client"));
    // The line is larger than a pipe holds, so the command stops in the middle of writing it.
    server.query(&format!(
        "UNWIND ['x', 'y'] AS letter
         CREATE (:{label} {{email: 'a', note: reduce(text = letter, i IN range(1, 20) | text + text)}})"
    ));
    let mut child = project.start(&format!("dedupe --label {label} --key email --apply --log /dev/stdout"));
    let mut start = [0; 16];
    child.stdout.as_mut().unwrap().read_exact(&mut start).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(server.value(&format!("MATCH (n:{label}) RETURN count(n)")), 2);
    assert_eq!(String::from_utf8_lossy(&start), r#"{"applied":false"#);
}
