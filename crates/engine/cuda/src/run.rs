//! What every step of a launch needs, and how a step admits to a gap.

use codegen_ptx::abi;
use engine::{Launch, Surroundings};
use engine_shared::bindings::Bindings;
use engine_shared::{CoreKernel, faults};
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
}

impl Run<'_> {
    /// The shared memory that a launch may need beside its local memory.
    pub fn fixed_shared_bytes(self) -> u64 {
        u64::from(abi::SCRATCH_BYTES + 8 * self.launch.geometry.items_in_group())
    }

    /// The order in which its work-groups start.
    pub fn order(self) -> GroupOrder {
        self.kernel.setup().settings.group_order
    }

    /// Emits a finding about the launch as a whole.
    pub fn report(self, finding: Finding) {
        self.kernel.setup().sink.emit(faults::of_launch(self.kernel, self.launch, finding));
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
