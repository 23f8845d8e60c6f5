//! The places where a kernel meets its checks.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{
    AccessId, AtomicKind, CollectiveKind, Fence, FunctionId, LocationId, Order, Probe, Scope, Service, Type, VariableId,
};

/// Where a pointer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Root {
    /// The pointer at that offset in the argument block.
    Argument(u32),
    /// The argument block itself, which holds structs that are passed by value.
    ArgumentBlock,
    /// A local variable.
    Local(VariableId),
    /// A private variable in memory.
    Private(VariableId),
    /// Loaded from memory, made from an integer, or passed to a call.
    Unknown,
}

/// One instruction's reading or writing of memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    /// Whether it reads or writes.
    pub kind: AccessKind,
    /// All that its pointer can come from, sorted.
    pub roots: Vec<Root>,
    /// The type of each value that it moves.
    pub element: Type,
    /// Zero for a copy or a fill, whose length is an operand.
    pub count: u32,
    /// What its address has to be a multiple of.
    pub align: u32,
    /// Where it is in the source.
    pub location: Option<LocationId>,
    /// An atomic or volatile read in a loop, which may be waiting for another work-item.
    pub may_spin: bool,
    /// A plain load whose value only gives a compare-exchange its first guess.
    pub seeds_exchange: bool,
    /// A load of which not all is sure to be used. The race detector sees its witnesses instead.
    pub has_witnesses: bool,
    /// Reads again what is used of such a load, where it is used. It is made only for the race detector.
    pub is_witness: bool,
}

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub enum AccessKind {
    Read,
    Write,
    Atomic { kind: AtomicKind, order: Order, scope: Scope },
}

impl Access {
    /// Zero for a copy or a fill.
    #[inline]
    pub fn bytes(&self) -> u32 {
        self.element.bytes() * self.count
    }

    /// The largest power of two that divides both ends of every correct access.
    pub fn granule(&self) -> u32 {
        1 << (self.align | self.bytes().max(self.element.bytes()) | 64).trailing_zeros()
    }

    /// The root, if it is the same every time.
    #[inline]
    pub fn fixed_root(&self) -> Option<Root> {
        match self.roots[..] {
            [root] if root != Root::Unknown => Some(root),
            _ => None,
        }
    }

    /// An atomic update both reads and writes.
    #[inline]
    pub fn reads(&self) -> bool {
        !matches!(self.kind, AccessKind::Write | AccessKind::Atomic { kind: AtomicKind::Store, .. })
    }

    /// A compare-exchange counts, though it may fail.
    #[inline]
    pub fn writes(&self) -> bool {
        !matches!(self.kind, AccessKind::Read | AccessKind::Atomic { kind: AtomicKind::Load, .. })
    }

    /// There is none for a plain access.
    #[inline]
    pub fn atomic_scope(&self) -> Option<Scope> {
        match self.kind {
            AccessKind::Atomic { scope, .. } => Some(scope),
            _ => None,
        }
    }
}

/// An effect of a kernel. Engines count findings by site.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// What happens there.
    pub kind: SiteKind,
    /// Where it is in the source.
    pub location: Option<LocationId>,
    /// Whether the site has the further operands and results that [`SiteKind`] gives in brackets.
    pub tracked: bool,
    /// Where unwritten bits in its operands may come from.
    pub sources: Vec<Source>,
}

/// Each gives its operands, then its results. `bits` are a value's unwritten bits, `any` says that there are some,
/// and `computed` that they have been through arithmetic.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the description of each kind covers its fields")]
pub enum SiteKind {
    /// origin, address; values, [bits of each, `any` of each, `computed` of each].
    Load(AccessId),
    /// origin, address, values, [bits of each, `computed` of each, `any` of all].
    Store(AccessId),
    /// origin, address, up to two values; the old value.
    Atomic(AccessId),
    /// origin and address of the target, the same of the source, length.
    Copy {
        to: AccessId,
        from: AccessId,
    },
    /// origin, address, byte, length.
    Fill(AccessId),
    /// As [`crate::Op::Declare`].
    Declare(VariableId),
    Fence(Fence),
    Barrier {
        group: Scope,
        fence: Fence,
    },
    /// value, source, \[bits\]; value, \[bits\]. For a work-group, only a gang's first running lane speaks: with the
    /// gang's total in a reduction or a scan, which gives it the total of the gangs before. A call without lanes
    /// tells of a sub-group's operation that is done.
    Collective {
        kind: CollectiveKind,
        group: Scope,
        partial: bool,
        orders: bool,
        ty: Type,
    },
    Service {
        service: Service,
        operands: Vec<Type>,
    },
    /// A condition, then values of the types in `operands`. The engine sees only the lanes where it holds.
    Probe {
        probe: Probe,
        operands: Vec<Type>,
    },
    /// Whether a value that is used here is undefined, its [`Tag`], then more words; `operands` has their types. A hit
    /// counts for the probe that the tag names, which never runs itself. Its operands are these, with this site in the
    /// tag.
    Undefined {
        operands: Vec<Type>,
    },
    /// Whether a value that is used in this way has unwritten bits. The engine sees only the lanes where it has.
    Unwritten(Use),
    /// The end of a loop's iteration.
    Loop,
    /// The end of an iteration of a loop that may be waiting. Whether it was idle, how many in a row have been (32
    /// bits), and of its last poll the access (32 bits, all set if there was none), the address and the value (64
    /// each).
    Idle,
    /// 32 bits that stand for the iterations and calls by which a work-item comes to the next meeting of that group.
    /// All who meet there have to agree. It is zero at a meeting that has no such site.
    Progress(Scope),
    /// An offset in an allocation, the allocation's size, and the offset of a plane in the thread's own memory, 64 bits
    /// each. Sets the plane's bits for that many cells of two to the `shift` bytes, unless the offset is outside. With
    /// `once`, notes any that was set before. Only an inspector has these, and only the CPU engine runs them.
    Mark {
        shift: u32,
        cells: u32,
        once: bool,
    },
    /// A condition. The counter goes up by one for each work-item in which that ever holds, here or at another site of
    /// the same counter. With `once`, no work-item comes to any of them twice.
    Visit {
        counter: u32,
        once: bool,
    },
    /// An address, if it has one. Shows the engine which lanes of a sub-group are here together. Its number is that of
    /// a gauge of the kernel.
    Sample {
        gauge: u32,
        has_address: bool,
    },
    /// Before a call, and after it.
    Enter(FunctionId),
    Leave,
}

/// An integer whose low bits are the number of a site. The others are a rule's own.
#[derive(Clone, Copy, Debug)]
pub struct Tag(pub u64);

impl Tag {
    /// How many bits the site takes.
    pub const SITE_BITS: u32 = 20;
    /// Those bits.
    pub const SITE: u64 = (1 << Tag::SITE_BITS) - 1;

    /// The one that it names.
    pub fn site(self) -> u32 {
        (self.0 & Tag::SITE) as u32
    }

    /// The bits above the site.
    pub fn detail(self) -> u64 {
        self.0 >> Tag::SITE_BITS
    }

    /// The same detail with another site.
    pub fn at(self, site: u32) -> Tag {
        Tag(self.0 & !Tag::SITE | u64::from(site))
    }
}

/// What was done with a value that had never been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Use {
    /// It decided where to go.
    Branch,
    /// It was an address.
    Address,
    /// It was the length of a copy or a fill.
    Length,
    /// It was an operand of an atomic.
    Atomic,
    /// It was handed to a service, or chose the source of a shuffle.
    Argument,
    /// Something computed from it was stored in global memory.
    StoredResult,
}

/// Where unwritten bits enter a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Source {
    /// A variable that lives in registers.
    Variable(VariableId),
    /// A read of memory.
    Load(AccessId),
}

impl Site {
    /// One that follows no unwritten bits.
    pub fn new(kind: SiteKind, location: Option<LocationId>) -> Site {
        Site { kind, location, tracked: false, sources: Vec::new() }
    }
}

impl SiteKind {
    /// Those that it makes: none, one, or the two of a copy.
    pub fn accesses(&self) -> impl Iterator<Item = AccessId> + use<> {
        let (first, second) = match *self {
            SiteKind::Load(id) | SiteKind::Store(id) | SiteKind::Atomic(id) | SiteKind::Fill(id) => (Some(id), None),
            SiteKind::Copy { to, from } => (Some(to), Some(from)),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// Whether its operands are for a check alone, so that it is no use of them.
    pub fn only_observes(&self) -> bool {
        use SiteKind::{Idle, Probe, Progress, Sample, Undefined, Visit};
        matches!(self, Probe { .. } | Undefined { .. } | Idle | Progress(_) | Visit { .. } | Sample { .. })
    }

    /// What it orders among the work-items that it [gathers](SiteKind::gathers).
    #[inline]
    pub fn fence_of_group(&self) -> Option<Fence> {
        match *self {
            SiteKind::Barrier { fence, .. } => Some(fence),
            SiteKind::Collective { group, orders: true, .. } => {
                Some(Fence { order: Order::AcquireRelease, scope: group, local: true, global: true })
            }
            _ => None,
        }
    }

    /// The group that has to get here together. At a root barrier each work-group does, and then waits for the others.
    #[inline]
    pub fn gathers(&self) -> Option<Scope> {
        match self {
            SiteKind::Barrier { group, .. } | SiteKind::Collective { group, .. } => Some(Scope::WorkGroup.min(*group)),
            _ => None,
        }
    }
}
