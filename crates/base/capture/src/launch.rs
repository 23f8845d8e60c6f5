//! A launch with its memory, as the file describes it.

use std::ops::Range;

use protocol::{Frame, Kind, Role, Severity};
use serde::{Deserialize, Serialize};

/// The position of a part in the file.
pub type PartId = usize;
/// The position of a stack in [`Host::stacks`](crate::Host::stacks).
pub type StackId = usize;
/// The position of an allocation in [`Launch::memory`].
pub type MemoryId = usize;

/// One run of a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    /// Its name as the API knows it.
    pub kernel: String,
    /// What its program was built from.
    pub code: Code,
    /// Its work-items.
    pub range: WorkItems,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
    /// All that it can reach, and what unwritten bytes there were copied from.
    pub memory: Vec<Allocation>,
    /// That of its queue, as a number that its own allocations have too.
    pub context: u64,
    /// What the program has called it for a library.
    pub label: Option<String>,
    /// Where the program submitted it.
    pub stack: StackId,
    /// Narrower bounds for some parameters.
    pub sub_buffers: Vec<SubBuffer>,
    /// What the API forbids within those bounds.
    pub restrictions: Vec<Restriction>,
}

/// Units that are linked together.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// Each module with the bits of its specialisation constants, by id.
    Spirv(Vec<(PartId, Vec<(u32, u64)>)>),
    /// LLVM's assembly, as clang makes it of OpenCL C.
    Llvm(Vec<PartId>),
}

/// Each array runs along x, y and z, with x the fastest.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WorkItems {
    /// How many axes the program named.
    pub dimensions: u32,
    /// The work-groups along each axis.
    pub group_count: [u64; 3],
    /// Their work-items.
    pub group_size: [u32; 3],
    /// How many of those the last group along each axis lacks.
    pub missing: [u32; 3],
    /// The first global id.
    pub offset: [u64; 3],
    /// The one that it ran with.
    pub sub_group_size: u32,
}

/// What a kernel gets for one parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Argument {
    /// Bytes that are copied, which may hold pointers.
    Value(Vec<u8>),
    /// An address.
    Pointer(u64),
    /// That many bytes of local memory.
    Local(u64),
}

/// Who may touch an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "named as in SYCL, and a program's own variable")]
pub enum MemoryKind {
    Device,
    Host,
    Shared,
    Variable,
}

/// One allocation, as it was before the launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Allocation {
    /// Its number in the process, from which the pattern of its unwritten bytes comes.
    pub id: u64,
    /// What the program's pointer held.
    pub address: u64,
    /// In bytes.
    pub size: u64,
    /// A power of two.
    pub align: u64,
    /// Who may touch it.
    pub kind: MemoryKind,
    /// The only one in which kernels may use it.
    pub context: u64,
    /// Whether kernels may only read it.
    pub read_only: bool,
    /// Where the program asked for it.
    pub stack: StackId,
    /// Where it made the buffer that a runtime has allocated it for.
    pub declared: Option<StackId>,
    /// Where it was freed.
    pub freed: Option<StackId>,
    /// Otherwise it is only named, as an origin.
    pub is_reached: bool,
    /// There are some if it is reached and has not been freed.
    pub contents: Option<Contents>,
    /// If the launch may not touch it for lack of a declaration: how the API makes one.
    pub undeclared: Option<String>,
    /// For a program's variable: what tells it from the others in its modules, and its name in the source.
    pub variable: Option<(String, Option<String>)>,
    /// The item of OpenMP's `map` clause that it was made for.
    pub mapped_as: Option<String>,
    /// What the program knows it as, if it is the driver's memory for something else.
    pub purpose: Option<String>,
    /// For a library's array: the bytes of its header, what the library calls such arrays, and its label.
    pub array: Option<(u64, String, String)>,
    /// Where the offsets that a kernel may touch end, if a runtime has rounded the size up.
    pub end: Option<u64>,
    /// How the program has divided it, with the pieces in order.
    pub division: Option<(Division, Vec<Piece>)>,
}

/// The bytes of an allocation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contents {
    /// All of them.
    pub bytes: PartId,
    /// As many bytes, with a set bit for each written one. There is none if all are.
    pub written: Option<PartId>,
    /// What unwritten ones were copied from, each with its runs of offsets.
    pub origins: Vec<(Origin, Vec<Range<u64>>)>,
}

/// Memory that was never written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// An allocation.
    Memory(MemoryId),
    /// A variable of an earlier kernel.
    Variable {
        /// The user's, if it is known.
        name: Option<String>,
        /// Otherwise it is private.
        is_local: bool,
        /// One of `bytes`, `scalar`, `result` and `absent_lane`.
        holds: String,
        /// Its place in the source.
        declared: Vec<Frame>,
    },
}

/// What the pieces of an allocation are.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Division {
    /// The blocks of a pool.
    Pool,
    /// The mappings in reserved addresses.
    Reservation,
}

/// A block of a pool, or a mapping.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Piece {
    /// In the allocation.
    pub offsets: Range<u64>,
    /// Always so in a pool.
    pub readable: bool,
    /// Always so in a pool.
    pub writable: bool,
    /// Where it was taken from the pool, or mapped.
    pub made: StackId,
    /// Where it was given back, or unmapped.
    pub freed: Option<StackId>,
}

/// Bounds for the accesses through one parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SubBuffer {
    /// By position.
    pub parameter: usize,
    /// In the allocation that its argument points into.
    pub offsets: Range<u64>,
    /// What the API calls it.
    pub noun: String,
    /// Where the program made it.
    pub created: StackId,
}

/// Bytes that a launch must not read or write through one parameter, and the finding if it does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restriction {
    /// By position.
    pub parameter: usize,
    /// What its argument points into.
    pub memory: MemoryId,
    /// The offset that it points at.
    pub start: u64,
    /// In the allocation.
    pub offsets: Vec<Range<u64>>,
    /// Whether reading them is forbidden.
    pub reads: bool,
    /// Whether writing them is.
    pub writes: bool,
    /// That of the finding.
    pub kind: Kind,
    /// That of the finding.
    pub severity: Severity,
    /// To follow "a kernel reads `name`".
    pub message: String,
    /// The finding's further places, each with its label.
    pub places: Vec<(Role, StackId, String)>,
    /// The finding's notes.
    pub notes: Vec<String>,
    /// The finding's advice.
    pub help: Option<String>,
}

impl Launch {
    /// What its limit is about: the size of the allocations that have contents.
    pub fn memory_bytes(&self) -> u64 {
        self.memory.iter().filter(|it| it.contents.is_some()).map(|it| it.size).fold(0, u64::saturating_add)
    }
}
