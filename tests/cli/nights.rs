//! Runs that follow one another: inertia, and nights without change.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::labelled::{blob, patch, rand_index};
use crate::harness::window::{Window, growing_days, steady_days};
use crate::harness::*;

#[test]
fn after_a_season_clusters_have_lasted_and_are_still_those_of_the_data() {
    let season = Window::new(Server::shared(), &growing_days(1, 48, 100), 24)
        .season("cluster", "--set neighbours=exact");
    assert!(
        season.overnight >= 0.985 && season.found >= 0.85 && (0.8..1.25).contains(&season.groups),
        "{season:?}"
    );
}

#[test]
fn after_a_season_zones_have_lasted_and_are_nearly_as_compact_as_new_ones() {
    let window = Window::new(Server::shared(), &growing_days(1, 36, 100), 16);
    let season = window.season("zones", "--set neighbours=exact --set capacity=150");
    assert!(season.overnight >= 0.97 && season.distance <= 1.1, "{season:?}");
}

#[test]
fn unmerged_communities_go_on_from_the_stored_ones() {
    for algorithm in ["algorithm=louvain", "algorithm=leiden"] {
        let window = Window::new(Server::shared(), &steady_days(1, 31, 80), 30);
        let [overnight, _] = window.ids_kept(1, &["--set", "merge=false", "--set", algorithm]);
        assert!(overnight >= 0.93, "{algorithm}: {overnight}");
    }
}

#[test]
fn a_gap_that_opens_and_blobs_that_become_one_both_show() {
    let rng = &mut Rng::with_seed(1);
    let mut day = |is_after: bool| {
        let street = patch(rng, [-750.0, 5000.0], [1500.0, 400.0], 250);
        let street = street.into_iter().filter(|point| !is_after || point[0].abs() > 100.0);
        let blobs = match is_after {
            true => blob(rng, [0.0, 0.0], 200.0, 240),
            false => [blob(rng, [-300.0, 0.0], 100.0, 120), blob(rng, [300.0, 0.0], 100.0, 120)].concat(),
        };
        street.chain(blobs).collect::<Vec<_>>()
    };
    let days: Vec<_> = (0..11).map(|number| day(number >= 4)).collect();
    let window = Window::new(Server::shared(), &days, 4);
    let kinds: Vec<_> = (4..=11)
        .flat_map(|night| {
            let changes = window.run(night, &["--set", "neighbours=exact"])["changes"].take();
            changes.as_array().unwrap().iter().map(|change| change["kind"].clone()).collect::<Vec<_>>()
        })
        .collect();
    assert!(kinds.contains(&json!("split")) && kinds.contains(&json!("merged")), "{kinds:?}");
    let planted = |(point, day): (&[f64; 2], &usize)| match point {
        _ if *day < 7 => 0,
        [_, north] if *north < 4000.0 => 1,
        [east, _] => 2 + u32::from(*east > 0.0),
    };
    let planted: Vec<_> = days.iter().flatten().zip(&window.days).map(planted).collect();
    assert!(rand_index(&planted, &window.server.clusters(&window.tenant)) > 0.9);
}

#[test]
fn on_a_grid_of_positions_gds_finds_the_same_pairs_whatever_its_seed() {
    let window = Window::new(Server::shared(), &steady_days(1, 30, 100), 30);
    let edges = |set: &str| window.run(30, &["--dry-run", "--set", set])["edges"].as_i64().unwrap();
    let exact = edges("neighbours=exact");
    assert!((edges("seed=1") - exact).abs() <= 3 && (edges("seed=2") - exact).abs() <= 3);
}

/// Clusters a new tenant once, and returns it with its region's report.
fn clustered(project: &Project) -> (String, Value) {
    let tenant = Server::shared().tenant(&town(BERLIN, 600));
    let report = project.cluster(&tenant, &[])["regions"][0].take();
    (tenant, report)
}

fn is_unchanged(project: &Project, tenant: &str, more: &[&str]) -> bool {
    project.cluster(tenant, more)["regions"][0]["unchanged"].as_bool().unwrap()
}

#[test]
fn a_night_without_change_projects_nothing_and_gives_the_same_figures_and_rows() {
    let project = Project::new(Server::shared());
    let (tenant, first) = clustered(&project);
    project.line(&format!("export --tenant {tenant} -o stored.csv")).exits(0);
    let second = &project.cluster(&tenant, &["-o", "again.csv", "--map", "map.html"])["regions"][0];
    assert_eq!(
        json!([first["unchanged"], second["unchanged"], second["status"]]),
        json!([false, true, "done"])
    );
    assert!(
        ["project", "knn", "louvain", "clusters", "write"].iter().all(|step| second["steps"][step].is_null())
    );
    for figure in ["points", "edges", "communities", "clusters", "largest", "unassigned"] {
        assert_eq!(second[figure], first[figure], "{figure}");
    }
    let rows = |file| std::collections::BTreeSet::from_iter(project.read(file).lines().map(String::from));
    assert_eq!(rows("again.csv"), rows("stored.csv"));
    assert!(project.read("map.html").contains("all-1"));
}

#[test]
fn whatever_differs_from_the_last_run_is_noticed_and_mended() {
    let (server, project) = (Server::shared(), Project::new(Server::shared()));
    project.write("gdsrun.toml", "jobs.cluster.neighbours = 'exact'");
    let (tenant, _) = clustered(&project);
    for damage in [
        "MATCH (d:Delivery {tenant_id: $tenant, id: 1}) SET d.location = point({latitude: 52.5, longitude: 13.4})",
        "MATCH (d:Delivery {tenant_id: $tenant, id: 2}) REMOVE d.cluster_id",
        "CREATE (:Delivery {tenant_id: $tenant, id: 600, cluster_id: 'all-1'})",
        "MATCH (c:Cluster {tenant_id: $tenant, id: 'all-1'}) DELETE c",
        "MATCH (c:Cluster {tenant_id: $tenant, id: 'all-1'}) SET c.size = 1",
    ] {
        server.query_with(damage, json!({ "tenant": tenant }));
        assert!(!is_unchanged(&project, &tenant, &[]), "{damage}");
        server.assert_sizes_are_right(&tenant);
    }
    assert!(is_unchanged(&project, &tenant, &[]));
    assert!(!is_unchanged(&project, &tenant, &["--recompute"]));
    assert!(!is_unchanged(&project, &tenant, &["--set", "top_k=7"]));
}

#[test]
fn an_edited_step_that_reads_the_database_runs_every_night() {
    let project = Project::new(Server::shared()).initialised();
    project.edit(
        "queries/spatial/louvain.cypher",
        "RETURN nodeId",
        "WHERE NOT EXISTS { MATCH (:Cluster {id: 0}) } RETURN nodeId",
    );
    let (tenant, _) = clustered(&project);
    assert!(!is_unchanged(&project, &tenant, &[]));
}

#[test]
fn an_edited_writing_step_runs_in_a_night_without_change() {
    let (server, project) = (Server::shared(), Project::new(Server::shared()).initialised());
    project.edit(
        "queries/cluster/clusters.cypher",
        "SET ",
        "SET c.runs = coalesce(c.runs, 0) + 1, c.parents = 'mine', ",
    );
    project.line("check --offline").exits(1).says("gdsrun sets `parents` after this step");
    project.edit("queries/cluster/clusters.cypher", "c.parents", "c.mine");
    let (tenant, _) = clustered(&project);
    assert!(is_unchanged(&project, &tenant, &[]));
    let stored =
        format!("MATCH (c:Cluster {{tenant_id: '{tenant}'}}) RETURN collect(DISTINCT [c.runs, c.mine])");
    assert_eq!(server.value(&stored), json!([[2, "mine"]]));
}

#[test]
fn a_changed_setting_decides_afresh() {
    let window = Window::new(Server::shared(), &steady_days(1, 30, 120), 30);
    window.project.edit("gdsrun.toml", "jobs.", "jobs.cluster.neighbours = 'exact'\njobs.");
    let shape = |report: Value| json!([report["clusters"], report["largest"], report["unassigned"]]);
    let afresh = shape(window.run(30, &["--set", "detail=4", "--dry-run"]));
    assert_ne!(shape(window.run(30, &[])), afresh);
    assert_eq!(shape(window.run(30, &["--set", "detail=4"])), afresh);
}

#[test]
fn clusters_stored_without_a_summary_are_kept_and_get_their_history() {
    let window = Window::new(Server::shared(), &steady_days(2, 33, 60), 30);
    let (server, tenant) = (window.server, json!({ "tenant": window.tenant }));
    window.run(30, &[]);
    let steadied = window.run(33, &["--dry-run"]);
    assert_ne!(window.run(33, &["--dry-run", "--set", "inertia=0"])["moved"], steadied["moved"]);
    server.query_with("MATCH (r:GdsrunRegion {tenant: $tenant}) REMOVE r.summary", tenant.clone());
    server
        .query_with("MATCH (c:Cluster {tenant_id: $tenant}) REMOVE c.first_seen, c.parents", tenant.clone());
    assert_eq!(window.run(33, &[])["moved"], steadied["moved"]);
    let lacking = "MATCH (c:Cluster {tenant_id: $tenant}) WHERE c.first_seen IS NULL OR c.parents IS NULL RETURN c.id AS id";
    assert_eq!(server.query_with(lacking, tenant), [Value::Null; 0]);
}
