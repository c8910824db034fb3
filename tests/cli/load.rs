use std::io::Write;

use serde_json::json;

use crate::harness::*;

#[test]
fn a_gzipped_file_loads_once_for_each_key_and_then_clusters() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Delivery"));
    let mut file = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    writeln!(file, "id,lat,lon,weight\n007,1,1,1").unwrap();
    for (number, (latitude, longitude)) in disc(BERLIN, 20.0, 8).into_iter().enumerate() {
        writeln!(file, "00{number},{latitude},{longitude},2.5").unwrap();
    }
    project.write("in.csv.gz", file.finish().unwrap());
    project.write("gdsrun.toml", format!("schema.label = '{label}'"));
    let load = [
        "load",
        "in.csv.gz",
        "--label",
        &label,
        "--key",
        "id",
        "--tenant",
        &label,
        "--point",
        "location=lat,lon",
        "--json",
    ];
    assert_eq!(project.run(&load).exits(0).json()["created"], 8);
    assert_eq!(project.run(&load).exits(0).json()["created"], 0);

    project.cluster(&label, &[]);
    assert_eq!(
        server.value(&format!("MATCH (d:{label} {{id: '007'}}) RETURN [d.weight, d.cluster_id]")),
        json!([2.5, "all-1"])
    );
}
