//! What the engine keeps for each gang, beside the record that compiled code shares with it.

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
