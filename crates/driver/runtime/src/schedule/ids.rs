//! Sets of commands.

use smallvec::SmallVec;

/// Commands are numbered in the order of their submission.
pub type Id = u64;

/// One submission of a command.
#[derive(Clone, Copy, Debug)]
pub struct Submitted {
    pub(super) id: Id,
    pub(super) queue: usize,
}

/// A bit set, with each run of equal words stored once. The commands of an in-order queue, or of a few queues that
/// take turns, thus take a few words however many there are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdSet(SmallVec<[Run; 3]>);

/// The words `start..end` all hold `bits`, which is not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    start: u64,
    end: u64,
    bits: u64,
}

impl IdSet {
    pub fn of(id: Id) -> IdSet {
        IdSet(smallvec::smallvec![Run { start: id / 64, end: id / 64 + 1, bits: 1 << (id % 64) }])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, id: Id) -> bool {
        let run = self.0.get(self.0.partition_point(|run| run.end <= id / 64));
        run.is_some_and(|run| run.start <= id / 64 && run.bits >> (id % 64) & 1 == 1)
    }

    /// In rising order.
    pub fn iter(&self) -> impl Iterator<Item = Id> {
        self.0.iter().flat_map(|run| {
            let remaining =
                move || std::iter::successors(Some(run.bits), |bits| Some(bits & (bits - 1)).filter(|b| *b != 0));
            (run.start..run.end)
                .flat_map(move |word| remaining().map(move |b| word * 64 + u64::from(b.trailing_zeros())))
        })
    }

    pub fn insert(&mut self, id: Id) {
        self.add(&IdSet::of(id));
    }

    pub fn add(&mut self, other: &IdSet) {
        if !other.is_empty() {
            *self = self.or(other);
        }
    }

    pub fn or(&self, other: &IdSet) -> IdSet {
        self.combine(other, |a, b| a | b)
    }

    pub fn and(&self, other: &IdSet) -> IdSet {
        self.combine(other, |a, b| a & b)
    }

    pub fn without(&self, other: &IdSet) -> IdSet {
        self.combine(other, |a, b| a & !b)
    }

    fn combine(&self, other: &IdSet, operation: impl Fn(u64, u64) -> u64) -> IdSet {
        let mut result: SmallVec<[Run; 3]> = SmallVec::new();
        let mut sides = [&self.0[..], &other.0[..]];
        let mut start = 0;
        while sides.iter().any(|runs| !runs.is_empty()) {
            let [(a, a_end), (b, b_end)] = sides.map(|runs| match runs.first() {
                Some(run) if run.start <= start => (run.bits, run.end),
                Some(run) => (0, run.start),
                None => (0, u64::MAX),
            });
            let (bits, end) = (operation(a, b), a_end.min(b_end));
            match result.last_mut() {
                Some(last) if last.end == start && last.bits == bits => last.end = end,
                _ if bits != 0 => result.push(Run { start, end, bits }),
                _ => {}
            }
            start = end;
            sides = sides.map(|runs| if runs.first().is_some_and(|run| run.end == end) { &runs[1..] } else { runs });
        }
        IdSet(result)
    }
}

impl FromIterator<Id> for IdSet {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> IdSet {
        ids.into_iter().fold(IdSet::default(), |set, id| set.or(&IdSet::of(id)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_plain_set() {
        let shapes = [(0..0, 1), (5..6, 1), (0..700, 1), (63..640, 2), (100..900, 3), (128..256, 1), (0..2000, 131)];
        let sets: Vec<BTreeSet<Id>> = shapes.into_iter().map(|(range, step)| range.step_by(step).collect()).collect();
        for (a, b) in sets.iter().flat_map(|a| sets.iter().map(move |b| (a, b))) {
            let (x, y): (IdSet, IdSet) = (a.iter().copied().collect(), b.iter().copied().collect());
            assert!(x.or(&y).iter().eq(a | b));
            assert!(x.and(&y).iter().eq(a & b));
            assert!(x.without(&y).iter().eq(a - b));
            assert!((0..2100).all(|id| x.contains(id) == a.contains(&id)));
        }
    }

    #[test]
    fn a_long_chain_stays_small() {
        assert_eq!((10..100_000).collect::<IdSet>().0.len(), 3);
    }
}
