//! The time that each step of a region takes.

use std::time::Instant;

/// Times a region's steps. Their seconds add up to the time that has passed, even if steps run side by side.
#[derive(Default)]
pub struct Clock {
    /// The seconds of each step, in the order in which the steps first ran.
    totals: Vec<(String, f64)>,
    main_step: Option<String>,
    /// The steps that are running side by side. They share the time equally, and meanwhile the main step gets
    /// none.
    side_steps: Vec<String>,
    last_change: Option<Instant>,
}

impl Clock {
    /// Ends the main step, and starts `next`. The times of a step that recurs add up.
    pub fn start(&mut self, next: &str) {
        self.settle(Instant::now());
        self.main_step = Some(next.into());
    }

    pub fn start_side_step(&mut self, name: &str) {
        self.settle(Instant::now());
        self.side_steps.push(name.into());
    }

    pub fn end_side_step(&mut self, name: &str) {
        self.settle(Instant::now());
        if let Some(place) = self.side_steps.iter().position(|running| running == name) {
            self.side_steps.remove(place);
        }
    }

    /// Stops the clock and returns each step's seconds.
    pub fn stop(mut self) -> Vec<(String, f64)> {
        self.settle(Instant::now());
        self.totals.into_iter().map(|(name, seconds)| (name, round(seconds))).collect()
    }

    /// Gives the time since the last change to the steps that have been running.
    fn settle(&mut self, now: Instant) {
        let Some(since) = self.last_change.replace(now) else { return };
        let running = if self.side_steps.is_empty() { self.main_step.as_slice() } else { &self.side_steps };
        let share = (now - since).as_secs_f64() / running.len() as f64;
        for name in running {
            match self.totals.iter_mut().find(|(known, _)| known == name) {
                Some((_, total)) => *total += share,
                None => self.totals.push((name.clone(), share)),
            }
        }
    }
}

/// The seconds since `start`, to a thousandth.
pub fn seconds(start: Instant) -> f64 {
    round(start.elapsed().as_secs_f64())
}

fn round(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn steps_that_run_side_by_side_share_the_time() {
        let start = Instant::now();
        let mut clock =
            Clock { main_step: Some("select".into()), last_change: Some(start), ..Clock::default() };
        clock.settle(start + Duration::from_secs(1));
        clock.side_steps = ["knn", "knn", "project", "knn"].map(String::from).into();
        clock.settle(start + Duration::from_secs(9));
        let expected = [("select", 1.0), ("knn", 6.0), ("project", 2.0)];
        assert_eq!(clock.totals, expected.map(|(name, seconds)| (name.to_owned(), seconds)));
    }
}
