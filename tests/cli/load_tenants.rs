//! `load --tenant-column`

use serde_json::json;

use crate::harness::*;

#[test]
fn each_row_goes_to_its_tenant_under_the_id_that_the_settings_give() {
    let (server, project, label) = (Server::shared(), Project::new(Server::shared()), unique("Parcel"));
    project.write("gdsrun.toml", "tenants.acme.id = 'A-1'");
    project.write("rows.csv", "id,Account,kg\n1,acme,1\n1,beta,2.5\n2,A-1,3\n");
    let stored = format!(
        "MATCH (n:{label}) WITH n ORDER BY n.kg RETURN collect([n.tenant_id, n.id, n.kg, size(keys(n))])"
    );
    let load = format!("load rows.csv --label {label} --key id --tenant-column account");
    project.line(&format!("{load} --tenant acme")).exits(0).prints("2 created");
    assert_eq!(server.value(&stored), json!([["A-1", "1", 1.0, 3], ["A-1", "2", 3.0, 3]]));
    project.line(&load).exits(0).prints("1 created, 2 updated");
    assert_eq!(server.value(&stored)[1], json!(["beta", "1", 2.5, 3]));
}

#[test]
fn a_relationship_joins_nodes_of_its_rows_tenant() {
    let (server, project, label) = (Server::shared(), Project::new(Server::shared()), unique("Parcel"));
    project.write("nodes.csv", "id,account\n1,a\n2,a\n1,b\n2,b\n");
    project.write("links.csv", "account,start,end\na,1,2\nb,2,1\n");
    project.line(&format!("load nodes.csv --label {label} --key id --tenant-column account")).exits(0);
    let ends = format!("--from {label}.id=start --to {label}.id=end");
    project
        .line(&format!("load links.csv --relationship {label}_TO {ends} --tenant-column account"))
        .exits(0);
    let stored = format!(
        "MATCH (a:{label})-[r]->(b) WITH * ORDER BY a.id RETURN collect([a.tenant_id, b.tenant_id, a.id, keys(r)])"
    );
    assert_eq!(server.value(&stored), json!([["a", "a", "1", []], ["b", "b", "2", []]]));
}
