//! Divides a tenant's regions among several workers.

use std::fmt;
use std::str::FromStr;

use crate::project::{Region, Scheme};
use crate::text;

/// One worker's share of the regions, given as `--shard I/N`.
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
        match numbers {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err("write I/N, where I counts from 0 to N - 1"),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Shard {
    /// Keeps only this shard's regions. Drawn regions are dealt out in turn. The others are assigned by a
    /// hash of their name, since workers that start at different times may find different regions.
    pub fn keep(self, scheme: &Scheme, regions: &mut Vec<Region>) {
        let drawn = scheme.regions().map_or(0, |regions| regions.len() as u64);
        let mut turn = 0;
        regions.retain(|region| {
            let is_kept =
                if turn < drawn { turn % self.count == self.index } else { self.takes(&region.name) };
            turn += 1;
            is_kept
        });
    }

    /// Whether a name falls to this shard.
    pub fn takes(self, name: &str) -> bool {
        u64::from_str_radix(&text::digest(name), 16).unwrap_or(0) % self.count == self.index
    }
}
