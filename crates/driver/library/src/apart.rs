//! Keeps the driver apart from the program's allocator and from its exit.
//!
//! A signal handler of ours may strike while the program is inside `malloc`, and may then wait for a kernel to be
//! compiled. So all that is linked in, LLVM too, has a heap of its own. The build script has the linker send the calls
//! of these functions here.

use std::ffi::{c_int, c_void};

use libmimalloc_sys as heap;

#[global_allocator]
static HEAP: mimalloc::MiMalloc = mimalloc::MiMalloc;

macro_rules! replaced {
    ($($name:ident => $function:path,)*) => {
        $(sys::hidden_alias!(concat!("__wrap_", stringify!($name)), $function);)*
    };
}

replaced! {
    malloc => heap::mi_malloc,
    calloc => heap::mi_calloc,
    aligned_alloc => heap::mi_aligned_alloc,
    posix_memalign => heap::mi_posix_memalign,
    realloc => realloc,
    free => free,
    __tls_get_addr => thread_variable,
    __cxa_thread_atexit_impl => at_end_of_thread,
    __cxa_atexit => at_exit,
}

unsafe extern "C" {
    fn __real_realloc(block: *mut c_void, bytes: usize) -> *mut c_void;
    fn __real_free(block: *mut c_void);
}

/// The C library still takes the blocks that it returns, as from `realpath`, from the program's heap.
fn is_foreign(block: *mut c_void) -> bool {
    // SAFETY: it takes any address.
    !block.is_null() && !unsafe { heap::mi_any_heap_contains(block) }
}

unsafe extern "C" fn realloc(block: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: the block goes to the heap that it came from.
    unsafe { if is_foreign(block) { __real_realloc(block, bytes) } else { heap::mi_realloc(block, bytes) } }
}

unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: the block goes to the heap that it came from.
    unsafe { if is_foreign(block) { __real_free(block) } else { heap::mi_free(block) } }
}

/// The library is always this one.
extern "C" fn thread_variable([_library, offset]: &[usize; 2]) -> *mut u8 {
    sys::thread_storage::variable(*offset)
}

unsafe extern "C" fn at_end_of_thread(destroy: unsafe extern "C" fn(*mut c_void), variable: *mut c_void) -> c_int {
    // SAFETY: that is what the caller asks for.
    unsafe { sys::thread_storage::at_end((destroy, variable)) };
    0
}

/// Keeps LLVM's static objects from being destroyed, because kernels are still compiled while a program exits.
extern "C" fn at_exit() -> c_int {
    0
}
