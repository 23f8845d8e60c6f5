//! The words of a copy that were never written, and whether they are only padding.
//!
//! A driver knows no types, so padding is told by its shape. It is shorter than the alignment of what follows it, and
//! it comes back in every element. Where whole words are padding, elements have a multiple of 8 bytes, and at least 16.

use std::ops::Range;

const WORD: u64 = 4;
/// The alignment of a `float4`. What is aligned more widely has no longer padding, except by `alignas`.
const WIDEST_ALIGNMENT: u64 = 16;
/// A longer period is more likely a matrix's row.
const LARGEST_ELEMENT: u64 = 128;
/// A longer copy is more likely an array whose last element is missing than one struct.
const LARGEST_LONE_ELEMENT: u64 = 56;
/// How many gaps are compared to find their period.
const SAMPLE: usize = 4096;

/// Some unwritten words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Unwritten {
    pub bytes: u64,
    /// The address of the first.
    pub first: u64,
}

#[derive(Default)]
pub(crate) struct Gaps {
    /// Those that cannot be padding.
    wide: Unwritten,
    narrow: Unwritten,
    narrow_count: u64,
    /// The first narrow ones, counted from the start of the copy.
    sample: Vec<Range<u64>>,
}

impl Unwritten {
    fn add(&mut self, addresses: &Range<u64>) {
        self.first = if self.bytes == 0 { addresses.start } else { self.first };
        self.bytes += addresses.end - addresses.start;
    }
}

impl Gaps {
    /// Takes a run of unwritten bytes, counted from the start of the row with that number and those addresses.
    pub fn add(&mut self, number: u64, row: &Range<u64>, run: Range<u64>) {
        let run = row.start + run.start..row.start + run.end;
        let words = run.start.next_multiple_of(WORD)..run.end / WORD * WORD;
        if run == *row {
            self.wide.add(&run);
        } else if !words.is_empty() {
            self.add_words(number, row, &run, words);
        }
    }

    fn add_words(&mut self, number: u64, row: &Range<u64>, run: &Range<u64>, words: Range<u64>) {
        if run.end - run.start >= WIDEST_ALIGNMENT.min(1 << run.end.trailing_zeros()) {
            self.wide.add(&words);
        } else {
            self.narrow.add(&words);
            self.narrow_count += 1;
            let position = |address: u64| number * (row.end - row.start) + (address - row.start);
            self.sample.extend((self.sample.len() < SAMPLE).then(|| position(words.start)..position(words.end)));
        }
    }

    /// What is not taken for padding, in a copy of that many bytes.
    pub fn beside_padding(&self, bytes: u64) -> Option<Unwritten> {
        let period = || (8..=LARGEST_ELEMENT).step_by(8).find(|element| self.repeats(*element, bytes));
        let is_padding = || period().is_some_and(|element| element >= 16);
        match (self.wide.bytes, self.narrow.bytes) {
            (1.., _) => Some(self.wide),
            (0, 1..) if !is_padding() => Some(self.narrow),
            _ => None,
        }
    }

    fn repeats(&self, element: u64, bytes: u64) -> bool {
        let in_each = self.sample.partition_point(|gap| gap.start < element);
        let follows = |(gap, next): (&Range<u64>, &Range<u64>)| *next == (gap.start + element..gap.end + element);
        bytes.is_multiple_of(element)
            && (bytes > element || element <= LARGEST_LONE_ELEMENT)
            && self.narrow_count == in_each as u64 * (bytes / element)
            && self.sample.iter().zip(&self.sample[in_each..]).all(follows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The unwritten bytes that count, in elements of that size with those gaps.
    fn counted(elements: u64, size: u64, gaps: &[(u64, u64)]) -> u64 {
        let (mut all, row) = (Gaps::default(), 4096..4096 + elements * size);
        for start in (0..elements).map(|element| element * size) {
            gaps.iter().for_each(|(from, to)| all.add(0, &row, start + from..start + to));
        }
        all.beside_padding(elements * size).map_or(0, |unwritten| unwritten.bytes)
    }

    #[test]
    fn padding_does_not_count() {
        assert_eq!(counted(10_000, 16, &[(12, 16)]), 0, "float3");
        assert_eq!(counted(5, 32, &[(24, 32)]), 0, "double3");
        assert_eq!(counted(7, 24, &[(1, 8), (20, 24)]), 0, "char, double, int");
        assert_eq!(counted(3, 32, &[(4, 16)]), 0, "float, float4");
        assert_eq!(counted(9, 8, &[(1, 4)]), 0, "char, int");
        assert_eq!(counted(1, 16, &[(12, 16)]), 0, "one double and an int");
    }

    #[test]
    fn missing_results_count() {
        assert_eq!(counted(1, 256, &[(252, 256)]), 4, "the last element");
        assert_eq!(counted(1, 4, &[(0, 4)]), 4, "the only element");
        assert_eq!(counted(1, 1, &[(0, 1)]), 1, "a flag");
        assert_eq!(counted(6, 12, &[(8, 12)]), 12, "a member, where it cannot be padding");
        assert_eq!(counted(8, 256, &[(252, 256)]), 32, "the last column");
        assert_eq!(counted(8, 16, &[(8, 12)]), 32, "the third of four");
        assert_eq!(counted(9, 8, &[(4, 8)]), 36, "every other element");
        assert_eq!(counted(8, 8, &[(4, 8)]), 32, "the same, where pairs of them fit");
    }
}
