//! What the host and the GPU share. The build script compiles this module too, and writes [`header()`] for the C++.
//!
//! A *subject* names memory: the number of a [`Region`] or of a private variable, times [`SUBJECT_KINDS`], plus its
//! kind.
//! A *work-item* is its group's linear number, shifted by [`ITEM_BITS`], and its linear local id.

mod header;

use header::shared;
pub use header::{Header, Literal, Shared};

shared! {
    /// Enough for the linear local id of any work-item.
    pub const ITEM_BITS: u32 = 10;

    /// The kind of no memory.
    pub const NO_SUBJECT: u32 = 0;
    /// The kind of a region in global memory.
    pub const GLOBAL_SUBJECT: u32 = 1;
    /// The kind of a region in local memory.
    pub const LOCAL_SUBJECT: u32 = 2;
    /// The kind of a private variable.
    pub const PRIVATE_SUBJECT: u32 = 3;
    /// How many kinds there are.
    pub const SUBJECT_KINDS: u32 = 4;

    /// A group's shared memory starts with this many bytes for group algorithms and what it has acquired.
    pub const SCRATCH_BYTES: u32 = 448;
    /// No less than the device's `Thread`.
    pub const THREAD_BYTES: u32 = 80;
    /// No less than the device's `Trail`.
    pub const TRAIL_BYTES: u32 = 160;

    /// Some bits of a stamp. A number that is too large for them saturates.
    pub struct Field {
        /// In their place.
        pub mask: u64,
        /// That of the lowest.
        pub shift: u64,
    }

    /// From the top, a stamp has the launch, these fields, the access, and a tag: the hash of a written value, or an
    /// atomic's scope.
    pub struct Stamps {
        /// In its place already.
        pub launch: u64,
        /// The work-group's position in the order of starting.
        pub group: Field,
        /// How many barriers the work-group has passed.
        pub time: Field,
        /// The sub-group's number in its group.
        pub sub_group: Field,
        /// How many barriers the sub-group has passed.
        pub sub_time: Field,
        /// The work-item's number in its sub-group.
        pub lane: Field,
        /// How many releases the work-item has made.
        pub releases: Field,
        /// The access's id.
        pub access: Field,
    }

    /// The latest release by some work-items at some location: its stamps for local and for global memory.
    pub struct Release {
        /// Stands for the location and the work-items.
        pub key: u64,
        /// For local and for global memory.
        pub stamps: [u64; 2],
    }

    /// Where a stamp has its launch.
    pub const LAUNCH_SHIFT: u32 = 58;
    /// The width of a stamp's tag.
    pub const TAG_BITS: u32 = 8;

    /// The groups are the first, and of the others each `step`-th from the one after `phase` on.
    pub struct Sampling {
        /// The address of the number of patterns, and then of two counts for each sampled sub-group and each gauge: its
        /// turns there, and their lanes. Zero if no group is sampled.
        pub counts: u64,
        /// The address of the [`Pattern`]s.
        pub patterns: u64,
        /// How many of those have room.
        pub most_patterns: u64,
        /// How many the kernel has.
        pub gauges: u64,
        /// Of a group that lacks no work-item.
        pub sub_groups: u64,
        /// At least one.
        pub step: u64,
        /// Below the step.
        pub phase: u64,
    }

    /// The addresses of a sub-group in one of its turns at an access.
    pub struct Pattern {
        /// The number of that sub-group's counts for that gauge.
        pub place: u64,
        /// How many turns it has had there before.
        pub turn: u32,
        /// The lanes that take part.
        pub mask: u32,
        /// By lane.
        pub addresses: [u64; 32],
    }

    /// Constant memory holds this, a [`Window`] for each of the kernel's roots, and then the argument block.
    pub struct State {
        /// Along x, y and z.
        pub group_count: [u64; 3],
        /// The first global id.
        pub global_offset: [u64; 3],
        /// The position of the grid's first block in the order of starting. A launch can take several grids.
        pub first_group: u64,
        /// The address of the groups' linear numbers by their positions, or zero if those are the same.
        pub group_order: u64,
        /// The address of the [`Report`].
        pub report: u64,
        /// The address of the [`Signals`].
        pub signals: u64,
        /// The address of [`OUTPUT_WORDS`] words for what is printed.
        pub output: u64,
        /// The address of the [`Region`]s, which are sorted by their claims.
        pub regions: u64,
        /// Room for the local cells of each block of the grid, if shared memory has none.
        pub local_cells: u64,
        /// How much of that room one block has.
        pub local_cell_bytes: u64,
        /// The table of releases, where they may order accesses. Its length is a power of two.
        pub releases: u64,
        /// The length of that table.
        pub release_count: u64,
        /// The address of the counters of visits. Groups take turns over copies of them.
        pub visits: u64,
        /// How many copies there are: a power of two.
        pub visit_copies: u64,
        /// Which groups are sampled, and where that goes.
        pub sampling: Sampling,
        /// For local and for global memory.
        pub stamps: [Stamps; 2],
        /// Of a group that lacks no work-item.
        pub group_size: [u32; 3],
        /// How many axes the program named.
        pub dimensions: u32,
        /// What the last group along each axis lacks.
        pub missing: [u32; 3],
        /// A power of two, at most a warp.
        pub sub_group_size: u32,
        /// How many regions there are.
        pub region_count: u32,
        /// The start of the shared memory that each group zeroes first.
        pub cleared_start: u32,
        /// Its end.
        pub cleared_end: u32,
        /// Where in shared memory each work-item says which barrier it waits at, and in a second array its progress.
        /// Zero if none can diverge.
        pub waiting: u32,
        /// What nested calls may use of the stack.
        pub stack_bytes: u32,
        /// Not zero if stamps have a [`Stamps::sub_time`].
        pub has_sub_group_barriers: u32,
    }

    /// The memory of one root. Addresses in local memory are offsets in shared memory.
    pub struct Window {
        /// Where the root points on the device.
        pub data: u64,
        /// Where it points in the shadow, if there is one.
        pub shadow: u64,
        /// Where the cells of its memory start.
        pub cells: u64,
        /// How far into its memory the root points.
        pub offset: u64,
        /// Of all of its memory.
        pub size: u64,
        /// Names its memory.
        pub subject: u64,
    }

    /// An allocation, a local array or the argument block. What it lacks has the address zero.
    pub struct Region {
        /// The first of the program's addresses that count as in or near it.
        pub claim_start: u64,
        /// The end of those.
        pub claim_end: u64,
        /// Its address for the program.
        pub start: u64,
        /// In bytes.
        pub size: u64,
        /// Its address on the device.
        pub data: u64,
        /// The address of its written bits.
        pub shadow: u64,
        /// The address of its cells for races.
        pub cells: u64,
        /// For each access the address of its footprint, which has a bit for each of its granules.
        pub footprints: u64,
        /// For each access the first offset that it may touch and the end, if a sub-buffer lies in the region.
        pub bounds: u64,
        /// The address of its [`Part`]s, in order.
        pub parts: u64,
        /// How many there are.
        pub part_count: u64,
        /// [`POOL`], [`RESERVATION`], or zero if it is not divided.
        pub division: u32,
        /// Names it.
        pub subject: u32,
        /// What is wrong with any access to it, or with any write.
        pub refusal: u32,
        /// Not zero where unwritten bytes have to hold the host's pattern.
        pub pattern_seed: u32,
        /// The logarithm of the bytes that share a cell.
        pub cell_shift: u32,
        /// A bit for each class of access that its cells keep.
        pub classes: u32,
    }

    /// The parts are blocks that the program hands out.
    pub const POOL: u32 = 1;
    /// The parts are mappings.
    pub const RESERVATION: u32 = 2;

    /// A block of a pool, or a mapping in a reservation.
    pub struct Part {
        /// Its first address, as the program sees it.
        pub start: u64,
        /// The address after its last.
        pub end: u64,
        /// Zero or one.
        pub readable: u16,
        /// Zero or one.
        pub writable: u16,
        /// Not zero once it has been given back or unmapped.
        pub freed: u32,
    }

    /// Where one access goes. `data` is zero if it is refused.
    pub struct View {
        /// The address on the device.
        pub data: u64,
        /// The address in the shadow, if there is one.
        pub shadow: u64,
        /// Names the memory.
        pub subject: u64,
        /// How far into the memory it is.
        pub offset: u64,
    }

    /// A running function. Its variables follow.
    pub struct Frame {
        /// The address of the caller's frame.
        pub caller: u64,
        /// The kernel's own frame.
        pub outermost: u64,
        /// The number by which addresses name its first variable.
        pub first_variable: u32,
        /// How many follow.
        pub variables: u32,
        /// Of the call that it is in.
        pub site: u64,
    }

    /// A private variable of a running function.
    pub struct Variable {
        /// Its address on the device.
        pub data: u64,
        /// The address of its written bits, if it has any.
        pub shadow: u64,
        /// In bytes.
        pub size: u64,
        /// Names it.
        pub subject: u64,
    }

    /// An access is described by one word, with its site in this many low bits.
    pub const ID_BITS: u32 = 24;
    /// Where that word has the access's id.
    pub const ACCESS_SHIFT: u32 = 24;
    /// Where it has the logarithm of its alignment.
    pub const ALIGN_SHIFT: u32 = 48;
    /// Where it has the logarithm of its granule.
    pub const GRANULE_SHIFT: u32 = 53;
    /// Where it has its class, such as [`WRITE`].
    pub const CLASS_SHIFT: u32 = 56;
    /// Where it has an atomic's scope, such as [`DEVICE`].
    pub const SCOPE_SHIFT: u32 = 58;
    /// The bit that says that it is the source of a copy.
    pub const SOURCE_SHIFT: u32 = 61;
    /// The bit that says that it is watched for races.
    pub const RACES_SHIFT: u32 = 62;

    /// The class of a plain write.
    pub const WRITE: u32 = 0;
    /// The class of a plain read.
    pub const READ: u32 = 1;
    /// The class of an atomic that may write.
    pub const ATOMIC_WRITE: u32 = 2;
    /// The class of an atomic that only reads.
    pub const ATOMIC_READ: u32 = 3;

    /// The narrowest scope. Scopes also tell how far apart two work-items are.
    pub const WORK_ITEM: u32 = 0;
    /// The scope of a sub-group.
    pub const SUB_GROUP: u32 = 1;
    /// The scope of a work-group.
    pub const WORK_GROUP: u32 = 2;
    /// The scope of all work-items.
    pub const DEVICE: u32 = 3;
    /// The scope that includes the host.
    pub const SYSTEM: u32 = 4;

    /// In host memory, so that a clean launch needs no copy.
    pub struct Signals {
        /// The report is not empty.
        pub noted: u32,
        /// Loops are to end.
        pub stop: u32,
        /// Changes while some work-item gets on, in a kernel with loops that can idle.
        pub moved: u32,
        /// Changes while some work-item idles.
        pub idled: u32,
    }

    /// As [`Signals::stop`]: the host asks for it, and wants to know where loops were.
    pub const INTERRUPT: u32 = 1;
    /// As [`Signals::stop`]: a work-item has met a fault that ends the launch.
    pub const ABANDON: u32 = 2;
    /// As [`Signals::stop`]: the host has seen nothing but idling, and wants to know who waits for what.
    pub const GIVE_UP: u32 = 3;

    /// How many different faults a launch can note.
    pub const RECORDS: usize = 512;
    /// The room for what a launch prints.
    pub const OUTPUT_WORDS: u64 = 1 << 22;

    /// A load of unwritten bytes. One without a subject is none.
    pub struct Read {
        /// The load's id.
        pub access: u32,
        /// The memory that it read.
        pub subject: u32,
        /// Where in that.
        pub offset: u64,
    }

    /// How many loads of unwritten bytes a launch keeps, whichever work-item made them.
    pub const SAMPLED_READS: usize = 32;

    /// [`RECORDS`] records follow, in use from the first on.
    pub struct Report {
        /// Counts on beyond what fits.
        pub output_words: u64,
        /// A fault has found no free record.
        pub records_ran_out: u32,
        /// A stamp had no room for more barriers, so a race may have been missed.
        pub ticks_ran_out: u32,
        /// A work-item was stopped because it kept faulting.
        pub retired: u32,
        /// A fault has ended the launch.
        pub abandoned: u32,
        /// What was last written to [`Signals::moved`], where reading it is cheap.
        pub moved: u32,
        /// The same for [`Signals::idled`].
        pub idled: u32,
        /// A work-item has seen [`GIVE_UP`].
        pub given_up: u32,
        /// The groups that have started since then.
        pub late_groups: u32,
        /// A bit for the groups, by their low numbers, in which a work-item has ended early.
        pub left: [u32; 32],
        /// Of global or local memory, each in the slot of its id's remainder.
        pub sampled_reads: [Read; SAMPLED_READS],
    }

    /// How many calls a record keeps.
    pub const CALLS: usize = 16;
    /// How many loads of unwritten bytes a record keeps.
    pub const READS: usize = 4;

    /// One fault of any number of work-items. The details are the first one's.
    pub struct Record {
        /// The site, a further id at [`ACCESS_SHIFT`], and the two fields below.
        pub key: u64,
        /// The lowest values are kept inverted, so that all of a fresh record is zero.
        pub inverted_first: u64,
        /// The highest work-item.
        pub last: u64,
        /// How many there were.
        pub work_items: u64,
        /// The lowest offset.
        pub inverted_start: u64,
        /// The end of the highest.
        pub end: u64,
        /// Each kind of fault, such as [`REFUSED`], says what they are.
        pub details: [u64; 4],
        /// From the latest.
        pub reads: [Read; READS],
        /// From the innermost. Of a deeper stack, both ends.
        pub calls: [u32; CALLS],
        /// At a barrier that diverged, a bit for each work-item of the group that got there.
        pub arrived: [u32; 32],
        /// How many calls there were.
        pub depth: u32,
        /// Held while the details are written.
        pub lock: u32,
    }

    /// Where a key has its code, whose meaning depends on the kind of fault.
    pub const CODE_SHIFT: u32 = 48;
    /// Where a key has the kind of fault.
    pub const WHAT_SHIFT: u32 = 56;

    /// The id is the access, and the code a problem. Details: subject and part, address, offset, bytes.
    pub const REFUSED: u32 = 1;
    /// The id is the other access. Details: subject, offset, the other work-item, distance and whether a barrier is
    /// unfenced.
    pub const RACE: u32 = 2;
    /// The condition of a probe or of a use of unwritten bits held. Details: the operands.
    pub const HIT: u32 = 3;
    /// Something computed from unwritten bits was stored in global memory.
    pub const STORED_UNWRITTEN: u32 = 4;
    /// An atomic has read unwritten bytes.
    pub const ATOMIC_UNWRITTEN: u32 = 5;
    /// No fault: unwritten bytes were copied to the subject in the id, between start and end.
    pub const CARRIED: u32 = 6;
    /// Details: where others are, and for a sub-group the lanes of the warp that arrived.
    pub const DIVERGED: u32 = 7;
    /// The stack is used up. This fault and those after it end a work-item.
    pub const OVERFLOWED: u32 = 8;
    /// No fault: a loop was running at an [`INTERRUPT`].
    pub const INTERRUPTED: u32 = 9;
    /// As [`HIT`], for a probe that aborts.
    pub const ABORTED: u32 = 10;
    /// A loop was idle at [`GIVE_UP`]. The id is the access that it polls. Details: address, value.
    pub const WAITED: u32 = 11;

    /// The problem of an access that leaves the memory that its pointer came from.
    pub const OUTSIDE: u32 = 1;
    /// Its address is not a multiple of its alignment.
    pub const MISALIGNED: u32 = 2;
    /// Its allocation has been freed.
    pub const FREED: u32 = 3;
    /// Its allocation belongs to another context.
    pub const OTHER_CONTEXT: u32 = 4;
    /// It writes to constant memory.
    pub const READ_ONLY: u32 = 5;
    /// Its pointer is null.
    pub const NULL_POINTER: u32 = 6;
    /// It is in no memory that the device knows.
    pub const FOREIGN: u32 = 7;
    /// It is in a variable of a call that has ended.
    pub const RETURNED: u32 = 8;
    /// It leaves its block of a pool.
    pub const OUTSIDE_BLOCK: u32 = 9;
    /// Its block has gone back to the pool.
    pub const FREED_BLOCK: u32 = 10;
    /// It is in a reservation, where nothing is mapped.
    pub const UNMAPPED: u32 = 11;
    /// It writes to a mapping that is read-only.
    pub const MAPPED_READ_ONLY: u32 = 12;
    /// Inside the region, but not within [`Region::bounds`].
    pub const EXCLUDED: u32 = 13;
    /// An atomic changes host memory, on a device that does not allow it.
    pub const HOST_ATOMIC: u32 = 14;

    /// A bit of a race's code: both wrote one value.
    pub const SAME_VALUE: u32 = 1;
    /// The access is the source of a copy.
    pub const BY_SOURCE: u32 = 2;
    /// Releases and acquires may order the two, in a way that the device does not follow.
    pub const UNDECIDED: u32 = 4;
    /// Both are by work-items of one sub-group.
    pub const IN_SUB_GROUP: u32 = 8;

    /// In place of a barrier's site: the work-item has ended. It also ends an output that is cut short.
    pub const FINISHED: u32 = 0x7fffffff;
    /// In place of a barrier's site: the others are at the same one, in another iteration or call.
    pub const LATER: u32 = 0x7ffffffe;
    /// A bit beside a barrier's site: the work-item has branched around it.
    pub const ABSENT: u32 = 0x80000000;

    /// The first operation of atomics and group algorithms. They are named as in `ir`.
    pub const ADD: u32 = 0;
    /// The product.
    pub const MUL: u32 = 1;
    /// The least, of signed integers or floats.
    pub const MIN: u32 = 2;
    /// The greatest, of signed integers or floats.
    pub const MAX: u32 = 3;
    /// The least, of unsigned integers.
    pub const UMIN: u32 = 4;
    /// The greatest, of unsigned integers.
    pub const UMAX: u32 = 5;
    /// The bits that all have.
    pub const AND: u32 = 6;
    /// The bits that any has.
    pub const OR: u32 = 7;
    /// The bits that an odd number have.
    pub const XOR: u32 = 8;
    /// An atomic that only reads.
    pub const LOAD: u32 = 9;
    /// An atomic that only writes.
    pub const STORE: u32 = 10;
    /// An atomic that writes, and gives the old value.
    pub const EXCHANGE: u32 = 11;
    /// An atomic that writes if it finds what it expects.
    pub const COMPARE_EXCHANGE: u32 = 12;
    /// An operation's type is its bytes, with this bit for a float.
    pub const FLOAT: u32 = 16;

    /// The group algorithm that gives the total of all.
    pub const REDUCE: u32 = 0;
    /// The total up to this work-item.
    pub const INCLUSIVE_SCAN: u32 = 1;
    /// The total of those before it.
    pub const EXCLUSIVE_SCAN: u32 = 2;
    /// The value of another work-item.
    pub const SHUFFLE: u32 = 3;
    /// The value of the first that takes part.
    pub const FIRST: u32 = 4;
    /// A bit for each that takes part with `true`.
    pub const BALLOT: u32 = 5;
}

/// The words from one copy of the counters of visits to the next. Atomics on one line of 128 bytes take turns.
pub fn visit_stride(counters: usize) -> usize {
    counters.next_multiple_of(16)
}
