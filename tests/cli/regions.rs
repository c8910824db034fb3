//! Tenants, regions and layers of settings.

use serde_json::json;

use crate::harness::*;

const EAST: Place = (52.5, 13.6);

fn two_towns(server: &Server) -> (String, Project) {
    let tenant = server.tenant(&[disc(BERLIN, 20.0, 6), disc(EAST, 20.0, 7), vec![(40.0, 10.0)]].concat());
    let project = Project::new(server);
    let square = |name, west: f64| {
        let ring = [[west, 52.0], [west + 0.45, 52.0], [west + 0.45, 53.0], [west, 53.0], [west, 52.0]];
        json!({ "type": "Feature", "properties": { "name": name }, "geometry": { "type": "Polygon", "coordinates": [ring] } })
    };
    // The regions overlap on Berlin, which belongs to the first of them.
    let features = [square("west", 13.0), square("east", 13.3)];
    project.write("towns.geojson", json!({ "type": "FeatureCollection", "features": features }).to_string());
    project.write("gdsrun.toml", format!("[tenants.{tenant}]\nregions.file = 'towns.geojson'\n"));
    (tenant, project)
}

#[test]
fn a_point_belongs_to_the_first_region_that_holds_it() {
    let server = Server::shared();
    let (tenant, project) = two_towns(server);
    let listed =
        project.run(&["regions", "--tenant", &tenant, "--json"]).exits(0).says("1 point in no region").json();
    assert_eq!(
        json!([listed[0]["name"], listed[0]["points"], listed[1]["points"], listed[1]["tenant"]]),
        json!(["west", 6, 7, tenant])
    );

    project.cluster(&tenant, &["--region", "east"]);
    let clusters = server.clusters(&tenant);
    assert_eq!([&clusters[0], &clusters[6]], [&None, &Some("east-1".into())]);
    assert_eq!(project.cluster(&tenant, &["--parallel", "2"])["outside"], 1);
    assert_eq!(server.clusters(&tenant)[0].as_deref(), Some("west-1"));
}

#[test]
fn later_layers_of_settings_win() {
    let (tenant, project) = two_towns(Server::shared());
    let layers = format!(
        "jobs.cluster = {{ radius_m = 150, top_k = 5 }}\n[tenants.{tenant}.region.east]\njobs.cluster.radius_m = 60
         [jobs.cluster]\nradius_m = 90\ntop_k = 4\nseed = 3\nmin_cluster_size = 9"
    );
    project.write("gdsrun.toml", project.read("gdsrun.toml") + &layers);
    let report = project.cluster(&tenant, &["--dry-run", "--set", "min_cluster_size=2"]);
    let settings = |at: usize| {
        json!(
            ["radius_m", "top_k", "seed", "min_cluster_size"]
                .map(|key| &report["regions"][at]["settings"][key])
        )
    };
    assert_eq!([settings(0), settings(1)], [json!([150.0, 5, 3, 2]), json!([60.0, 5, 3, 2])]);
}

#[test]
fn regions_may_be_a_propertys_values() {
    let server = Server::shared();
    let (tenant, project) = two_towns(server);
    server.query(&format!("MATCH (d:Delivery {{tenant_id: '{tenant}'}}) WHERE d.id < 13 SET d.city = CASE WHEN d.id < 6 THEN 'Berlin' ELSE 7 END"));
    project.write("gdsrun.toml", format!("[tenants.{tenant}]\nregions.property = 'city'"));
    assert_eq!(project.cluster(&tenant, &[])["outside"], 1);
    assert_eq!(server.clusters(&tenant)[5..7], [Some("Berlin-1".into()), Some("7-1".into())]);
}

#[test]
fn other_regions_are_refused_until_they_are_meant() {
    let server = Server::shared();
    let (tenant, project) = two_towns(server);
    project.cluster(&tenant, &[]);
    Project::new(server).run(&["run", "cluster", "--tenant", &tenant]).exits(2).says("--repartition");

    project.write("gdsrun.toml", format!("[tenants.{tenant}]\nregions.boxes.centre = [13.3, 52, 13.5, 53]"));
    project.cluster(&tenant, &["--repartition"]);
    assert_eq!(server.clusters(&tenant)[5..7], [Some("centre-1".into()), None]);
    assert_eq!(
        server.value(&format!("MATCH (c:Cluster {{tenant_id: '{tenant}'}}) RETURN collect(c.id)")),
        json!(["centre-1"])
    );
    assert_eq!(project.cluster(&tenant, &[])["regions"].as_array().unwrap().len(), 1);
}

#[test]
fn a_tenant_id_may_be_an_integer_but_not_both() {
    let server = Server::shared();
    let project = Project::new(server);
    let add = |id: &str| {
        server.query(&format!("UNWIND range(1, 5) AS i CREATE (:Delivery {{id: i, tenant_id: {id}, location: point({{latitude: 1, longitude: 1}})}})"))
    };
    add("4242");
    assert_eq!(project.cluster("4242", &[])["regions"][0]["clusters"], 1);
    project.run(&["run", "cluster", "--tenant", "04242"]).exits(2);
    add("'4242'");
    project.run(&["run", "cluster", "--tenant", "4242"]).exits(2).says("id = 4242");
    project.write("gdsrun.toml", "tenants.4242.id = 4242");
    assert_eq!(project.cluster("4242", &[])["regions"][0]["points"], 5);
}

#[test]
fn all_tenants_are_those_declared_and_those_with_nodes() {
    let server = Server::shared();
    let (label, project) = (unique("Parcel"), Project::new(server));
    server.add(&label, "stored", &[BERLIN]);
    project.write("gdsrun.toml", format!("schema.label = '{label}'\n[tenants.declared]"));
    let listed = project.run(&["regions", "--all-tenants", "--json"]).exits(0).json();
    let brief: Vec<_> =
        listed.as_array().unwrap().iter().map(|region| json!([region["tenant"], region["points"]])).collect();
    assert_eq!(brief, [json!(["declared", 0]), json!(["stored", 1])]);
}

#[test]
fn mistyped_names_get_the_nearest_one() {
    let server = Server::shared();
    let (tenant, project) = two_towns(server);
    let run = |arguments: &[&str]| project.run(&[&["run"], arguments].concat()).exits(2);
    run(&["cluster", "--tenant", &format!("{tenant}x")]).says(&format!("did you mean `{tenant}`?"));
    run(&["cluster", "--tenant", &tenant, "--region", "East"]).says("did you mean `east`?");
    run(&["cluster", "--tenant", &tenant, "--set", "radius=5"]).says("did you mean `radius_m`?");
    let failure = run(&["clutser", "--tenant", &tenant, "--json"]).says("did you mean `cluster`?").json();
    assert_eq!(failure["exit_status"], 2);
    project.write("gdsrun.toml", "[jobs.cluster]\n\ntopk = 3");
    run(&["cluster", "--tenant", &tenant]).says("gdsrun.toml:3").says("did you mean `top_k`?");
}

#[test]
fn a_broken_or_projected_geojson_is_named() {
    let project = Project::offline();
    project.write("gdsrun.toml", "tenants.a.regions.file = 'a.geojson'");
    project.write("a.geojson", "{\"type\": \"FeatureCollection\",\n\"features\": [}");
    project.run(&["regions", "--tenant", "a"]).exits(2).says("a.geojson:2");
    let ring = [[981219, 188655], [980940, 188435], [980873, 188535], [981219, 188655]];
    let feature = json!({ "type": "Feature", "properties": { "name": "a" }, "geometry": { "type": "Polygon", "coordinates": [ring] } });
    project.write("a.geojson", feature.to_string());
    project.run(&["regions", "--tenant", "a"]).exits(2).says("projected");
}

#[test]
fn a_value_that_has_vanished_is_listed_as_retired_until_its_run_has_cleared_it() {
    let server = Server::shared();
    let (tenant, project) = two_towns(server);
    server.set(&tenant, 0..13, "city", "CASE WHEN d.id < 6 THEN 'A' ELSE 'B' END");
    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.property = 'city'"));
    project.cluster(&tenant, &[]);
    server.query(&format!("MATCH (d:Delivery {{tenant_id: '{tenant}', city: 'A'}}) DELETE d"));
    let listed = || {
        let listed = project.run(&["regions", "--tenant", &tenant, "--json"]).exits(0).json();
        json!(
            listed
                .as_array()
                .unwrap()
                .iter()
                .map(|region| [&region["name"], &region["retired"]])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(listed(), json!([["B", false], ["A", true]]));
    project.cluster(&tenant, &["--region", "A"]);
    server.assert_sizes_are_right(&tenant);
    assert_eq!(listed(), json!([["B", false]]));
}

#[test]
fn nodes_whose_region_property_is_nan_are_counted_as_outside() {
    let server = Server::shared();
    let (tenant, project) = two_towns(server);
    server.set(&tenant, 0..14, "city", "CASE WHEN d.id < 6 THEN 1.5 ELSE 0.0 / 0.0 END");
    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.property = 'city'"));
    let report = project.cluster(&tenant, &[]);
    assert!(report["outside"] == 8 && report["regions"].as_array().unwrap().len() == 1, "{report}");
}
