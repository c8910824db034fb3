//! Decides which task may start, and which is skipped. It knows neither what a task does nor how long that takes.

use std::collections::HashMap;

use super::graph::Node;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Waiting,
    Running,
    Succeeded,
    /// This task has failed, or the one of this number, on which it depends.
    Failed(usize),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Start(usize),
    Skip { task: usize, failed: usize },
}

/// Tasks are numbered as they are added, and the first that can start does.
#[derive(Default)]
pub struct Queue {
    states: Vec<State>,
    needs: Vec<Vec<usize>>,
    /// By node, and then by tenant, its tasks. `None` has those that concern every tenant.
    of_node: HashMap<String, HashMap<Option<String>, Vec<usize>>>,
}

impl Queue {
    /// Adds a task of `node` that concerns one tenant, or all. Those of the nodes above it must have been added.
    pub fn add(&mut self, node: &Node, tenant: Option<&str>) {
        let (tenant, mut needs) = (tenant.map(String::from), Vec::new());
        for tasks in node.above.iter().filter_map(|name| self.of_node.get(name)) {
            match &tenant {
                None => needs.extend(tasks.values().flatten()),
                own => needs.extend([own, &None].into_iter().filter_map(|whose| tasks.get(whose)).flatten()),
            }
        }
        needs.sort_unstable();
        self.of_node.entry(node.name.clone()).or_default().entry(tenant).or_default().push(self.states.len());
        self.states.push(State::Waiting);
        self.needs.push(needs);
    }

    /// `None` if every task that is left has to wait for a running one.
    pub fn next(&mut self) -> Option<Next> {
        for task in 0..self.states.len() {
            if self.states[task] != State::Waiting {
                continue;
            }
            let needs = || self.needs[task].iter().map(|&need| self.states[need]);
            if let Some(State::Failed(failed)) = needs().find(|state| matches!(state, State::Failed(_))) {
                self.states[task] = State::Failed(failed);
                return Some(Next::Skip { task, failed });
            }
            if needs().all(|state| state == State::Succeeded) {
                self.states[task] = State::Running;
                return Some(Next::Start(task));
            }
        }
        None
    }

    pub fn end(&mut self, task: usize, has_succeeded: bool) {
        self.states[task] = if has_succeeded { State::Succeeded } else { State::Failed(task) };
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::super::graph::Kind;
    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        /// Each node lies below all earlier ones, and runs once or for two tenants.
        #[test]
        fn a_task_starts_after_all_that_concerns_it_and_is_skipped_only_for_a_failure_among_those(
            runs_once in prop::collection::vec(any::<bool>(), 1..6),
            seed: u64,
        ) {
            let (mut queue, mut tasks, mut rng) = (Queue::default(), Vec::new(), fastrand::Rng::with_seed(seed));
            for (at, &once) in runs_once.iter().enumerate() {
                let above = BTreeSet::from_iter((0..at).map(|earlier| earlier.to_string()));
                let node = Node { name: at.to_string(), kind: Kind::Job, needs: Vec::new(), above };
                for &tenant in if once { &[None][..] } else { &[Some("a"), Some("b")] } {
                    queue.add(&node, tenant);
                    tasks.push((at, tenant));
                }
            }
            let concerning = |task: usize| {
                let (tasks, (node, tenant)) = (&tasks, tasks[task]);
                (0..task).filter(move |&other| tasks[other].0 < node && tasks[other].1.zip(tenant).is_none_or(|(a, b)| a == b))
            };
            let (mut ended, mut running) = (vec![None; tasks.len()], Vec::new());
            loop {
                match queue.next() {
                    Some(Next::Start(task)) => {
                        prop_assert!(concerning(task).all(|other| ended[other] == Some(true)));
                        running.push(task);
                    }
                    Some(Next::Skip { task, failed }) => {
                        prop_assert!(ended[failed] == Some(false) && concerning(task).any(|other| ended[other] == Some(false)));
                        ended[task] = Some(false);
                    }
                    None if running.is_empty() => break,
                    None => {
                        let (task, has_succeeded) = (running.swap_remove(rng.usize(..running.len())), rng.u8(..4) > 0);
                        queue.end(task, has_succeeded);
                        ended[task] = Some(has_succeeded);
                    }
                }
            }
            prop_assert!(ended.iter().all(Option::is_some));
        }
    }
}
