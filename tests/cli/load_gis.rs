//! Shapefiles and GeoPackages, as points and as regions.

use serde_json::json;

use crate::harness::*;

/// A project with the files that tests/fixtures/gis/make.py writes.
fn with_files() -> Project {
    let project = Project::new(Server::shared());
    for file in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/gis")).unwrap().flatten()
    {
        project.write(file.file_name(), std::fs::read(file.path()).unwrap());
    }
    project
}

#[test]
fn points_in_a_national_grid_load_with_every_digit_and_letter() {
    let (server, project, label) = (Server::shared(), with_files(), unique("Stop"));
    let load =
        |file: &str| project.line(&format!("load {file} --label {label} --key id --point location=geometry"));
    for file in ["stops.shp", "city.zip --layer stops", "city.gpkg --layer STOPS"] {
        load(file).exits(0);
        let taken = format!(
            "MATCH (n:{label}) WITH n, n {{.*, location: [round(n.location.latitude, 4), round(n.location.longitude, 4)]}} AS found
             ORDER BY n.id DELETE n RETURN collect(found)"
        );
        let first = json!({ "id": "s1", "parcel": 410_025_123_456_789_012_i64, "street": "Café", "kg": 1.5, "location": [52.0, 4.3] });
        assert_eq!(
            server.value(&taken),
            json!([first, { "id": "s2", "parcel": 7, "location": [null, null] }]),
            "{file}"
        );
    }
    load("city.gpkg").exits(2).says("several layers");
    std::fs::remove_file(project.path("stops.dbf")).unwrap();
    load("stops.shp").exits(2).says(".dbf");
    project.write("stops.kml", "<?xml version=\"1.0\"?>\n<kml/>");
    load("stops.kml").exits(2).says("ogr2ogr");
}

#[test]
fn polygons_with_holes_in_a_national_grid_are_regions() {
    let (server, project) = (Server::shared(), with_files());
    let tenant = server.tenant(&[disc(BERLIN, 20.0, 6), disc((52.2, 13.8), 20.0, 9)].concat());
    for file in
        [r#""districts.shp""#, r#""city.zip", layer = "districts""#, r#""city.gpkg", layer = "districts""#]
    {
        project.write("gdsrun.toml", format!("[tenants.{tenant}]\nregions = {{ file = {file} }}"));
        let report = project.cluster(&tenant, &["--dry-run", "--set", "neighbours=exact"]);
        let sizes = report["regions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|region| json!([region["name"], region["points"]]));
        assert_eq!(sizes.collect::<Vec<_>>(), [json!(["ring", 9]), json!(["centre", 6])], "{file}");
    }
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    let project = with_files();
    for file in ["stops.shp", "stops.dbf", "city.zip", "city.gpkg"] {
        let whole = std::fs::read(project.path(file)).unwrap();
        project.write(file, &whole[..whole.len() - whole.len() / 6]);
        let source = file.replace("dbf", "shp");
        project
            .line(&format!("load {source} --layer stops --label Never --key id --dry-run"))
            .exits(2)
            .says(file);
        project.write(file, whole);
    }
}
