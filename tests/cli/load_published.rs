//! CSV as databases, spreadsheets and data frames publish it.

use serde_json::json;

use crate::harness::Loader;

#[test]
fn null_markers_among_numbers_dates_and_positions_are_empty() {
    let loader = Loader::of_new_label();
    let file = "id,lat,lon,kg,on\na,NA,NA,NaN,14 Mar 2026\nb,52,4,2.5,NULL\nc,\\N,\\N,#N/A,2026-03-15\n";
    loader.load(file, "--key id --point location=lat,lon").exits(0);
    let expected = json!([[null, null, 14], [52.0, 2.5, null], [null, null, 15]]);
    assert_eq!(loader.stored("[n.location.latitude, n.kg, n.on.day]"), expected);
}

#[test]
fn a_marker_among_text_stays_until_a_flag_names_it() {
    let (loader, file) = (Loader::of_new_label(), "id,country\na,NA\nb,DE\n");
    loader.load(file, "--key id").exits(0).says("--null NA");
    assert_eq!(loader.stored("n.country"), json!(["NA", "DE"]));
    loader.load(file, "--key id --null NA").exits(0);
    assert_eq!(loader.stored("n.country"), json!([null, "DE"]));
}

#[test]
fn a_second_file_takes_the_stored_types_where_it_fits_them() {
    let loader = Loader::of_new_label();
    loader.load("id,zip,kg,n\na,01067,2.5,1\n", "--key id").exits(0);
    loader.load("id,zip,kg,n\nb,10115,4,NA\n", "--key id").exits(0).says("`zip` is stored as text");
    assert_eq!(loader.stored("[n.zip, n.kg, n.n]"), json!([["01067", 2.5, 1], ["10115", 4.0, null]]));
}

#[test]
fn another_type_is_refused_until_a_flag_chooses_it() {
    let loader = Loader::of_new_label();
    loader.load("id,kg,on,zip\na,2,2026-03-14,01067\n", "--key id").exits(0);
    for (file, cause) in [
        ("id,kg\na,heavy\n", "`kg` is stored as integer"),
        ("id,kg:string\na,3\n", "`kg` is stored as integer"),
        ("id,on\na,46095\n", "`on` is stored as date"),
        ("{\"id\": \"a\", \"on\": \"soon\"}\n", "`on` is stored as date"),
    ] {
        loader.load(file, "--key id").exits(2).says(cause);
    }
    assert_eq!(loader.stored("[n.kg, n.on.day]"), json!([[2, 14]]));
    loader.load("{\"id\": \"a\", \"kg\": 2.5, \"on\": null, \"zip\": 10115}\n", "--key id").exits(0);
    assert_eq!(loader.stored("[n.kg, n.on, n.zip]"), json!([[2.5, null, "10115"]]));
    loader.load("id,kg\na,heavy\n", "--key id --type kg=text").exits(0);
    assert_eq!(loader.stored("n.kg"), json!(["heavy"]));
}

#[test]
fn rounded_keys_are_refused_until_they_are_trusted() {
    let (loader, file) = (Loader::of_new_label(), "id\n4.10025E+17\n4.10025E+17\n7\n");
    loader.load(file, "--key id").exits(2).says("rounded by a spreadsheet").says("--trust-keys");
    assert_eq!(loader.stored("n.id"), json!([]));
    assert_eq!(loader.load(file, "--key id --trust-keys --json").exits(0).json()["repeated"], 1);
    assert_eq!(loader.stored("n.id"), json!(["4.10025E+17", "7"]));
}

#[test]
fn a_key_that_has_become_a_float_finds_its_node() {
    let loader = Loader::of_new_label();
    loader.load("id,n\n12,1\n", "--key id").exits(0);
    loader.load("id,n\n12.0,2\n", "--key id").exits(0);
    assert_eq!(loader.stored("[n.id, n.n]"), json!([["12", 2]]));
}

#[test]
fn a_generated_key_keeps_equal_rows_apart_and_finds_them_again() {
    let loader = Loader::of_new_label();
    loader.load("a,b\n1,2\n", "").exits(2).says("--generate-key");
    loader.load("a,b\n1,2\n1,2\n3,4\n", "--generate-key id").exits(0).prints("3 created");
    loader
        .load("Title\nB;a;c\n6;5;\n2;1;\n2;1;\n", "--generate-key id --rename B=b")
        .exits(0)
        .prints("1 created, 2 updated");
}

#[test]
fn import_headers_give_names_and_types() {
    let loader = Loader::of_new_label();
    let file = "id:ID(Stop),zip:string,kg:double,tags:string[],at:point,note:IGNORE,:LABEL\n\
                1,12345,2,a;b,\"{latitude:52, longitude:4}\",x,Stop\n";
    loader.load(file, "--key id").exits(0).says("`:LABEL` is left out");
    let expected = json!([{ "id": "1", "zip": "12345", "kg": 2.0, "tags": ["a", "b"], "at": 52.0 }]);
    assert_eq!(loader.stored("n {.*, at: n.at.latitude}"), expected);
}

#[test]
fn nodes_that_are_stored_under_whole_import_headers_still_load() {
    let (loader, file) = (Loader::of_new_label(), "id:ID\n1\n");
    loader.load(file, "--key id:ID --rename id:ID=id:ID").exits(0);
    loader.load(file, "--key id:ID").exits(0).prints("0 created, 1 updated");
}

#[test]
fn a_name_that_only_resembles_an_import_header_stays() {
    let load = Loader::of_new_label().load("id,survey:date\n1,2026-03-14\n", "--key id --dry-run --json");
    assert_eq!(load.exits(0).json()["properties"][1]["name"], "survey:date");
}
