//! Files as people save them.

use serde_json::json;

use crate::harness::{Loader, Project, Server, unique};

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

#[test]
fn the_row_numbers_of_pandas_and_r_are_left_out() {
    let loader = Loader::of_new_label();
    for file in
        [",id,kg\n0,d1,2\n", "\"\",\"id\",\"kg\"\n\"1\",\"d1\",2\n", "\"id\",\"kg\"\n\"1\",\"d1\",2\n"]
    {
        loader.load(file, "--key id").exits(0);
        assert_eq!(loader.stored("properties(n)"), json!([{ "id": "d1", "kg": 2 }]));
    }
    loader.load("id,kg\n1,2,5\n", "--key id").exits(2).says("3 cells");
    loader.load(",id\nMazda,d1\n", "--key id").exits(2).says("column 1 has no name");
}

#[test]
fn columns_chooses_from_a_header_and_a_slip_in_one_is_refused() {
    let (loader, file) = (Loader::of_new_label(), "order,id,name,total\no1,c1,Ada,5\no2,c1,Ada,7\n");
    loader.load(file, "--key id --columns order,id,nmae,total").exits(2).says("did you mean `name`");
    assert!(!loader.load(file, "--key id --columns NAME").exits(0).stderr.contains("warning"));
    assert_eq!(loader.stored("properties(n)"), json!([{ "id": "c1", "name": "Ada" }]));
}

#[test]
fn the_options_of_import_headers_count() {
    let loader = Loader::of_new_label();
    let file = "id:ID{id-type:long},stay:duration,opens:time{timezone:+02:00},seen:datetime{timezone:Europe/Stockholm}\n7,PT15M,08:30,2026-03-14T10:30\n";
    for _ in 0..2 {
        loader.load(file, "--key id").exits(0);
    }
    assert_eq!(
        loader.stored("[n.id, toString(n.stay), toString(n.opens), toString(n.seen)]"),
        json!([[7, "PT15M", "08:30:00+02:00", "2026-03-14T10:30:00+01:00[Europe/Stockholm]"]])
    );
    loader
        .load("id:ID,at:point{crs:cartesian}\n7,\"{x:1, y:2}\"\n", "--key id")
        .exits(2)
        .says("crs:cartesian");
}
