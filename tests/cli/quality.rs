//! The lowest acceptable scores on generated shapes. `cargo bench -- quality` prints the actual scores.

use crate::harness::*;

#[test]
fn planted_shapes_are_found_and_planted_noise_is_left_out() {
    let sets = labelled::generated(1);
    for (set, score) in sets.iter().zip(labelled::score(Server::shared(), &sets)) {
        assert!(score.rand_index >= 0.85, "{}: {}", set.name, score.rand_index);
        assert!(
            score.noise_left_out.is_none_or(|share| share >= 0.6),
            "{}: {:?}",
            set.name,
            score.noise_left_out
        );
    }
}

#[test]
fn the_rand_index_is_that_of_a_worked_example() {
    let found = ["a", "a", "b", "b", "", "a"].map(|id| Some(id.to_owned()).filter(|id| !id.is_empty()));
    // Of 10 pairs, 4 are planted, 2 are found, and 1 is both; chance gives 0.8.
    assert!((labelled::rand_index(&[1, 1, 1, 2, 2, 0], &found) - 0.2 / 2.2).abs() < 1e-12);
}
