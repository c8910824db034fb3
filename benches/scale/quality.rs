//! Scores on labelled shapes, and how long ids last on a rolling window.

use std::io::Read;
use std::path::Path;

use crate::harness::labelled::{self, Labelled};
use crate::harness::window::{Window, steady_days};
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

/// Each size is the number of deliveries in a window of 30 days.
pub fn nights(server: &Server, sizes: &[usize]) {
    for &size in sizes {
        for setting in ["detail=1", "max_extent_m=600", "merge=false"] {
            for inertia in ["inertia=0", "inertia=1"] {
                let window = Window::new(server, &steady_days(1, 40, size / 30), 30);
                let [overnight, after_ten] =
                    window.ids_kept(10, &["--set", setting, "--set", inertia]).map(|share| share * 100.0);
                println!(
                    "{size:>9} {setting:<17} {inertia} {overnight:5.1}% keep their id overnight, {after_ten:5.1}% after ten nights"
                );
            }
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
