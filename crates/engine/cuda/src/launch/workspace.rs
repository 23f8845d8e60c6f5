//! The GPU's memory that checks keep from one launch to the next.

use codegen_ptx::abi;
use engine_shared::inspection::Tags;
use engine_shared::memory::Memory;
use parking_lot::Mutex;

use super::cells;
use super::waiting::Signals;
use crate::cuda::{Buffer, Gpu, Result};

/// What all launches use in turn.
pub struct Workspace {
    pub signals: Signals,
    /// Zero between launches.
    pub report: Buffer,
    pub output: Option<Buffer>,
    pub footprints: Option<Buffer>,
    pub cells: cells::Arena,
    pub local_cells: Option<Buffer>,
    pub releases: Option<Buffer>,
    pub group_order: Option<Buffer>,
    /// For visits and for samples.
    pub counting: [Option<Buffer>; 2],
    pub stack_bytes: Option<usize>,
}

pub static WORKSPACE: Mutex<Option<Workspace>> = Mutex::new(None);
/// Only whoever holds the workspace locks it.
pub static TAGS: Mutex<Tags> = Mutex::new(Tags::new(0));

/// Gives back the memory that checks keep between launches, unless one is running.
pub fn make_room(memory: Memory) {
    if let Some(workspace) = WORKSPACE.try_lock().as_deref_mut().and_then(Option::as_mut) {
        (workspace.cells, workspace.footprints, workspace.local_cells, workspace.releases) = Default::default();
        TAGS.lock().release(memory);
    }
}

impl Workspace {
    pub fn new(gpu: Gpu) -> Result<Workspace> {
        let report = Buffer::new(gpu, (size_of::<abi::Report>() + abi::RECORDS * size_of::<abi::Record>()) as u64)?;
        report.all().fill(gpu, 0)?;
        let (signals, cells) = (Signals::new(gpu)?, cells::Arena::default());
        Ok(Workspace {
            signals,
            report,
            output: None,
            footprints: None,
            cells,
            local_cells: None,
            releases: None,
            group_order: None,
            counting: [None, None],
            stack_bytes: None,
        })
    }
}
