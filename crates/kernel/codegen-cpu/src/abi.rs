//! What compiled kernels and the CPU engine share.
//!
//! A *gang* is the work-items that one vector holds. A kernel runs the gangs of its plans one after the other, then
//! suspends, and carries on with whatever plans the engine has set; it never returns. Whatever it cannot do inline, it
//! hands to the engine as a *site*: operand `i` is in slot `i`, and results go into the slots that follow. A slot
//! has eight bytes for each lane and holds a vector of the value's type, or a 32-bit lane mask for a boolean.

pub use sys::x86::switch::Context;

pub const MAX_LANES: usize = 32;

/// `extern "C" fn(*mut Gang, *const Group, *const Window, arguments: *const u8) -> !`
pub const KERNEL_SYMBOL: &str = "gpugrind.kernel";
/// `extern "C" fn(*mut Gang, site: u32, mask: u32, slots: *mut u8)`
pub const SITE_SYMBOL: &str = "gpugrind.site";

/// The site at which a gang waits when its plans are done.
pub const FINISHED: u32 = u32::MAX;

/// Visited, in code for a debugger, when a work-item starts and when it may have changed memory.
pub const OBSERVE: u32 = u32::MAX - 1;

#[repr(C)]
#[derive(Debug, Default)]
pub struct Gang {
    pub context: Context,
    /// The address of the context that runs when this gang suspends.
    pub next: usize,
    /// The address of the engine's own context.
    pub home: usize,
    /// Where it waits, with which lanes, and the address of its slots.
    pub site: u32,
    pub mask: u32,
    pub slots: usize,
    /// The addresses of the running plan and of the one past the last.
    pub plan: usize,
    pub plan_end: usize,
    /// The private memory of the running function, and its shadow.
    pub frame: usize,
    pub frame_shadow: usize,
    /// The number in [`ir::address`] of that function's first variable.
    pub first_variable: u64,
}

/// The work-items of one gang.
#[repr(C)]
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub mask: u32,
    /// The linear local id of lane 0. Lanes follow in order.
    pub first_item: u32,
    /// The local id of each lane, by dimension.
    pub local_id: [[u16; MAX_LANES]; 3],
}

#[repr(C)]
#[derive(Debug, Default)]
pub struct Group {
    pub id: [u64; 3],
    pub first_global_id: [u64; 3],
    pub local_size: [u64; 3],
    pub full_size: [u64; 3],
    pub count: [u64; 3],
    pub global_size: [u64; 3],
    pub global_offset: [u64; 3],
    pub dimensions: u32,
    pub items: u32,
    /// Not zero if the engine has to hear of sub-group operations, since they order accesses that it watches.
    pub watched: u32,
    /// The address of a byte that, while set, makes every loop visit its [`ir::SiteKind::Loop`].
    pub attention: usize,
}

/// The memory that one [`ir::Access`] may touch without the engine.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub start: u64,
    /// The access may begin at offsets below this. Zero sends it to the engine every time.
    pub limit: u64,
    pub data: usize,
    /// Zero while everything is written.
    pub shadow: usize,
    /// The origins that the window is for, where they are not known before the launch.
    pub claim_start: u64,
    pub claim_length: u64,
}
