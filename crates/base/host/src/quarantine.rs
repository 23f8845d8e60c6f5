//! Holds freed blocks back for a while, so that a copy which names one later can be told from a correct one.
//!
//! A block that is held cannot be handed out again, so a pointer into it is stale for certain. It waits in a queue with
//! the stack of its `free`, until newer blocks push it out. A stale pointer is missed after that, after `realloc`, and
//! under any allocator but the C library's, whose headers give the sizes.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use protocol::HostStack;
use sys::fork::PerProcess;
use sys::unwind::Position;
use sys::{errno, interpose, library};

use crate::guard;
use crate::observer::{self, FreedBlock, settings};

/// Enough to get from `free` out of nested containers at `-O0`.
const DEPTH: usize = 20;

const SMALL: usize = 256;

/// From this size on a block gives its pages back and keeps only its addresses.
const HUGE: usize = 16 << 20;

/// Combined with its address, it stands in the first word of a block that is held.
const MARK: usize = 0x6770_7567_7269_6e64;

/// Blocks of similar size wait together, so that many small ones do not push out the large.
struct Queue {
    most_blocks: usize,
    most_bytes: usize,
    bytes: usize,
    blocks: VecDeque<Range<usize>>,
    stacks: VecDeque<[usize; DEPTH]>,
}

struct Quarantine {
    /// For small, middling and huge blocks.
    queues: [Mutex<Queue>; 3],
    runtime_code: Vec<Range<usize>>,
}

/// A forked child has none, and frees at once.
static QUARANTINE: PerProcess<Quarantine> = PerProcess::empty();

unsafe extern "C" {
    fn __libc_free(block: *mut c_void);
    fn __libc_realloc(block: *mut c_void, bytes: usize) -> *mut c_void;
}

pub fn wrap() {
    // The size of a block is known only for the C library's own allocator.
    let libc_free = quirks::glibc_free();
    if libc_free.is_none() || interpose::original(c"free") != libc_free {
        return;
    }
    QUARANTINE.get_or_init(|| Quarantine {
        queues: [Queue::new(2048, usize::MAX), Queue::new(2048, 64 << 20), Queue::new(8, 16 << 30)],
        runtime_code: quirks::loaded_with(quirks::Habit::FreesOnlyItsOwn),
    });
    // SAFETY: the entry has the signature of `free`.
    unsafe { interpose::redirect(c"free", entry as _) };
    if interpose::original(c"realloc") == Some(__libc_realloc as *const () as usize) {
        // SAFETY: the wrapper has the signature of `realloc`.
        unsafe { interpose::redirect(c"realloc", realloc as _) };
    }
}

/// `operator delete` ends in a jump to `free`, so the return address is its caller's too.
#[unsafe(naked)]
unsafe extern "C" fn entry(block: *mut c_void) {
    sys::jump_with_caller!(free)
}

extern "C" fn free(block: *mut c_void, caller: usize) {
    thread_local!(static IS_FREEING: Cell<bool> = const { Cell::new(false) });
    let mut is_held = false;
    if !block.is_null()
        && !library::is_own(caller)
        && let Some(quarantine) = QUARANTINE.get()
        && !IS_FREEING.replace(true)
    {
        is_held = errno::keeping(|| quarantine.hold(block as usize, caller));
        IS_FREEING.set(false);
    }
    if !is_held {
        release(block as usize);
    }
}

fn release(address: usize) {
    // SAFETY: the program asked for this block to be freed.
    unsafe { __libc_free(address as *mut c_void) }
}

/// The allocator would move a block while it holds its lock, and a large one with the protection of its pages.
extern "C" fn realloc(block: *mut c_void, bytes: usize) -> *mut c_void {
    if guard::any() && !block.is_null() {
        let size = size_of_block(block.addr()).unwrap_or(0);
        // One that shrinks stays where it is. Whether one that grows does is a matter of luck.
        errno::keeping(|| give_up(block.addr(), if bytes <= size { bytes..size } else { 0..size }));
    }
    // SAFETY: these are the program's own arguments.
    unsafe { __libc_realloc(block, bytes) }
}

/// Tells the observer if a copy names those bytes of a block.
fn give_up(block: usize, bytes: Range<usize>) {
    let (address, size) = ((block + bytes.start) as u64, bytes.len() as u64);
    if guard::is_guarded(&(address..address + size)) {
        observer::tell(|it| it.freeing_guarded(&FreedBlock { address, size, stack: HostStack::capture_native() }));
    }
}

impl Quarantine {
    /// Returns whether the block is now in quarantine.
    fn hold(&self, address: usize, caller: usize) -> bool {
        let Some(size) = size_of_block(address) else { return false };
        let (start, end) = (address as u64, (address + size) as u64);
        give_up(address, 0..size);
        let is_runtime = self.runtime_code.iter().any(|range| range.contains(&caller));
        if is_runtime || !settings().checks.memory {
            return false;
        }
        let mut stack = [0; DEPTH];
        Position::here().walk(&mut stack);
        // SAFETY: the program has given the block up, and every block has room for a word.
        let seems_held = unsafe { (address as *mut usize).replace(address ^ MARK) } == address ^ MARK;
        if size >= HUGE {
            // SAFETY: the program has given the block up.
            unsafe { sys::memory::discard(start + 8..end) };
        }
        let mut queue = lock(&self.queues[usize::from(size >= SMALL) + usize::from(size >= HUGE)]);
        if let Some(index) = seems_held.then(|| queue.blocks.iter().position(|held| held.start == address)).flatten() {
            // The allocator gets to see both frees, and to complain as it would without us.
            queue.evict(index);
            return false;
        }
        while !queue.blocks.is_empty()
            && (queue.blocks.len() == queue.most_blocks || queue.bytes + size > queue.most_bytes)
        {
            queue.evict(0);
        }
        queue.bytes += size;
        queue.blocks.push_back(address..address + size);
        queue.stacks.push_back(stack);
        true
    }
}

/// Nothing for a pointer that the allocator is going to refuse.
fn size_of_block(address: usize) -> Option<usize> {
    // SAFETY: `free` itself reads the word before an aligned pointer, which holds the size and three flags.
    let header = address.is_multiple_of(16).then(|| unsafe { (address as *const usize).sub(1).read() })?;
    let is_plausible = header & 8 == 0 && (32..1 << 40).contains(&header);
    // SAFETY: as for `free`.
    is_plausible.then(|| unsafe { libc::malloc_usable_size(address as *mut c_void) }).filter(|size| *size > 0)
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Queue {
    const fn new(most_blocks: usize, most_bytes: usize) -> Mutex<Queue> {
        Mutex::new(Queue { most_blocks, most_bytes, bytes: 0, blocks: VecDeque::new(), stacks: VecDeque::new() })
    }

    fn evict(&mut self, index: usize) {
        self.stacks.remove(index);
        if let Some(block) = self.blocks.remove(index) {
            self.bytes -= block.len();
            release(block.start);
        }
    }
}

/// The recently freed block of ordinary memory that a range starts in.
pub fn freed_block(address: u64, bytes: u64) -> Option<FreedBlock> {
    QUARANTINE.get().filter(|_| bytes > 0)?.queues.iter().map(lock).find_map(|queue| {
        let index = queue.blocks.iter().position(|block| block.contains(&(address as usize)))?;
        let stack = HostStack(queue.stacks[index].iter().copied().take_while(|address| *address != 0).collect());
        Some(FreedBlock { address: queue.blocks[index].start as u64, size: queue.blocks[index].len() as u64, stack })
    })
}
