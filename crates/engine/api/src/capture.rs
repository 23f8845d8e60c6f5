//! What saving a launch, and running it again in another process, ask of an engine.

use std::ops::Range;
use std::sync::Arc;

use protocol::HostStack;

use crate::{Allocation, Origin};

/// All allocations of a process that captures or replays lie here, so a stored pointer means the same in both.
pub const CAPTURED_ADDRESSES: Range<u64> = 0x6600_0000_0000..0x6c00_0000_0000;

/// One of a program's variables.
#[derive(Clone, Debug)]
pub struct Variable {
    /// As [`ir::Global::key`].
    pub key: String,
    /// As in the source.
    pub name: Option<String>,
    /// Its memory.
    pub allocation: Arc<Allocation>,
}

/// The memory of a launch. It errs only by naming too much.
#[derive(Clone, Debug, Default)]
pub struct Territory {
    /// Those that its arguments and variables point into, each with the offsets that it may write through them.
    pub allocations: Vec<(Arc<Allocation>, Range<u64>)>,
    /// Whether it also follows pointers that it loads or computes.
    pub follows_pointers: bool,
    /// Whether it may write through those.
    pub writes_anywhere: bool,
}

/// What some bytes of an allocation hold.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// Also where they were never written.
    pub bytes: Vec<u8>,
    /// A set bit for each of their bits that is written. Empty if all are.
    pub written: Vec<u8>,
    /// Where unwritten bytes were copied from, by offsets in the allocation. A later entry overrides an earlier one.
    pub origins: Vec<(Range<u64>, Origin)>,
}

/// What an allocation was in the process that captured it.
#[derive(Clone, Debug)]
pub struct Former {
    /// Its [`Allocation::id`], which the pattern of its unwritten bytes comes from.
    pub id: u64,
    /// Its [`Allocation::address`].
    pub address: u64,
    /// That of a program's variable.
    pub name: Option<String>,
    /// Where it was freed. It then takes no memory, whatever its size.
    pub freed: Option<HostStack>,
}
