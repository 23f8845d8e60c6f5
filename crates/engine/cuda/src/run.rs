//! What every step of a launch needs, and how a step admits to a gap.

use std::cell::Cell;

use codegen_ptx::abi;
use engine::{Launch, Surroundings};
use engine_shared::bindings::{Bindings, Bound};
use engine_shared::{CoreKernel, faults};
use ir::{Access, AccessId, Root};
use protocol::{Finding, GroupOrder, Kind};

use crate::cuda::{Gpu, Result};

/// The help of a finding about what only this engine cannot do.
pub const OTHER_ENGINE: &str = "the CPU engine can; run with --engine=cpu";

/// What each step of a launch is given.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub gpu: Gpu,
    pub kernel: &'a CoreKernel,
    pub launch: &'a Launch,
    pub bindings: &'a Bindings,
    pub surroundings: &'a dyn Surroundings,
    /// Set once some check is known not to cover the launch.
    pub has_gap: &'a Cell<bool>,
    /// That of a slice reports nothing.
    pub is_silent: bool,
}

impl Run<'_> {
    pub fn items(self) -> u64 {
        self.launch.geometry.global_size().iter().product()
    }

    /// Those that may go to local memory. A witness only repeats another.
    pub fn local_accesses(self) -> impl Iterator<Item = AccessId> {
        let may_be_local = move |root: &Root| {
            matches!(self.bindings.bound(*root), Bound::Local(_)) || self.bindings.leads_anywhere(*root)
        };
        let counts = move |access: &Access| !access.is_witness && access.roots.iter().any(may_be_local);
        self.kernel.prepared.accesses.iter().zip(0..).filter(move |(access, _)| counts(access)).map(|(_, id)| id)
    }

    /// The shared memory that a launch may need beside its local memory.
    pub fn fixed_shared_bytes(self) -> u64 {
        u64::from(abi::SCRATCH_BYTES + 8 * self.launch.geometry.items_in_group())
    }

    /// The order in which its work-groups start.
    pub fn order(self) -> GroupOrder {
        self.kernel.setup().settings.group_order
    }

    /// Emits a finding about what could not be judged in the launch as a whole.
    pub fn report(self, finding: Finding) {
        self.has_gap.set(true);
        if !self.is_silent {
            self.kernel.setup().sink.emit(faults::of_launch(self.kernel, self.launch, finding));
        }
    }

    /// Says that a check does not cover this launch.
    pub fn admit(self, gap: impl Into<String>) {
        let finding = Finding::warning(Kind::Unsupported, gap.into()).help(OTHER_ENGINE);
        self.report(finding);
    }

    /// Goes on without a check that the GPU has no room for.
    pub fn if_room<T>(self, made: Result<T>, purpose: &str) -> Result<Option<T>> {
        match made {
            Err(error) if error.is_out_of_memory() => {
                self.admit(format!("the GPU has too little free memory to {purpose} in this launch"));
                Ok(None)
            }
            made => made.map(Some),
        }
    }
}
