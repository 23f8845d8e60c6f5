//! What a run has to tell.

use crate::scalar::Bits;
use crate::{LocationId, Probe, Type, Use};

/// Something that one work-item did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// What it did.
    pub event: Event,
    /// Where in the source.
    pub location: Option<LocationId>,
    /// Along x, y and z.
    pub global_id: [u64; 3],
    /// Along x, y and z.
    pub local_id: [u64; 3],
}

/// What an engine would report or print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// An access left the memory of its pointer's origin, or wrote memory that is only to be read. It was skipped.
    Refused,
    /// A probe's condition held.
    Hit(Probe, Vec<Operand>),
    /// A site was told that unwritten bits are used.
    Unwritten(Use),
    /// It met without all of the group that should have been there.
    Diverged,
    /// The operands of `printf`.
    Printed(Vec<Operand>),
}

/// A value that a kernel hands out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Its type in the kernel.
    pub ty: Type,
    /// Zero-extended.
    pub bits: Bits,
    /// The bytes behind a pointer, up to a zero.
    pub string: Option<Vec<u8>>,
}

/// Why a run has no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The arguments do not fit the parameters.
    #[error("the arguments do not fit the kernel's parameters")]
    Arguments,
    /// The kernel needs what it names.
    #[error("the interpreter does not support {0}")]
    Unsupported(&'static str),
    /// A work-item has used up its steps, or its depth of calls.
    #[error("a work-item does not end")]
    Endless,
}
