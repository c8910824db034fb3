//! Rows and manifests that must not be stored. Each is refused with its place, before anything is written.

use serde_json::json;

use crate::harness::*;

#[test]
fn bad_rows_are_refused_with_their_place_and_nothing_is_written() {
    let shop = Shop::new("properties = ['score']", "");
    shop.query("CREATE (:@ {tenant_id: 'other', email: 'theirs', country: 'NL'})");
    for (compute, cause) in [
        ("RETURN id(c) AS node, 1 AS scor", "is `scor` meant to be `score`?"),
        ("RETURN c AS node, 1 AS score", "no node's id"),
        ("RETURN id(c) AS node, CASE c.n % 3 WHEN 2 THEN {a: 1} ELSE 1 END AS score", "cannot store a map"),
        ("RETURN id(c) AS node, [1, null] AS score", "a list with a null in it"),
        ("RETURN id(c) AS node, c AS score", "cannot store a node"),
        ("UNWIND [1, 2] AS score RETURN id(c) AS node, score", "two rows are about the node with the key 'c"),
        (
            "MATCH (d:@) WHERE d = c OR d.email = 'theirs' RETURN DISTINCT id(d) AS node, 1 AS score",
            "tenant: 'other'",
        ),
        ("MATCH (d:@ {tenant_id: '@'}) RETURN DISTINCT id(d) AS node, 1 AS score", "region: 'DE'"),
    ] {
        shop.compute(compute);
        shop.line("run @").exits(2).says("compute.cypher:2").says(cause);
        assert_eq!(shop.value("RETURN COUNT { (c:@) WHERE c.score IS NOT NULL }"), 0, "{compute}");
    }
}

#[test]
fn bad_pairs_are_refused_and_nothing_is_linked() {
    let shop = Shop::new("relationship = 'NEXT'", "");
    shop.query("CREATE (:@ {tenant_id: 'other', email: 'theirs'}), (:Product@)");
    for (compute, cause) in [
        ("MATCH (o:@ {email: 'theirs'}) RETURN id(c) AS node, id(o) AS other", "tenant: 'other'"),
        ("MATCH (o:Product@) RETURN id(c) AS node, id(o) AS other", "labels: ['Product"),
        ("RETURN id(c) AS node, 999999999 AS other", "is no node"),
        (
            "UNWIND [1, 2] AS weight RETURN id(c) AS node, id(c) AS other, weight",
            "two rows are about the pair",
        ),
    ] {
        shop.compute(compute);
        shop.line("run @").exits(2).says("compute.cypher:2").says(cause);
        assert_eq!(shop.value("RETURN COUNT { (:@)-->() }"), 0, "{compute}");
    }
}

#[test]
fn a_relationship_type_that_the_database_has_never_seen_overwrites_no_result() {
    let shop =
        Shop::new("properties = ['score']", "RETURN id(c) AS node, COUNT { (c)-[:KNOWS@]->() } AS score");
    shop.query("MATCH (c:@) CREATE (c)-[:KNOWS@]->(c)");
    shop.run();
    shop.compute("RETURN id(c) AS node, COUNT { (c)-[:KNOWZ@]->() } AS score");
    shop.line("run @").exits(2).says(&shop.fill("did you mean `KNOWS@`?"));
    assert_eq!(shop.stored("score"), json!(vec![1; 6]));
}

#[test]
fn a_node_that_arrives_while_the_job_computes_is_left_for_the_next_run() {
    let shop = Shop::new("properties = ['score']", "RETURN id(c) AS node, 1 AS score");
    shop.edit_manifest("steps = [", "steps = [{ file = 'pause.cypher' }, ");
    // This step reads from a socket of the test, so it runs until the test answers.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let pause = format!(
        "LOAD CSV FROM 'http://{}/a.csv' AS line RETURN count(*) AS lines",
        listener.local_addr().unwrap()
    );
    shop.project.write(shop.fill("queries/@/pause.cypher"), pause);
    let child = shop.project.start(&shop.fill("run @ --tenant @ --region NL --timeout 2m"));
    let (mut connection, _) = listener.accept().unwrap();
    shop.query("CREATE (:@ {tenant_id: '@', n: 6, email: 'late', country: 'NL'})");
    std::io::Write::write_all(&mut connection, b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n1\n").unwrap();
    Output::after(child).exits(0).says("1 row left out");
    assert_eq!(shop.stored("score"), json!([1, 1, 1, null, null, null, null]));
}

fn offline_job(project: &Project, name: &str, result: &str) {
    let manifest = format!("partition = 'country'\nsteps = [{{ file = 'a.cypher' }}]\n[result]\n{result}");
    project.job(
        name,
        &manifest,
        &[("a", "RETURN 1 AS node, 1 AS other, 1 AS community, 1 AS rank, 1 AS cluster_id")],
    );
}

#[test]
fn a_wrong_result_table_is_named_with_its_line() {
    for (result, line, cause) in [
        ("", 4, "exactly one of"),
        ("properties = ['rank']\ncommunity = 'a'", 4, "exactly one of"),
        ("property = ['rank']", 5, "did you mean `properties`?"),
        ("properties = []", 5, "at least one"),
        ("community = ''", 5, "cannot be empty"),
        ("community = 'a'\nto = 'Product'", 6, "only with `relationship`"),
        ("community = 'country'", 5, "which a run would overwrite"),
        ("properties = ['tenant_id']", 5, "which a run would overwrite"),
        ("community = 'a'\ncommunity_label = 'Delivery'", 6, "another label"),
    ] {
        let project = Project::offline();
        offline_job(&project, "mine", result);
        project.line("check").exits(1).says(&format!("job.toml:{line}:")).says(cause);
    }
}

#[test]
fn two_jobs_cannot_claim_one_result() {
    let project = Project::offline();
    offline_job(&project, "first", "properties = ['rank']");
    offline_job(&project, "second", "community = 'rank'");
    for (command, status) in [("check", 1), ("run second --tenant a", 2)] {
        project.line(command).exits(status).says("`first` and `second` both store `Delivery.rank`");
    }
    offline_job(&project, "second", "properties = ['cluster_id']");
    project.line("run second --tenant a").exits(2).says("`cluster` and `second` both store");
    project.edit("queries/second/job.toml", "partition", "label = 'Customer'\npartition");
    project.line("check").exits(0);
}
