//! What a program declares of the memory that its kernels reach through stored pointers.

use std::sync::Arc;

use engine::{Argument, MemoryKind, Residency};
use ir::ParameterKind;

use crate::command::Action;
use crate::{Command, Runtime};

/// What has been declared for one kernel.
pub struct IndirectAccess<'a> {
    /// Whether it may touch all host, all device and all shared memory.
    pub kinds: [bool; 3],
    /// Pointers into further allocations.
    pub listed: &'a [u64],
    /// How the API declares an allocation of some kind.
    pub advice: fn(MemoryKind) -> String,
}

impl Runtime {
    /// The same launch, which may touch only its arguments, what is declared, and what is resident when it runs.
    #[must_use]
    pub fn confine(&self, mut command: Command, IndirectAccess { kinds, listed, advice }: IndirectAccess) -> Command {
        if let Action::Launch { kernel, launch, .. } = &mut command.action
            && kinds.contains(&false)
        {
            let passed = launch.arguments.iter().zip(&kernel.info().parameters).filter_map(|pair| match pair {
                (Argument::Pointer(address), _) => Some(*address),
                // An image's description starts with its address, and a pointer may be set for an integer.
                (Argument::Value(bytes), parameter) if parameter.kind == ParameterKind::Image || bytes.len() == 8 => {
                    bytes.first_chunk().copied().map(u64::from_ne_bytes)
                }
                _ => None,
            });
            let located = passed.chain(listed.iter().copied()).filter_map(|address| self.engine.locate(address));
            let mut allocations: Vec<u64> = located.map(|allocation| allocation.id).collect();
            allocations.sort_unstable();
            let all = [MemoryKind::Host, MemoryKind::Device, MemoryKind::Shared].into_iter().zip(kinds);
            let kinds = all.filter_map(|(kind, is_declared)| is_declared.then_some(kind)).collect();
            launch.residency = Some(Arc::new(Residency { kinds, allocations, advice: Box::new(advice) }));
        }
        command
    }
}
