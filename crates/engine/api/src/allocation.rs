//! Memory that kernels can reach.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use protocol::{Cause, Finding, HostStack, Role};

/// The API's handle of a context. Memory is valid only in the context that allocated it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextId(pub u64);

/// Decides who may touch an allocation, and what reports call it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// Only kernels and copies may touch it.
    Device,
    /// The host's, and in reach of kernels.
    Host,
    /// As host memory, but it may belong to a device.
    Shared,
    /// A program's own variable, such as a `device_global` or a constant table.
    Variable,
}

impl MemoryKind {
    /// Whether the program's own pointer to it can be read through.
    pub fn host_can_access(self) -> bool {
        matches!(self, MemoryKind::Host | MemoryKind::Shared)
    }

    /// The word that fits in "bytes of … memory".
    pub fn name(self) -> &'static str {
        match self {
            MemoryKind::Device => "device",
            MemoryKind::Host => "host",
            MemoryKind::Shared => "shared",
            MemoryKind::Variable => "global",
        }
    }
}

/// What the host can do to an allocation without a page fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HostAccess {
    /// An unfinished command may write it.
    None,
    /// Unfinished commands only read it.
    Read,
    /// No unfinished command uses it.
    ReadWrite,
}

/// What an allocation is made from, and keeps for reports.
#[derive(Clone, Debug)]
pub struct Request {
    /// Who may touch it.
    pub kind: MemoryKind,
    /// In bytes. Bounds are exactly this.
    pub size: u64,
    /// A power of two.
    pub align: u64,
    /// The only one in which kernels may use it.
    pub context: ContextId,
    /// The device that owns it. Host memory, and shared memory made for no device, have none.
    pub device: Option<u32>,
    /// Whether kernels may only read it.
    pub read_only: bool,
    /// Where the program asked for it.
    pub stack: HostStack,
}

/// An engine has no room for an allocation of that many bytes.
#[derive(Debug, thiserror::Error)]
#[error("no room for {0} bytes")]
pub struct OutOfMemory(pub u64);

/// A library's array that fills an allocation but for a header in front, which kernels have to stay out of.
#[derive(Debug)]
pub struct HeadedArray {
    /// In bytes.
    pub header: u64,
    /// What the library calls such arrays.
    pub noun: &'static str,
    /// What the program calls this one.
    pub label: String,
}

/// What is known of a block of memory. It outlives its bytes, so that a stale pointer can be explained.
#[derive(Debug)]
pub struct Allocation {
    /// Never the same for two allocations of a process.
    pub id: u64,
    /// The pointer that the program holds.
    pub address: u64,
    /// What the program asked for.
    pub request: Request,
    /// Where it was freed.
    pub freed: OnceLock<HostStack>,
    /// Set if a runtime between the program and the driver has handed it on, rather than kept it for itself.
    pub handed_on: OnceLock<()>,
    /// The item of OpenMP's `map` clause that it was made for, such as `x[0:n]`, if that is known.
    pub mapped_as: OnceLock<String>,
    /// Where the program has made the buffer that a runtime has allocated it for.
    pub declared: OnceLock<HostStack>,
    /// What the program knows it as, if it is the driver's memory for something else.
    pub purpose: OnceLock<&'static str>,
    /// Set if a library has said that it holds one.
    pub array: OnceLock<HeadedArray>,
    /// Empty unless the program has divided it.
    pub parts: crate::Parts,
    /// The bytes that the program has asked for, if a runtime has rounded them up. Otherwise zero.
    pub unrounded: AtomicU64,
    /// A bit for each device that the program has made it resident on.
    pub resident_on: AtomicU64,
}

impl Allocation {
    /// One of which nothing more is known yet.
    pub fn new(id: u64, address: u64, request: Request) -> Allocation {
        let (freed, handed_on, mapped_as, declared, purpose, array, parts, unrounded, resident_on) = Default::default();
        Allocation {
            id,
            address,
            request,
            freed,
            handed_on,
            mapped_as,
            declared,
            purpose,
            array,
            parts,
            unrounded,
            resident_on,
        }
    }

    /// The bytes that were asked for, without any padding.
    pub fn size(&self) -> u64 {
        self.request.size
    }

    /// The offsets that a kernel may touch.
    pub fn payload(&self) -> Range<u64> {
        let end = Some(self.unrounded.load(Ordering::Relaxed)).filter(|bytes| *bytes != 0);
        self.array.get().map_or(0, |array| array.header)..end.unwrap_or(self.size())
    }

    /// The offset of a range that lies wholly inside.
    pub fn offset_of(&self, address: u64, bytes: u64) -> Option<u64> {
        let offset = address.checked_sub(self.address)?;
        (offset.checked_add(bytes)? <= self.size()).then_some(offset)
    }

    /// Where the program has asked for it.
    pub fn stack(&self) -> HostStack {
        self.declared.get().unwrap_or(&self.request.stack).clone()
    }

    /// What findings follow that meet bytes which a skipped write or copy should have given it.
    pub fn gaps(&self) -> Cause {
        Cause::of(("gaps", self.id))
    }

    /// What findings resemble that go past its end.
    pub fn overrun(&self) -> Cause {
        Cause::of(("overrun", self.id))
    }

    /// What a report writes under [that line](Allocation::stack). `amount` is as in "1000 floats".
    pub fn origin(&self, amount: Option<String>) -> String {
        if let Some(purpose) = self.purpose.get() {
            return format!("{purpose}, created here");
        }
        let how = match (self.mapped_as.get(), self.array.get()) {
            (Some(item), _) => format!("mapped here as `{item}`"),
            (_, Some(array)) => format!("allocated here as the {} `{}`", array.noun, array.label),
            _ if self.declared.get().is_some() => "allocated for this buffer".into(),
            _ => "allocated here".into(),
        };
        let size = self.payload().end - self.payload().start;
        let amount = amount.unwrap_or(format!("{size} {}", if size == 1 { "byte" } else { "bytes" }));
        format!("{amount} of {} memory, {how}", self.request.kind.name())
    }

    /// The variable or the pointer in [`Allocation::mapped_as`], without its section.
    pub fn mapped_name(&self) -> Option<&str> {
        let item = self.mapped_as.get()?;
        Some(item.rsplit_once('[').filter(|(_, rest)| rest.contains(':')).map_or(item, |(name, _)| name))
    }

    /// Adds where this was allocated, and freed, to a finding about it.
    #[must_use]
    pub fn explain(&self, finding: Finding) -> Finding {
        self.explain_as(finding, None)
    }

    /// The same, with its size in elements.
    #[must_use]
    pub fn explain_as(&self, finding: Finding, amount: Option<String>) -> Finding {
        let finding = finding.at(Role::Allocation, self.stack(), self.origin(amount));
        match self.freed.get() {
            Some(stack) => finding.at(Role::Free, stack.clone(), "freed here"),
            None => finding,
        }
    }
}
