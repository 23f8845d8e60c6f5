//! What compiled kernels and the CPU engine share.
//!
//! A *gang* is the work-items that one vector holds. A kernel runs the gangs of its plans one after the other, then
//! suspends, and carries on with whatever plans the engine has set; it never returns. Whatever it cannot do inline, it
//! hands to the engine by a *site call*: operand `i` is in slot `i`, and results go into the slots that follow. A slot
//! has eight bytes for each lane and holds a vector of the value's type, or a 32-bit lane mask for a boolean.

use std::mem::offset_of;

pub use sys::x86::switch::Context;
use sys::x86::switch::call_home;

/// A mask of lanes fits 32 bits.
pub const MAX_LANES: usize = 32;

/// Idle lanes may read this many bytes on either side of local memory and of its shadow, and write them back.
pub const LOCAL_MARGIN: usize = 64 * MAX_LANES;

/// `extern "C" fn(*mut Gang, *const Group, *const Window, arguments: *const u8) -> !`
pub const KERNEL_SYMBOL: &str = "gpugrind.kernel";
/// `extern "C" fn(*mut Gang, site: u32, mask: u32, slots: *mut u8)`
pub const SITE_SYMBOL: &str = "gpugrind.site";
/// What that symbol stands for.
pub const CALL_SITE: unsafe extern "C" fn(*mut Context, u32, u32, usize) = call_home::<
    { offset_of!(Gang, home) },
    { offset_of!(Gang, site) },
    { offset_of!(Gang, mask) },
    { offset_of!(Gang, slots) },
>;

/// The site at which a gang waits when its plans are done.
pub const FINISHED: u32 = u32::MAX;

/// The site that code for a debugger calls when a work-item starts and when it may have changed memory.
pub const OBSERVE: u32 = u32::MAX - 1;

/// What runs on one stack. Both sides read and write it.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Gang {
    /// Its registers while it is suspended.
    pub context: Context,
    /// The address of the context that runs when this gang suspends.
    pub next: usize,
    /// The address of the engine's own context.
    pub home: usize,
    /// Where it waits.
    pub site: u32,
    /// The lanes that wait there.
    pub mask: u32,
    /// The address of that site's slots.
    pub slots: usize,
    /// The address of the running plan.
    pub plan: usize,
    /// The address past the last plan.
    pub plan_end: usize,
    /// The private memory of the running function.
    pub frame: usize,
    /// Which bits of that memory are written.
    pub frame_shadow: usize,
    /// The number in [`ir::address`] of that function's first variable.
    pub first_variable: u64,
    /// What its last [`ir::SiteKind::Progress`] has said.
    pub progress: u32,
}

/// The work-items of one gang.
#[repr(C)]
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The lanes that hold a work-item.
    pub mask: u32,
    /// The linear local id of lane 0. Lanes follow in order.
    pub first_item: u32,
    /// Where its words begin in [`Group::visits`], in bytes.
    pub visits: u32,
    /// The local id of each lane, by dimension.
    pub local_id: [[u16; MAX_LANES]; 3],
}

/// The running work-group, which compiled code only reads. Arrays are by dimension.
#[repr(C)]
#[derive(Debug, Default)]
pub struct Group {
    /// Its place among the launch's groups.
    pub id: [u64; 3],
    /// That of its first work-item, with the launch's offset.
    pub first_global_id: [u64; 3],
    /// Less than `full_size` if it is cut short.
    pub local_size: [u64; 3],
    /// The size that the launch asks for.
    pub full_size: [u64; 3],
    /// The launch's groups.
    pub count: [u64; 3],
    /// The launch's work-items.
    pub global_size: [u64; 3],
    /// What the launch adds to each global id.
    pub global_offset: [u64; 3],
    /// From one to three.
    pub dimensions: u32,
    /// The product of `local_size`.
    pub items: u32,
    /// Not zero if the engine has to hear of sub-group operations, since they order accesses that it watches.
    pub watched: u32,
    /// The [`Window::local_bit`] of each local array that is known to be written throughout.
    pub written_locals: u64,
    /// The address of a byte that, while set, makes every loop call its [`ir::SiteKind::Loop`].
    pub attention: usize,
    /// The address of this thread's planes, if the kernel has an [`ir::SiteKind::Mark`].
    pub marks: usize,
    /// The address of a word for each plan and each counter of [`ir::SiteKind::Visit`]: the lanes that have been there.
    pub visits: usize,
    /// Not zero if the engine has to hear of each [`ir::SiteKind::Sample`]: one more than the slot that those go to.
    pub sampled: u32,
    /// For quick code, the address of its steps.
    pub program: usize,
}

/// The memory that one [`ir::Access`] may touch without the engine.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    /// The kernel's address of its first byte.
    pub start: u64,
    /// The access may begin at offsets below this. Zero sends it to the engine every time.
    pub limit: u64,
    /// Where that byte really is.
    pub data: usize,
    /// Zero while everything is written.
    pub shadow: usize,
    /// What stands for its local array in [`Group::written_locals`], or zero.
    pub local_bit: u64,
    /// The first origin that the window is for, where origins are not known before the launch.
    pub claim_start: u64,
    /// The number of such origins.
    pub claim_length: u64,
}

/// The memory that [`Group::marks`] points into.
pub mod marks {
    /// Of the planes of one thread. Each plane has room for a run of 64 bits from any of its cells on.
    pub const BYTES: usize = 1 << 30;
    /// Planes begin at multiples of this.
    pub const CHUNK: usize = 512;
    /// This far before them, a byte for each chunk is set when something in it is.
    pub const DIRTY_MAP: usize = BYTES / CHUNK;
    /// This far before a plane, a word is not zero if a cell was marked twice that must not be.
    pub const CLASH: usize = 8;
}
