//! Scores on labelled shapes, and how long ids last on a rolling window.

use std::io::Read;
use std::path::Path;

use crate::harness::labelled::{self, Labelled};
use crate::harness::window::{Season, Window, growing_days};
use crate::harness::*;

/// Each size is a seed for the generated shapes. If `SHAPES` names a folder, its sets are scored instead.
pub fn shapes(server: &Server, seeds: &[usize]) {
    let sets = match std::env::var_os("SHAPES") {
        Some(folder) => read_folder(Path::new(&folder)),
        None => seeds.iter().flat_map(|&seed| labelled::generated(seed as u64)).collect(),
    };
    let scores = labelled::score(server, &sets);
    for (set, score) in sets.iter().zip(&scores) {
        let noise =
            score.noise_left_out.map(|share| format!("  {:.0}% of the noise left out", share * 100.0));
        println!("{:<28} {:.3}{}", set.name, score.rand_index, noise.unwrap_or_default());
    }
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let rand_index = mean(scores.iter().map(|score| score.rand_index).collect());
    let noise = mean(scores.iter().filter_map(|score| score.noise_left_out).collect());
    println!("{:<28} {rand_index:.3}  {:.0}% of the noise left out", "mean", noise * 100.0);
}

/// Each size is the number of deliveries in the first window of 30 days, which then rolls on for sixty nights.
pub fn season(server: &Server, sizes: &[usize]) {
    for &size in sizes {
        let capacity = format!("capacity={}", size / 20);
        for (job, setting) in [
            ("cluster", "detail=1"),
            ("cluster", "max_extent_m=600"),
            ("cluster", "merge=false"),
            ("zones", &capacity),
        ] {
            let window = Window::new(server, &growing_days(1, 90, size / 30), 30);
            let Season { overnight, found, groups, distance } =
                window.season(job, &format!("--set neighbours=exact --set {setting}"));
            let [overnight, found] = [overnight, found].map(|share| share * 100.0);
            println!(
                "{size:>9} {job:<7} {setting:<17} {overnight:5.1}% keep their id overnight, {found:3.0}% of the settled found, \
                 {groups:.2}× the groups and {distance:.2}× the distance of a fresh run"
            );
        }
    }
}

/// Each .csv or .csv.gz has `lat`, `lon`, and one or more columns whose names begin with `label`. 0 is noise.
fn read_folder(folder: &Path) -> Vec<Labelled> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| [".csv", ".csv.gz"].iter().any(|ending| path.to_string_lossy().ends_with(ending)));
    assert!(!paths.is_empty(), "{} has no .csv or .csv.gz file", folder.display());
    paths.sort();
    paths.iter().map(|path| read_set(path)).collect()
}

fn read_set(path: &Path) -> Labelled {
    let file = std::fs::File::open(path).unwrap();
    let bytes: Box<dyn Read> = match path.extension().is_some_and(|extension| extension == "gz") {
        true => Box::new(flate2::read::GzDecoder::new(file)),
        false => Box::new(file),
    };
    let mut reader = csv::Reader::from_reader(bytes);
    let header = reader.headers().unwrap().clone();
    let rows: Vec<_> = reader.records().map(Result::unwrap).collect();
    let columns = |name: &str| {
        let found = header.iter().enumerate().filter(|(_, column)| column.starts_with(name));
        let numbers = |at: usize| rows.iter().map(|row| row[at].parse::<f64>().unwrap()).collect::<Vec<_>>();
        let found: Vec<_> = found.map(|(at, _)| numbers(at)).collect();
        assert!(!found.is_empty(), "{} has no column `{name}`", path.display());
        found
    };
    Labelled {
        name: path.file_name().unwrap().to_string_lossy().split('.').next().unwrap().into(),
        places: columns("lat").remove(0).into_iter().zip(columns("lon").remove(0)).collect(),
        answers: columns("label")
            .iter()
            .map(|labels| labels.iter().map(|&label| label as u32).collect())
            .collect(),
    }
}
