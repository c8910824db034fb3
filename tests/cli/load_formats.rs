//! GeoJSON, nested JSON and Parquet.

use serde_json::json;

use crate::harness::*;

const POSITION: &str = "[n.id, n.location.latitude, n.location.longitude]";
const FEATURE: &str = r#"{"type": "Feature", "properties": {"id": "d1"}, "geometry": {"type": "Point", "coordinates": [4.3, 52]}}"#;

/// One of the files that tests/fixtures/parquet/make.py writes.
fn parquet(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/parquet/{name}.parquet", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_feature_is_a_row_in_a_collection_an_array_or_a_line() {
    let loader = Loader::of_new_label();
    let collection = format!(r#"{{"type": "FeatureCollection", "features": [{FEATURE}]}}"#);
    for file in [
        &collection,
        &collection.replace(' ', "\r\n  "),
        &format!("[{FEATURE}]"),
        &format!("\u{1e}{FEATURE}\n"),
    ] {
        loader.load(file, "--key id --point location=geometry").exits(0).prints("1 row");
        assert_eq!(loader.stored(POSITION), json!([["d1", 52.0, 4.3]]));
    }
}

#[test]
fn a_position_is_converted_from_the_system_that_its_file_its_cell_or_a_flag_names() {
    let loader = Loader::of_new_label();
    let feature = FEATURE.replace("4.3, 52", "80341.5, 446294.3");
    let collection = format!(
        r#"{{"type": "FeatureCollection", "features": [{feature}], "crs": {{"properties": {{"name": "EPSG:28992"}}}}}}"#
    );
    for (file, flags) in [
        (collection.as_bytes(), "geometry"),
        (b"id,at\nd1,SRID=28992;POINT(80341.5 446294.3)\n", "at"),
        (b"id,x,y\nd1,80341.5,446294.3\n", "y,x --crs EPSG:28992"),
        (&parquet("projected"), "geometry"),
    ] {
        loader.load(file, &format!("--key id --point location={flags}")).exits(0);
        let metres = loader.stored("point.distance(n.location, point({latitude: 52.0, longitude: 4.3}))");
        assert!(metres[0].as_f64().unwrap() < 2.0, "{flags}: {metres}");
    }
    let grid = "--key id --crs EPSG:28992 --point";
    loader.load("id,x,y\nd1,80341.5,446294.3\n", &format!("{grid} location=x,y")).exits(2).says("swapped");
    loader.load("id,x,y\nd1,4.3,52\n", &format!("{grid} location=y,x")).exits(2).says("looks like degrees");
}

#[test]
fn flags_reach_nested_fields() {
    let loader = Loader::of_new_label();
    let file = r#"{"_id": {"$oid": "01"}, "at": {"lng": 4.3, "lat": 52.0}}"#;
    loader.load(file, "--rename _id.$oid=id --key id --point location=at.lat,at.lng").exits(0);
    assert_eq!(loader.stored(POSITION), json!([["01", 52.0, 4.3]]));
}

#[test]
fn an_array_of_two_numbers_needs_their_order() {
    let (loader, file) = (Loader::of_new_label(), r#"{"id": "d1", "at": [4.3, 52.0]}"#);
    loader.load(file, "--key id --point location=at").exits(2).says(":lonlat");
    loader.load(file, "--key id --point location=at:lonlat").exits(0);
    assert_eq!(loader.stored(POSITION), json!([["d1", 52.0, 4.3]]));
}

#[test]
fn parquet_from_pyarrow_and_duckdb_keeps_its_types() {
    for writer in ["pyarrow", "duckdb"] {
        let loader = Loader::of_new_label();
        loader.load(parquet(writer), "--key id --point location=place.lat,place.lon").exits(0);
        let values = "[n.id, n.zip, n.kg, n.price, n.is_paid, n.tags, n.location.latitude] \
                      + [time IN [n.day, n.local, n.instant, n.clock] | toString(time)]";
        let first = json!([
            1,
            "01067",
            0.1,
            12.5,
            true,
            ["a", "b"],
            52.0,
            "2026-03-14",
            "2026-03-14T08:00:00.123456789",
            "2026-03-14T07:00:00Z",
            "08:30:00"
        ]);
        let second = json!([2, null, null, null, null, null, null, null, null, null, null]);
        assert_eq!(loader.stored(values), json!([first, second]), "{writer}");
    }
}

#[test]
fn geoparquet_points_are_positions() {
    let loader = Loader::of_new_label();
    loader.load(parquet("geopandas"), "--key id --point location=geometry").exits(0);
    assert_eq!(loader.stored(POSITION), json!([["d1", 52.0, 4.3], ["d2", null, null]]));
}

#[test]
fn parquet_keeps_hashes_infinities_units_and_lists_of_text() {
    let loader = Loader::of_new_label();
    loader.load(parquet("numbers"), "--key id").exits(0);
    assert_eq!(
        loader.stored("[n.id, toString(n.ratio), toString(n.stay), n.codes]"),
        json!([["17", "1.5", "PT15M", ["2026-03-14"]], ["9223372036854775825", "Infinity", null, []]])
    );
    loader.load(parquet("numbers"), "--key id --null inf --columns ratio").exits(0);
    assert_eq!(loader.stored("n.ratio"), json!([1.5, null]));
}

#[test]
fn parquet_files_that_are_joined_or_that_overstate_a_dictionary_are_refused() {
    let loader = Loader::of_new_label();
    loader.load(parquet("pyarrow").repeat(2), "--key id").exits(2).says("several Parquet files");
    let mut file = parquet("numbers");
    let count = file.windows(3).position(|bytes| bytes == b"\x4c\x15\x04").unwrap() + 2;
    file[count] = 0x7e;
    loader.load(file, "--key id").exits(2).says("claims 63 values");
}

#[test]
fn json_has_the_null_markers_dates_and_repeated_names_of_csv() {
    let loader = Loader::of_new_label();
    let file = "{\"id\": 1, \"kg\": \"NA\", \"on\": \"14/03/2026\", \"zip\": \"10115\"}\n{\"id\": 2, \"kg\": NaN}\n{\"id\": 3, \"kg\": 9.5}";
    loader.load(file, "--key id").exits(0);
    assert_eq!(
        loader.stored("[n.kg, n.on.month, n.zip]"),
        json!([[null, 3, "10115"], [null, null, null], [9.5, null, null]])
    );
    loader.load(r#"{"id": 1, "zip": "1", "zip": null}"#, "--key id").exits(2).says("two fields called `zip`");
}

#[test]
fn a_parquet_file_that_is_cut_short_is_named() {
    Loader::of_new_label()
        .load(&parquet("pyarrow")[..500], "--key id")
        .exits(2)
        .says("cannot be read as Parquet");
}

#[test]
fn a_result_written_as_parquet_loads_again() {
    let (server, loader) = (Server::shared(), Loader::of_new_label());
    let tenant = server.tenant(&disc(BERLIN, 20.0, 6));
    loader.project.cluster(&tenant, &["--dry-run", "--set", "neighbours=exact", "-o", "out.parquet"]);
    let file = std::fs::read(loader.project.path("out.parquet")).unwrap();
    loader.load(file, "--rename key=id --key id").exits(0);
    assert_eq!(
        loader.stored("[n.id, n.cluster_id]"),
        json!((0..6).map(|id| json!([id, "all-1"])).collect::<Vec<_>>())
    );
}
