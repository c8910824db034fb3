//! What `run cluster` finds and writes.

use std::collections::HashSet;

use serde_json::json;

use crate::harness::*;

fn distinct(clusters: &[Option<String>]) -> Vec<Option<&str>> {
    let mut ids: Vec<_> = clusters.iter().map(Option::as_deref).collect();
    ids.dedup();
    ids
}

#[test]
fn dense_places_are_numbered_by_size_and_outliers_stay_unassigned() {
    let server = Server::shared();
    let places =
        [disc(BERLIN, 20.0, 6), disc(offset(BERLIN, 900.0, 0.0), 20.0, 8), vec![offset(BERLIN, 0.0, 900.0)]]
            .concat();
    let (tenant, bystander) = (server.tenant(&places), server.tenant(&places));
    let report = Project::new(server).cluster(&tenant, &[]);

    assert_eq!(distinct(&server.clusters(&tenant)), [Some("all-2"), Some("all-1"), None]);
    assert_eq!(distinct(&server.clusters(&bystander)), [None]);
    let region = &report["regions"][0];
    let figures =
        ["status", "points", "edges", "clusters", "largest", "unassigned"].map(|name| region[name].clone());
    assert_eq!(json!(figures), json!(["done", 15, 15 + 28, 2, 8, 1]));
    assert!(region["steps"]["knn"].is_f64() && report["schema_version"] == 1);
}

#[test]
fn the_same_data_gives_the_same_ids_in_any_order() {
    let server = Server::shared();
    let places = town(BERLIN, 3_000);
    let reversed: Vec<Place> = places.iter().rev().copied().collect();
    let [first, second] = [&places, &reversed].map(|places| {
        let tenant = server.tenant(places);
        Project::new(server).cluster(&tenant, &[]);
        server.clusters(&tenant)
    });
    assert!(first.iter().collect::<HashSet<_>>().len() > 10);
    assert!(first.iter().eq(second.iter().rev()));
}

#[test]
fn the_radius_is_the_same_on_the_ground_everywhere() {
    let server = Server::shared();
    let (mut places, mut joined) = (Vec::new(), Vec::new());
    for start in [(0.5, 30.0), (-45.0, -70.0), (69.6, 18.9), (88.0, 0.0), (-16.8, 179.9999)] {
        for (row, (metres, bearing)) in [196.0, 204.0]
            .into_iter()
            .flat_map(|metres| [0.0f64, 0.8, 1.57].map(|at| (metres, at)))
            .enumerate()
        {
            let here = offset(start, 0.0, row as f64 * 2_000.0);
            places.extend([here, offset(here, metres * bearing.sin(), metres * bearing.cos())]);
            joined.push(metres < 200.0);
        }
    }
    let tenant = server.tenant(&places);
    Project::new(server).cluster(&tenant, &["--set", "min_cluster_size=2"]);
    let found: Vec<bool> =
        server.clusters(&tenant).chunks(2).map(|pair| pair[0].is_some() && pair[0] == pair[1]).collect();
    assert_eq!(found, joined);
}

#[test]
fn a_flat_region_across_the_date_line_is_one_place() {
    let server = Server::shared();
    let tenant = server.tenant(&disc((-16.8, 180.0), 30.0, 8));
    let project = Project::new(server);
    project.write(
        "gdsrun.toml",
        format!("[tenants.{tenant}]\nregions.boxes.fiji = [179.9, -16.9, -179.9, -16.7]"),
    );
    project.cluster(&tenant, &[]);
    assert_eq!(distinct(&server.clusters(&tenant)), [Some("fiji-1")]);
}

#[test]
fn tiny_and_edgeless_regions_are_no_error() {
    let server = Server::shared();
    let apart: Vec<Place> = (0..9).map(|step| offset(BERLIN, f64::from(step) * 500.0, 0.0)).collect();
    for (places, status, clusters) in [
        (vec![], "empty", 0),
        (vec![BERLIN], "done", 0),
        (disc(BERLIN, 5.0, 2), "done", 0),
        (vec![BERLIN; 30], "done", 1),
        (apart, "done", 0),
    ] {
        let (tenant, project) = (server.tenant(&places), Project::new(server));
        project.write("gdsrun.toml", format!("[tenants.{tenant}]"));
        let region = &project.cluster(&tenant, &[])["regions"][0];
        assert_eq!(json!([region["status"], region["clusters"]]), json!([status, clusters]), "{places:?}");
    }
}

#[test]
fn unusable_positions_are_counted() {
    let server = Server::shared();
    let tenant = server.tenant(&disc(BERLIN, 20.0, 6));
    server.query(&format!(
        "UNWIND [null, 'Berlin', point({{x: 1, y: 2}}), point({{latitude: 0, longitude: 0}})] AS location
         CREATE (:Delivery {{tenant_id: '{tenant}', location: location}})"
    ));
    let report = Project::new(server).cluster(&tenant, &[]);
    assert_eq!(json!([report["invalid"], report["regions"][0]["points"]]), json!([4, 6]));
}

#[test]
fn a_dry_run_and_a_plan_write_nothing() {
    let server = Server::shared();
    let (tenant, project) = (server.tenant(&disc(BERLIN, 20.0, 6)), Project::new(server));
    assert_eq!(project.cluster(&tenant, &["--dry-run"])["regions"][0]["clusters"], 1);
    // A plan gives the memory that a run needs, and shows its parameters.
    let plan = project.run(&["plan", "cluster", "--tenant", &tenant, "--json"]).exits(0).json();
    let [needed, capacity] =
        ["memory_needed", "memory_capacity"].map(|name| plan["regions"][0][name].as_u64().unwrap());
    assert!(0 < needed && needed < capacity, "{plan}");
    project.run(&["plan", "cluster", "--tenant", &tenant]).exits(0).prints("0.608761");

    assert_eq!(distinct(&server.clusters(&tenant)), [None]);
    let own = format!(
        "MATCH (n) WHERE n.tenant = '{tenant}' OR n:Cluster AND n.tenant_id = '{tenant}' RETURN count(n)"
    );
    assert_eq!(server.value(&own), 0);
}

#[test]
fn a_schema_of_other_names_needs_no_tenant() {
    let server = Server::shared();
    let (label, project) = (unique("Stop"), Project::new(server));
    let create = format!("UNWIND $places AS at CREATE (:{label} {{code: randomUUID(), y: at[0], x: at[1]}})");
    server.query_with(&create, json!({ "places": disc(BERLIN, 20.0, 7) }));
    project.write(
        "gdsrun.toml",
        format!(
            "[schema]\nlabel = '{label}'\nkey = 'code'\ntenant = false\nlocation = {{ latitude = 'y', longitude = 'x' }}
             cluster_id = 'zone'\ncluster_label = 'Zone{label}'\n[tenants.{label}]\nregions.boxes.town = [13, 52, 14, 53]"
        ),
    );
    project.run(&["run", "cluster"]).exits(0);
    assert_eq!(
        server.value(&format!(
            "MATCH (s:{label} {{zone: 'town-1'}}), (:Zone{label} {{id: s.zone}}) RETURN count(s)"
        )),
        7
    );
}

#[test]
fn parts_change_no_cluster() {
    let server = Server::shared();
    // The towns have touching blobs and scattered points, so the result depends on merging and on noise
    // removal.
    let places: Vec<_> = (0..3)
        .flat_map(|at| town(offset(BERLIN, f64::from(at) * 9_000.0, 0.0), 900 + 300 * at as usize))
        .collect();
    let (tenant, project) = (server.tenant(&places), Project::new(server));
    let [whole, cut] = [5_000, 1_000].map(|most| {
        let (setting, file) = (format!("max_sites={most}"), format!("{most}.csv"));
        let mut report = project
            .cluster(&tenant, &["--dry-run", "--set=neighbours=exact", "--set", &setting, "-o", &file]);
        (report["regions"][0].take(), project.read(file))
    });
    assert!(whole.0["parts"] == 1 && cut.0["parts"].as_u64() > Some(2), "{}", cut.0);
    let count = |figure: &str| whole.0[figure].as_u64().unwrap();
    assert!(
        count("communities") > 2 * count("clusters") && count("clusters") > 10 && count("unassigned") > 50
    );
    assert_eq!(whole.0["edges"], cut.0["edges"]);
    let differing = whole.1.lines().zip(cut.1.lines()).filter(|(one, other)| one != other).count();
    assert_eq!(differing, 0);
}

fn partition(clusters: &[Option<String>]) -> Vec<Option<usize>> {
    clusters
        .iter()
        .map(|id| id.as_ref().and_then(|_| clusters.iter().position(|other| other == id)))
        .collect()
}

#[test]
fn every_path_finds_a_ribbon_as_one_cluster_unless_told_otherwise() {
    let server = Server::shared();
    let mut random = fastrand::Rng::with_seed(1);
    let ribbon: Vec<_> =
        (0..1_000).map(|_| offset(BERLIN, random.f64() * 5_000.0, random.f64() * 20.0)).collect();
    let (tenant, project) = (server.tenant(&ribbon), Project::new(server));
    let run = |settings: &[&str]| {
        let sets = settings.iter().flat_map(|setting| ["--set", setting]);
        project.cluster(&tenant, &sets.chain(["--dry-run"]).collect::<Vec<_>>())["regions"][0].take()
    };
    for (neighbours, step) in [("neighbours=gds", "knn"), ("neighbours=exact", "pairs")] {
        for algorithm in ["louvain", "leiden"] {
            let found = run(&[neighbours, &format!("algorithm={algorithm}")]);
            assert!(found["clusters"] == 1 && found["communities"].as_u64() > Some(10), "{found}");
            assert!(found["steps"][step].is_f64() && found["steps"][algorithm].is_f64(), "{found}");
        }
    }
    assert!(run(&["neighbours=exact", "merge=false"])["clusters"].as_u64() > Some(10));
    assert!(run(&["neighbours=exact", "max_extent_m=1000"])["clusters"].as_u64() >= Some(5));
}

#[test]
fn exact_neighbours_give_the_edges_that_gds_approximates() {
    let server = Server::shared();
    let (tenant, project) = (server.tenant(&town(BERLIN, 3_000)), Project::new(server));
    let [gds, exact] = ["neighbours=gds", "neighbours=exact"].map(|setting| {
        project.cluster(&tenant, &["--dry-run", "--set", setting])["regions"][0]["edges"].as_f64().unwrap()
    });
    assert!((gds / exact - 1.0).abs() < 0.005, "{gds} {exact}");
}

#[test]
fn exact_neighbours_refuse_to_skip_an_edited_step() {
    let server = Server::shared();
    let (tenant, project) = (server.tenant(&disc(BERLIN, 20.0, 6)), Project::new(server));
    let knn = include_str!("../../queries/spatial/knn.cypher");
    project.write("queries/cluster/knn.cypher", format!("// A note.\n{knn}"));
    project.cluster(&tenant, &["--set", "neighbours=exact"]);
    project.write("queries/cluster/knn.cypher", knn.replace("$top_k", "3"));
    project
        .run(&["run", "cluster", "--tenant", &tenant, "--set", "neighbours=exact"])
        .exits(2)
        .says("knn.cypher, which you have edited");
}

#[test]
fn features_part_deliveries_at_one_place() {
    let server = Server::shared();
    let (tenant, project) =
        (server.tenant(&[disc(BERLIN, 20.0, 8), disc(BERLIN, 20.0, 8)].concat()), Project::new(server));
    let select = include_str!("../../queries/cluster/select.cypher");
    project.write("queries/cluster/select.cypher", format!("{select}, [d.id / 8 * 204] AS features"));
    for setting in ["neighbours=gds", "neighbours=exact"] {
        project.cluster(&tenant, &["--set", setting]);
        assert_eq!(partition(&server.clusters(&tenant)), [[Some(0); 8], [Some(8); 8]].concat());
    }
}

#[test]
fn a_large_tenant_is_read_packed_and_gives_what_an_edited_select_gives() {
    let server = Server::shared();
    let places = [town(BERLIN, 2_001).repeat(25), vec![(0.0, 0.0)]].concat();
    let (project, tenant) = (Project::new(server).initialised(), server.tenant(&places));
    let run = format!("run cluster --tenant {tenant} --set neighbours=exact --dry-run --verbose");
    let packed = project.line(&format!("{run} -o packed.csv")).exits(0).says("1 node without");
    packed.says("select.cypher (packed) took").says("louvain.cypher (packed) took");
    project.edit("queries/cluster/select.cypher", "WHERE", "WHERE true AND");
    project.edit("queries/spatial/louvain.cypher", "RETURN", "WITH * RETURN");
    project.line(&format!("{run} -o plain.csv")).exits(0).says("select.cypher took");
    assert!(project.read("packed.csv") == project.read("plain.csv"));
}
