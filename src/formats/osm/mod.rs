//! An OpenStreetMap PBF file. Its rows are the nodes of the drivable roads, or the segments between them.

mod tags;

use std::collections::{HashMap, HashSet};
use std::io::BufReader;

use osmpbf::{BlobDecode, BlobReader, Element};

use self::tags::Drivable;
use super::cell::Cell;
use super::faults;
use super::input::Input;
use super::table::{Column, Record, Table, Take};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::geo::{self, Position};

const KIND: &str = "OpenStreetMap's PBF";

pub struct Roads {
    columns: Vec<Column>,
    as_segments: bool,
    ways: Vec<Way>,
    positions: HashMap<i64, Position>,
}

struct Way {
    id: i64,
    road: Drivable,
    nodes: Vec<i64>,
}

fn each_element(input: &Input, mut visit: impl FnMut(Element)) -> Result<()> {
    let damaged = |cause| faults::damaged(&input.name, KIND, cause);
    for blob in BlobReader::new(BufReader::new(input.file()?)) {
        match blob.map_err(damaged)?.decode().map_err(damaged)? {
            BlobDecode::OsmData(block) => faults::guarded(&input.name, KIND, || {
                block.for_each_element(&mut visit);
                Ok(())
            })?,
            BlobDecode::OsmHeader(header)
                if header.required_features().iter().any(|name| name == "HistoricalInformation") =>
            {
                return Err(Error::usage(format!(
                    "{}: this file has every past version of the roads",
                    input.name
                ))
                .hint("load an ordinary extract"));
            }
            _ => {}
        }
    }
    Ok(())
}

impl Roads {
    pub fn open(input: &Input, as_segments: bool) -> Result<Self> {
        let mut ways = Vec::new();
        each_element(input, |element| {
            if let Element::Way(way) = element
                && let Some(road) = tags::drivable(&way.tags().collect())
            {
                let mut nodes: Vec<_> = way.refs().collect();
                if road.is_reversed {
                    nodes.reverse();
                }
                ways.push(Way { id: way.id(), road, nodes });
            }
        })?;
        let wanted: HashSet<i64> = ways.iter().flat_map(|way| &way.nodes).copied().collect();
        // An extract may lack the nodes of a way that leaves its area.
        let mut positions = HashMap::new();
        each_element(input, |element| {
            let (id, nanodegrees) = match element {
                Element::Node(node) => (node.id(), [node.nano_lon(), node.nano_lat()]),
                Element::DenseNode(node) => (node.id(), [node.nano_lon(), node.nano_lat()]),
                _ => return,
            };
            if wanted.contains(&id) {
                positions.insert(id, nanodegrees.map(|own| own as f64 / 1e9));
            }
        })?;
        if positions.is_empty() {
            return Err(Error::usage(format!("{}: it has no road that a van can drive on", input.name))
                .hint("load an extract with ways and their nodes"));
        }
        let names: &[&str] = if as_segments {
            &["highway", "metres", "minutes", "oneway", "osm_way", "source", "target"]
        } else {
            &["id", "lat", "lon"]
        };
        Ok(Self { columns: names.iter().copied().map(Column::named).collect(), as_segments, ways, positions })
    }
}

impl Table for Roads {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn read(&self, take: Take) -> Result<()> {
        let mut line = 0;
        let mut give = |cells| {
            line += 1;
            take(Record::new(line, cells))
        };
        let mut given = HashSet::new();
        for Way { id, road, nodes } in &self.ways {
            if !self.as_segments {
                for (id, [lon, lat]) in nodes.iter().filter_map(|id| Some((*id, *self.positions.get(id)?))) {
                    if given.insert(id) {
                        give([Value::from(id), lat.into(), lon.into()].map(Cell::Typed).into())?;
                    }
                }
                continue;
            }
            for ends in nodes.windows(2).filter(|ends| ends[0] != ends[1]) {
                let [Some(&from), Some(&to)] = [0, 1].map(|end| self.positions.get(&ends[end])) else {
                    continue;
                };
                let metres = geo::distance(from, to);
                let minutes = metres / 1000.0 / road.kilometres_an_hour * 60.0;
                let values: [Value; 6] = [
                    metres.into(),
                    minutes.into(),
                    road.is_one_way.into(),
                    (*id).into(),
                    ends[0].into(),
                    ends[1].into(),
                ];
                give([Cell::Text(road.class.into())].into_iter().chain(values.map(Cell::Typed)).collect())?;
            }
        }
        Ok(())
    }
}
