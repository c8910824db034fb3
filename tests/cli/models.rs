//! Jobs that train models, and jobs that use them. The catalog has three places of a kind, so each test has a server alone.

use serde_json::{Value, json};

use crate::harness::*;

const HEAD: &str = "label = '@'\npartition = false\ngraphs = ['graph']\n";
const PROJECT: &str = "MATCH (n:@ {tenant_id: $tenant}) MATCH (n)-[:KNOWS]->(other)
    WITH gds.graph.project($graph, n, other, {sourceNodeProperties: n {.size}, targetNodeProperties: other {.size}}) AS graph
    RETURN graph.nodeCount AS nodes";
const TRAIN: &str =
    "CALL gds.beta.graphSage.train($graph, {modelName: $model, featureProperties: ['size'], concurrency: 1,
    embeddingDimension: $dimensions, epochs: 1, maxIterations: 1, sampleSizes: [2]}) YIELD modelInfo
    RETURN $dimensions / 10.0 AS quality";
const APPLY: &str = "CALL gds.beta.graphSage.stream($graph, {modelName: $model}) YIELD nodeId, embedding
    RETURN nodeId AS node, size(embedding) AS dimensions";

/// Three circles of 40 friends for each tenant. Two thirds of them have a `segment`, which names their circle.
struct Friends<'a> {
    server: &'a Server,
    project: Project,
    label: String,
}

impl<'a> Friends<'a> {
    fn of(server: &'a Server, tenants: &[&str]) -> Self {
        let friends = Self { server, project: Project::new(server), label: unique("Friend") };
        friends.drop_models();
        friends.query(&format!(
            "UNWIND {tenants:?} AS tenant UNWIND range(0, 119) AS id
             CREATE (n:@ {{tenant_id: tenant, id: id, size: 1.0, segment: CASE WHEN id % 3 > 0 THEN ['x', 'y', 'z'][id / 40] END}})
             WITH tenant, collect(n) AS all UNWIND range(0, 119) AS id UNWIND [1, 2, 3, 7, 11, 17] AS step
             WITH all[id] AS one, all[id / 40 * 40 + (id + step) % 40] AS other CREATE (one)-[:KNOWS]->(other) RETURN count(*)"
        ));
        let job = |name: &str, manifest: &str, last: &str| {
            let manifest = format!(
                "{HEAD}steps = [{{ file = 'project.cypher' }}, {{ file = 'last.cypher' }}]\n{manifest}"
            );
            let project = PROJECT.replace('@', &friends.label);
            friends.project.job(
                name,
                &manifest.replace('@', &friends.label),
                &[("project", &project), ("last", last)],
            );
        };
        job("train", "models = ['model']\nkeep = ['model']\nsettings.dimensions = 4", TRAIN);
        job("apply", "uses.model = 'train'\nresult.properties = ['dimensions']", APPLY);
        friends
    }

    fn query(&self, cypher: &str) -> Value {
        self.server.value(&cypher.replace('@', &self.label))
    }

    fn drop_models(&self) {
        self.query("CALL gds.model.list() YIELD modelName AS name CALL gds.model.drop(name) YIELD modelName RETURN count(*)");
    }

    /// How many models, pipelines and graphs there are.
    fn catalogs(&self) -> [Value; 3] {
        ["model", "pipeline", "graph"]
            .map(|kind| self.query(&format!("CALL gds.{kind}.list() YIELD {kind}Name RETURN count(*)")))
    }

    /// The size of the vectors that the kept model gives.
    #[track_caller]
    fn applied(&self, tenant: &str) -> Value {
        self.project.line(&format!("run apply --tenant {tenant}")).exits(0);
        self.query(&format!("MATCH (n:@ {{tenant_id: '{tenant}', id: 0}}) RETURN n.dimensions"))
    }

    fn example(&self, name: &str) {
        self.project.run(&["new", name, "--from", name]).exits(0);
        self.project.edit(&format!("queries/{name}/job.toml"), "Customer", &self.label);
    }
}

#[test]
fn only_a_published_training_replaces_the_kept_model_and_a_build_mends_its_loss() {
    let server = Server::alone();
    let friends = Friends::of(&server, &["only"]);
    let line = |line: &str| friends.project.line(&format!("{line} --tenant only"));
    friends.project.write(
        "queries/train/tests/no_worse.cypher",
        "WITH $figures AS now WHERE now.quality < now.kept_quality RETURN 1",
    );
    line("run apply").exits(1).says("keeps no `model`").says("gdsrun run train");
    line("run train").exits(0);
    line("run train --set dimensions=8 --dry-run").exits(0);
    line("run train --set dimensions=2").exits(1).says("no_worse");
    assert_eq!((friends.applied("only"), friends.catalogs()), (json!(4), [1, 0, 0].map(Value::from)));
    line("run train --set dimensions=6").exits(0);
    friends.project.line("clean").exits(0);
    assert_eq!((friends.applied("only"), friends.catalogs()), (json!(6), [1, 0, 0].map(Value::from)));
    line("runs --job train").exits(0).prints("quality").prints("0.600").prints("0.200");

    friends.drop_models();
    line("run apply").exits(1).says("after a restart");
    friends.project.write("gdsrun.toml", "build.apply = []");
    line("build").exits(0);
    assert_eq!(friends.query("MATCH (n:@ {id: 0}) RETURN n.dimensions"), 4);
    friends.drop_models();
}

#[test]
fn each_tenant_keeps_its_own_model_until_the_catalog_is_full() {
    let server = Server::alone();
    let friends = Friends::of(&server, &["a", "b", "c", "d"]);
    for (tenant, dimensions) in [("a", 2), ("b", 3), ("c", 5)] {
        friends.project.line(&format!("run train --tenant {tenant} --set dimensions={dimensions}")).exits(0);
    }
    assert_eq!(friends.applied("b"), 3);
    let refused = friends.project.line("run train --tenant d --json").exits(2).says("holds only 3").json();
    assert!(refused["regions"][0]["steps"]["project"].is_null(), "{refused}");

    // Without `keep`, any number of tenants take turns at the one free place.
    friends.query("CALL gds.model.list() YIELD modelName AS name WITH name LIMIT 1 CALL gds.model.drop(name) YIELD modelName RETURN 1");
    friends.project.edit("queries/train/job.toml", "keep = ['model']", "");
    std::fs::rename(friends.project.path("queries/train"), friends.project.path("queries/trial")).unwrap();
    friends.project.line("run trial --all-tenants --parallel 4").exits(0);
    assert_eq!(friends.catalogs(), [2, 0, 0]);
    friends.project.line("check --offline").exits(1).says("train");
    friends.drop_models();
}

#[test]
fn the_examples_learn_the_circles_and_a_killed_run_leaves_nothing_for_long() {
    let server = Server::alone();
    let friends = Friends::of(&server, &["a"]);
    friends.example("classify");
    friends.example("links");
    friends.project.line("run classify --tenant a --set dimensions=64").exits(0);
    let right =
        "MATCH (n:@) WHERE n.predicted = ['x', 'y', 'z'][n.id / 40] AND n.confidence > 0.5 RETURN count(*)";
    assert_eq!(friends.query(right), 40);
    friends
        .project
        .line("run classify --tenant a --set dimensions=8 --set least_accuracy=1.1")
        .exits(1)
        .says("accurate");
    friends.project.line("run links --tenant a --set dimensions=64").exits(0);
    let suggested = "MATCH (a:@)-[:MAY_KNOW]->(b) RETURN [count(*) > 100, sum(toInteger(a.id / 40 <> b.id / 40 OR EXISTS { (a)-[:KNOWS]-(b) }))]";
    assert_eq!(friends.query(suggested), json!([true, 0]));
    assert_eq!(friends.catalogs(), [0, 0, 0]);

    let endless = "UNWIND range(1, 2000000000) AS slow WITH slow WHERE slow < 0 RETURN slow AS node, 1 AS predicted, 1 AS confidence";
    friends.project.write("queries/classify/predict.cypher", endless);
    let mut run = friends.project.start("run classify --tenant a --set dimensions=8");
    until(120, || server.is_running("AS slow"));
    assert_eq!(friends.catalogs(), [1, 1, 1]);
    signal(&run, Signal::KILL);
    run.wait().unwrap();
    friends.project.line("clean").exits(0);
    assert_eq!(friends.catalogs(), [0, 0, 0]);
}

#[test]
fn fixed_names_and_the_slips_that_ruin_a_classifier_are_refused_before_any_work() {
    for (file, old, new, cause) in [
        ("pipeline.cypher", "create($pipeline)", "create('mine')", "this pipeline's name is not the run's"),
        ("train.cypher", "$model", "'mine'", "this model's name is not the run's"),
        ("pipeline.cypher", ",\n  randomSeed: $seed", "", "has no `randomSeed`"),
        ("pipeline.cypher", "contextNodeLabels: keys(schema.nodes),", "", "sees only the `targetNodeLabels`"),
        ("job.toml", "models = ", "keep = ['modle']\nmodels = ", "did you mean `model`?"),
    ] {
        let project = Project::offline();
        project.line("new mine --from classify").exits(0);
        project.line("check --offline").exits(0);
        project.edit(&format!("queries/mine/{file}"), old, new);
        let checked = project.line("check --offline");
        assert!(format!("{checked}").contains(cause), "{checked}");
        project.line("run mine --tenant a").exits(2).says(cause);
    }
}
