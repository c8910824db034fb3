//! Which text runs when a project has copies of the built-in steps.

use std::fs;

use crate::harness::*;

const SHARED: &str = "queries/spatial/knn.cypher";
const OF_CLUSTER: &str = "queries/cluster/knn.cypher";
const OF_ZONES: &str = "queries/zones/knn.cypher";

/// A project with the stamped copies in tests/fixtures/copies, where each job has its own kNN step.
fn with_a_copy_for_each_job() -> Project {
    let project = Project::offline();
    for file in ["cluster/knn.cypher", "cluster/write.cypher", "zones/knn.cypher"] {
        let fixture = format!("{}/tests/fixtures/copies/{file}", env!("CARGO_MANIFEST_DIR"));
        project.write(format!("queries/{file}"), fs::read(fixture).unwrap());
    }
    project
}

/// What the cluster job and the zones job each give kNN as `topK`.
fn top_k(project: &Project) -> [String; 2] {
    ["cluster", "zones"].map(|job| {
        let rendered = project.run(&["render", job]).exits(0).stdout;
        let (_, knn) = rendered.split_once("CALL gds.knn.mutate($graph").unwrap();
        knn.split_once("topK: ").unwrap().1.split_once(',').unwrap().0.to_owned()
    })
}

#[test]
fn an_unedited_copy_follows_the_release_until_it_is_edited() {
    let stale =
        "RETURN $gone AS edges\n{# gdsrun copied this from its built-in version d5825e33cca98ec8 #}\n";
    for file in [SHARED, OF_CLUSTER] {
        let project = Project::offline();
        project.write(file, stale);
        project.write("queries/cluster/dropped_step.cypher", stale);
        assert_eq!(top_k(&project), ["$top_k", "$top_k"]);
        project.line("check --strict").exits(0);
        project.edit(file, "$gone", "7");
        project.line("render cluster").exits(0).prints("RETURN 7 AS edges");
        project.line("check --strict").exits(1).says("the built-in step has changed");
    }
}

#[test]
fn an_edit_of_a_jobs_own_copy_changes_only_that_job() {
    let project = with_a_copy_for_each_job();
    project.line("check --strict").exits(0);
    project.edit(OF_ZONES, "$top_k", "5");
    assert_eq!(top_k(&project), ["$top_k", "5"]);
    project.line("check --strict").exits(0);
}

#[test]
fn an_edit_of_a_shared_step_changes_every_job_that_has_no_edit_of_its_own() {
    for project in [Project::offline().initialised(), with_a_copy_for_each_job().initialised()] {
        project.edit(SHARED, "$top_k", "3");
        assert_eq!(top_k(&project), ["3", "3"]);
        project.line("render zones --set neighbours=exact").exits(2).says(&format!("would skip {SHARED}"));
        project.write(OF_CLUSTER, project.read(SHARED).replace("topK: 3", "topK: 4"));
        assert_eq!(top_k(&project), ["4", "3"]);
    }
}

#[test]
fn an_edit_of_a_shared_step_that_no_job_runs_is_a_warning() {
    let project = with_a_copy_for_each_job().initialised();
    project.edit(SHARED, "$top_k", "3");
    project.edit(OF_CLUSTER, "$top_k", "4");
    let warning = format!("your edit of {SHARED} never runs, because of {OF_CLUSTER}");
    project.line("check --strict").exits(1).says(&warning);
    project.line("run cluster --tenant a").says(&warning);
    project.edit("gdsrun.toml", "# [jobs.zones]", "[jobs.zones]");
    project.line("check --strict").exits(0);
}

#[test]
fn a_parameter_that_only_a_shared_step_mentions_can_be_set() {
    let project = Project::offline().initialised();
    project.edit(SHARED, "$top_k", "$most");
    project.line("render cluster --set most=3").exits(0).prints("most => 3;");
}

#[test]
fn an_edit_of_a_shared_step_must_suit_only_the_jobs_in_use() {
    let project = Project::offline().initialised();
    project.edit(SHARED, "$top_k", "$days");
    project.edit("queries/spatial/leiden.cypher", "$seed", "$days");
    project.edit("gdsrun.toml", "# params = ", "params = ");
    project.line("check --strict").exits(0);
    project.edit("gdsrun.toml", "# [jobs.zones]", "[jobs.zones]");
    project.line("check").exits(1).says("`$days`, which the zones job does not provide");
}
