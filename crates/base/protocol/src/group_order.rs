//! The order in which the work-groups of a launch start.

use std::hash::{BuildHasher, RandomState};

use serde::{Deserialize, Serialize};

/// No API promises any, so a correct program works in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GroupOrder {
    /// By their linear numbers, as most GPUs do.
    Forward,
    /// From the last to the first.
    Reverse,
    /// Shuffled by that seed, and alike in all launches of as many groups.
    Random(u64),
}

/// As `--group-order` takes it, with the seed.
impl std::fmt::Display for GroupOrder {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            GroupOrder::Forward => out.write_str("forward"),
            GroupOrder::Reverse => out.write_str("reverse"),
            GroupOrder::Random(seed) => write!(out, "random:{seed}"),
        }
    }
}

/// As `--group-order` takes it. Without a seed, `random` draws one.
impl std::str::FromStr for GroupOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<GroupOrder, String> {
        match text {
            "forward" => Ok(GroupOrder::Forward),
            "reverse" => Ok(GroupOrder::Reverse),
            "random" => Ok(GroupOrder::Random(RandomState::new().hash_one(text) % 1_000_000)),
            _ => (text.strip_prefix("random:").and_then(|seed| seed.parse().ok()).map(GroupOrder::Random))
                .ok_or("expected forward, reverse, random, or random:SEED with a whole number".to_owned()),
        }
    }
}

impl GroupOrder {
    /// The linear number of the group that starts after `position` others, of `groups` in all.
    #[inline]
    pub fn group_at(self, position: u64, groups: u64) -> u64 {
        match self {
            GroupOrder::Forward => position,
            GroupOrder::Reverse => groups - 1 - position,
            GroupOrder::Random(seed) => shuffled(position, groups, seed),
        }
    }
}

/// A Feistel network permutes the next power of four, and is applied until it leads back below `count`. So no table is
/// needed, however many groups there are.
fn shuffled(mut number: u64, count: u64, seed: u64) -> u64 {
    let half = (count.max(1).ilog2() + 2) / 2;
    let mask = (1 << half) - 1;
    loop {
        for round in 0..4 {
            let (high, low) = (number >> half, number & mask);
            number = low << half | high ^ mixed(mixed(seed) ^ low ^ round << 32) & mask;
        }
        if number < count {
            return number;
        }
    }
}

/// The output function of SplitMix64.
fn mixed(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn all(order: GroupOrder, groups: u64) -> Vec<u64> {
        (0..groups).map(|position| order.group_at(position, groups)).collect()
    }

    #[test]
    fn each_group_starts_once_in_every_order() {
        for groups in (1..70).chain([1000, 4096, 4097]) {
            for order in [GroupOrder::Reverse, GroupOrder::Random(0), GroupOrder::Random(groups)] {
                assert!(BTreeSet::from_iter(all(order, groups)).into_iter().eq(0..groups), "{order:?} of {groups}");
            }
        }
    }

    #[test]
    fn seeds_give_every_order_of_a_few_groups() {
        assert_eq!(BTreeSet::from_iter((0..500).map(|seed| all(GroupOrder::Random(seed), 4))).len(), 24);
    }
}
