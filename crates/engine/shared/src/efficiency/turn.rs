//! One kept turn of a sub-group at an access, and what it asks of cache lines and banks.

use smallvec::SmallVec;

use super::sampling::{Pattern, Samples, Sampling, next_kept};
use crate::Execution;

/// The width of a bank of local memory.
pub const WORD: u64 = 4;
/// Of the steps between neighbouring lanes, this share makes a stride.
const REGULAR: f64 = 0.6;

pub type Addresses = SmallVec<[u64; 32]>;

#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub pattern: &'a Pattern,
    pub gauge: usize,
    /// The group's linear number, and the linear local id of the sub-group's first work-item.
    pub sub_group: (u64, u32),
    /// What each lane moves.
    pub bytes: u64,
    /// For how many turns of the run it stands.
    pub weight: f64,
}

/// In an order that does not depend on the engine.
pub fn all<'a>(execution: &Execution, sampling: &Sampling, samples: &'a [Samples]) -> Vec<Turn<'a>> {
    let (kernel, mut turns) = (execution.kernel, Vec::new());
    for (slot, Samples { counts, patterns }) in samples.iter().enumerate() {
        for pattern in patterns {
            let (gauge, turn) = (pattern.place % sampling.gauges, u64::from(pattern.turn));
            let first_item = (pattern.place / sampling.gauges) as u32 * execution.launch.geometry.sub_group_size;
            let Some(access) = kernel.gauges()[gauge].access else { continue };
            let bytes = kernel.prepared.accesses[access as usize].bytes().into();
            let weight =
                sampling.weight_of(slot) * next_kept(turn).min(counts[pattern.place].turns).saturating_sub(turn) as f64;
            turns.push(Turn { pattern, gauge, sub_group: (sampling.group_in(slot), first_item), bytes, weight });
        }
    }
    turns.sort_unstable_by_key(|turn| (turn.sub_group, turn.pattern.turn, turn.gauge));
    turns
}

impl Turn<'_> {
    /// Those that take part, with their addresses.
    pub fn lanes(&self) -> impl Iterator<Item = (u32, u64)> + Clone {
        (0..).zip(self.pattern.addresses).filter(|(lane, _)| self.pattern.mask >> lane & 1 != 0)
    }

    pub fn addresses(&self) -> Addresses {
        self.lanes().map(|(_, address)| address).collect()
    }

    /// The bytes from one lane to the next where those differ, if that is mostly the same.
    pub fn stride(&self) -> Option<i64> {
        let steps =
            self.addresses().windows(2).map(|pair| pair[1].wrapping_sub(pair[0]) as i64).collect::<SmallVec<[_; 32]>>();
        let steps = SmallVec::<[i64; 32]>::from_iter(steps.into_iter().filter(|step| *step != 0));
        let times = |step: &i64| steps.iter().filter(|other| *other == step).count();
        steps.iter().copied().max_by_key(times).filter(|step| times(step) as f64 >= REGULAR * steps.len() as f64)
    }

    /// Each line of that length that it touches, in order, with a bit for each byte that it touches there.
    pub fn lines(&self, length: u64) -> SmallVec<[(u64, u128); 32]> {
        let mut lines = SmallVec::<[(u64, u128); 32]>::new();
        for (_, address) in self.lanes() {
            let (mut at, end) = (address, address.saturating_add(self.bytes));
            while at < end {
                let bytes = (length - at % length).min(end - at);
                lines.push((at / length, u128::MAX >> (128 - bytes) << (at % length)));
                at += bytes;
            }
        }
        lines.sort_unstable();
        lines.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1 |= later.1).is_some());
        lines
    }
}

/// What one turn asks of the banks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Banks {
    /// The most different words in one bank.
    pub cycles: u64,
    /// What that would be if they were spread evenly.
    pub fewest_cycles: u64,
    /// Whether they use at most half of the banks that they could.
    pub is_crowded: bool,
}

impl Banks {
    /// Lanes that share a word are served together.
    pub fn of(addresses: &[u64], bytes: u64, banks: u64) -> Banks {
        let words = addresses.iter().flat_map(|address| address / WORD..address.saturating_add(bytes).div_ceil(WORD));
        let mut words = Addresses::from_iter(words);
        words.sort_unstable_by_key(|word| (word % banks, *word));
        words.dedup();
        let (loads, count) =
            (words.chunk_by(|a, b| a % banks == b % banks).map(|bank| bank.len() as u64), words.len() as u64);
        let is_crowded = 2 * loads.clone().count() as u64 <= count.min(banks);
        Banks { cycles: loads.max().unwrap_or(0), fewest_cycles: count.div_ceil(banks), is_crowded }
    }
}

#[test]
fn banks_serve_broadcasts_and_odd_strides_at_once() {
    let of = |stride: u64, bytes| Banks::of(&Vec::from_iter((0..16).map(|lane| 4096 + lane * stride)), bytes, 16);
    let cycles =
        [(0, 4), (1, 1), (4, 4), (8, 4), (16, 4), (64, 4), (68, 4)].map(|(stride, bytes)| of(stride, bytes).cycles);
    assert_eq!(cycles, [1, 1, 1, 2, 4, 16, 1]);
    assert_eq!(of(8, 8), Banks { cycles: 2, fewest_cycles: 2, is_crowded: false });
    assert_eq!(of(128, 8), Banks { cycles: 16, fewest_cycles: 2, is_crowded: true });
}
