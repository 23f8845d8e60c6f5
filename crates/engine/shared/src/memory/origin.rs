//! Where unwritten bytes came from.

use std::ops::Range;
use std::sync::Arc;

use engine::Allocation;
use protocol::Frame;

/// The memory that a report of an uninitialised value blames.
#[derive(Clone, Debug)]
pub enum Origin {
    /// Its bytes were never written after it was allocated, or taken from a pool.
    Allocation(Arc<Allocation>),
    /// A private variable or a local array was never given a value.
    Variable {
        /// The user's, if it is known.
        name: Option<String>,
        /// Private or local.
        space: ir::Space,
        /// What it stands for.
        holds: ir::Holds,
        /// Its place in the source. An argument's local array has none.
        declared: Arc<[Frame]>,
    },
}

impl PartialEq for Origin {
    fn eq(&self, other: &Origin) -> bool {
        match (self, other) {
            (Origin::Allocation(a), Origin::Allocation(b)) => a.id == b.id,
            (Origin::Variable { name, declared, .. }, Origin::Variable { name: other, declared: at, .. }) => {
                name == other && declared == at
            }
            _ => false,
        }
    }
}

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

    pub fn get(&self, offset: usize) -> Option<&Origin> {
        self.origins.get(usize::from(*self.words.get(offset / 4)?).checked_sub(1)?)
    }
}
