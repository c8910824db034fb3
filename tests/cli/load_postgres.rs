use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use crate::harness::{Output, Postgres, Project, Server, unique};

/// Loads one row from `url`. The project's folder is the home folder, so the developer's own files do not
/// count.
fn load_one(project: &Project, url: &str) -> Command {
    let mut command =
        project.command(&["load", url, "--query=SELECT 1 AS id", "--label=PostgresRow", "--key=id"]);
    command.env("HOME", project.path(""));
    command
}

#[test]
fn a_query_loads_with_its_types_over_tls() {
    let (server, postgres) = (Server::shared(), Postgres::shared());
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

#[test]
fn a_point_is_longitude_and_latitude() {
    let (server, postgres, label) = (Server::shared(), Postgres::shared(), unique("Row"));
    let query = r#"SELECT * FROM (VALUES (1, point(13.4, 52.5), point(1, 2)), (2, null, null)) AS t (id, "A""t", other)"#;
    let project = Project::new(server);
    let mut command = project.command(&[]);
    command.args([
        "load",
        &postgres.url,
        "--query",
        query,
        "--label",
        &label,
        "--key=id",
        "--point=place=a\"t",
    ]);
    Output::of(postgres.admit(&mut command)).exits(0);
    let found = format!(
        "MATCH (n:{label}) WITH n ORDER BY n.id RETURN collect([n.place.longitude, n.place.latitude, n.other])"
    );
    assert_eq!(server.value(&found), json!([[13.4, 52.5, "(1,2)"], [null, null, null]]));
}

#[test]
fn the_environment_alone_names_the_server() {
    let (project, postgres) = (Project::new(Server::shared()), Postgres::shared());
    for host in ["localhost".into(), postgres.sockets()] {
        let mut command = load_one(&project, "postgres://");
        command.env("PGHOST", host).env("PGPORT", postgres.port.to_string());
        command.envs([("PGUSER", "tester"), ("PGDATABASE", "postgres"), ("PGSSLMODE", "verify-full")]);
        Output::of(postgres.admit(&mut command)).exits(0);
    }
}

#[test]
fn a_server_without_tls_is_refused_when_the_environment_asks_for_it() {
    let (project, postgres) = (Project::new(Server::shared()), Postgres::without_tls());
    let mut command = load_one(&project, &postgres.url);
    Output::of(postgres.admit(&mut command)).exits(0);
    Output::of(command.env("PGSSLMODE", "verify-full")).exits(2).says("does not support TLS");
}

#[test]
fn the_home_folder_gives_the_authority_and_a_private_password() {
    let (project, postgres) = (Project::new(Server::shared()), Postgres::shared());
    project.write(".postgresql/root.crt", fs::read(postgres.authority()).unwrap());
    project.write(".pgpass", format!("localhost:{}:*:tester:{}\n", postgres.port, Postgres::PASSWORD));
    let load_with_mode = |mode: u32| {
        fs::set_permissions(project.path(".pgpass"), Permissions::from_mode(mode)).unwrap();
        Output::of(&mut load_one(&project, &postgres.url))
    };
    load_with_mode(0o644).exits(2).says("chmod 600");
    load_with_mode(0o600).exits(0);
}
