//! Learns where the buffer behind a kernel's argument was declared.
//!
//! The runtime gives a buffer its memory at the first use, so the driver only ever sees a submission. Three steps lead
//! back from there. A buffer's constructor announces it. A command group's buffers get their handles of Unified Runtime
//! in the order of their accessors. And each handle is then set as an argument. A runtime that takes another way leaves
//! the allocation with the stack of its first use.
//!
//! Over OpenCL those that need a copy get their handles first, so only its size tells a buffer there.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use sys::interpose;

use super::accessor::size_of_buffer;
use super::original::Original;
use super::symbols::{ANNOUNCE_BUFFER, ASSOCIATE, BUFFER_OF_ACCESSOR, CREATE_HANDLE, REQUIRE, SET_HANDLE};

/// Return addresses.
pub type Stack = Arc<[usize]>;

#[derive(Default)]
struct Buffers {
    /// Those without a handle, by the addresses of their objects. An entry stays until its address is used again.
    fresh: BTreeMap<u64, Stack>,
    by_handle: BTreeMap<u64, Declaration>,
}

#[derive(Clone)]
struct Declaration {
    stack: Stack,
    /// Whether another buffer of its size got a handle in the same command group.
    has_twin: bool,
}

struct Wanted {
    buffer: u64,
    size: u64,
    has_twin: bool,
}

static CAPTURE: OnceLock<fn() -> Stack> = OnceLock::new();

fn buffers() -> MutexGuard<'static, Buffers> {
    static BUFFERS: LazyLock<Mutex<Buffers>> = LazyLock::new(Mutex::default);
    BUFFERS.lock().unwrap_or_else(PoisonError::into_inner)
}

thread_local! {
    /// The fresh buffers of the command group that this thread is making.
    static WANTED: RefCell<Vec<Wanted>> = const { RefCell::new(Vec::new()) };
    /// The arguments that have been set to buffers since this thread's last launch.
    static ARGUMENTS: RefCell<Vec<(usize, Declaration)>> = const { RefCell::new(Vec::new()) };
}

/// No wrapped function has more arguments, or any but integers and pointers. One with fewer ignores the rest.
type Function = unsafe extern "C-unwind" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> u64;

/// Starts to follow buffers. The runtime may be loaded later.
pub fn wrap(capture: fn() -> Stack) {
    CAPTURE.get_or_init(|| capture);
    macro_rules! wrap_each {
        ($($name:ident => $then:ident),*) => {$({
            // SAFETY: see the type.
            static ORIGINAL: LazyLock<Option<Original<Function>>> = LazyLock::new(|| unsafe { Original::find($name) });
            extern "C-unwind" fn wrapper(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64) -> u64 {
                // SAFETY: these are the caller's own arguments, which `then` knows the meaning of.
                unsafe {
                    let result = ORIGINAL.as_ref().map_or(0, |it| (it.function)(a, b, c, d, e, f, g, h));
                    $then([a, b, c, d, e], result as u32);
                    result
                }
            }
            // SAFETY: the wrapper passes on all arguments and the result.
            unsafe { interpose::redirect($name, wrapper as _) };
        })*};
    }
    wrap_each!(ANNOUNCE_BUFFER => announced, ASSOCIATE => accessed, REQUIRE => accessed, CREATE_HANDLE => created, SET_HANDLE => set);
}

/// For the launch that this thread is making: the numbers of the arguments that are buffers, with their declarations.
pub fn take_arguments() -> Vec<(usize, Stack)> {
    let _ = WANTED.try_with(RefCell::take);
    let arguments = ARGUMENTS.try_with(RefCell::take).unwrap_or_default();
    arguments.into_iter().map(|(number, declaration)| (number, declaration.stack)).collect()
}

/// For a launch over OpenCL: forgets the arguments that only the order of the handles has told apart.
pub fn forget_twins() {
    let _ = ARGUMENTS.try_with(|all| all.borrow_mut().retain(|(_, declaration)| !declaration.has_twin));
}

unsafe fn announced([_, _, buffer, ..]: [u64; 5], _: u32) {
    let stack = CAPTURE.get().map(|capture| capture());
    buffers().fresh.extend(stack.map(|stack| (buffer, stack)));
}

/// # Safety
/// The second argument is a live accessor.
unsafe fn accessed([_, accessor, ..]: [u64; 5], _: u32) {
    type Query = unsafe extern "C-unwind" fn(u64) -> *const c_void;
    // SAFETY: the mangled name spells out this signature.
    static QUERY: LazyLock<Option<Original<Query>>> = LazyLock::new(|| unsafe { Original::find(BUFFER_OF_ACCESSOR) });
    // SAFETY: the caller's promise.
    let Some(buffer) = QUERY.as_ref().map(|query| unsafe { (query.function)(accessor) }) else { return };
    let is_fresh = buffers().fresh.contains_key(&(buffer as u64));
    // SAFETY: a live accessor keeps its buffer.
    if let Some(size) = is_fresh.then(|| unsafe { size_of_buffer(buffer) }).flatten() {
        let _ = WANTED.try_with(|wanted| {
            let mut wanted = wanted.borrow_mut();
            if wanted.iter().all(|it| it.buffer != buffer as u64) {
                let has_twin = wanted.iter().any(|it| it.size == size);
                wanted.iter_mut().for_each(|it| it.has_twin |= it.size == size);
                wanted.push(Wanted { buffer: buffer as u64, size, has_twin });
            }
        });
    }
}

/// # Safety
/// After a success, the fifth argument points to the new handle.
unsafe fn created([_, _, size, _, handle]: [u64; 5], error: u32) {
    let take = |wanted: &mut Vec<Wanted>| Some(wanted.remove(wanted.iter().position(|it| it.size == size)?));
    let wanted = WANTED.try_with(|wanted| take(&mut wanted.borrow_mut())).ok().flatten();
    // SAFETY: the caller's promise.
    let Some(handle) = (error == 0).then(|| unsafe { *(handle as *const u64) }) else { return };
    let Buffers { fresh, by_handle } = &mut *buffers();
    by_handle.remove(&handle);
    let declared = wanted.and_then(|it| Some(Declaration { stack: fresh.remove(&it.buffer)?, has_twin: it.has_twin }));
    by_handle.extend(declared.map(|it| (handle, it)));
}

unsafe fn set([_, number, _, handle, _]: [u64; 5], _: u32) {
    let declared = buffers().by_handle.get(&handle).cloned();
    let _ = ARGUMENTS.try_with(|all| all.borrow_mut().extend(declared.map(|it| (number as u32 as usize, it))));
}
