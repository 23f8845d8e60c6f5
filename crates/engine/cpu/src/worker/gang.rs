//! What the engine keeps for each gang, beside the record that compiled code shares with it.

use engine_shared::faults::Wait;
use sys::mapping::Bytes;

#[derive(Default)]
pub struct GangState {
    pub stack: Bytes,
    pub status: Status,
    /// From the outermost. The kernel itself has none.
    pub activations: Vec<Activation>,
    pub faulty_calls: u32,
    /// Accesses that may be part of a spin loop, since it last yielded.
    pub polls: u32,
    /// Its last idle iteration, unless it has been seen to leave that loop.
    pub spin: Option<Spin>,
    /// In this lap: whether it has run, whether it has done more than idle, and how many idle iterations it has ended.
    pub has_run: bool,
    pub has_moved: bool,
    pub idle_ends: u32,
}

#[derive(Clone, Copy)]
pub struct Spin {
    pub site: u32,
    pub mask: u32,
    /// How many in a row its first lane has had.
    pub streak: u32,
    /// Kept only once a stall is suspected.
    pub wait: Option<Wait>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Ready,
    /// At the site in its record.
    Waiting,
    Retired,
}

/// A call that was not inlined and has not returned.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activation {
    pub site: u32,
    pub function: usize,
    /// Of its frame in the gang's private memory.
    pub offset: usize,
    pub first_variable: u64,
}
