//! Time and memory at several sizes, on generated data and a server of its own, beside a baseline of the same run.
//!
//! `cargo bench -- TOPIC [SIZE...]`

#![allow(clippy::unwrap_used)]

mod cluster;
mod fleet;
#[path = "../../tests/cli/harness/mod.rs"]
#[allow(dead_code, unused_imports)]
mod harness;
mod history;
mod load;
mod quality;
mod results;
mod snap;
mod zones;

use std::time::Instant;

use serde_json::Value;

use self::harness::Server;

type Topic = fn(&Server, &[usize]);

const TOPICS: [(&str, Topic, &[usize]); 11] = [
    ("cluster", cluster::measure, &[100_000, 1_000_000, 10_000_000]),
    ("fleet", fleet::measure, &[100_000]),
    ("history", history::measure, &[1_000_000]),
    ("load", load::nodes, &[500_000, 5_000_000]),
    ("season", quality::season, &[15_000]),
    ("quality", quality::shapes, &[1, 2, 3]),
    ("relationships", load::relationships, &[500_000]),
    ("results", results::measure, &[1_000_000]),
    ("roads", zones::by_road, &[50_000, 500_000]),
    ("snap", snap::measure, &[100_000, 1_000_000]),
    ("zones", zones::measure, &[100_000, 1_000_000]),
];

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let sizes: Vec<_> =
        words.iter().filter_map(|word| word.replace(['_', ','], "").parse::<usize>().ok()).collect();
    let named = |topic: &str| words.len() == sizes.len() || words.iter().any(|word| word == topic);
    assert!(
        TOPICS.iter().any(|(topic, ..)| named(topic)),
        "the topics are {:?}",
        TOPICS.map(|(topic, ..)| topic)
    );
    for (_, measure, usual) in TOPICS.into_iter().filter(|(topic, ..)| named(topic)) {
        let server = Server::start(&["--heap", "6g", "--page-cache", "4g"]);
        measure(&server, if sizes.is_empty() { usual } else { &sizes });
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = Instant::now();
    let outcome = work();
    (start.elapsed().as_secs_f64(), outcome)
}

/// Calls `work` on each batch of 10,000 items and its first index, on two connections.
fn in_batches<T: Sync>(items: &[T], work: impl Fn(usize, &[T]) + Sync) {
    std::thread::scope(|scope| {
        for lane in 0..2 {
            let batches = (0..).step_by(10_000).zip(items.chunks(10_000)).skip(lane).step_by(2);
            scope.spawn(|| batches.for_each(|(first, batch)| work(first, batch)));
        }
    });
}

/// Prints one line with the whole time, its ratio to the baseline, the cost of an item, and any steps.
fn print(way: &str, size: usize, seconds: f64, baseline: f64, report: &Value) {
    let mut line = format!(
        "{size:>9} {way:<12} {seconds:7.1} s {:5.2}× {:6.1} µs each",
        seconds / baseline,
        seconds * 1e6 / size as f64
    );
    if let Some(bytes) = report["peak_memory_bytes"].as_u64() {
        line += &format!(" {:5} MB {:5} B each", bytes >> 20, bytes / size as u64);
    }
    for (step, seconds) in report["regions"][0]["steps"].as_object().into_iter().flatten() {
        line += &seconds
            .as_f64()
            .filter(|&seconds| seconds >= 0.05)
            .map_or(String::new(), |seconds| format!("  {step} {seconds:.1}"));
    }
    println!("{line}");
}
