//! What the host and the GPU share. The build script compiles this module too, and writes [`header()`] for the C++.
//!
//! A *subject* names memory: the number of a [`Region`] or of a private variable, times [`SUBJECT_KINDS`], plus its
//! kind.
//! A *work-item* is its group's linear number, shifted by [`ITEM_BITS`], and its linear local id.

mod header;

use header::shared;
pub use header::{Header, Literal, Shared};

shared! {
    pub const ITEM_BITS: u32 = 10;

    pub const NO_SUBJECT: u32 = 0;
    pub const GLOBAL_SUBJECT: u32 = 1;
    pub const LOCAL_SUBJECT: u32 = 2;
    pub const PRIVATE_SUBJECT: u32 = 3;
    pub const SUBJECT_KINDS: u32 = 4;

    /// A group's shared memory starts with this many bytes for group algorithms and what it has acquired.
    pub const SCRATCH_BYTES: u32 = 448;
    /// No less than the device's own types of these names.
    pub const THREAD_BYTES: u32 = 80;
    pub const TRAIL_BYTES: u32 = 160;

    pub struct Field {
        pub mask: u64,
        pub shift: u64,
    }

    /// From the top, a stamp has the launch, these fields, the access, and a tag: the hash of a written value, or an
    /// atomic's scope.
    pub struct Stamps {
        pub launch: u64,
        pub group: Field,
        pub time: Field,
        pub sub_group: Field,
        pub sub_time: Field,
        pub lane: Field,
        /// How many releases the work-item has made.
        pub releases: Field,
        pub access: Field,
    }

    /// The latest release by some work-items at some location: its stamps for local and for global memory.
    pub struct Release {
        pub key: u64,
        pub stamps: [u64; 2],
    }

    pub const LAUNCH_SHIFT: u32 = 58;
    pub const TAG_BITS: u32 = 8;

    /// Constant memory holds this, a [`Window`] for each of the kernel's roots, and then the argument block.
    pub struct State {
        pub group_count: [u64; 3],
        pub global_offset: [u64; 3],
        /// That of the grid's first block. A launch can take several grids.
        pub first_group: u64,
        /// The addresses of the [`Report`], the [`Signals`], what is printed, and the regions by address.
        pub report: u64,
        pub signals: u64,
        pub output: u64,
        pub regions: u64,
        /// Room for the local cells of each block of the grid, if shared memory has none.
        pub local_cells: u64,
        pub local_cell_bytes: u64,
        /// The table of releases, where they may order accesses. Its length is a power of two.
        pub releases: u64,
        pub release_count: u64,
        /// For local and for global memory.
        pub stamps: [Stamps; 2],
        pub group_size: [u32; 3],
        pub dimensions: u32,
        /// What the last group along each axis lacks.
        pub missing: [u32; 3],
        pub sub_group_size: u32,
        pub region_count: u32,
        /// The shared memory that each group zeroes first.
        pub cleared_start: u32,
        pub cleared_end: u32,
        /// Where in shared memory each work-item says which barrier it waits at. Zero if none can diverge.
        pub waiting: u32,
        /// What nested calls may use of the stack.
        pub stack_bytes: u32,
        pub has_sub_group_barriers: u32,
    }

    /// The memory of one root. Addresses in local memory are offsets in shared memory.
    pub struct Window {
        /// Where the root points on the device, and in the shadow if there is one.
        pub data: u64,
        pub shadow: u64,
        /// Where the cells of its memory start.
        pub cells: u64,
        /// How far into its memory the root points.
        pub offset: u64,
        pub size: u64,
        pub subject: u64,
    }

    /// An allocation, a local array or the argument block. What it lacks has the address zero.
    pub struct Region {
        pub claim_start: u64,
        pub claim_end: u64,
        pub start: u64,
        pub size: u64,
        pub data: u64,
        pub shadow: u64,
        pub cells: u64,
        /// For each access the address of its footprint, which has a bit for each of its granules.
        pub footprints: u64,
        /// For each access the first offset that it may touch and the end, if a sub-buffer lies in the region.
        pub bounds: u64,
        pub parts: u64,
        pub part_count: u64,
        pub division: u32,
        pub subject: u32,
        /// What is wrong with any access to it, or with any write.
        pub refusal: u32,
        /// Not zero where unwritten bytes have to hold the host's pattern.
        pub pattern_seed: u32,
        pub cell_shift: u32,
        /// A bit for each class of access that its cells keep.
        pub classes: u32,
    }

    pub const POOL: u32 = 1;
    pub const RESERVATION: u32 = 2;

    pub struct Part {
        pub start: u64,
        pub end: u64,
        pub readable: u16,
        pub writable: u16,
        pub freed: u32,
    }

    /// Where one access goes. `data` is zero if it is refused.
    pub struct View {
        pub data: u64,
        pub shadow: u64,
        pub subject: u64,
        pub offset: u64,
    }

    /// A running function. Its variables follow.
    pub struct Frame {
        pub caller: u64,
        /// The kernel's own frame.
        pub outermost: u64,
        pub first_variable: u32,
        pub variables: u32,
        /// Of the call that it is in.
        pub site: u64,
    }

    pub struct Variable {
        pub data: u64,
        pub shadow: u64,
        pub size: u64,
        pub subject: u64,
    }

    /// An access is described by one word: its site, and these fields.
    pub const ID_BITS: u32 = 24;
    pub const ACCESS_SHIFT: u32 = 24;
    pub const ALIGN_SHIFT: u32 = 48;
    pub const GRANULE_SHIFT: u32 = 53;
    pub const CLASS_SHIFT: u32 = 56;
    pub const SCOPE_SHIFT: u32 = 58;
    /// It is the source of a copy.
    pub const SOURCE_SHIFT: u32 = 61;
    pub const RACES_SHIFT: u32 = 62;

    pub const WRITE: u32 = 0;
    pub const READ: u32 = 1;
    pub const ATOMIC_WRITE: u32 = 2;
    pub const ATOMIC_READ: u32 = 3;

    pub const WORK_ITEM: u32 = 0;
    pub const SUB_GROUP: u32 = 1;
    pub const WORK_GROUP: u32 = 2;
    pub const DEVICE: u32 = 3;
    pub const SYSTEM: u32 = 4;

    /// In host memory, so that a clean launch needs no copy.
    pub struct Signals {
        /// The report is not empty.
        pub noted: u32,
        /// Loops are to end.
        pub stop: u32,
    }

    pub const INTERRUPT: u32 = 1;
    pub const ABANDON: u32 = 2;

    pub const RECORDS: usize = 512;
    pub const OUTPUT_WORDS: u64 = 1 << 22;

    /// [`RECORDS`] records follow, in use from the first on.
    pub struct Report {
        /// Counts on beyond what fits.
        pub output_words: u64,
        pub records_ran_out: u32,
        pub ticks_ran_out: u32,
        pub retired: u32,
        pub abandoned: u32,
        /// A bit for the groups, by their low numbers, in which a work-item has ended early.
        pub left: [u32; 32],
    }

    pub const CALLS: usize = 16;
    pub const READS: usize = 4;

    /// A load of unwritten bytes. One without a subject is none.
    pub struct Read {
        pub access: u32,
        pub subject: u32,
        pub offset: u64,
    }

    /// One fault of any number of work-items. The details are the first one's.
    pub struct Record {
        /// The site, a further id at [`ACCESS_SHIFT`], and the two fields below.
        pub key: u64,
        /// The lowest values are kept inverted, so that all of a fresh record is zero.
        pub inverted_first: u64,
        pub last: u64,
        pub work_items: u64,
        pub inverted_start: u64,
        pub end: u64,
        pub details: [u64; 4],
        /// From the latest.
        pub reads: [Read; READS],
        /// From the innermost. Of a deeper stack, both ends.
        pub calls: [u32; CALLS],
        pub arrived: [u32; 32],
        pub depth: u32,
        pub lock: u32,
    }

    pub const CODE_SHIFT: u32 = 48;
    pub const WHAT_SHIFT: u32 = 56;

    /// The id is the access, and the code a problem. Details: subject and part, address, offset, bytes.
    pub const REFUSED: u32 = 1;
    /// The id is the other access. Details: subject, offset, the other work-item, distance and whether a barrier is
    /// unfenced.
    pub const RACE: u32 = 2;
    /// The condition of a probe or of a use of unwritten bits held. Details: the operands.
    pub const HIT: u32 = 3;
    pub const STORED_UNWRITTEN: u32 = 4;
    pub const ATOMIC_UNWRITTEN: u32 = 5;
    /// No fault: unwritten bytes were copied to the subject in the id, between start and end.
    pub const CARRIED: u32 = 6;
    /// Details: where others are, and for a sub-group the lanes of the warp that arrived.
    pub const DIVERGED: u32 = 7;
    /// From here on, they end a work-item.
    pub const OVERFLOWED: u32 = 8;
    pub const INTERRUPTED: u32 = 9;
    /// As [`HIT`], for a probe that aborts.
    pub const ABORTED: u32 = 10;

    pub const OUTSIDE: u32 = 1;
    pub const MISALIGNED: u32 = 2;
    pub const FREED: u32 = 3;
    pub const OTHER_CONTEXT: u32 = 4;
    pub const READ_ONLY: u32 = 5;
    pub const NULL_POINTER: u32 = 6;
    pub const FOREIGN: u32 = 7;
    pub const RETURNED: u32 = 8;
    pub const OUTSIDE_BLOCK: u32 = 9;
    pub const FREED_BLOCK: u32 = 10;
    pub const UNMAPPED: u32 = 11;
    pub const MAPPED_READ_ONLY: u32 = 12;
    /// Inside the region, but not within [`Region::bounds`].
    pub const OUTSIDE_SUB_BUFFER: u32 = 13;

    /// The bits of a race's code.
    pub const SAME_VALUE: u32 = 1;
    pub const BY_SOURCE: u32 = 2;
    /// Releases and acquires may order the two, in a way that the device does not follow.
    pub const UNDECIDED: u32 = 4;

    pub const FINISHED: u32 = 0x7fffffff;
    pub const ABSENT: u32 = 0x80000000;

    /// Operations. A type is its bytes, and [`FLOAT`] or not.
    pub const ADD: u32 = 0;
    pub const MUL: u32 = 1;
    pub const MIN: u32 = 2;
    pub const MAX: u32 = 3;
    pub const UMIN: u32 = 4;
    pub const UMAX: u32 = 5;
    pub const AND: u32 = 6;
    pub const OR: u32 = 7;
    pub const XOR: u32 = 8;
    pub const LOAD: u32 = 9;
    pub const STORE: u32 = 10;
    pub const EXCHANGE: u32 = 11;
    pub const COMPARE_EXCHANGE: u32 = 12;
    pub const FLOAT: u32 = 16;

    /// Group algorithms.
    pub const REDUCE: u32 = 0;
    pub const INCLUSIVE_SCAN: u32 = 1;
    pub const EXCLUSIVE_SCAN: u32 = 2;
    pub const SHUFFLE: u32 = 3;
    pub const FIRST: u32 = 4;
    pub const BALLOT: u32 = 5;
}
