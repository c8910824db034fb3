//! One of several workers' share of a tenant's regions.

use std::fmt;
use std::str::FromStr;

use crate::project::{Region, Scheme};
use crate::text;

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let (index, count) = numbers
            .filter(|(index, count)| index < count)
            .ok_or("write I/N, where I counts from 0 to N - 1")?;
        Ok(Self { index, count })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Shard {
    /// Drawn regions are dealt in turn. Others go by name, since workers that start at different times may
    /// find different ones.
    pub fn keep(self, scheme: &Scheme, regions: &mut Vec<Region>) {
        let (drawn, mut turns) = (scheme.regions().map_or(0, |regions| regions.len() as u64), 0..);
        regions.retain(|region| match turns.next().filter(|&turn| turn < drawn) {
            Some(turn) => turn % self.count == self.index,
            None => self.takes(&region.name),
        });
    }

    /// Whether a name falls to this shard.
    pub fn takes(self, name: &str) -> bool {
        u64::from_str_radix(&text::digest(name), 16).unwrap_or(0) % self.count == self.index
    }
}
