//! A database that was stored in format 1 opens whole, and its results are where the history begins.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

/// The fixture, under a tenant and labels that no other test has. `@` stands for the word that they all begin with.
struct Old {
    project: Project,
    name: String,
}

impl Old {
    fn new() -> Self {
        let old = Self { project: Project::new(Server::shared()), name: unique("Old") };
        let renamed = |file: &str| {
            let text = fs::read_to_string(Path::new(FIXTURE).join(file)).unwrap();
            // Run ids are unique too, so each test gives their last digits a value of its own.
            let text = run_ids(&text)
                .fold(text.clone(), |all, id| all.replace(id, &format!("{}{}", &id[..18], &old.name[3..])));
            let name = &old.name;
            let text = text.replace("Old", name).replace("'old'", &format!("'{name}'"));
            text.replace("\"old\"", &format!("\"{name}\"")).replace("tenants.old", &format!("tenants.{name}"))
        };
        for file in ["gdsrun.toml", "queries/pairs/job.toml", "queries/pairs/pairs.cypher"] {
            old.project.write(file, renamed(file));
        }
        Server::shared().query(&renamed("database.cypher"));
        old
    }

    /// The label is part of a ledger's scheme, so the renamed fixture needs `--repartition`, which keeps its regions.
    fn line(&self, line: &str) -> Output {
        let writes = line.starts_with("run ") || line.starts_with("restore ");
        self.project.line(&format!(
            "{line} --tenant {} {}",
            self.name,
            if writes { "--repartition" } else { "" }
        ))
    }

    fn value(&self, cypher: &str) -> Value {
        Server::shared().value(&cypher.replace('@', &self.name))
    }

    fn export(&self, job: &str, more: &str) -> Vec<String> {
        self.line(&format!("export --job {job} -o rows.jsonl {more}")).exits(0);
        sorted_lines(&self.project.read("rows.jsonl"))
    }
}

fn run_ids(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| line.contains(":GdsrunRun "))
        .map(|line| &line.split(", id: '").nth(1).unwrap()[..22])
}

fn sorted_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    lines.sort();
    lines
}

#[test]
fn each_result_opens_and_can_be_restored_after_a_bad_first_night() {
    let old = Old::new();
    assert_eq!(old.line("runs --json").exits(0).json()["runs"].as_array().unwrap().len(), 4);
    let groups = "MATCH (g:@Cluster|@Zone) WITH g ORDER BY labels(g), g.id
                  RETURN collect([g.id, g.size, g.geometry, toString(g.first_seen), [at IN g.outline | [at.x, at.y]]])";
    let groups_then = old.value(groups);
    for (job, slip) in
        [("cluster", "radius_m=1"), ("zones", "count=3"), ("snap", "radius_m=1"), ("pairs", "step=5")]
    {
        let then = sorted_lines(&fs::read_to_string(format!("{FIXTURE}/{job}.jsonl")).unwrap());
        assert_eq!(old.export(job, ""), then, "{job}");
        let runs = old.line(&format!("history {job} --json")).exits(0).json()["runs"].take();
        assert_eq!(
            (&runs[0]["as_of"], &runs[0]["regions"][0]["found_stored"]),
            (&json!("2026-03-01T00:00:00Z"), &json!(true))
        );
        let first = runs[0]["run_id"].as_str().unwrap();
        assert_eq!(old.export(job, &format!("--at {first}")), then, "{job}");

        let bad = old.line(&format!("run {job} --force --set {slip}")).exits(0);
        assert_eq!(bad.stderr.contains("`radius_m` is 1, and was 60"), job == "snap", "{bad}");
        assert_ne!(old.export(job, ""), then, "{job}");
        let later = old.line(&format!("history {job} --json")).exits(0).json()["runs"].take();
        assert_eq!((later.as_array().unwrap().len(), &later[1]), (2, &runs[0]), "{job}");
        assert_eq!(old.export(job, "--at 2026-03-01"), then, "{job}");
        old.line(&format!("restore {job} --to 2026-02-28")).exits(2).says("does not reach back");
        old.line(&format!("restore {job} --to {first}")).exits(0);
        assert_eq!(old.export(job, ""), then, "{job}");
    }
    assert_eq!(old.value(groups), groups_then);
    assert_eq!(
        old.value("MATCH (n:GdsrunTenant|GdsrunRegion {tenant: '@'}) RETURN collect(DISTINCT n.format)"),
        json!([2])
    );
    let night = old.line("run cluster --json").exits(0).json();
    assert_eq!(json!([night["regions"][0]["moved"], night["regions"][1]["moved"]]), json!([0, 0]));
}

#[test]
fn a_write_that_broke_off_and_clusters_that_lack_their_later_properties_keep_their_ids() {
    let old = Old::new();
    let ids = "MATCH (d:@Delivery) WITH d ORDER BY d.id RETURN collect(coalesce(d.cluster_id, ''))";
    let ids_then = old.value(ids);
    old.value(
        r#"MATCH (r:GdsrunRegion {tenant: '@', job: 'cluster'}), (c:@Cluster), (d:@Delivery {id: 0})
           SET r.state = 'writing', r.pending_digest = 'abc', r.pending_ids = [2, 1],
               r.summary = CASE r.region WHEN 'west' THEN '{"shaping":"","unfinished":{"previous_sizes":null}}' END
           REMOVE c.size, c.first_seen, c.parents, d.cluster_id, r.points, r.now, r.sets
           RETURN count(*)"#,
    );
    old.line("run cluster").exits(0);
    assert_eq!(old.value(ids), ids_then);
    assert_eq!(
        old.value("MATCH (c:@Cluster) WHERE c.size = 8 AND c.first_seen IS NOT NULL RETURN count(*)"),
        4
    );
    let states = "MATCH (r:GdsrunRegion {tenant: '@', job: 'cluster'}) RETURN collect(DISTINCT [r.state, r.pending_ids IS NULL])";
    assert_eq!(old.value(states), json!([["complete", true]]));
}
