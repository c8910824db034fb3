//! An OpenStreetMap PBF file as a source. Its rows are the nodes of the drivable roads or, in a load of relationships, the
//! segments between them. They are copied to a scratch file as JSON Lines.

mod tags;

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Seek, Write};

use osmpbf::{BlobDecode, BlobReader, Element};
use serde_json::json;

use self::tags::Drivable;
use super::input::{self, Bytes, Input};
use super::interface::Source;
use super::json_lines::JsonLines;
use crate::error::{Error, Result};
use crate::geo::{self, Position};
use crate::ingest::load::Options;

/// What follows the length at the start of every such file.
const MAGIC: &[u8] = b"\n\tOSMHeader";

struct Way {
    id: i64,
    road: Drivable,
    nodes: Vec<i64>,
}

pub fn is_pbf(start: &[u8]) -> bool {
    start.get(4..).is_some_and(|rest| rest.starts_with(MAGIC))
}

pub fn open(mut input: Input, text: Bytes, options: &Options) -> Result<Box<dyn Source>> {
    let file = input.whole(text).map_err(|cause| input.unreadable(cause))?;
    let copied = input.converted(|out| copy_rows(&file, options.ends.is_some(), out));
    let mut lines = copied.map_err(|error| error.within(&input.name))?;
    let text = lines.text().map_err(|cause| lines.unreadable(cause))?;
    Ok(Box::new(JsonLines::open(lines, text, Vec::new(), options)?))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("this cannot be read as OpenStreetMap's PBF: {cause}"))
        .hint("is the file cut short?")
}

fn each_element(mut file: &File, mut visit: impl FnMut(Element)) -> Result<()> {
    file.rewind().map_err(damaged)?;
    for blob in BlobReader::new(BufReader::new(file)) {
        match blob.map_err(damaged)?.decode().map_err(damaged)? {
            BlobDecode::OsmData(block) => block.for_each_element(&mut visit),
            BlobDecode::OsmHeader(header)
                if header.required_features().iter().any(|name| name == "HistoricalInformation") =>
            {
                return Err(Error::usage("this file has every past version of the roads")
                    .hint("load an ordinary extract"));
            }
            _ => {}
        }
    }
    Ok(())
}

fn copy_rows(file: &File, as_segments: bool, out: &mut dyn Write) -> Result<()> {
    let mut ways = Vec::new();
    each_element(file, |element| {
        if let Element::Way(way) = element
            && let Some(road) = tags::drivable(&way.tags().collect())
        {
            ways.push(Way { id: way.id(), road, nodes: way.refs().collect() });
        }
    })?;
    let mut positions: HashMap<i64, Option<Position>> =
        ways.iter().flat_map(|way| &way.nodes).map(|&node| (node, None)).collect();
    each_element(file, |element| {
        let (id, nanodegrees) = match element {
            Element::Node(node) => (node.id(), [node.nano_lon(), node.nano_lat()]),
            Element::DenseNode(node) => (node.id(), [node.nano_lon(), node.nano_lat()]),
            _ => return,
        };
        positions.entry(id).and_modify(|position| *position = Some(nanodegrees.map(|own| own as f64 / 1e9)));
    })?;
    // An extract may lack the nodes of a way that leaves its area.
    positions.retain(|_, position| position.is_some());
    if positions.is_empty() {
        return Err(Error::usage("it has no road that a van can drive on")
            .hint("load an extract with ways and their nodes"));
    }

    let mut write = |row: serde_json::Value| writeln!(out, "{row}").map_err(input::scratch_is_full);
    for Way { id, road, mut nodes } in ways {
        if !as_segments {
            for (id, [lon, lat]) in nodes.iter().filter_map(|id| Some((id, positions.remove(id)??))) {
                write(json!({ "id": id, "lat": lat, "lon": lon }))?;
            }
            continue;
        }
        if road.is_reversed {
            nodes.reverse();
        }
        for ends in nodes.windows(2).filter(|ends| ends[0] != ends[1]) {
            let [Some(&Some(from)), Some(&Some(to))] = [0, 1].map(|end| positions.get(&ends[end])) else {
                continue;
            };
            let metres = geo::distance(from, to);
            write(json!({
                "source": ends[0], "target": ends[1], "osm_way": id, "highway": road.class, "oneway": road.is_one_way,
                "metres": metres, "minutes": metres / 1000.0 / road.kilometres_an_hour * 60.0,
            }))?;
        }
    }
    Ok(())
}
