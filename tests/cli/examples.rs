//! `gdsrun new`, and the examples that it copies.

use serde_json::{Value, json};

use crate::harness::*;

const EXAMPLES: [&str; 6] = ["classify", "components", "links", "louvain", "pagerank", "recommend"];

/// A copy of an example as the job `mine`, on labels and a tenant that no other test has.
struct Example {
    project: Project,
    tenant: String,
    customer: String,
    product: String,
}

impl Example {
    /// Creates the customers 0 to `customers - 1`, without relationships.
    fn new(example: &str, customers: usize) -> Self {
        let project = Project::new(Server::shared());
        let (tenant, customer, product) = (unique("tenant"), unique("Customer"), unique("Product"));
        project.run(&["new", "mine", "--from", example]).exits(0);
        let manifest = project.read("queries/mine/job.toml");
        let manifest = manifest.replace("\"Customer\"", &format!("{customer:?}"));
        project.write("queries/mine/job.toml", manifest.replace("\"Product\"", &format!("{product:?}")));
        Server::shared().query(&format!(
            "UNWIND range(0, {customers} - 1) AS id CREATE (:{customer} {{id: id, tenant_id: '{tenant}'}})"
        ));
        Self { project, tenant, customer, product }
    }

    /// Each link is `[from, to]` or `[from, to, weight]`.
    fn link(&self, relationship_type: &str, links: Value) {
        let customer = &self.customer;
        let create = format!(
            "UNWIND $links AS link MATCH (a:{customer} {{id: link[0]}}) MATCH (b:{customer} {{id: link[1]}})
             CREATE (a)-[:{relationship_type} {{weight: link[2]}}]->(b)"
        );
        Server::shared().query_with(&create, json!({ "links": links }));
    }

    /// Each purchase is `[customer, product]`. The products have no tenant.
    fn buy(&self, purchases: Value) {
        let Self { customer, product, .. } = self;
        let create = format!(
            "UNWIND $purchases AS purchase MATCH (c:{customer} {{id: purchase[0]}})
             MERGE (p:{product} {{id: purchase[1]}}) CREATE (c)-[:BOUGHT]->(p)"
        );
        Server::shared().query_with(&create, json!({ "purchases": purchases }));
    }

    fn give_to_another_tenant(&self, label: &str, id: Value) {
        let change = format!("MATCH (n:{label} {{id: $id}}) SET n.tenant_id = $tenant");
        Server::shared().query_with(&change, json!({ "id": id, "tenant": unique("tenant") }));
    }

    fn command(&self) -> Output {
        self.project.run(&["run", "mine", "--json", "--tenant", &self.tenant])
    }

    /// The report of the only partition.
    #[track_caller]
    fn run(&self) -> Value {
        self.command().exits(0).json()["regions"][0].take()
    }

    /// The value of `expression` for each customer `c`, in the order of their ids.
    fn each(&self, expression: &str) -> Value {
        let rows = format!("MATCH (c:{}) RETURN {expression} AS value ORDER BY c.id", self.customer);
        Server::shared().query(&rows).into_iter().map(|mut row| row["value"].take()).collect()
    }

    /// The customers' ids, grouped by their value of `property`.
    fn groups(&self, property: &str) -> Value {
        Server::shared().value(&format!(
            "MATCH (c:{}) WHERE c.{property} IS NOT NULL WITH c ORDER BY c.id
             WITH c.{property} AS value, collect(c.id) AS members ORDER BY members RETURN collect(members)",
            self.customer
        ))
    }

    fn recommendations(&self) -> Value {
        self.each("COLLECT { MATCH (c)-[:RECOMMENDED]->(p) RETURN p.id ORDER BY p.id }")
    }

    #[track_caller]
    fn assert_a_second_run_writes_nothing(&self) {
        let (first, second) = (self.run(), self.run());
        assert!(first["written"].as_u64().unwrap() >= 200, "{first}");
        assert_eq!(
            [&second["rows"], &second["written"], &second["removed"]],
            [&first["rows"], &json!(0), &json!(0)]
        );
    }
}

/// Random links among 200 ids. They have no clear structure, so an algorithm that is not repeatable shows it.
fn tangle() -> Value {
    let mut random = fastrand::Rng::with_seed(1);
    (0..600).map(|_| json!([random.u8(..200), random.u8(..200), random.f64()])).collect()
}

#[test]
fn pagerank_scores_a_star_and_a_lone_node() {
    let example = Example::new("pagerank", 5);
    example.link("REFERRED", json!([[1, 0], [2, 0], [3, 0]]));
    example.run();
    // The hub has its own 0.15, and 85% of the 0.15 of three others.
    assert_eq!(example.each("round(c.pagerank, 2)"), json!([0.53, 0.15, 0.15, 0.15, 0.15]));
}

#[test]
fn pagerank_converges_on_a_cycle() {
    let example = Example::new("pagerank", 3);
    example.link("REFERRED", json!([[0, 1], [1, 2], [2, 0]]));
    example.run();
    assert_eq!(example.each("c.pagerank"), json!([1.0, 1.0, 1.0]));
}

#[test]
fn a_second_pagerank_writes_nothing() {
    let example = Example::new("pagerank", 200);
    example.link("REFERRED", tangle());
    example.assert_a_second_run_writes_nothing();
}

#[test]
fn components_ignore_direction_and_include_lone_nodes() {
    let example = Example::new("components", 6);
    example.link("SAME_AS", json!([[0, 1], [2, 1], [4, 3]]));
    example.run();
    assert_eq!(example.groups("component"), json!([[0, 1, 2], [3, 4], [5]]));
    let sizes = format!(
        "MATCH (c:Component {{tenant_id: '{}'}}) WITH c ORDER BY c.size RETURN collect(c.size)",
        example.tenant
    );
    assert_eq!(Server::shared().value(&sizes), json!([1, 2, 3]));
}

#[test]
fn another_tenants_node_joins_no_components() {
    let example = Example::new("components", 3);
    example.link("SAME_AS", json!([[0, 1], [2, 1]]));
    example.give_to_another_tenant(&example.customer, json!(1));
    example.run();
    assert_eq!(example.groups("component"), json!([[0], [2]]));
}

#[test]
fn a_second_run_of_components_writes_nothing() {
    let example = Example::new("components", 200);
    example.link("SAME_AS", tangle().as_array().unwrap()[..100].into());
    example.assert_a_second_run_writes_nothing();
}

#[test]
fn louvain_follows_the_weights() {
    // A ring of six would split into neighbours at any place, so only the weights can decide where.
    let example = Example::new("louvain", 7);
    example.link("CALLED", json!([[0, 1, 1], [1, 2, 9], [2, 3, 1], [3, 4, 9], [4, 5, 1], [5, 0, 9]]));
    example.run();
    assert_eq!(example.groups("community"), json!([[0, 5], [1, 2], [3, 4], [6]]));
}

#[test]
fn louvain_links_by_a_missing_weight_and_not_by_zero() {
    let example = Example::new("louvain", 4);
    example.link("CALLED", json!([[0, 1], [2, 3, 0]]));
    let report = example.run();
    assert_eq!(
        (example.groups("community"), &report["relationships"]),
        (json!([[0, 1], [2], [3]]), &json!(1))
    );
}

#[test]
fn louvain_refuses_a_weight_that_is_text() {
    let example = Example::new("louvain", 2);
    // A type that the database has never seen would be taken for a slip.
    Server::shared().query("CREATE (a)-[:CALLED]->(a) DETACH DELETE a");
    example.link("CALLED", json!([[0, 1, "5"]]));
    example.command().exits(1).says("project.cypher");
}

#[test]
fn louvain_without_relationships_leaves_each_node_alone() {
    let example = Example::new("louvain", 2);
    // A type that the database has never seen would be taken for a slip.
    Server::shared().query("CREATE (a)-[:CALLED]->(a) DETACH DELETE a");
    example.run();
    assert_eq!(example.groups("community"), json!([[0], [1]]));
}

#[test]
fn a_second_louvain_writes_nothing() {
    let example = Example::new("louvain", 200);
    example.link("CALLED", tangle());
    example.assert_a_second_run_writes_nothing();
}

#[test]
fn recommends_what_goes_with_a_purchase_and_is_not_yet_bought() {
    let example = Example::new("recommend", 5);
    example.buy(json!([[0, "tea"], [0, "pot"], [1, "tea"], [2, "saw"], [2, "nail"], [3, "nail"]]));
    example.run();
    assert_eq!(example.recommendations(), json!([[], ["pot"], [], ["saw"], []]));
}

#[test]
fn recommends_nothing_from_another_tenants_purchases_or_products() {
    let example = Example::new("recommend", 3);
    example.buy(json!([[0, "tea"], [1, "tea"], [1, "pot"], [1, "theirs"], [2, "tea"], [2, "rum"]]));
    example.give_to_another_tenant(&example.customer, json!(2));
    example.give_to_another_tenant(&example.product, json!("theirs"));
    example.run();
    assert_eq!(example.recommendations(), json!([["pot"], [], []]));
}

#[test]
fn a_tenant_without_purchases_has_nothing_to_recommend() {
    assert_eq!(Example::new("recommend", 2).run()["status"], "empty");
}

#[test]
fn a_second_run_of_recommend_writes_nothing() {
    let example = Example::new("recommend", 200);
    example.buy(tangle());
    example.assert_a_second_run_writes_nothing();
}

#[test]
fn check_finds_no_error_in_the_examples() {
    let project = Project::new(Server::shared());
    for example in EXAMPLES {
        project.run(&["new", example, "--from", example]).exits(0);
    }
    project.run(&["check"]).exits(0);
}

#[test]
fn new_reports_the_files_that_it_created() {
    let project = Project::offline();
    let report = project.line("new rank --from pagerank --json").exits(0).json();
    let files = ["estimate.cypher", "job.toml", "project.cypher", "rank.cypher"];
    assert_eq!(report["created"], json!(files.map(|file| format!("queries/rank/{file}"))));
    assert_eq!(
        project.read("queries/rank/job.toml"),
        include_str!("../../templates/examples/pagerank/job.toml")
    );
}

#[test]
fn new_finds_a_project_above_that_already_has_settings_for_the_job() {
    let project = Project::offline();
    project.write("gdsrun.toml", "jobs.rank.damping = 0.5");
    project.write("below/notes.txt", "");
    let mut command = project.command(&["new", "rank", "--from", "pagerank"]);
    Output::of(command.current_dir(project.path("below"))).exits(0).says("gdsrun show rank");
    project.line("render rank").exits(0).prints("0.5");
}

#[test]
fn new_overwrites_nothing() {
    let project = Project::offline();
    project.write("queries/rank/rank.cypher", "mine");
    project.line("new rank --from pagerank").exits(2).says("queries/rank already exists");
    assert_eq!(project.read("queries/rank/rank.cypher"), "mine");
    assert!(!project.path("queries/rank/job.toml").exists());
}

#[test]
fn new_refuses_a_name_that_no_job_can_have() {
    let project = Project::offline();
    for (name, reason) in [
        ("cluster", "a built-in job"),
        ("Snap", "a built-in job"),
        ("runner", "reserved"),
        ("a/b", "cannot be a job's name"),
        ("..", "cannot be a job's name"),
        ("my job", "cannot be a job's name"),
        ("", "cannot be a job's name"),
    ] {
        project.run(&["new", name, "--from", "pagerank"]).exits(2).says(reason).says("hint: ");
    }
    assert!(!project.path("queries").exists());
}

#[test]
fn new_lists_the_examples_when_none_is_named() {
    let output = Project::offline().line("new mine").exits(2);
    let listed = output.stderr.lines().filter_map(|line| line.strip_prefix("  ")?.split_once("  "));
    let described = listed.filter(|(_, summary)| summary.ends_with('.')).map(|(name, _)| name);
    assert_eq!(Vec::from_iter(described), EXAMPLES, "{output}");
}

#[test]
fn new_suggests_the_example_that_was_meant() {
    let project = Project::offline();
    project.line("new mine --from page_rank").exits(2).says("did you mean `pagerank`?").says("\n  louvain ");
    assert!(!project.path("queries").exists());
}
