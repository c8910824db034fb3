//! Batches that shrink until the server has the memory for them.

use super::errors::is_out_of_memory;
use crate::error::Result;

/// Calls `write` on the items, and on each half of any slice that runs out of transaction memory.
pub async fn in_halves<'a, T, R, F: Future<Output = Result<R>>>(
    items: &'a [T],
    write: impl Fn(&'a [T]) -> F,
) -> Result<Vec<R>> {
    let mut queue = BatchQueue::even(items, usize::MAX);
    let mut outcomes = Vec::new();
    while let Some(batch) = queue.current() {
        match write(batch).await {
            Err(error) if is_out_of_memory(&error) && batch.len() > 1 => {
                let size = queue.shrink();
                tracing::debug!("out of transaction memory; going on with batches of {size}");
            }
            outcome => {
                outcomes.push(outcome?);
                queue.advance();
            }
        }
    }
    Ok(outcomes)
}

/// The batches that are still to be sent. The current one stays in the queue until it is done with or halved.
pub struct BatchQueue<'a, T> {
    /// The current batch is the start of the last slice. No slice is empty.
    waiting: Vec<&'a [T]>,
    /// A longer slice is sent in even parts of at most this many items.
    most: usize,
}

impl<'a, T> BatchQueue<'a, T> {
    /// Gives the items in their order, in even batches of at most `most`.
    pub fn even(items: &'a [T], most: usize) -> Self {
        Self { most, ..Self::last_first(vec![items]) }
    }

    /// Gives batches that are already cut, beginning with the last.
    pub fn last_first(mut batches: Vec<&'a [T]>) -> Self {
        batches.retain(|batch| !batch.is_empty());
        Self { waiting: batches, most: usize::MAX }
    }

    /// The batch to send next, or `None` if all have been sent.
    pub fn current(&self) -> Option<&'a [T]> {
        let slice = *self.waiting.last()?;
        let parts = slice.len().div_ceil(self.most);
        Some(&slice[..slice.len().div_ceil(parts)])
    }

    /// Drops the current batch.
    pub fn advance(&mut self) {
        if let Some(batch) = self.current()
            && let Some(slice) = self.waiting.pop()
            && slice.len() > batch.len()
        {
            self.waiting.push(&slice[batch.len()..]);
        }
    }

    /// Limits this and every later batch to half of the current one, and returns that limit. The order stays.
    pub fn shrink(&mut self) -> usize {
        if let Some(batch) = self.current() {
            self.most = (batch.len() / 2).max(1);
        }
        self.most
    }

    /// Replaces only the current batch with its halves, the second first. This finds a bad item without
    /// making the other batches small.
    pub fn bisect(&mut self) {
        if let Some(batch) = self.current() {
            self.advance();
            self.waiting.extend(batch.chunks(batch.len().div_ceil(2)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(mut queue: BatchQueue<'_, u8>) -> Vec<&[u8]> {
        let mut batches = Vec::new();
        while let Some(batch) = queue.current() {
            batches.push(batch);
            queue.advance();
        }
        batches
    }

    #[test]
    fn no_items_make_no_batch() {
        assert!(drain(BatchQueue::even(&[], 5)).is_empty());
    }

    #[test]
    fn shrinking_keeps_the_order_and_holds_for_later_batches() {
        let mut queue = BatchQueue::even(&[1, 2, 3, 4, 5, 6, 7], 5);
        assert_eq!(queue.shrink(), 2);
        assert_eq!(drain(queue), [&[1, 2][..], &[3, 4], &[5, 6], &[7]]);
    }

    #[test]
    fn bisecting_leaves_the_other_batches_whole() {
        let mut queue = BatchQueue::last_first(vec![&[1, 2, 3], &[4, 5, 6]]);
        queue.bisect();
        assert_eq!(drain(queue), [&[6][..], &[4, 5], &[1, 2, 3]]);
    }
}
