//! Files as people save them.

use serde_json::json;

use crate::harness::{Project, Server, unique};

#[test]
fn every_spelling_gives_the_clean_files_nodes() {
    let server = Server::shared();
    let project = Project::new(server);
    let clean = "id,size,on,note\n007,1.5,2024-02-13,\"é\\\nb\"\n";
    let utf_16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&[u8], &str); 7] = [
        (clean.as_bytes(), ""),
        ("\u{feff} ID ,size,on,note\r\n\r\n007,1.5,2024/02/13,\"é\\\nb\"\r\n,,,\r\n".as_bytes(), ""),
        ("Report\n\nid;size;on;note\n007;1,5;13.02.2024;\"é\\\nb\"".as_bytes(), ""),
        ("id\tsize\ton\tnote\n007\t1.5\t02/13/2024\t\"é\\\nb\"\n".as_bytes(), ""),
        ("007,1.5,2024-02-13,\"é\\\nb\"\n".as_bytes(), "--columns id,size,on,note"),
        (b"id,size,on,note\n007,1.5,2024-02-13,\"\xe9\\\nb\"\n", "--encoding latin1"),
        (&utf_16, "--encoding utf-16"),
    ];
    let label = unique("Row");
    for (bytes, flags) in files {
        project.write("in.csv", bytes);
        let load = format!("load in.csv --label {label} --key id");
        if let Some((flag, _)) = flags.split_once(' ') {
            project.line(&load).exits(2).says(flag);
        }
        project.line(&format!("{load} {flags}")).exits(0);
        let taken = format!(
            "MATCH (n:{label}) WITH n, n {{.*, on: [n.on.day, n.on.month]}} AS found DELETE n RETURN collect(found)"
        );
        assert_eq!(
            server.value(&taken),
            json!([{ "id": "007", "size": 1.5, "on": [13, 2], "note": "é\\\nb" }])
        );
    }
}

#[test]
fn what_is_ambiguous_or_broken_is_named() {
    let project = Project::new(Server::shared());
    let unclosed = format!("id,note\n1,a\n2,\"b\n{}", "3,c\n".repeat(400_000));
    for (text, cause) in [
        ("id,on\n1,01/02/2024\n", "--type on=date-dmy"),
        ("id,a,a\n1,2,3\n", "--rename '#3=NAME'"),
        ("[{\"id\": 1},", "cannot be read as JSON"),
        ("id,a\n1,\"15\\\" box\"\n", "--quote backslash"),
        ("", "in.csv"),
        (&unclosed, "line 3: the row is larger than the limit"),
    ] {
        project.write("in.csv", text);
        project.line("load in.csv --label Never --key id").exits(2).says(cause);
    }
}

#[test]
fn no_digit_is_lost_and_no_column_changes_type_halfway() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Row"));
    project.write("in.csv", "id,zip,long,late,n\n1,10115,123456789012345678901,5,1\n2,01067,1,soon,2.5\n");
    project.line(&format!("load in.csv --label {label} --key id")).exits(0).says("`late` is text");
    assert_eq!(
        server.value(&format!("MATCH (n:{label} {{id: '1'}}) RETURN properties(n)")),
        json!({ "id": "1", "zip": "10115", "long": "123456789012345678901", "late": "5", "n": 1.0 })
    );
}

#[test]
fn a_row_that_equals_the_header_of_a_single_column_is_loaded() {
    let (project, label) = (Project::new(Server::shared()), unique("Word"));
    project.write("in.csv", "word\na\nword\nWord\n");
    project
        .line(&format!("load in.csv --label {label} --key word"))
        .exits(0)
        .prints("3 created")
        .says("line 3");
}

#[test]
fn the_headers_of_joined_files_are_passed_over_and_counted() {
    let project = Project::new(Server::shared());
    project.write("in.csv", "id,n\na,1\nid,n\nb,2\n");
    let load = project.line("load in.csv --label Never --key id --dry-run");
    load.exits(0).prints("Checked 2 rows").says("passed over 1 row");
}
