//! What is kept for each allocation while commands use it.

use std::ops::Range;
use std::sync::Arc;

use engine::{Allocation, HostAccess, Touch, TouchKind};

use super::{Id, IdSet};
use crate::Command;

/// The id of an allocation, or [`ORDINARY`].
pub type Key = u64;
/// All of the program's ordinary memory, with addresses for offsets.
pub const ORDINARY: Key = u64::MAX;

/// The unfinished commands of one allocation.
#[derive(Default)]
pub struct Users {
    pub allocation: Option<Arc<Allocation>>,
    pub all: IdSet,
    pub writers: IdSet,
    /// Those that may race with another, so that their exact footprints are needed.
    pub contested: IdSet,
    /// Also of commands that have finished since.
    pub traces: Vec<Trace>,
    pub traces_after_sweep: usize,
    pub protection: Protection,
}

/// What one command did to one allocation.
pub struct Trace {
    pub id: Id,
    /// The bounds of all touches and of the writes, and their narrowest atomic scope unless one is plain. They rule
    /// most pairs of commands out.
    pub touched: Range<u64>,
    pub written: Range<u64>,
    pub atomic: Option<ir::Scope>,
    pub command: Arc<Command>,
    pub queue: usize,
    pub device: u32,
    pub touches: Vec<Touch>,
}

impl Trace {
    pub fn new(id: Id, command: Arc<Command>, queue: usize, device: u32, touches: Vec<Touch>) -> Trace {
        let bounds = |only_writes: bool| {
            let chosen = touches.iter().filter(|touch| !only_writes || touch.kind == TouchKind::Write);
            let each =
                chosen.filter_map(|touch| Some(touch.bytes.ranges().first()?.start..touch.bytes.ranges().last()?.end));
            each.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
        };
        let atomic = touches.iter().map(|touch| touch.atomic).min().flatten();
        Trace { id, touched: bounds(false), written: bounds(true), atomic, command, queue, device, touches }
    }
}

/// What the host may do to the allocation's pages.
pub struct Protection {
    pub access: HostAccess,
    /// Whether some pages have been opened since.
    pub has_holes: bool,
    pub steps: u32,
}

impl Default for Protection {
    fn default() -> Protection {
        Protection { access: HostAccess::ReadWrite, has_holes: false, steps: 0 }
    }
}
