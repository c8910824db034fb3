//! Finds out what a zip archive holds: a workbook, Shapefiles, or one text file.

use std::io::{self, Read};
use std::path::Path;

use zip::ZipArchive;

use super::faults;
use super::format::Format;
use super::input::{self, Input};
use super::names::choose;
use super::shapefile::Files;
use crate::error::{Error, Result};
use crate::text;

/// The most that an archive's member may hold, unpacked.
const LARGEST_MEMBER: u64 = 4 << 30;
/// The limit for the members of a workbook that are read into memory, which are all but the sheets of an .xlsx file.
const LARGEST_IN_MEMORY: u64 = 256 << 20;

pub enum Content {
    Workbook,
    Shapefile(Box<Files>),
    Text(Input),
}

pub fn open(input: &Input, format: &Format) -> Result<Content> {
    let damaged = |cause: io::Error| faults::damaged(&input.name, "a zip archive", cause);
    let mut archive = ZipArchive::new(input.file()?).map_err(|cause| damaged(cause.into()))?;
    let mut members = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(|cause| damaged(cause.into()))?;
        members.push((index, String::from_utf8_lossy(member.name_raw()).into_owned(), member.size()));
    }
    let is_workbook = members.iter().any(|(_, name, _)| name.starts_with("xl/") || name == "content.xml");
    for (_, name, size) in &members {
        let is_streamed = !is_workbook || name.starts_with("xl/worksheets/") && name.ends_with(".xml");
        let limit = if is_streamed { LARGEST_MEMBER } else { LARGEST_IN_MEMORY };
        if *size > limit {
            let (name, limit) = (text::shown(name), text::megabytes(limit));
            return Err(Error::usage(format!(
                "{}: {name} unpacks to more than the limit of {limit}",
                input.name
            ))
            .hint("unpack the archive first, or save a workbook as CSV"));
        }
    }
    if is_workbook {
        return Ok(Content::Workbook);
    }

    // macOS adds a hidden twin of each file.
    members.retain(|(_, name, _)| {
        !name.ends_with('/') && !name.rsplit('/').next().is_some_and(|own| own.starts_with('.'))
    });
    let mut unpack = |(index, name, size): &(usize, String, u64)| {
        let mut copy = input::scratch_file()?;
        let member = archive.by_index(*index).map_err(|cause| damaged(cause.into()))?;
        io::copy(&mut member.take(size + 1), &mut copy).map_err(damaged)?;
        Ok(Input::of_copy(&format!("{}/{name}", input.name), copy))
    };
    let has_ending = |name: &str, ending: &str| {
        Path::new(name).extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
    };
    let shapes: Vec<_> = members
        .iter()
        .filter(|(_, name, _)| has_ending(name, "shp"))
        .map(|(_, name, _)| Path::new(name))
        .collect();
    match &members[..] {
        [only] if shapes.is_empty() => Ok(Content::Text(unpack(only)?)),
        _ if shapes.is_empty() => Err(Error::usage(format!(
            "{} holds {}",
            input.name,
            text::plural(members.len(), "file")
        ))
        .hint(
            "an archive may hold Shapefiles, or one CSV or JSON file; unpack any other, and load its folder",
        )),
        _ => {
            let layers: Vec<_> = shapes
                .iter()
                .map(|path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned())
                .collect();
            let stem =
                shapes[choose(&input.name, "layer", &layers, format.sheet.as_deref())?].with_extension("");
            let files = Files::gather(&input.name, |ending| {
                let is_it =
                    |name: &str| has_ending(name, ending) && Path::new(name).with_extension("") == stem;
                members.iter().find(|(_, name, _)| is_it(name)).map(&mut unpack).transpose()
            })?;
            Ok(Content::Shapefile(Box::new(files)))
        }
    }
}
