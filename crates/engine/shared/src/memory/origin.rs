//! Keeps where the unwritten bytes of an allocation came from.

use std::ops::Range;

pub use engine::Origin;

/// The origins of unwritten bytes that were copied into an allocation, word by word.
#[derive(Debug, Default)]
pub struct Carried {
    origins: Vec<Origin>,
    /// Positions in `origins`, counted from one.
    words: Vec<u8>,
}

impl Carried {
    pub fn set(&mut self, bytes: Range<usize>, origin: &Origin, allocation_size: usize) {
        if self.words.is_empty() {
            self.words = vec![0; allocation_size.div_ceil(4)];
        }
        let position = self.origins.iter().position(|known| known == origin).unwrap_or(self.origins.len());
        if position == self.origins.len() && position < usize::from(u8::MAX) {
            self.origins.push(origin.clone());
        }
        // With too many origins, the allocation itself is named.
        self.words[bytes.start / 4..bytes.end.div_ceil(4)].fill(u8::try_from(position + 1).unwrap_or(0));
    }

    /// Those of some bytes, as runs of whole words.
    pub fn runs(&self, bytes: Range<usize>) -> Vec<(Range<u64>, Origin)> {
        let (mut start, mut runs) = (bytes.start / 4 * 4, Vec::new());
        for run in self.words.get(bytes.start / 4..bytes.end.div_ceil(4)).unwrap_or_default().chunk_by(|a, b| a == b) {
            let end = start + 4 * run.len();
            runs.extend(self.get(start).map(|origin| (start as u64..end.min(bytes.end) as u64, origin.clone())));
            start = end;
        }
        runs
    }

    pub fn get(&self, offset: usize) -> Option<&Origin> {
        self.origins.get(usize::from(*self.words.get(offset / 4)?).checked_sub(1)?)
    }
}
