//! An OpenStreetMap file becomes the road network.

use serde_json::json;

use crate::harness::*;

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    [bytes, vec![number as u8]].concat()
}

fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

/// One field of a protocol buffer.
fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn bytes(field: u64, content: &[u8]) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(content.len() as u64), content].concat()
}

fn blob(kind: &str, content: &[u8]) -> Vec<u8> {
    let blob = bytes(1, content);
    let header = [bytes(1, kind.as_bytes()), number(3, blob.len() as u64)].concat();
    [&(header.len() as u32).to_be_bytes()[..], &header, &blob].concat()
}

/// A file with the nodes 1 to 5, a thousandth of a degree apart from south to north, and these ways.
fn pbf(ways: &[(&str, &[i64])]) -> Vec<u8> {
    let node = |id: i64| {
        [(1, id), (8, 525_000_000 + id * 10_000), (9, 134_000_000)]
            .map(|(field, value)| number(field, zigzag(value)))
    };
    let nodes: Vec<_> = (1..=5).flat_map(|id| bytes(1, &node(id).concat())).collect();
    let (mut texts, mut group) = (vec![""], Vec::new());
    for (id, (tags, nodes)) in (1..).zip(ways) {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (key, value) in tags.split(',').filter_map(|tag| tag.split_once('=')) {
            keys.push(texts.len() as u8);
            values.push(texts.len() as u8 + 1);
            texts.extend([key, value]);
        }
        let steps: Vec<_> = nodes
            .iter()
            .zip([0].iter().chain(*nodes))
            .flat_map(|(node, last)| varint(zigzag(node - last)))
            .collect();
        group.extend(bytes(
            3,
            &[number(1, id), bytes(2, &keys), bytes(3, &values), bytes(8, &steps)].concat(),
        ));
    }
    let texts: Vec<_> = texts.iter().flat_map(|text| bytes(1, text.as_bytes())).collect();
    let block = [bytes(1, &texts), bytes(2, &nodes), bytes(2, &group)].concat();
    [blob("OSMHeader", &bytes(4, b"OsmSchema-V0.6")), blob("OSMData", &block)].concat()
}

#[test]
fn the_drivable_roads_get_lengths_directions_classes_and_minutes() {
    let (server, label) = (Server::shared(), unique("Osm"));
    let project = Project::new(server);
    let settings = format!(
        "sources.roads.path = 'city.osm.pbf'\nbuild.roads = []\n[schema]\nroad_label = '{label}'\nroad_key = 'osm'\nroad_type = '{label}_ROAD'"
    );
    project.write("gdsrun.toml", settings);
    let file = pbf(&[
        ("highway=primary,maxspeed=60", &[1, 2, 3, 99]),
        ("highway=service,oneway=-1", &[3, 4]),
        ("highway=footway", &[4, 5]),
    ]);
    project.write("city.osm.pbf", &file[..file.len() - 9]);
    project.line("load city.osm.pbf").exits(2).says("cut short");
    project.write("city.osm.pbf", &file);
    project.line("load city.osm.pbf --tenant a").exits(2).says("share the roads");
    project.line("load city.csv").exits(2).says("--label");

    assert_eq!(project.line("load city.osm.pbf --json").exits(0).json()["created"], 7);
    project.line("build").exits(0);
    project.line("build").exits(0).prints("unchanged");
    let roads = format!(
        "MATCH (a:{label})-[r]->(b) WITH a, r, b ORDER BY a.osm
         RETURN collect([toInteger(a.osm), toInteger(b.osm), r.highway, r.oneway, round(r.metres, 1), round(r.minutes, 3)])"
    );
    let expected = json!([
        [1, 2, "primary", false, 111.3, 0.111],
        [2, 3, "primary", false, 111.3, 0.111],
        [4, 3, "service", true, 111.3, 0.445]
    ]);
    assert_eq!(server.value(&roads), expected);

    let tenant = server.tenant(&[(52.5015, 13.4001)]);
    project
        .line(&format!("run zones --tenant {tenant} --set distance=road --set count=1 --map zones.html"))
        .exits(0);
    assert!(project.read("zones.html").contains(r#""areRoadsFromOsm": true"#));
}
