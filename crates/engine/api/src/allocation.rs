//! Memory that kernels can reach.

use std::sync::OnceLock;

use protocol::{Finding, HostStack, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Device,
    Host,
    Shared,
    /// A program's own variable, such as a `device_global` or a constant table.
    Variable,
}

impl MemoryKind {
    pub fn host_can_access(self) -> bool {
        matches!(self, MemoryKind::Host | MemoryKind::Shared)
    }

    pub fn name(self) -> &'static str {
        match self {
            MemoryKind::Device => "device",
            MemoryKind::Host => "host",
            MemoryKind::Shared => "shared",
            MemoryKind::Variable => "global",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAccess {
    None,
    Read,
    ReadWrite,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub kind: MemoryKind,
    pub size: u64,
    pub align: u64,
    pub context: ContextId,
    /// The device that owns it. Host memory, and shared memory made for no device, have none.
    pub device: Option<u32>,
    /// Whether kernels may only read it.
    pub read_only: bool,
    pub stack: HostStack,
}

#[derive(Debug, thiserror::Error)]
#[error("no room for {0} bytes")]
pub struct OutOfMemory(pub u64);

#[derive(Debug)]
pub struct Allocation {
    /// Never the same for two allocations of a process.
    pub id: u64,
    /// The pointer that the program holds.
    pub address: u64,
    pub request: Request,
    /// Where it was freed.
    pub freed: OnceLock<HostStack>,
    /// Set if a runtime between the program and the driver has handed it on, rather than kept it for itself.
    pub handed_on: OnceLock<()>,
    pub parts: crate::Parts,
}

impl Allocation {
    pub fn size(&self) -> u64 {
        self.request.size
    }

    /// The offset of a range that lies wholly inside.
    pub fn offset_of(&self, address: u64, bytes: u64) -> Option<u64> {
        let offset = address.checked_sub(self.address)?;
        (offset.checked_add(bytes)? <= self.size()).then_some(offset)
    }

    /// Adds where this was allocated, and freed, to a finding about it.
    #[must_use]
    pub fn explain(&self, finding: Finding) -> Finding {
        let label = format!("{} bytes of {} memory, allocated here", self.size(), self.request.kind.name());
        let finding = finding.at(Role::Allocation, self.request.stack.clone(), label);
        match self.freed.get() {
            Some(stack) => finding.at(Role::Free, stack.clone(), "freed here"),
            None => finding,
        }
    }
}
