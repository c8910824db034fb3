//! Disjoint sets (union-find).

/// Disjoint sets of the numbers `0..members`. The *name* of a set is its lowest member.
pub struct DisjointSets(Vec<u32>);

impl DisjointSets {
    /// Starts with each member in a set of its own.
    pub fn new(members: usize) -> Self {
        Self((0..members as u32).collect())
    }

    /// Returns the name of the set that holds `member`.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    /// Merges the sets of `a` and `b`, and returns the name of the merged set.
    pub fn join(&mut self, a: usize, b: usize) -> usize {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b) as u32;
        a.min(b)
    }

    /// Returns, for each member, the name of its set.
    pub fn into_names(mut self) -> Vec<u32> {
        for member in 0..self.0.len() {
            self.0[member] = self.find(member) as u32;
        }
        self.0
    }

    /// Returns, for each member, the number of its set. Sets are numbered from 0, in the order of their
    /// lowest members.
    pub fn into_numbers(self) -> Vec<u32> {
        let mut numbers = self.0;
        let mut count = 0;
        // A parent never has a higher index than its child, so its slot already holds the set's number.
        for member in 0..numbers.len() {
            let parent = numbers[member] as usize;
            if parent == member {
                numbers[member] = count;
                count += 1;
            } else {
                numbers[member] = numbers[parent];
            }
        }
        numbers
    }
}
