//! Wraps `sycl::free`: the runtime swallows the faulty calls before they reach a driver.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use sys::{interpose, library};

use super::symbols::{BACKEND_OF_CONTEXT, CONTEXT_OF_QUEUE, FREE_BY_CONTEXT, FREE_BY_QUEUE, HANDLE_OF_CONTEXT};
use crate::table::DPCPP;

/// One call of `sycl::free`.
#[derive(Clone, Copy, Debug)]
pub struct SyclFree {
    /// Never null.
    pub address: u64,
    /// The back end's handle of the context that the call names, itself or through a queue.
    pub context: Option<usize>,
}

/// Gets each call, and the real function to run or leave out.
pub type Judge = fn(SyclFree, &mut dyn FnMut());

/// The value of `sycl::backend::ext_oneapi_level_zero`.
const LEVEL_ZERO: i8 = 2;

type Free = unsafe extern "C-unwind" fn(u64, *const c_void, *const c_void);

/// A `sycl::context`, which is a `std::shared_ptr`.
#[repr(C)]
struct Context {
    object: usize,
    counts: *const Counts,
}

#[repr(C)]
struct Counts {
    methods: usize,
    owners: AtomicI32,
}

struct Library {
    judge: Judge,
    free_by_queue: Free,
    free_by_context: Free,
    queries: Option<Queries>,
}

struct Queries {
    context_of: unsafe extern "C-unwind" fn(*mut Context, *const c_void),
    backend: unsafe extern "C-unwind" fn(*const Context) -> i8,
    native: unsafe extern "C-unwind" fn(*const Context) -> usize,
}

static LIBRARY: OnceLock<Library> = OnceLock::new();

/// Sends the program's calls to `judge`. Gives nothing if the runtime is not loaded.
pub fn wrap(judge: Judge) -> Option<()> {
    let library = DPCPP.loaded().find(|it| it.symbol(FREE_BY_QUEUE).is_some())?;
    // SAFETY: a mangled name spells out its signature, and the wrappers have those of their names.
    unsafe {
        let queries = || {
            Some(Queries {
                context_of: library::function(library.symbol(CONTEXT_OF_QUEUE)?),
                backend: library::function(library.symbol(BACKEND_OF_CONTEXT)?),
                native: library::function(library.symbol(HANDLE_OF_CONTEXT)?),
            })
        };
        let found = Library {
            judge,
            free_by_queue: library::function(library.symbol(FREE_BY_QUEUE)?),
            free_by_context: library::function(library.symbol(FREE_BY_CONTEXT)?),
            queries: queries(),
        };
        LIBRARY.set(found).ok()?;
        interpose::redirect(FREE_BY_QUEUE, free::<true> as _);
        interpose::redirect(FREE_BY_CONTEXT, free::<false> as _);
    }
    Some(())
}

thread_local!(static IS_FREEING: Cell<bool> = const { Cell::new(false) });

/// Clears the flag also when the runtime throws.
struct Freeing;

impl Drop for Freeing {
    fn drop(&mut self) {
        IS_FREEING.set(false);
    }
}

extern "C-unwind" fn free<const BY_QUEUE: bool>(address: u64, owner: *const c_void, location: *const c_void) {
    let Some(library) = LIBRARY.get() else { return };
    let real = if BY_QUEUE { library.free_by_queue } else { library.free_by_context };
    // SAFETY: these are the program's own arguments.
    let mut real = || unsafe { real(address, owner, location) };
    // One overload calls the other.
    if address == 0 || IS_FREEING.replace(true) {
        return real();
    }
    let _freeing = Freeing;
    // SAFETY: `owner` is the queue or the context that the program passed.
    let context = library.queries.as_ref().and_then(|queries| unsafe {
        if BY_QUEUE { queries.handle_of_queue(owner) } else { queries.handle(owner.cast()) }
    });
    (library.judge)(SyclFree { address, context }, &mut real);
}

impl Queries {
    unsafe fn handle(&self, context: *const Context) -> Option<usize> {
        // SAFETY: the caller passes a live context. For Level Zero the query takes no reference.
        unsafe { ((self.backend)(context) == LEVEL_ZERO).then(|| (self.native)(context)) }
    }

    unsafe fn handle_of_queue(&self, queue: *const c_void) -> Option<usize> {
        let mut context = Context { object: 0, counts: std::ptr::null() };
        // SAFETY: the caller passes a live queue. That owns the context too, so ours is not the last reference
        // and destroying it only counts down.
        unsafe {
            (self.context_of)(&mut context, queue);
            let handle = self.handle(&context);
            context.counts.as_ref()?.owners.fetch_sub(1, Ordering::Release);
            handle
        }
    }
}
