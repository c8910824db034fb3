use serde_json::json;

use crate::harness::{Output, Postgres, Project, Server, unique};

#[test]
fn a_query_loads_with_its_types_over_tls() {
    let (server, postgres) = (Server::shared(), Postgres::start());
    let (project, label) = (Project::new(server), unique("Row"));
    let url = format!("{}?sslmode=verify-full", postgres.url);
    let command =
        |query: &str| project.command(&["load", &url, "--query", query, "--label", &label, "--key", "id"]);
    let load = |query: &str| Output::of(postgres.admit(&mut command(query)));

    let typed = r#"SELECT 1::bigint AS id, 12.50::numeric AS price, 12345678901234567890.123 AS exact, 2::float8 AS whole,
        '007' AS zip, '2024-02-03' AS words, true AS paid, null::int AS nothing, date '2024-02-03' AS day,
        timestamp '2024-02-03 04:05:06.7' AS wall, timestamptz '2024-02-03 04:05:06+02' AS moment,
        'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS uuid, ARRAY[1, 2] AS numbers, ARRAY['a', 'b"'] AS texts,
        '{"k": [1]}'::jsonb AS document;"#;
    load(typed).exits(0).says("`exact` is text");
    let found = format!(
        "MATCH (n:{label}) RETURN n {{.*, day: n.day = date('2024-02-03'), wall: n.wall = localdatetime('2024-02-03T04:05:06.7'),
                                      moment: n.moment = datetime('2024-02-03T02:05:06Z')}}"
    );
    assert_eq!(
        server.value(&found),
        json!({
            "id": 1, "price": 12.5, "exact": "12345678901234567890.123", "whole": 2.0, "zip": "007", "words": "2024-02-03",
            "paid": true, "day": true, "wall": true, "moment": true, "uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
            "numbers": [1, 2], "texts": ["a", "b\""], "document": "{\"k\": [1]}",
        })
    );

    load("SELECT i % 100 AS id, i FROM generate_series(1, 20000) AS i").exits(0).prints("20,000 rows");
    assert_eq!(server.value(&format!("MATCH (n:{label}) RETURN [count(n), min(n.i)]")), json!([100, 19_901]));

    load("SELECT id FROM nowhere").exits(2).says("\"nowhere\" does not exist");
    Output::of(postgres.admit(&mut command(typed)).env("PGPASSWORD", "wrong")).exits(2).says("PGPASSWORD");
    Output::of(postgres.admit(&mut command(typed)).env_remove("PGSSLROOTCERT"))
        .exits(2)
        .says("PGSSLROOTCERT");
}
