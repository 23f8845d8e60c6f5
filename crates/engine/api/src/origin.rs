//! Where unwritten bytes came from.

use std::sync::Arc;

use protocol::Frame;

use crate::Allocation;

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
