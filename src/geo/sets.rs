//! Disjoint sets (union-find), each named by its lowest member.

pub struct Sets(Vec<u32>);

impl Sets {
    pub fn new(members: usize) -> Self {
        Self((0..members as u32).collect())
    }

    pub fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    /// Returns the name of the union.
    pub fn join(&mut self, a: usize, b: usize) -> usize {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b) as u32;
        a.min(b)
    }

    /// The name of each member's set.
    pub fn into_names(mut self) -> Vec<u32> {
        for member in 0..self.0.len() {
            self.0[member] = self.find(member) as u32;
        }
        self.0
    }

    /// The number of each member's set. Sets are numbered from 0, in the order of their lowest members.
    pub fn into_numbers(self) -> Vec<u32> {
        let (mut numbers, mut count) = (self.0, 0);
        // A parent is never after its child, so it already holds its set's number.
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
