//! Decides which task may start, and which is skipped. The queue knows neither what a task does nor how long
//! it takes.

use std::collections::HashMap;

use super::graph::BuildNode;

#[derive(Clone, Copy, PartialEq, Eq)]
enum TaskState {
    Waiting,
    Running,
    Succeeded,
    /// The task has failed or was skipped. The number is that of the task which failed: this one, or one that
    /// it depends on.
    Failed(usize),
}

/// What the caller is to do next. Tasks are identified by their numbers.
#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    Start(usize),
    /// Report `task` as skipped, because it depends on the task `failed`.
    Skip {
        task: usize,
        failed: usize,
    },
}

/// The state of a build's tasks. Tasks are numbered from 0 as they are added, and of those that are ready,
/// the lowest number starts first.
#[derive(Default)]
pub struct Queue {
    states: Vec<TaskState>,
    /// For each task, the numbers of the tasks that must succeed before it starts.
    needs: Vec<Vec<usize>>,
    /// The tasks' numbers, by node name and then by tenant. Tasks that concern every tenant are under `None`.
    of_node: HashMap<String, HashMap<Option<String>, Vec<usize>>>,
}

impl Queue {
    /// Adds a task of `node` that concerns one tenant, or all if `tenant` is `None`. The tasks of the node's
    /// ancestors must have been added before.
    pub fn add(&mut self, node: &BuildNode, tenant: Option<&str>) {
        let tenant = tenant.map(String::from);
        let mut needs = Vec::new();
        for tasks in node.ancestors.iter().filter_map(|name| self.of_node.get(name)) {
            match &tenant {
                None => needs.extend(tasks.values().flatten()),
                own => needs.extend([own, &None].into_iter().filter_map(|whose| tasks.get(whose)).flatten()),
            }
        }
        needs.sort_unstable();
        self.of_node.entry(node.name.clone()).or_default().entry(tenant).or_default().push(self.states.len());
        self.states.push(TaskState::Waiting);
        self.needs.push(needs);
    }

    /// Picks the next task to start or skip, and marks it so. Returns `None` if no task is left, or all that
    /// are left have to wait for a running one.
    pub fn next(&mut self) -> Option<Next> {
        for task in 0..self.states.len() {
            if self.states[task] != TaskState::Waiting {
                continue;
            }
            let needs = || self.needs[task].iter().map(|&need| self.states[need]);
            if let Some(TaskState::Failed(failed)) =
                needs().find(|state| matches!(state, TaskState::Failed(_)))
            {
                self.states[task] = TaskState::Failed(failed);
                return Some(Next::Skip { task, failed });
            }
            if needs().all(|state| state == TaskState::Succeeded) {
                self.states[task] = TaskState::Running;
                return Some(Next::Start(task));
            }
        }
        None
    }

    /// Records that a running task has ended.
    pub fn end(&mut self, task: usize, has_succeeded: bool) {
        self.states[task] = if has_succeeded { TaskState::Succeeded } else { TaskState::Failed(task) };
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::super::graph::NodeKind;
    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        /// Each node depends on all earlier ones, and runs once or for two tenants.
        #[test]
        fn a_task_starts_after_all_that_concerns_it_and_is_skipped_only_for_a_failure_among_those(
            runs_once in prop::collection::vec(any::<bool>(), 1..6),
            seed: u64,
        ) {
            let (mut queue, mut tasks, mut rng) = (Queue::default(), Vec::new(), fastrand::Rng::with_seed(seed));
            for (at, &once) in runs_once.iter().enumerate() {
                let ancestors: BTreeSet<_> = (0..at).map(|earlier| earlier.to_string()).collect();
                let node = BuildNode { name: at.to_string(), kind: NodeKind::Job, needs: Vec::new(), ancestors };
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
