//! What all steps of slicing start from.

use ir::{Flow, Function, Root};

use super::control::Control;
use crate::{Prepared, flow};

/// The analysis takes time with the square of this.
pub const MOST_BLOCKS: usize = 2048;

/// What a slice may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sight {
    /// All that is the same whenever a launch is repeated. Such a slice is not run: it shows that one launch stands for
    /// the next. So no branch of it may be in doubt.
    Launch,
    /// What a work-item can work out by itself, without local memory or group algorithms.
    WorkItem,
    /// The same without the work-group's place in the launch, so that one group stands for all.
    AnyGroup,
}

/// Makes slices of one kernel.
pub struct Slicer {
    /// The entry, with closed loops.
    pub(super) function: Function,
    pub(super) control: Control,
}

impl Slicer {
    /// There is none for a kernel that makes calls, cannot end, is very long or was made for a debugger.
    pub fn of(prepared: &Prepared) -> Option<Slicer> {
        let [entry] = &prepared.functions[..] else { return None };
        (entry.blocks.len() <= MOST_BLOCKS && prepared.source_view.is_none()).then_some(())?;
        let mut function = entry.clone();
        flow::close_loops(&mut function, &Flow::of(entry));
        Some(Slicer { control: Control::of(&function)?, function })
    }
}

/// Whether a root is memory that lasts no longer than its work-group.
pub fn is_variable(prepared: &Prepared, root: Root) -> bool {
    matches!(root, Root::Private(_)) || prepared.is_local(root)
}
