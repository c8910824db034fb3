//! One table in every format, in workbooks as people keep them, and in folders of parts.

use std::sync::Arc;

use parquet::data_type::{BoolType, ByteArrayType, DoubleType, Int32Type, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use crate::harness::*;

struct Row {
    id: String,
    zip: Option<String>,
    count: Option<i64>,
    kg: Option<f64>,
    is_paid: Option<bool>,
    /// A day of January 1970.
    day: Option<i32>,
}

fn table(random: &mut fastrand::Rng) -> Vec<Row> {
    let row = |number: usize| {
        // The first row is full, so that no column is empty.
        let [zip, count, kg, is_paid, day] = [(); 5].map(|()| number == 0 || random.u8(..4) > 0);
        Row {
            id: format!("{number:03}"),
            zip: zip.then(|| {
                if number == 0 {
                    "01067".into()
                } else {
                    random.choice(["10115", "a, \"b\"", "é"]).unwrap().into()
                }
            }),
            count: count.then(|| random.i64(-1_000_000..1_000_000_000_000)),
            kg: kg.then(|| if number > 0 && random.bool() { 12.0 } else { random.f64() + 0.001 }),
            is_paid: is_paid.then(|| random.bool()),
            day: day.then(|| random.i32(1..=31)),
        }
    };
    (0..12).map(row).collect()
}

fn as_csv(rows: &[Row]) -> Vec<u8> {
    let mut file = csv::Writer::from_writer(b"id,zip,count,kg,is_paid,day\n".to_vec());
    for Row { id, zip, count, kg, is_paid, day } in rows {
        file.serialize((id, zip, count, kg, is_paid, day.map(|day| format!("{day} Jan 1970")))).unwrap();
    }
    file.into_inner().unwrap()
}

fn as_json_lines(rows: &[Row]) -> Vec<u8> {
    let line = |Row { id, zip, count, kg, is_paid, day }: &Row| {
        let (kg, day) = (kg.map_or(json!("NA"), |kg| json!(kg)), day.map(|day| format!("{day}.1.1970")));
        format!(
            "{}\n",
            json!({ "id": id, "zip": zip, "count": count, "kg": kg, "is_paid": is_paid, "day": day })
        )
    };
    rows.iter().map(line).collect::<String>().into()
}

fn as_parquet(rows: &[Row]) -> Vec<u8> {
    let schema =
        "message table { optional binary id (STRING); optional binary zip (STRING); optional int64 count;
                  optional double kg; optional boolean is_paid; optional int32 day (DATE); }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(schema).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    macro_rules! column {
        ($kind:ty, $cell:expr) => {
            let cells: Vec<Option<_>> = rows.iter().map($cell).collect();
            let levels: Vec<_> = cells.iter().map(|cell| i16::from(cell.is_some())).collect();
            let mut column = group.next_column().unwrap().unwrap();
            column
                .typed::<$kind>()
                .write_batch(&cells.into_iter().flatten().collect::<Vec<_>>(), Some(&levels), None)
                .unwrap();
            column.close().unwrap();
        };
    }
    column!(ByteArrayType, |row| Some(row.id.as_str().into()));
    column!(ByteArrayType, |row| row.zip.as_deref().map(Into::into));
    column!(Int64Type, |row| row.count);
    column!(DoubleType, |row| row.kg);
    column!(BoolType, |row| row.is_paid);
    column!(Int32Type, |row| row.day.map(|day| day - 1));
    group.close().unwrap();
    file.into_inner().unwrap()
}

/// The table stands below a title and beside a margin, after a sheet of notes.
fn as_workbook(rows: &[Row]) -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, "Notes").unwrap();
    let sheet = book.add_worksheet();
    sheet
        .write(0, 1, "Deliveries")
        .unwrap()
        .write_row(2, 1, ["id", "zip", "count", "kg", "is_paid", "day"])
        .unwrap();
    for (row, at) in rows.iter().zip(3..) {
        sheet.write(at, 1, &row.id).unwrap().write(at, 2, row.zip.as_deref()).unwrap();
        sheet
            .write(at, 3, row.count.map(|count| count as f64))
            .unwrap()
            .write(at, 4, row.kg)
            .unwrap()
            .write(at, 5, row.is_paid)
            .unwrap();
        let day = row.day.map(|day| ExcelDateTime::from_ymd(1970, 1, day as u8).unwrap());
        sheet.write_with_format(at, 6, day, &Format::new().set_num_format("dd/mm/yy")).unwrap();
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn one_table_gives_the_same_nodes_in_any_format_and_any_order_of_rows() {
    let (server, project, label) = (Server::shared(), Project::new(Server::shared()), unique("Row"));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5 {
        let mut rows = table(&mut random);
        let node =
            |row: &Row| json!([row.id, row.zip, row.count, row.kg, row.is_paid, row.day, row.day.is_some()]);
        let expected: serde_json::Value = rows.iter().map(node).collect();
        for save in [as_csv, as_json_lines, as_parquet, as_workbook] {
            random.shuffle(&mut rows);
            project.write("in", save(&rows));
            project.line(&format!("load in --label {label} --key id")).exits(0);
            let taken = format!(
                "MATCH (n:{label}) WITH n, [n.id, n.zip, n.count, n.kg, n.is_paid, n.day.day, n.day IS :: DATE NOT NULL] AS found
                 ORDER BY n.id DELETE n RETURN collect(found)"
            );
            assert_eq!(server.value(&taken), expected);
        }
    }
}

#[test]
fn a_workbook_with_two_tables_or_with_rounded_keys_takes_a_decision() {
    let (loader, mut book) = (Loader::of_new_label(), Workbook::new());
    for (name, key) in [("March", 7.0), ("April", 410_025_123_456_789_012.0)] {
        book.add_worksheet()
            .set_name(name)
            .unwrap()
            .write_row(0, 0, ["id", "day"])
            .unwrap()
            .write_row(1, 0, [key, 46095.0])
            .unwrap();
    }
    let file = book.save_to_buffer().unwrap();
    loader.load(&file, "--key id").exits(2).says("several sheets");
    loader.load(&file, "--key id --sheet april").exits(2).says("rounded");
    loader.load(&file[..file.len() / 2], "--key id").exits(2).says("cannot be read");
    loader.load(&file, "--key id --sheet March --type day=date").exits(0);
    assert_eq!(loader.stored("[n.id, toString(n.day)]"), json!([["7", "2026-03-14"]]));
}

#[test]
fn a_workbook_of_excel_97_loads_unless_a_far_cell_would_fill_the_memory() {
    let loader = Loader::of_new_label();
    let far_cell = include_bytes!("../fixtures/workbooks/far_cell.xls");
    loader.load(far_cell, "--key id").exits(2).says("far from the table");
    loader.load(include_bytes!("../fixtures/workbooks/plain.xls"), "--key id").exits(0);
    assert_eq!(loader.stored("[n.id, n.kg]"), json!([["s1", 1.5]]));
}

#[test]
fn the_parts_of_a_folder_are_one_table_with_the_columns_of_their_folders() {
    let (server, project, label) = (Server::shared(), Project::new(Server::shared()), unique("Row"));
    project.write("lake/_SUCCESS", "");
    project.write("lake/day=2026-03-09/part-0.csv", "id,kg\na,1\nb,1\n");
    project.write("lake/day=2026-03-10/part-0.json", r#"{"KG": 2.5, "id": "b"}"#);
    let stored = format!("MATCH (n:{label}) WITH n ORDER BY n.id RETURN collect([n.id, n.kg, n.day.day])");
    project.line(&format!("load lake/*/*.csv --label {label} --key id")).exits(0).prints("2 rows");
    project.line(&format!("load lake --label {label} --key id")).exits(0);
    let loaded = json!([["a", 1.0, 9], ["b", 2.5, 10]]);
    assert_eq!(server.value(&stored), loaded);

    project.write("lake/day=2026-03-09/part-0.csv", "id,kg\na,5\n");
    project.write("lake/day=2026-03-11/part-0.csv", "id,kg\nc,1\n,1\n");
    project
        .line(&format!("load lake --label {label} --key id"))
        .exits(2)
        .says("day=2026-03-11/part-0.csv, line 3");
    assert_eq!(server.value(&stored), loaded);
}
